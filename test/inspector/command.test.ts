import { spawnSync } from "node:child_process";
import { readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { discoverAndLoadExtensions } from "@earendil-works/pi-coding-agent";
import { build } from "tsup";
import { describe, expect, it } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { renderPage } from "../../src/inspector/index.ts";
import config from "../../tsup.config.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { jsonLines, sessionFile, story } from "./fixtures.ts";

function inspect(folder, args, main = join(ROOT, "src/cli/main.ts")) {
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
		[["\u001b[2Jgone"], 1, "\uFFFD[2Jgone: no such file"],
	])("refuses %j", (args, status, message) => {
		expect(inspect(scratchFolder(), args)).toMatchObject({ status, stderr: expect.stringContaining(message) });
	});
});

describe("the page's assets", () => {
	it("are found by the bundled command", async () => {
		const folder = scratchFolder({
			"package.json": readFileSync(join(ROOT, "package.json"), "utf8"),
			log: jsonLines(story()),
		});
		for (const name of ["src", "docs", "node_modules"]) symlinkSync(join(ROOT, name), join(folder, name));
		await build({ ...config, config: false, onSuccess: undefined, silent: true, outDir: join(folder, "dist") });
		const { stdout, stderr } = inspect(folder, ["log", "--out", "page.html"], "dist/cli/main.js");
		expect(stderr).toBe("");
		expect(stdout).toBe(`${join(folder, "page.html")}\n`);
		expect(readFileSync(stdout.trim(), "utf8")).toBe(renderPage({ title: "log", records: story(), notices: [] }));
	});

	it("are found when Pi loads the source", async () => {
		const folder = scratchFolder({
			"extension.ts": `import { renderPage } from ${JSON.stringify(join(ROOT, "src/inspector/index.ts"))};
				export default (pi) => pi.registerCommand("page", { description: renderPage({ title: "t", records: [] }) , handler() {} });`,
		});
		const { extensions, errors } = await discoverAndLoadExtensions([join(folder, "extension.ts")], folder, folder);
		expect(errors).toEqual([]);
		expect(extensions[0].commands.get("page").description).toBe(renderPage({ title: "t", records: [] }));
	});
});
