/** What scripts, settings files and models rely on since 0.1.0. Anything may be added. */
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import currentSettings from "../../schema/settings.generated.json" with { type: "json" };
import { ROOT } from "../../scripts/project.ts";
import { scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import releasedReplay from "./replay.generated.json" with { type: "json" };
import releasedSettings from "./settings.generated.json" with { type: "json" };

const written = (name) => join(import.meta.dirname, "written", name);

function command(...args) {
	const cwd = scratchFolder();
	const options = { cwd, env: { PI_OFFLINE: "1", PI_CODING_AGENT_DIR: cwd }, encoding: "utf8" };
	const { status, stdout, stderr } = spawnSync(process.execPath, [join(ROOT, "src/cli/launch.mjs"), ...args], options);
	expect(status, stderr).toBe(0);
	return { stdout, read: (name) => readFileSync(join(cwd, name), "utf8") };
}

/** Every place in a JSON value with what `describe` says of the leaf there. Items of an array share one place. */
function leavesOf(value, describe, path = "") {
	if (typeof value !== "object" || value === null) return [`${path}: ${describe(value)}`];
	const step = (key) => (Array.isArray(value) ? "[]" : `.${key}`);
	return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, describe, path + step(key)));
}

function expectKept(released, current, describe) {
	const kept = new Set(leavesOf(current, describe));
	const isProse = (leaf) => /\.(description|title): /.test(leaf);
	expect(leavesOf(released, describe).filter((leaf) => !kept.has(leaf) && !isProse(leaf))).toEqual([]);
}

describe("the command", () => {
	it("takes replay's flags, and prints JSON with the same fields", () => {
		const moves = ["refresh", "backgroundSummary", "idleSummary", "fold", "workingSet", "longCache"];
		const { stdout, read } = command(
			...["replay", written("held.jsonl"), "--policies", "pi,thermos-balanced", "--model", "claude-opus-5-5"],
			...["--mode", "rpc", "--jobs", "1", "--json", "--html", "page.html"],
			...moves.flatMap((move) => ["--without", move]),
		);
		const replay = JSON.parse(stdout);
		expectKept(releasedReplay, replay, (leaf) => typeof leaf);
		expect(replay).toMatchObject({ version: 1, problems: [], policies: [{ id: "pi" }, { id: "thermos-balanced" }] });
		expect(read("page.html")).toContain("held.jsonl");
	});

	it("knows the same policies and modes", () => {
		const thresholds = ["pi-300k", "pi-200k", "pi-150k", "pi-100k"];
		const names = [...thresholds, "pi-1h", "thermos-context", "thermos-cost", "tui", "print", "json"];
		expect(command("replay", "-h").stdout.split(/[\s,.]+/)).toEqual(expect.arrayContaining(names));
	});

	it("takes inspect's flags, and prints the page's path", () => {
		const { stdout, read } = command(
			"inspect",
			written("held.jsonl"),
			"--log",
			written("decisions.jsonl"),
			"--out",
			"a.html",
		);
		expect(stdout).toMatch(/^.*a\.html\n$/);
		expect(read("a.html")).toContain('"work":"holding"');
	});

	it("tells its version", () => {
		expect(command("--version").stdout).toBe(`${manifest.version}\n`);
	});
});

describe("the package", () => {
	it("has the same entries", () => {
		expect(Object.keys(manifest.bin)).toContain("pi-thermos");
		expect(Object.keys(manifest.exports)).toEqual(expect.arrayContaining(["./settings.schema.json", "./package.json"]));
	});

	it("has every setting, with its values, bounds and default", () => {
		expectKept(releasedSettings, currentSettings, JSON.stringify);
	});
});

describe("in Pi", () => {
	it("recall takes the same arguments, and needs none of them", async () => {
		const { parameters } = (await scenario()).session.getToolDefinition("recall");
		const [text, integer] = [{ type: "string" }, { type: "integer" }];
		const handles = { type: "array", items: text };
		expect(parameters.properties).toMatchObject({
			handle: text,
			handles,
			grep: text,
			range: text,
			offset: integer,
			limit: integer,
		});
		expect(parameters.required ?? []).toEqual([]);
	});

	it("/thermos has the same subcommands", async () => {
		const { extensionRunner } = (await scenario()).session;
		const offered = await extensionRunner.getCommand("thermos").getArgumentCompletions("");
		const names = ["status", "why", "log", "on", "off", "quiet", "fold", "cache-flag", "inspect", "help"];
		expect(offered.map(({ value }) => value.trim())).toEqual(expect.arrayContaining(names));
	});
});
