import type { Api, AssistantMessage, Context, Message, Model, SimpleStreamOptions, Usage } from "@earendil-works/pi-ai";

/** A request body as Pi's `before_provider_request` hook sees it. Nothing in this folder mutates one. */
export type Payload = Record<string, unknown>;
export type Tier = "short" | "long";

/** Where two requests part, with a short excerpt of each that is safe to show and to log. */
export interface Mismatch {
	where: string;
	sent: string;
	rebuilt: string;
}

export type Extension = { payload: Payload } | { mismatch: Mismatch };

/** Enough of a request to prove, after a restart, that another one extends it. */
export interface Fingerprint {
	items: number;
	digest: string;
}

export interface Lifetime {
	seconds: number;
	source: "declared" | "reported" | "documented" | "estimated";
}

/** Dollars a token for prompts of more than `above` tokens. */
export interface RateTier {
	above: number;
	input: number;
	output: number;
	read: number;
	write: number;
	/** The write price of whatever `longRetention` covers. */
	writeLong: number;
}

/** Tiers ascend by `above`, from 0. When not `priced`, the unit is one input token instead of a dollar. */
export interface Rates {
	priced: boolean;
	tiers: RateTier[];
}

/** All that the extension needs to know about one model's wire format, cache and prices. */
export interface Provider {
	/** Who proves that a side request reads the session's cache: we do, pi-claude-bridge does, or nobody can. */
	proof: "payload" | "bridge" | "none";
	/** Extras for any side request that reads the session's cache. */
	sideOptions: SimpleStreamOptions;
	/** Whether Pi's adapter moves a later system message to just before the next reply. */
	defersSystemMessages?: boolean;
	/** Proves that `rebuilt` only adds to the conversation in `captured`, and gives `captured` with those additions. */
	extend(captured: Payload, rebuilt: Payload): Extension;
	fingerprint(captured: Payload): Fingerprint;
	/** The proof of `extend` when only the fingerprint is left. Here the settings must match too. */
	extendFrom(fingerprint: Fingerprint, rebuilt: Payload): Extension;
	/** The same request with the least output, or undefined where that would miss the cache or cost too much. */
	refresh(captured: Payload): Payload | undefined;

	/** How long the conversation stays cached. `reported` says that `tier` came from `reportedTier`. */
	lifetime(tier: Tier, reported: boolean): Lifetime;
	reportedTier(usage: Usage): Tier | undefined;
	requestedTier(payload: Payload): Tier;
	/** What the long tier keeps: the whole conversation, the system prompt and tools, or nothing to choose. */
	longRetention: "conversation" | "prefix" | "none";
	withCacheFields(payload: Payload, options: { tier: Tier; cwd: string }): Payload;

	/** Adds an id by which a relay that pools accounts can keep a session on the account that holds its cache. */
	withRoutingId(payload: Payload, options: { sessionId: string; oauth: boolean }): Payload;
	/** Whether an error can be a refusal of that id: `named` if it says so, `possible` if it gives no known cause. */
	routingRefusal(errorMessage: string): "named" | "possible" | undefined;

	rates(): Rates;
	/** The dollars of one reply, 0 for an unpriced model. `longWrites` comes from `longWritesIn`. */
	cost(usage: Usage, tier: Tier, longWrites?: number): number;
	/** Tokens written at the long price that Pi's usage leaves out, if this `provider_stream_event` data tells. */
	longWritesIn(event: unknown): number | undefined;

	checkpoints?: Checkpoints;
}

/** What a dialect or provider changes in the provider built so far; undefined for a model that is not its own. */
export type Layer = (model: Model<Api>, below: Provider) => Partial<Provider> | undefined;

/** The part of `modelRegistry.getApiKeyAndHeaders()` that says where a request goes and on whose account. */
export interface Auth {
	apiKey?: string;
	headers?: Record<string, string | null>;
	baseUrl?: string;
	env?: Record<string, string>;
}

/** A provider's own compaction of a conversation. `items` is opaque: never show or log it. */
export interface Checkpoint {
	version: 1;
	identity: string;
	items: Payload[];
	digest: string;
}

export interface CheckpointRequest {
	/** Pi's `streamSimple(...).result()` for the session's model, with session id and thinking level filled in. */
	send(context: Context, options: SimpleStreamOptions): Promise<AssistantMessage>;
	/** The transcript up to the cut. */
	messages: Message[];
	/** The extension's payload changes, replay of an earlier checkpoint included. */
	shape(payload: Payload): Payload;
	/** The session's last request, whose settings keep the cache warm. */
	captured?: Payload;
	identity: string;
	signal?: AbortSignal;
}

/** `usage` can come with `error`: a useless answer is billed too. */
export interface CheckpointResult {
	checkpoint?: Checkpoint;
	usage?: Usage;
	error?: string;
}

export interface Checkpoints {
	/** A hash of model, API, endpoint and account. A checkpoint may go only to the identity that made it. */
	identity(auth: Auth): string;
	/** Never rejects. */
	create(request: CheckpointRequest): Promise<CheckpointResult>;
	isIntact(value: unknown): value is Checkpoint;
	/** Puts the checkpoint in place of the summary's narrative; undefined when the payload has no such summary. */
	replay(payload: Payload, checkpoint: Checkpoint, options: { narrative: string }): Payload | undefined;
	isRejection(errorMessage: string): boolean;
}
