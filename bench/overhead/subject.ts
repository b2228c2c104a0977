/** A process that holds nothing but Pi, and does as its parent says. The provider is in the parent, so it is not counted. */
import { subscribe } from "node:diagnostics_channel";
import { join } from "node:path";
import { startPi } from "../../src/replay/host.ts";
import { MODEL } from "./session.ts";

export interface Trial {
	providerUrl: string;
	sessionFile: string;
	cwd: string;
	/** Our settings. Without them Pi runs alone. */
	thermos?: Record<string, unknown>;
}

export interface Measurement {
	cpuMsPerRequest: number;
	/** The time in our hooks from each request to the next. */
	hookMs: number[];
	/** The heap and buffers, after a full collection. */
	memoryBytes: number;
}

/** `start` begins the measurement and `stop` ends it. Each is answered, and `stop` with the `Measurement`. */
export type Command = "run" | "start" | "stop";

/** Room for a million tokens, so that neither side compacts. */
const CONTEXT_WINDOW = 1_500_000;

async function serve({ providerUrl, sessionFile, cwd, thermos }: Trial): Promise<void> {
	const realFetch = fetch;
	const hookMs: number[] = [];
	let spent = 0;
	subscribe("thermos:hook", (ms) => (spent += ms as number));
	const toProvider: typeof fetch = (input, init) => {
		hookMs.push(spent);
		spent = 0;
		return realFetch(providerUrl + new URL(String(input)).pathname, init);
	};
	const pi = await startPi({
		model: MODEL,
		models: { providers: { anthropic: { modelOverrides: { "claude-opus-5-5": { contextWindow: CONTEXT_WINDOW } } } } },
		settings: { thermos },
		simulator: { fetch: toProvider },
		extensions: thermos ? [join(import.meta.dirname, "timed.ts")] : [],
		sessionFile,
		cwd,
	});

	let before = process.cpuUsage();
	const commands: Record<Command, () => unknown> = {
		run: () => pi.session.prompt("Go on."),
		start() {
			hookMs.length = 0;
			before = process.cpuUsage();
		},
		async stop(): Promise<Measurement> {
			const { user, system } = process.cpuUsage(before);
			gc?.();
			const { heapUsed, external } = process.memoryUsage();
			await pi.close();
			return { cpuMsPerRequest: (user + system) / 1000 / hookMs.length, hookMs, memoryBytes: heapUsed + external };
		},
	};
	process.on("message", async (command: Command) => process.send?.((await commands[command]()) ?? "done"));
	process.send?.("ready");
}

await serve(JSON.parse(process.argv[2] ?? ""));
