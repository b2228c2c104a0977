/** Sends a recording's requests to the simulator, and holds what it reads from its cache to what the provider read. */
import { createSimulator, type Json, type Simulator } from "../../src/replay/simulator/index.ts";
import { type Recorded, type Recording, type Tokens, tokensOf } from "./recording.ts";

const MAX_SHARE_GAP = 0.1;

/** Recordings name no host. These only choose the simulator's rules: nothing is sent to them. */
const ORIGINS: [pathAndModel: RegExp, origin: string][] = [
	[/^\/api\//, "https://openrouter.ai"],
	[/\/messages/, "https://api.anthropic.com"],
	[/\/converse/, "https://bedrock-runtime.us-east-1.amazonaws.com"],
	[/generateContent/, "https://generativelanguage.googleapis.com"],
	[/ mistral/, "https://api.mistral.ai"],
	[/ deepseek/, "https://api.deepseek.com"],
	[/ gpt/, "https://api.openai.com"],
];
/** Some recorded models have left Pi's catalog. Limits and prices play no part here. */
const ANY_MODEL = { contextWindow: 200_000, maxTokens: 64_000, cost: { input: 1, output: 1, cacheRead: 1 } };
const INSTANT = { evaluated: Number.POSITIVE_INFINITY, generated: Number.POSITIVE_INFINITY, slots: "one" } as const;

/** What the simulator does that the provider did not. */
export type Flaw = "refuses" | "hits" | "misses" | "reads more" | "reads less";

export interface Finding {
	real: Tokens;
	/** A refusal's body in place of the tokens. */
	simulated: Tokens | string;
	flaw?: Flaw;
}

export const share = ({ prompt, cached }: Tokens): number => cached / prompt;

function flawOf(real: Tokens, simulated: Tokens | string): Flaw | undefined {
	if (typeof simulated === "string") return "refuses";
	if (real.cached > 0 !== simulated.cached > 0) return real.cached > 0 ? "misses" : "hits";
	const gap = share(simulated) - share(real);
	if (Math.abs(gap) <= MAX_SHARE_GAP) return undefined;
	return gap > 0 ? "reads more" : "reads less";
}

function modelOf({ path, request }: Recorded): string {
	return String(request.model ?? decodeURIComponent(/\/models?\/([^/:]+)/.exec(path)?.[1] ?? ""));
}

function simulatorFor(exchanges: Recorded[], charsPerToken: number): Simulator {
	const models = exchanges.map((exchange) => {
		return [modelOf(exchange), { ...ANY_MODEL, local: exchange.response.timings && INSTANT }];
	});
	return createSimulator({
		respond: () => ({ text: "ok" }),
		models: Object.fromEntries(models),
		checkpointLatencyMs: 0,
		charsPerToken,
	});
}

function post(simulator: Simulator, exchange: Recorded, body: string): Promise<Response> {
	const [, origin = "http://localhost"] =
		ORIGINS.find(([is]) => is.test(`${exchange.path} ${modelOf(exchange)}`)) ?? [];
	return simulator.fetch(origin + exchange.path, { method: "POST", body });
}

/** The simulator has no tokenizer. At the recording's own ratio, minimums and block sizes meet prompts of the real size. */
async function charsPerTokenOf(exchange: Recorded): Promise<number> {
	const counter = simulatorFor([exchange], 1);
	await (await post(counter, exchange, JSON.stringify(exchange.request))).text();
	return (counter.ledger[0]?.promptTokens || 1) / tokensOf(exchange.response).prompt;
}

function checkpointIn({ output }: Json): string | undefined {
	return Array.isArray(output) ? output.find(({ type }) => type === "compaction")?.encrypted_content : undefined;
}

/** Whether an earlier run, which is not in the file, had filled the cache. */
export function startsWarm({ exchanges: [first] }: Recording): boolean {
	return first !== undefined && tokensOf(first.response).cached > 0;
}

export async function compareCaches(recording: Recording): Promise<Finding[]> {
	const { exchanges } = recording;
	const [first] = exchanges;
	if (!first) return [];
	const simulator = simulatorFor(exchanges, await charsPerTokenOf(first));
	if (startsWarm(recording)) await (await post(simulator, first, JSON.stringify(first.request))).text();

	// A client sends back the checkpoint that it was given, so the simulator's takes the place of the recorded one.
	const checkpoints = new Map<string, string>();
	const findings: Finding[] = [];
	for (const exchange of exchanges) {
		const body = JSON.stringify(exchange.request, (_, value) => checkpoints.get(value) ?? value);
		const response = await post(simulator, exchange, body);
		const answer: Json = await response.json();
		const [recorded, issued] = [checkpointIn(exchange.response), checkpointIn(answer)];
		if (recorded && issued) checkpoints.set(recorded, issued);

		const real = tokensOf(exchange.response);
		const simulated = response.ok ? tokensOf(answer) : JSON.stringify(answer);
		findings.push({ real, simulated, flaw: flawOf(real, simulated) });
	}
	return findings;
}
