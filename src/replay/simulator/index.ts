/** Simulated model providers: their wire formats, caches, refusals and bills, around a model that the caller scripts. */
import type { Dialect } from "./dialect.ts";
import { createAnthropic } from "./dialects/anthropic.ts";
import { bedrock } from "./dialects/bedrock.ts";
import { completions } from "./dialects/completions.ts";
import { gemini } from "./dialects/gemini.ts";
import { responses } from "./dialects/responses.ts";
import { Provider, type Route } from "./provider.ts";
import { serve } from "./server.ts";
import { deliver, receive } from "./transport.ts";
import type { Simulator, SimulatorOptions, Switches } from "./types.ts";

export { takeOverAgents } from "./server.ts";
export type * from "./types.ts";

const DEFAULTS: Switches = {
	// Measured on Claude 4.5 and 4.6. Pi assumes 4, so its estimates are as wrong here as in real use.
	charsPerToken: 3.2,
	charsPerTokenByScript: {},
	imageTokens: 1200,
	keepRequests: true,
	maxConcurrent: Number.POSITIVE_INFINITY,
	quota: Number.POSITIVE_INFINITY,
	// Anthropic's limit.
	maxBodyBytes: 32 * 1024 * 1024,
	requiresReasoning: false,
	hidesCache: false,
	zeroDataRetention: false,
	tierUpgrade: "rewrite",
	renewsInnerEntries: false,
	recentAccount: true,
	bindsSignedCalls: true,
	// As Pi's authors observed.
	maxStrictTools: 20,
	strictRoleOrder: true,
	// No figure is published, so this is midway between none and all.
	rethinkShare: 0.5,
	// The size and time of the median summary in recorded sessions.
	checkpointTokens: 3700,
	checkpointLatencyMs: 45_000,
};

export function createSimulator({ respond, ...switches }: SimulatorOptions): Simulator {
	const provider = new Provider(respond, { ...DEFAULTS, ...switches });
	let anthropic = createAnthropic();

	const simulatedFetch: typeof fetch = async (input, init) => {
		const signal = init?.signal ?? (input instanceof Request ? input.signal : undefined);
		signal?.throwIfAborted();
		const incoming = await receive(input, init);
		const route = routeOf(incoming.url, incoming.headers, anthropic);
		if (route) {
			const { delivery, end } = provider.open(incoming, route);
			return deliver(delivery, signal, end);
		}
		const message = `The simulator has no endpoint at ${incoming.url.pathname}`;
		return Response.json({ error: { type: "not_found_error", message } }, { status: 404 });
	};

	return {
		fetch: simulatedFetch,
		listen: () => serve(simulatedFetch),
		ledger: provider.ledger,
		inject: (fault, injection) => provider.faults.inject(fault, injection),
		restart() {
			provider.restart();
			anthropic = createAnthropic();
		},
		configure(changes) {
			provider.switches = { ...provider.switches, ...changes };
		},
		openCheckpoint: (encrypted) => provider.checkpoints.open(encrypted),
	};
}

function routeOf({ hostname, pathname }: URL, headers: Record<string, string>, anthropic: Dialect): Route | undefined {
	if (pathname.endsWith("/messages")) return { api: "anthropic-messages", dialect: anthropic };
	if (pathname.endsWith("/chat/completions")) {
		const isMistral = hostname === "api.mistral.ai" || "x-affinity" in headers;
		return { api: isMistral ? "mistral-conversations" : "openai-completions", dialect: completions };
	}
	if (/\/responses(\/compact)?$/.test(pathname)) {
		if (pathname.includes("/codex/")) return { api: "openai-codex-responses", dialect: responses };
		const isAzure = pathname.startsWith("/openai/") || "api-key" in headers;
		return { api: isAzure ? "azure-openai-responses" : "openai-responses", dialect: responses };
	}
	const converses = /\/model\/([^/]+)\/converse(-stream)?$/.exec(pathname)?.[1];
	if (converses) return { api: "bedrock-converse-stream", dialect: bedrock, model: decodeURIComponent(converses) };
	const model = /\/models\/([^/:]+):(streamG|g)enerateContent$/.exec(pathname)?.[1];
	const api = pathname.includes("/publishers/google/") ? "google-vertex" : "google-generative-ai";
	return model ? { api, dialect: gemini, model } : undefined;
}
