/** One measurement, in a process that holds nothing but Pi. The provider is in the parent, so it is not counted. */
import type { ExtensionAPI, ExtensionFactory } from "@earendil-works/pi-coding-agent";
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

/** The first runs warm the provider's cache and the compiler, and are left out. */
const WARM_UP_RUNS = 2;
const RUNS = 4;
/** Room for a million tokens, so that neither side compacts. */
const CONTEXT_WINDOW = 1_500_000;

type Handler = (...args: unknown[]) => unknown;

async function timedExtension(spend: (ms: number) => void): Promise<ExtensionFactory> {
	const { default: thermos } = await import("../../src/index.ts");
	return (pi) => {
		const on = (name: string, handler: Handler): unknown =>
			(pi.on as Handler)(name, async (...args: unknown[]) => {
				const start = performance.now();
				const result = await handler(...args);
				spend(performance.now() - start);
				return result;
			});
		return thermos({ ...pi, on } as ExtensionAPI);
	};
}

async function measure({ providerUrl, sessionFile, cwd, thermos }: Trial): Promise<Measurement> {
	const realFetch = fetch;
	const hookMs: number[] = [];
	let spent = 0;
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
		extensions: thermos ? [await timedExtension((ms) => (spent += ms))] : [],
		sessionFile,
		cwd,
	});
	const work = async (runs: number): Promise<void> => {
		for (let run = 0; run < runs; run++) await pi.session.prompt("Go on.");
	};

	await work(WARM_UP_RUNS);
	hookMs.length = 0;
	const before = process.cpuUsage();
	await work(RUNS);
	const { user, system } = process.cpuUsage(before);
	gc?.();
	const { heapUsed, external } = process.memoryUsage();
	await pi.close();
	return { cpuMsPerRequest: (user + system) / 1000 / hookMs.length, hookMs, memoryBytes: heapUsed + external };
}

console.log(JSON.stringify(await measure(JSON.parse(process.argv[2] ?? ""))));
