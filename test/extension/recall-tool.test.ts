import { statSync } from "node:fs";
import { describe, expect, it, onTestFinished } from "vitest";
import { serveRecallFiles } from "../../src/extension/recall-files.ts";
import { currentAccess, registerRecall } from "../../src/extension/recall-tool.ts";
import { startPi } from "../../src/replay/host.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const rival = (pi) =>
	pi.registerTool({
		name: "recall",
		label: "Memory",
		description: "Someone else's",
		parameters: { type: "object", properties: {} },
		execute: async () => ({ content: [], details: {} }),
	});

/** Real Pi with the tool alone. `ask` has the model make one call, and returns the result as the provider got it. */
async function start({ others = [], ...options } = {}) {
	const seen = { names: [], access: undefined, calls: [], items: [] };
	const extension = (pi) => {
		pi.on("session_start", (_event, ctx) => {
			seen.names.push(registerRecall(pi), registerRecall(pi));
			seen.access = () => currentAccess(pi, ctx, seen.names.at(-1));
		});
		pi.on("tool_call", serveRecallFiles);
	};
	const simulator = createSimulator({
		respond: ({ items }) => {
			seen.items = items;
			return seen.calls.length > 0 ? { toolCalls: seen.calls.splice(0) } : { text: "Done." };
		},
	});
	const env = { XDG_CACHE_HOME: scratchFolder() };
	const host = await startPi({
		model: "anthropic/claude-opus-4-5",
		simulator,
		extensions: [extension, ...others],
		env,
		...options,
	});
	onTestFinished(async () => {
		await host.close();
		expect(host.errors).toEqual([]);
	});
	const tell = async (text) => {
		await host.session.prompt(text);
		return host.session.sessionManager.getBranch().findLast(({ message }) => message?.role === "user").id;
	};
	const ask = async (name, args) => {
		seen.calls.push({ name, arguments: args });
		await host.session.prompt("Look it up.");
		return seen.items.findLast(({ kind }) => kind === "tool_result").text;
	};
	return { host, seen, tell, ask };
}

describe("the recall tool", () => {
	it("gets an original to the provider exactly, unpaired surrogate included", async () => {
		const { tell, ask, seen } = await start();
		const text = "a\r\n😀 \ud83d z";
		const answer = await ask("recall", { handle: await tell(text) });
		expect(JSON.parse(answer.slice(answer.indexOf("\n")))).toBe(text);
		expect(await ask("recall", { handle: "nope" })).toContain("Nothing on this branch");
		expect(seen.access()).toEqual({ via: "tool", name: "recall" });
	});

	it.each([
		["recall", []],
		["thermos_recall", [rival]],
	])("keeps the name %s through a reload and a new session", async (name, others) => {
		const { host, seen, tell, ask } = await start({ others });
		await host.session.reload();
		expect(await ask(name, { handle: await tell("Remember me") })).toContain("Remember me");
		await host.runtime.newSession();
		expect(seen.names).toEqual(Array(6).fill(name));
		expect(seen.access()).toEqual({ via: "tool", name });
	});

	it("gives way to files when an allowlist hides it", async () => {
		const { seen, tell, ask } = await start({ allowedTools: ["read"], persist: true });
		const handle = await tell("Remember me");
		const { via, directory } = seen.access();
		expect(via).toBe("files");
		expect(await ask("read", { path: `${directory}/${handle}.txt` })).toBe("Remember me");
		expect(statSync(directory).isDirectory()).toBe(true);
	});

	it.each([
		{ allowedTools: ["ls"], persist: true },
		{ allowedTools: ["read"], persist: false },
	])("has no way back with %j", async (options) => {
		expect((await start(options)).seen.access()).toEqual({ via: "none" });
	});
});
