import { join } from "node:path";
import { RpcClient } from "@earendil-works/pi-coding-agent";
import { describe, expect, it, onTestFinished } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { writeAgentDir } from "../../src/replay/agent-dir.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { handleIn, placeholdersIn, resultsIn, SMALL } from "../support/originals.ts";
import { CLAUDE } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { bodyOf, lines } from "../support/texts.ts";

describe("the pi executable, when another extension has the name", () => {
	const MEMORY = `export default (pi) => pi.registerTool({
		name: "recall", label: "Memory", description: "Notes.", parameters: { type: "object", properties: {} },
		execute: async () => ({ content: [{ type: "text", text: "No notes." }], details: {} }),
	});`;

	it.each([
		["before", ["memory.ts", ROOT]],
		["after", [ROOT, "memory.ts"]],
	])("and loads %s us, starts and offers thermos_recall, in placeholders too", async (_, extensions) => {
		const replies = [{ toolCalls: [{ name: "read", arguments: { path: "log.txt" } }] }];
		const simulator = createSimulator({ respond: () => replies.shift() ?? { text: lines("reply", 10) } });
		const server = await simulator.listen();
		onTestFinished(() => server.close());
		const cwd = scratchFolder({ "memory.ts": MEMORY, "log.txt": lines("log") });
		const { env } = writeAgentDir({ ...SMALL, model: CLAUDE, baseUrl: server.url, agentDir: scratchFolder() });
		const keys = Object.keys(process.env).filter((name) => /_(API_KEY|TOKEN)$|^PI_/.test(name));
		const pi = new RpcClient({
			cliPath: join(ROOT, "node_modules/.bin/pi"),
			cwd,
			args: extensions.flatMap((path) => ["-e", path]),
			env: { ...Object.fromEntries(keys.map((name) => [name, undefined])), ...env, XDG_CACHE_HOME: cwd },
		});
		await pi.start();
		onTestFinished(() => pi.stop());

		await pi.promptAndWait("Read the log.");
		await pi.prompt("/thermos drop log.txt");
		await pi.promptAndWait("Go on.");
		const [placeholder] = placeholdersIn(simulator.ledger.at(-1).request);
		expect(placeholder).toContain("Use thermos_recall,");

		const ours = { name: "thermos_recall", arguments: { handle: handleIn(placeholder) } };
		replies.push({ toolCalls: [ours, { name: "recall", arguments: {} }] });
		await pi.promptAndWait("Look again.");
		const [original, notes] = resultsIn(simulator.ledger.at(-1).request).slice(-2);
		expect([bodyOf(original), notes.text]).toEqual([lines("log"), "No notes."]);
	});
});
