import { chmodSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { describe, expect, it } from "vitest";
import { providerFor } from "../../src/providers/index.ts";
import { scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { capture, run as command } from "./screen.ts";

const ON = { compat: { supportsExplicitPromptCacheMode: true } };

async function start(model = "opencode-go/gpt-6-luna", options = {}) {
	const settings = { defaultThinkingLevel: "low" };
	const s = await scenario({ model, thinking: "high", settings, ui: { confirm: async () => true }, ...options });
	const path = join(s.agentDir, "models.json");
	return {
		host: s.host,
		path,
		run: (words = "") => command(s, `cache-flag ${words}`),
		read: () => readFileSync(path, "utf8"),
	};
}

describe("/thermos cache-flag", () => {
	it("changes nothing unless the user agrees", async () => {
		const { run, read } = await start(undefined, { ui: { confirm: async () => false } });
		expect(await run()).toBe("Nothing was changed.");
		expect(read()).not.toContain("supportsExplicit");
	});

	it("without a UI says what it would change, and waits for --yes", async () => {
		const { run, read } = await start(undefined, { mode: "print" });
		const [before, stderr] = [read(), capture(process.stderr)];
		await run();
		expect([read(), stderr().at(-1)]).toEqual([before, expect.stringContaining("To do it: /thermos cache-flag --yes")]);
		await run("--yes");
		expect(read()).toContain("supportsExplicitPromptCacheMode");
	});

	it("changes nothing for a user who has no key for that provider", async () => {
		const { run, read } = await start("anthropic/claude-opus-5-5");
		const before = read();
		expect(await run("--yes")).toContain("for which Pi has no key");
		expect(read()).toBe(before);
	});

	it("creates the file and switches the session over at its thinking level", async () => {
		const { host, path, run, read } = await start();
		rmSync(path);
		expect(providerFor(host.session.model).longRetention).toBe("none");

		expect(await run()).toMatch(/gpt-6-luna.*This session now uses them/);
		const overrides = JSON.parse(read()).providers["opencode-go"].modelOverrides;
		expect(overrides).toMatchObject({ "gpt-6-luna": ON, "gpt-5.6-luna": ON });
		expect(Object.keys(overrides).filter((id) => !id.startsWith("gpt-"))).toEqual([]);
		expect(providerFor(host.session.model).longRetention).toBe("prefix");
		expect(host.session.thinkingLevel).toBe("high");

		const before = read();
		expect(await run()).toMatch(/already on/);
		expect(read()).toBe(before);
	});

	it("keeps every line, the byte order mark, line ends and tabs", async () => {
		const { path, run, read } = await start();
		const lines = [
			"\uFEFF// my models",
			"{",
			'\t"providers": {',
			'\t\t"opencode-go": {',
			'\t\t\t"modelOverrides": {',
			'\t\t\t\t"gpt-6-luna": {',
			'\t\t\t\t\t"promptCache": { "short":1800 }, // measured',
			"\t\t\t\t},",
			"\t\t\t}",
			"\t\t}",
			"\t}",
			"}",
		];
		writeFileSync(path, lines.join("\r\n"));
		await run();
		expect(read().split("\r\n")).toEqual(expect.arrayContaining(lines));
		expect(read()).not.toMatch(/[^\r]\n|^ /m);
		const luna = parse(read().slice(1)).providers["opencode-go"].modelOverrides["gpt-6-luna"];
		expect(luna).toEqual({ ...ON, promptCache: { short: 1800 } });
	});

	it("writes through a link, keeps the mode, and leaves another provider's session alone", async () => {
		const { host, path, run } = await start("anthropic/claude-opus-5-5", {
			models: { providers: { "opencode-go": { baseUrl: "http://127.0.0.1" } } },
		});
		const folder = scratchFolder({ "real.json": { providers: {} } });
		const real = join(folder, "real.json");
		chmodSync(real, 0o664);
		rmSync(path);
		symlinkSync(real, path);

		expect(await run()).not.toContain("This session");
		expect(lstatSync(path).isSymbolicLink()).toBe(true);
		expect(statSync(real).mode & 0o777).toBe(0o664);
		expect(readFileSync(real, "utf8")).toContain("supportsExplicitPromptCacheMode");
		expect(readdirSync(folder)).toEqual(["real.json"]);
		expect(host.session.model.provider).toBe("anthropic");
	});

	it.each([
		['{\n"providers": {}\n"more": 1\n}', "line 3: comma expected"],
		['{\n/* no */ "providers": {} }', "line 2: Pi reads only // comments"],
		['{ "providers": [] }', "Invalid models.json schema"],
	])("leaves a broken file alone and says why: %j", async (text, cause) => {
		const { path, run, read } = await start();
		writeFileSync(path, text);
		const message = await run();
		expect(message).toContain(path);
		expect(message).toContain(cause);
		expect(read()).toBe(text);
	});
});
