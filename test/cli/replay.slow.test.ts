import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { generateShape } from "../../bench/generate.ts";
import { jsonLines, scratchFolder, sessionEntries, shapeFile } from "../replay/fixtures.ts";

function command(args, agentDir = scratchFolder()) {
	const env = { PI_OFFLINE: "1", PI_CODING_AGENT_DIR: agentDir };
	return spawnSync(process.execPath, ["src/cli/main.ts", ...args], { env, encoding: "utf8" });
}

function folderWith(subfolder, files) {
	const folder = scratchFolder();
	mkdirSync(join(folder, subfolder));
	for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, subfolder, name), content);
	return folder;
}

const SHAPE = shapeFile(generateShape(1, 1));

describe("pi-thermos replay", () => {
	it("replays the user's own sessions past a bad file, and writes only the page", () => {
		const agentDir = folderWith("sessions", { "a&b.jsonl": SHAPE, "bad.jsonl": "{\n" });
		const page = join(scratchFolder(), "page.html");
		const args = ["replay", "--policies", "pi,pi-1h", "--json", "--html", page, "--jobs", "1"];
		const { status, stdout, stderr } = command(args, agentDir);

		expect(stderr).toMatch(/bad\.jsonl:1: not valid JSON[\s\S]*100%/);
		expect(status).toBe(1);
		const [pi, long] = JSON.parse(stdout).policies;
		expect(long.pooled.costByKind.writes / pi.pooled.costByKind.writes).toBeCloseTo(2 / 1.25, 1);
		expect(readFileSync(page, "utf8")).toContain("a&#38;b.jsonl");
		expect(readdirSync(agentDir, { recursive: true })).toHaveLength(3);
	});

	it("plays only the start of a longer session, and says so", () => {
		const file = join(scratchFolder({ "s.jsonl": jsonLines(sessionEntries(5)) }), "s.jsonl");
		const { stdout, stderr } = command([
			"replay",
			file,
			"--replies",
			"2",
			"--policies",
			"pi,thermos-balanced",
			"--jobs",
			"1",
		]);
		expect(stdout).toMatch(
			/^It makes no difference: .*replayed only in part.*\(0 of 2\).*Its last 3 replies were not replayed/s,
		);
		expect(stderr).toContain("--replies all");
	});

	it.each([
		[["replay", "--replies", "0"], "--replies must be a whole number"],
		[["replay", "--policies", "best"], "--policies must be one of"],
		[["replay", "--html", "session.jsonl"], "ends in .html"],
		[["replay", "--model", "none"], 'Cannot replay on "none"'],
		[["replay", "--fast"], "Unknown option"],
	])("refuses %j", (args, message) => {
		expect(command(args)).toMatchObject({
			status: 2,
			stdout: "",
			stderr: expect.stringContaining(message),
		});
	});
});
