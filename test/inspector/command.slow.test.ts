import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { renderPage } from "../../src/inspector/index.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { jsonLines, sessionFile, story } from "./fixtures.ts";

function inspect(folder, args) {
	const main = join(ROOT, "src/cli/launch.mjs");
	const env = { PI_OFFLINE: "1", PI_CODING_AGENT_DIR: folder, TMPDIR: folder };
	return spawnSync(process.execPath, [main, "inspect", ...args], { cwd: folder, env, encoding: "utf8" });
}

describe("pi-thermos inspect", () => {
	it("finds a session's decisions in the agent folder, and prints the path of a private page", () => {
		const folder = scratchFolder({ "thermos/decisions.jsonl": jsonLines(story()), "é s.jsonl": sessionFile("one") });
		const { status, stdout, stderr } = inspect(folder, ["é s.jsonl"]);
		expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
		expect(readFileSync(stdout.trim(), "utf8")).toContain('"reason":"no_room"');
		expect(statSync(stdout.trim()).mode & 0o777).toBe(0o600);
	});

	it.each([
		[["log", "--out", "log"], 2, "ends in .html"],
		[["log", "--out", "none/page.html"], 1, 'there is no folder "none"'],
		[["\u001b[2Jgone"], 1, "\uFFFD[2Jgone: no such file"],
	])("refuses %j", (args, status, message) => {
		expect(inspect(scratchFolder(), args)).toMatchObject({ status, stderr: expect.stringContaining(message) });
	});
});

it("finds the page's assets from the bundle", () => {
	const folder = scratchFolder({ log: jsonLines(story()) });
	const { stdout, stderr } = inspect(folder, ["log", "--out", "page.html"]);
	expect({ stdout, stderr }).toEqual({ stdout: `${join(folder, "page.html")}\n`, stderr: "" });
	expect(readFileSync(stdout.trim(), "utf8")).toBe(renderPage({ title: "log", records: story(), notices: [] }));
});

it("lets a process end while a live page is connected", async () => {
	const script = `import { serveInspector } from "./src/inspector/index.ts";
			process.stdin.resume();
			console.log((await serveInspector({ title: "", records: () => [], subscribe: () => () => {} })).url);`;
	const child = spawn(process.execPath, ["--input-type=module", "-e", script]);
	onTestFinished(() => void child.kill());
	const [url] = await once(child.stdout, "data");
	const stream = await fetch(`${String(url).trim()}events`);
	child.stdin.end();
	expect(await once(child, "exit")).toEqual([0, null]);
	await expect(stream.text()).rejects.toThrow();
});
