import { chmodSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { describe, expect, it, onTestFinished } from "vitest";
import { providerFor } from "../../src/providers/index.ts";
import { startPi } from "../../src/replay/host.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { turnOnCacheFlag } from "../../src/ui/cache-flag.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const ON = { compat: { supportsExplicitPromptCacheMode: true } };

async function start(model = "opencode-go/gpt-6-luna") {
	let message = "";
	const command = (pi) =>
		pi.registerCommand("flag", {
			handler: async (_args, ctx) => {
				message = await turnOnCacheFlag(pi, ctx);
			},
		});
	const host = await startPi({
		simulator: createSimulator({ respond: () => ({ text: "ok" }) }),
		model,
		thinking: "high",
		settings: { defaultThinkingLevel: "low" },
		extensions: [command],
	});
	onTestFinished(() => host.close());
	const path = join(host.agentDir, "models.json");
	const run = async () => {
		await host.session.prompt("/flag");
		expect(host.errors).toEqual([]);
		return message;
	};
	return { host, path, run, read: () => readFileSync(path, "utf8") };
}

describe("turnOnCacheFlag", () => {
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
		const { host, path, run } = await start("anthropic/claude-opus-5-5");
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
