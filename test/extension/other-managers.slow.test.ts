import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { scratchFolder } from "../support/scratch-folder.ts";

const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const PROBE = `
	import { writeFileSync } from "node:fs";
	import { findOtherManagers } from ${JSON.stringify(fromRoot("src/extension/other-managers.ts"))};
	export default (pi) => pi.registerCommand("probe", {
		handler: async () => writeFileSync("../rivals.json", JSON.stringify(findOtherManagers(pi))),
	});`;

const withCommand = (name) => `export default (pi) => pi.registerCommand("${name}", { handler: async () => {} });`;
const HOOK_ONLY = `export default (pi) => { pi.on("session_before_compact", () => undefined); };`;

const packageAt = (folder, code) => ({
	[`${folder}/package.json`]: { version: "1.0.0", pi: { extensions: ["./src/index.ts"] } },
	[`${folder}/src/index.ts`]: code,
});

/** A shell for the real `pi`, in a project whose own name is that of a rival. */
function createMachine(files) {
	const root = scratchFolder({ "probe.ts": PROBE, "pi-zip/package.json": { name: "pi-zip" }, ...files });
	const env = {
		PATH: `${fromRoot("node_modules/.bin")}${delimiter}${process.env.PATH}`,
		HOME: root,
		PI_OFFLINE: "1",
		PI_CODING_AGENT_DIR: join(root, "agent"),
	};
	const run = (command) =>
		promisify(execFile)("sh", ["-c", `${command} </dev/null`], { cwd: join(root, "pi-zip"), env });
	async function rivals(options = "") {
		await run(`pi --approve --no-session -e ../probe.ts ${options} -p /probe`);
		return JSON.parse(readFileSync(join(root, "rivals.json"), "utf8"));
	}
	return { root, run, rivals };
}

describe("findOtherManagers", () => {
	it("finds installed rivals, with commands that do remove them", async () => {
		const { root, run, rivals } = createMachine({
			...packageAt("my clones/fork", withCommand("dual-compact")),
			...packageAt("pi-zip/vendor/pi-context-prune", HOOK_ONLY),
			...packageAt("pi-hot-compact", HOOK_ONLY),
			"agent/settings.json": { packages: ["../my clones/fork", "../pi-hot-compact"] },
			"pi-zip/.pi/settings.json": { packages: ["../vendor/pi-context-prune"] },
		});
		const found = await rivals();
		expect(found).toEqual([
			{ name: "pi-hot-compact", remove: `pi remove ${root}/pi-hot-compact` },
			{ name: "pi-context-prune", remove: "pi remove -l vendor/pi-context-prune" },
			{ name: "pi-dual-compaction", remove: `pi remove '${root}/my clones/fork'` },
		]);
		for (const { remove } of found) await run(`${remove} --approve`);
		expect(await rivals()).toEqual([]);
	});

	it("names npm and git packages, and extensions that are no package", async () => {
		const { root, rivals } = createMachine({
			...packageAt("agent/npm/node_modules/@scope/pi-magic-context", HOOK_ONLY),
			...packageAt("agent/git/example.com/owner/pi-zip", withCommand("zip")),
			...packageAt("pi-vcc", withCommand("vcc")),
			"agent/extensions/smart-compact.ts": withCommand("smart"),
			"agent/settings.json": { packages: ["npm:@scope/pi-magic-context@1.0.0", "git:example.com/owner/pi-zip@v1"] },
		});
		expect(Object.fromEntries((await rivals("-e ../pi-vcc")).map(({ name, remove }) => [name, remove]))).toEqual({
			"pi-magic-context": "pi remove npm:@scope/pi-magic-context@1.0.0",
			"pi-zip": "pi remove git:example.com/owner/pi-zip@v1",
			"smart-compact": `pi config (turn off ${root}/agent/extensions/smart-compact.ts)`,
			"pi-vcc": `start Pi without the -e option that loads ${root}/pi-vcc/src/index.ts`,
		});
		expect(await rivals("--no-extensions")).toEqual([]);
	});

	it("is not fooled by look-alike names, a writer of summaries or a disabled package", async () => {
		const { rivals } = createMachine({
			"pi-zip/.pi/extensions/index.ts": withCommand("zip"),
			"agent/prompts/context-mode.md": "A prompt template.",
			...packageAt("magic-context/pi-context-model-picker", withCommand("pick")),
			...packageAt("pi-custom-compaction", HOOK_ONLY),
			...packageAt("pi-cached-compaction", withCommand("cached-compaction")),
			...packageAt("pi-hot-compact", HOOK_ONLY),
			...packageAt("pi-vcc", HOOK_ONLY),
			"agent/settings.json": {
				packages: [
					"../magic-context/pi-context-model-picker",
					"../pi-custom-compaction",
					{ source: "../pi-cached-compaction", extensions: [] },
					{ source: "../pi-hot-compact", extensions: ["-src/index.ts"] },
					{ source: "../pi-vcc", autoload: false },
				],
			},
		});
		expect(await rivals()).toEqual([]);
	});
});
