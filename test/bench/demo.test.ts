import { readFileSync, rmSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { describeDemo, runDemo } from "../../bench/demo/bills.ts";

describe("the demo", () => {
	it("prints both bills, and keeps the session that ran with the extension", async () => {
		const demo = await runDemo(2);
		onTestFinished(() => rmSync(demo.agentDir, { recursive: true }));
		expect(describeDemo(demo)).toMatch(/^Total +\$\d+\.\d\d +\$\d+\.\d\d$/m);
		expect(demo.thermos).toMatchObject({ responses: demo.pi.responses, refused: 0, recallMisses: 0 });
		expect(readFileSync(demo.thermos.sessionFile, "utf8")).toContain('"name":"recall"');
	});
});
