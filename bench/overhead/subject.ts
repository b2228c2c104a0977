/** A process that holds nothing but Pi, and does as its parent says. The provider is in the parent, so it is not counted. */
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { Filler } from "../../src/replay/filler.ts";
import { startPi } from "../../src/replay/host.ts";
import { PLAIN_PI, piOptionsFor, thermosPolicy } from "../../src/replay/policies.ts";
import { takeHookMs, timeRequests, timeRunners } from "./hook-time.ts";
import { MODEL, outputOf } from "./session.ts";

export interface Trial {
	providerUrl: string;
	sessionFile: string;
	cwd: string;
	/** Of each result that a read gives. */
	resultChars: number;
	/** Our settings. Without them Pi runs alone. */
	thermos?: Record<string, unknown>;
	/** Pi compacts at this many tokens. Default: never. */
	threshold?: number;
	/** Paths of other extensions. */
	neighbours?: string[];
}

export interface Measurement {
	cpuMsPerRequest: number;
	/** The CPU time in extensions' hooks from each request to the next. */
	hookMs: number[];
	/** The heap and buffers, after a full collection. */
	memoryBytes: number;
	/** Compactions and edits of the context. */
	shrinks: number;
}

/** `start` begins a measurement and `stop` ends it. Each is answered, and `stop` with the `Measurement`. */
export type Command = "run" | "start" | "stop" | "quit";

/** Room for a million tokens. */
const CONTEXT_WINDOW = 1_500_000;

function readTool(chars: number): ToolDefinition {
	const filler = new Filler();
	return {
		...{ name: "read", label: "read", description: "read", parameters: Type.Object({}) },
		execute: async () => ({ content: [{ type: "text", text: outputOf(filler, chars) }], details: undefined }),
	};
}

async function serve({
	providerUrl,
	resultChars,
	thermos,
	threshold,
	neighbours = [],
	...place
}: Trial): Promise<void> {
	const realFetch = fetch;
	let hookMs: number[] = [];
	const toProvider: typeof fetch = (input, init) => {
		hookMs.push(takeHookMs());
		return realFetch(providerUrl + new URL(String(input)).pathname, init);
	};
	const policy = thermos ? thermosPolicy("balanced") : { ...PLAIN_PI, threshold };
	const { settings, extensions = [] } = piOptionsFor(policy, CONTEXT_WINDOW);
	timeRunners();
	const pi = await startPi({
		...place,
		model: MODEL,
		models: { providers: { anthropic: { modelOverrides: { "claude-opus-5-5": { contextWindow: CONTEXT_WINDOW } } } } },
		settings: { ...settings, thermos },
		simulator: { fetch: toProvider },
		extensions: [...extensions, ...neighbours],
		tools: [readTool(resultChars)],
	});
	timeRequests(pi.session);

	const entries = () => pi.session.sessionManager.getEntries();
	let before = { cpu: process.cpuUsage(), entries: 0 };
	const commands: Record<Command, () => unknown> = {
		run: () => pi.session.prompt("Go on."),
		start() {
			hookMs = [];
			before = { entries: entries().length, cpu: process.cpuUsage() };
		},
		stop(): Measurement {
			const { user, system } = process.cpuUsage(before.cpu);
			const added = entries().slice(before.entries);
			const shrinks = added.filter(({ type }) => type === "compaction" || type === "context_edit").length;
			gc?.();
			const { heapUsed, external } = process.memoryUsage();
			const cpuMsPerRequest = (user + system) / 1000 / hookMs.length;
			return { cpuMsPerRequest, hookMs, shrinks, memoryBytes: heapUsed + external };
		},
		quit: () => pi.close(),
	};
	process.on("message", async (command: Command) => process.send?.((await commands[command]()) ?? "done"));
	process.send?.("ready");
}

await serve(JSON.parse(process.argv[2] ?? ""));
