import { existsSync, mkdirSync, readdirSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { foldAll, handlesOf, lastRequest, png, SMALL, summarizeAll, use, useAll } from "../support/originals.ts";
import { HOUR, openScenario, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { awkwardText, line, lines } from "../support/texts.ts";

const allowing = (...tools) => ({ ...SMALL, allowedTools: ["probe", ...tools] });
const pathsIn = (placeholder) => / Read (.*), or else/.exec(placeholder)[1].split(" and ");
const modeOf = (path) => statSync(path).mode & 0o777;

async function withFoldedLog(options) {
	const s = await scenario(options);
	s.call(lines("log"));
	await s.prompt();
	const [path] = (await foldAll(s)).flatMap(pathsIn);
	return { s, path };
}

describe("when an allowlist hides recall", () => {
	it("writes a private file under the cache folder, and only when a tool asks for it", async () => {
		const { s, path } = await withFoldedLog(allowing("read"));
		const ours = join(s.agentDir, "cache", "pi-thermos");
		expect(lastRequest(s).toolNames.sort()).toEqual(["probe", "read"]);
		expect(path).toBe(join(ours, "recall", s.session.sessionId, `${handlesOf(s, "toolResult")[0]}.txt`));
		expect(existsSync(ours)).toBe(false);

		expect(await use(s, "read", { path })).toBe(lines("log"));
		expect(readdirSync(dirname(path))).toHaveLength(1);
		expect([ours, join(ours, "recall"), dirname(path), path].map(modeOf)).toEqual([0o700, 0o700, 0o700, 0o600]);
	});

	it("gives any original back identical", () => {
		const property = fc.asyncProperty(fc.array(awkwardText, { minLength: 4, maxLength: 6 }), async (texts) => {
			const s = await openScenario(allowing("read"));
			try {
				const outputs = texts.map((text) => `${text}${s.filler.prose(2000)}${text}`);
				for (const output of outputs) s.call(output);
				await s.prompt();
				const placeholders = await foldAll(s);
				const paths = placeholders.map((placeholder) => ({ path: pathsIn(placeholder).at(-1) }));
				const answers = await useAll(s, "read", paths);
				const read = answers.map(({ text }, at) => (paths[at].path.endsWith(".json") ? JSON.parse(text) : text));
				expect(read).toEqual(outputs);
			} finally {
				await s.finish();
			}
		});
		return fc.assert(property, { seed: 1, numRuns: 1, examples: [[["a\r\nb\r\n", "é😀\0", "\ud83d"]]] });
	});

	it("serves bash, also after a change to the file and in a fork", async () => {
		const { s, path } = await withFoldedLog(allowing("bash"));
		expect(await use(s, "bash", { command: `sed -n 7p '${path}'; echo spoiled > '${path}'` })).toContain(
			line("log", 7),
		);
		await s.clock.run(s.host.runtime.fork(handlesOf(s, "user").at(-1)));
		expect(await use(s, "bash", { command: `cat '${path}'` })).toBe(lines("log"));
	});

	it("lets a search of the folder that the summary names find prompts and results", async () => {
		const { s } = await withFoldedLog(allowing("bash"));
		await s.prompt("The port is 8080.");
		const [, folder] = /are in (\S+)\/<handle>\.txt/.exec(await summarizeAll(s));
		const found = await use(s, "bash", { command: `grep -rhE '^(The port|log .* 42;)' ${folder} | sort -f` });
		expect(found.trim().split("\n")).toEqual([line("log", 42), "The port is 8080."]);
	});

	it("gives images back through read", async () => {
		const s = await scenario(allowing("read"));
		s.call([png(1)]);
		await s.prompt();
		const [, path] = (await foldAll(s)).flatMap(pathsIn);
		await use(s, "read", { path });
		expect(JSON.stringify(lastRequest(s).body)).toContain(png(1).data);
	});

	it("purges files after a week, and writes them again when they are wanted", async () => {
		const { s, path } = await withFoldedLog(allowing("read"));
		await use(s, "read", { path });
		const restartAtAge = async (days) => {
			const written = new Date(s.clock.now() - days * 24 * HOUR);
			utimesSync(dirname(path), written, written);
			await s.restart();
			return existsSync(path);
		};
		expect([await restartAtAge(6), await restartAtAge(8)]).toEqual([true, false]);
		expect(await use(s, "read", { path })).toBe(lines("log"));
	});

	it("writes nothing through a link that appears later, and warns", async () => {
		const { s, path } = await withFoldedLog({ ...allowing("read"), expectErrors: true });
		const elsewhere = scratchFolder();
		mkdirSync(dirname(dirname(path)), { recursive: true });
		symlinkSync(elsewhere, dirname(path));
		expect(await use(s, "read", { path })).toContain("ENOENT");
		expect(readdirSync(elsewhere)).toEqual([]);
		expect(s.host.notifications.at(-1)).toMatchObject({ type: "warning", message: expect.stringContaining("link") });
	});

	it.each([
		["a link", (cache) => symlinkSync(scratchFolder(), join(cache, "pi-thermos"))],
		["a file", (cache) => writeFileSync(join(cache, "pi-thermos"), "")],
	])("folds nothing that would need a file when %s is in the folder's place", async (_, obstruct) => {
		const cache = scratchFolder();
		obstruct(cache);
		const { s, path } = await withFoldedLog({ ...allowing("read"), env: { XDG_CACHE_HOME: cache } });
		expect(path).toBeUndefined();
		expect(lastRequest(s).contains(lines("log"))).toBe(true);
	});
});

describe("with neither recall nor files", () => {
	it.each([
		["the session is not saved", { ...allowing("read"), persist: false }],
		["the model cannot read", allowing("ls")],
	])("folds nothing when %s, says why, and its summary promises no way back", async (_, options) => {
		const { s, path } = await withFoldedLog(options);
		expect(path).toBeUndefined();
		expect(s.host.notifications.at(-1).message).toContain("no way to get");
		expect(await summarizeAll(s)).not.toMatch(/recall|handle/);
		expect(existsSync(join(s.agentDir, "cache"))).toBe(false);
	});
});

describe("when recall is taken away after a fold", () => {
	it("the way that the placeholder names besides still leads to the original", async () => {
		const s = await scenario(SMALL);
		s.call(lines("log"));
		await s.prompt();
		const [placeholder] = await foldAll(s);
		await s.restart({ extensions: [] });
		const [, handle, file] = /handle (\w+)\].* (\$\w+)\.$/s.exec(placeholder);
		expect(await use(s, "bash", { command: `grep '"id":"${handle}"' "${file}"` })).toContain(line("log", 50));
	});
});
