/** What callers of the simulator see. */

export type SimApi =
	| "anthropic-messages"
	| "openai-responses"
	| "azure-openai-responses"
	| "openai-codex-responses"
	| "openai-completions"
	| "mistral-conversations"
	| "google-generative-ai"
	| "google-vertex"
	| "bedrock-converse-stream";

export type Json = Record<string, unknown>;

/** One block of a prompt, in the same shape for every API. */
export interface Item {
	role: "system" | "user" | "assistant" | "tool";
	/** `tool` is a definition, `effort` a mid-conversation effort marker. */
	kind: "tool" | "text" | "image" | "thinking" | "tool_call" | "tool_result" | "effort" | "checkpoint";
	/** JSON for a definition or a call's arguments; the encrypted content for a checkpoint. */
	text: string;
	callId?: string;
	name?: string;
	images: number;
	tokens: number;
}

export interface SimRequest {
	api: SimApi;
	model: string;
	url: string;
	/** With lower-case names. */
	headers: Record<string, string>;
	/** The parsed body. A thread's continuation is rebuilt into the full request. */
	body: Json;
	kind: ExchangeKind;
	maxTokens: number | undefined;
	toolNames: string[];
	/** What the model sees, in order: dropped thinking is left out. */
	items: Item[];
	/** The last text block that has the user's role. */
	lastUserText: string;
	/** Whether one item holds the text. It does not look inside checkpoints. */
	contains(text: string): boolean;
	promptTokens: number;
}

export interface ToolCall {
	id?: string;
	name: string;
	arguments: Json;
}

/** The model's answer. One that exceeds the request's output cap is cut off there. */
export interface Reply {
	text?: string;
	thinking?: string;
	toolCalls?: ToolCall[];
	stop?: "length" | "refusal";
	/** The billed output. Counted from the content when absent. */
	outputTokens?: number;
	/** From the start of the request to the end of the response. Without it no timer is set. */
	latencyMs?: number;
	/** The silence before the headers, as while a long prompt is read. Part of the latency, and a second by default. */
	firstByteMs?: number;
	/** Whatever is due later than `afterMs` into the request comes `forMs` late. With `Infinity` it never comes. */
	stall?: { afterMs: number; forMs: number };
}

/** Tokens. `input`, `cacheRead` and `cacheWrite` add up to the prompt. */
export interface SimUsage {
	input: number;
	cacheRead: number;
	cacheWrite: number;
	/** The part of `cacheWrite` that went to the long tier (1 hour, or 12 hours on OpenAI). */
	cacheWriteLong: number;
	output: number;
}

export type ExchangeKind = "reply" | "refresh" | "checkpoint";

/** One request and its bill. A response that the client abandons is still billed in full. */
export interface Exchange {
	/** When the request started. */
	at: number;
	/** When its last byte was sent or the client gave up. Absent while it is in flight. */
	endedAt?: number;
	/** The client gave up before the last byte. */
	aborted?: boolean;
	api: SimApi;
	model: string;
	kind: ExchangeKind;
	/** The HTTP status, or 0 for a request that was left hanging. */
	status: number;
	error?: string;
	/** The simulator found the request invalid or too long. What no client could foresee or avoid is not. */
	refused: boolean;
	fault?: Fault;
	usage: SimUsage;
	/** What the response said instead, with `hidesCache` or `inflated-usage`. */
	misreported?: SimUsage;
	promptTokens: number;
	/** US dollars. */
	cost: number;
	/** What a legacy Copilot plan counts for it. */
	premiumRequests: number;
	/** Thinking blocks dropped because their prefix had changed. */
	droppedThinking: number;
	/** Absent when `keepRequests` is off or the request could not be read. */
	request?: SimRequest;
}

/** Only `cache-miss`, `downgrade` and `inflated-usage` go on to call `respond`, so a retry finds the script where it was. */
export type Fault =
	| 400
	| 401
	| 413
	| 429
	| 500
	| 503
	| 529
	/** The stream ends without its last events. The prompt is billed and cached. */
	| "cut"
	/** An error event follows the 200. The prompt is billed and cached. */
	| "stream-error"
	/** No response until the client aborts. */
	| "hang"
	| "cache-miss"
	/** A request for the long tier silently gets the short one. */
	| "downgrade"
	/** The response reports a multiple of its prompt, as one does that used a server-side tool. The ledger is right. */
	| "inflated-usage"
	/** Waits for a request for a checkpoint, and bills an answer that holds none. */
	| "empty-checkpoint"
	/** Waits for a request that replays a checkpoint, and refuses it as unverifiable. */
	| "reject-checkpoint"
	/** Waits for a request that carries `metadata.user_id`. */
	| "reject-user-id"
	/** Waits for a refresh, and refuses its output cap. */
	| "reject-refresh"
	/** A 429 in the words of the provider's plan. */
	| "quota";

export interface Injection {
	when?: (request: SimRequest) => boolean;
	/** How many requests it strikes: 1 by default, `Infinity` for all. */
	times?: number;
	/** Of `inflated-usage`: 2 by default. */
	multiple?: number;
}

/** US dollars per million tokens. */
export interface Prices {
	input: number;
	output: number;
	cacheRead: number;
}

/** A server on the user's machine. It takes the time that its speeds give, whatever a `Reply` asks for. */
export interface LocalSetup {
	/** Tokens a second. */
	evaluated: number;
	generated: number;
	/**
	 * With `one`, a second request waits. With `shared`, the server's default, it gets a slot with no cache, and fails
	 * unless both prompts fit one window.
	 */
	slots: "one" | "shared";
	/** Its chat template leaves out the reasoning before the last user message. */
	dropsReasoning?: boolean;
	/** Ollama and not llama.cpp: it sends its fingerprint and no timings, and unloads after five idle minutes. */
	ollama?: boolean;
}

export interface ModelLimits {
	contextWindow: number;
	maxTokens: number;
	cost: Prices & { tiers?: (Prices & { inputTokensAbove: number })[] };
	/** Absent for a hosted model. */
	local?: LocalSetup;
}

export interface Lifetimes {
	shortMs: number;
	longMs: number;
}

/** A cache lifetime, Anthropic's `metadata`, or OpenAI's explicit breakpoints. */
export type OptionalField = "ttl" | "metadata" | "breakpoints";

export interface Switches {
	charsPerToken: number;
	/** Other ratios, by Unicode's name for a script: `{ Han: 1, Cyrillic: 2 }`. */
	charsPerTokenByScript: Record<string, number>;
	imageTokens: number;
	/** Keep each request on its exchange. Long replays turn this off to save memory. */
	keepRequests: boolean;
	onExchange?: (exchange: Exchange) => void;
	/** Replaces the provider's cache lifetimes. */
	lifetimes?: Partial<Lifetimes>;
	/** With a seed, best-effort caches miss at the recorded rates, and repeatably. Without one a warm prefix hits. */
	missSeed?: string;
	/** An OpenAI organization that retains no data gets the short cache by default, on the models that have both. */
	zeroDataRetention: boolean;
	/** The keys accepted, all of one account. When absent every key is accepted, as an account of its own. */
	apiKeys?: string[];
	/** Chooses the account whose cache and checkpoints a request gets, as a relay that pools accounts does. */
	accountOf?: (request: Pick<SimRequest, "headers" | "body">) => string;
	/** Headers that a gateway wants on every request, or it answers 403. */
	requiredHeaders?: Record<string, string>;
	/** A gateway answers 400 to a request with one of these fields, and says which only if `named`. */
	refuses?: { fields: OptionalField[]; named: boolean };
	/** The endpoint answers 400 to a request that turns reasoning off. */
	requiresReasoning: boolean;
	/** The server caches, but reports the whole prompt as input and sends no timings, as vLLM and LM Studio do. */
	hidesCache: boolean;
	/** The requests that one host serves at a time. It answers 429 to another, until one ends or is aborted. */
	maxConcurrent: number;
	/** A plan's allowance, in US dollars at API prices. Once it is spent, every request gets the plan's 429. */
	quota: number;
	/** The largest body, in decoded bytes. */
	maxBodyBytes: number;
	/** By model id: changes to a model of Pi's catalog, or all the figures of one that it lacks. */
	models?: Record<string, Partial<ModelLimits>>;
	/** What a long-tier marker does on a prefix cached in the short tier. Providers do not document it. */
	tierUpgrade: "rewrite" | "read";
	/** Whether a hit also renews the unmarked entries inside it. Claude Code's manual says so, and nobody measured it. */
	renewsInnerEntries: boolean;
	/** A recent Anthropic account refuses thinking from another prefix unless the request asks for a drop. */
	recentAccount: boolean;
	/** Gemini 4 refuses a signed call of the current turn whose past has changed. One team saw that, at times. */
	bindsSignedCalls: boolean;
	/** Claude refuses more strict tools than this. Pi then sends the request again without that mode. */
	maxStrictTools: number;
	/** Mistral's models, and Llama on Bedrock, refuse a user's text directly after a tool result, as older servers do. */
	strictRoleOrder: boolean;
	/** Output tokens billed once for each token of dropped thinking, as the model reasons again. */
	rethinkShare: number;
	/** The most that a checkpoint takes as output, and later as input. */
	checkpointTokens: number;
	checkpointLatencyMs: number;
}

export interface SimulatorOptions extends Partial<Switches> {
	/** Scripts the model. Not called for refreshes (an output cap of 16 or less) or checkpoints. */
	respond: (request: SimRequest) => Reply | Promise<Reply>;
}

export interface SimServer {
	url: string;
	close(): Promise<void>;
}

export interface Simulator {
	/** Stands in for the global `fetch`. It never touches the network, and follows a fake clock. */
	fetch: typeof fetch;
	/** Serves the same on 127.0.0.1. */
	listen(): Promise<SimServer>;
	ledger: Exchange[];
	inject(fault: Fault, injection?: Injection): void;
	/** The servers restart, and lose their caches and threads. */
	restart(): void;
	/** Changes switches from the next request on. */
	configure(switches: Partial<Switches>): void;
	/** The messages, calls and results that a checkpoint stands for, with earlier checkpoints opened in place. */
	openCheckpoint(encrypted: string): Item[];
}
