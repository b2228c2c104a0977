import type { Api, AssistantMessage, Context, Message, Model, SimpleStreamOptions, Usage } from "@earendil-works/pi-ai";

/** A request body as Pi's `before_provider_request` hook sees it. Nothing in this folder mutates one. */
export type Payload = Record<string, unknown>;
/** The keys that lead to a value in a payload. */
export type Path = readonly string[];
export type Tier = "short" | "long";

/** Where two requests part, with a short excerpt of each that is safe to show and to log. */
export interface Mismatch {
	where: string;
	sent: string;
	rebuilt: string;
}

/** The first thing by which a request fails to extend the one before. */
export interface Difference {
	/** `tail`: only the last few blocks did not return, as with a note that is added to each request and never stored. */
	part: "model" | "setting" | "tools" | "system" | "message" | "tail";
	/** The tool, the setting's key, or the message in a user's words. */
	name?: string;
	/** One short line each. Empty for what is absent, and where only a signature, an id or an image differs. */
	before: string;
	after: string;
}

/**
 * What we may add to a request, and take back if it is refused. `keptPieces` are the messages that outlast a summary in
 * their places, `note` is the user's text after an edit inside a run, and `pairs` the results turned into text.
 */
export type Change = "longCache" | "routingId" | "marker" | "checkpoint" | "keptPieces" | "note" | "pairs";

/** The request to send, which extends a cached one, or where the two part. */
export type PrefixProof = { payload: Payload } | { mismatch: Mismatch };

/** Enough of a request to prove, after a restart, that another one extends it. */
export interface Fingerprint {
	items: number;
	digest: string;
	/** A digest of each part before the messages, to tell which one has changed. */
	head?: Record<HeadPart, string>;
	/** Of the item after these, in which a note began. */
	tail?: string;
}

export type HeadPart = "setting" | "tools" | "system";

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
	/** Whether the payload can prove that a side request reads the session's cache. */
	proof: "payload" | "none";
	/** Extras for any side request that reads the session's cache. */
	sideOptions: SimpleStreamOptions;
	/** Headers for every request of ours, cached or not. */
	sideHeaders: Record<string, string>;
	/** Whether Pi's adapter moves a later system message to just before the next reply. */
	defersSystemMessages?: boolean;
	/** Whether the server may refuse a user message right after a tool result. */
	needsReplyAfterResult: boolean;
	/** Whether a user message drops the reasoning before it, so that the cache misses from the latest run's on. */
	dropsOldReasoning: boolean;
	/** For a cache of whole entries: how many requests back one is still found. Later hits may not renew it. */
	requestsInReach?: number;
	/** The first image in a conversation has all of its messages written anew. */
	keysOnImages?: boolean;
	/** The system prompt is cached only with the first message, so a compaction loses it, but for `withHeadMarker`. */
	losesHead?: boolean;
	/** Whether this route takes that marker. */
	marksHead?: boolean;
	/** False where thinking from before an edit of the history gets every later request refused, until it is left out. */
	keepsStaleThinking(thinkingOn: boolean): boolean;
	/** Thinking after an edit of the history is dropped unbilled or has to be left out, so the edit frees it. */
	bindsThinking: boolean;
	/** Whether the cache still reads what comes before an edit. Otherwise an edit rewrites all messages. */
	readsUpToEdit: boolean;
	/** After an edit inside a run, the last tool result needs a user's text behind it, in a message of its own. */
	needsUserAfterEdit: boolean;
	/**
	 * Proves that `rebuilt` only adds to what `captured` left in the cache, and gives `captured` with those additions.
	 * A tail that `withMarkerBefore` kept out of the cache need not return.
	 */
	extend(captured: Payload, rebuilt: Payload): PrefixProof;
	/** `tail` is the number of blocks at the end that will not return. */
	fingerprint(captured: Payload, tail?: number): Fingerprint;
	/** The proof of `extend` when only the fingerprint is left. Here the settings must match too. */
	extendFrom(fingerprint: Fingerprint, rebuilt: Payload): PrefixProof;
	/**
	 * The same request with the least output, or undefined where that would miss the cache or cost too much. `rebuilt`
	 * is what Pi made of the refresh: on some formats it holds the signal that cancels it.
	 */
	refresh(captured: Payload, rebuilt?: Payload): Payload | undefined;

	/** Undefined if `after` only extends `before`, or the format is unknown. It reads both whole: use it after a miss. */
	differenceOf(before: Payload, after: Payload): Difference | undefined;
	/** The same when only a fingerprint is left of the request before. `unknown` for one of an earlier release. */
	differenceFrom(before: Fingerprint, after: Payload): HeadPart | "message" | "unknown" | undefined;
	/** How many blocks at the end of `before` did not return; 0 also for a deeper change. It reads only the end. */
	vanishedTail(before: Payload, after: Payload): number;
	/** Whether the note that a fingerprint left out did not return. */
	hasLostTail(before: Fingerprint, after: Payload): boolean;
	/** How many blocks follow this text at the end of a request, its own included if that goes on. 0 if it is not there. */
	blocksAfter(payload: Payload, text: string): number;
	/** The words of the last `blocks` blocks. */
	tailText(payload: Payload, blocks: number): string;
	/** Whether a marker ends the cache entry before the last `blocks` blocks. */
	isMarkedBefore(payload: Payload, blocks: number): boolean;
	/** Has the cache entry end before the last `blocks` blocks. The same object if it does, or no marker can. */
	withMarkerBefore(payload: Payload, blocks: number): Payload;
	/** Gives the tools and system prompt an entry of their own, where they lack one and the route takes it. */
	withHeadMarker(payload: Payload): Payload;
	/** Whether its cache markers keep the provider's rules. No change of this provider's breaks them. */
	isLawful(payload: Payload): boolean;
	/** The changes that an error names, whether or not they were made. */
	namesChange(errorMessage: string): Change[];

	/** The chance, before anything is learned, that a prefix is read within its lifetime. */
	hitChance: number;
	/** How long the conversation stays cached. `reported` says that `tier` came from `reportedTier`. */
	lifetime(tier: Tier, reported: boolean): Lifetime;
	reportedTier(usage: Usage): Tier | undefined;
	/** The same from `provider_stream_event` data, for a provider that tells it only there. */
	reportedTierIn(event: unknown): Tier | undefined;
	requestedTier(payload: Payload): Tier;
	/** What the long tier keeps: the whole conversation, the system prompt and tools, or nothing to choose. */
	longRetention: "conversation" | "prefix" | "none";
	/** What Pi sends for `PI_CACHE_RETENTION=long` has no effect here. */
	ignoresPisRetention?: boolean;
	/** A project's sessions share what the long tier keeps of the system prompt. */
	withLongCache(payload: Payload, cwd: string): Payload;

	/** Adds an id by which a relay that pools accounts can keep a session on the account that holds its cache. */
	withRoutingId(payload: Payload, options: { sessionId: string; oauth: boolean }): Payload;

	rates(): Rates;
	/** The dollars of one reply, 0 for an unpriced model. `longWrites` comes from `longWritesIn`. */
	cost(usage: Usage, tier: Tier, longWrites?: number): number;
	/** Tokens written at the long price that Pi's usage leaves out, if this `provider_stream_event` data tells. */
	longWritesIn(event: unknown): number | undefined;
	/** Whether requests draw on a plan. `subscription` says that the credential is Pi's sign-in to one. */
	isPlan(credential: { subscription: boolean; apiKey?: string }): boolean;
	/** Whether a response drew on a plan, where its headers tell. Their names are in lower case, as Pi gives them. */
	planIn(headers: Record<string, string>): boolean | undefined;
	/** Whether an error says that a plan or balance is used up, which waiting a moment does not mend. */
	isQuotaError(errorMessage: string): boolean;

	checkpoints?: Checkpoints;
}

/** How one family of Pi's APIs spells a request. */
export interface WireFormat {
	apis: readonly Api[];
	/** Whether a payload can be of this format. It goes by shape, so that an extension's own API keeps its repair. */
	recognizes(payload: Payload): boolean;
	/** Turns this format's results that lost their call into text. A sound payload comes back as the same object. */
	repairPairs(payload: Payload): Payload;
	/** Without it, the format has no cached summary and no refresh. */
	prefix?(model: Model<Api>): PrefixRules;
	/** A vendor offers them, on the endpoints that it knows to take them. */
	checkpoints?: CheckpointFormat;
}

/** The least part of a prompt that a cache tells from the next, in one shape for every format. */
export interface Block {
	kind: "tool" | "system" | "user" | "reply" | "thinking" | "call" | "result" | "setting";
	/** All that the cache sees of it. */
	value: unknown;
	/** What may be quoted: a text, a list of parts, or a call's arguments. */
	words: unknown;
	/** Of the tool. */
	name?: unknown;
	/** What a call and its result share. */
	id?: unknown;
	/** The index in its item's content at which a marker can end it, if one can. */
	slot?: number;
}

/** A block's `slot`, in the item with this index. */
export interface Place {
	index: number;
	slot: number;
}

/** How a format says where a cache entry ends. */
export interface Markers {
	isOn(item: unknown): boolean;
	/** Has the conversation's entry end at `place` at the latest. The same object if it does. */
	endAt(payload: Payload, place: Place): Payload;
	isLawful(payload: Payload): boolean;
}

/** What the prefix proof and the comparison of two requests have to know of a format. */
export interface PrefixRules {
	model: Path;
	/** The list that holds the conversation. */
	items: Path;
	/** The fields that hold them, where leading items do not. */
	tools?: Path;
	system?: Path;
	/** The order in which the cache reads what precedes the messages. By default: settings, tools, system prompt. */
	order?: HeadPart[];
	/** Without it, an item is one block that cannot be quoted. */
	blocksOf?(item: unknown): Block[];
	markers?: Markers;
	/** Every name that the output cap goes by. */
	outputCaps: Path[];
	/** Anything else that belongs to one request alone. */
	perRequest?: Path[];
	/** Keys whose values are never quoted. */
	opaqueKeys: string[];
	/** How many leading items hold the system prompt and tools. */
	headLength?(items: unknown[]): number;
	/** Whether an item only changes a setting, so that no cache entry ends in it. */
	isSetting?(item: unknown): boolean;
	/** An item as the cache sees it. */
	bare?(item: unknown): unknown;
	/** The fields beside the items as the cache sees them. */
	bareSettings?(settings: Payload): Payload;
	/** Joins cached and new items, with markers set so that the provider finds the entry where `cached` ends. */
	join?(cached: unknown[], added: unknown[]): unknown[];
	/** Mends whatever in the added items and the rebuilt output cap clashes with the captured settings. */
	reconcile?(payload: Payload, rebuilt: Payload): Payload;
	requestedTier?(payload: Payload): Tier;
	/** The least output cap that keeps the cache entry; undefined if none does. */
	refreshCap(captured: Payload): number | undefined;
	defersSystemMessages?: boolean;
}

/** What a vendor changes in the provider built so far; undefined for a model that is not its own. */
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

export interface SendOptions extends SimpleStreamOptions {
	/** What the provider has billed so far, where Pi's adapter loses that. */
	billed?(): Usage | undefined;
}

export interface CheckpointRequest {
	/** Pi's `streamSimple(...).result()` for the session's model, with session id and thinking level filled in. */
	send(context: Context, options: SendOptions): Promise<AssistantMessage>;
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

/** Where a vendor's requests go. */
export interface Endpoint {
	/** The base URL that Pi will use, or "" when it cannot be told from this `auth`. */
	url(auth: Auth): string;
	isOfficial(url: string): boolean;
	deployment?(auth: Auth): string | undefined;
	/** Whose requests they are, as far as a checkpoint is bound to that. */
	account(auth: Auth): unknown;
}

export interface Compaction extends Omit<CheckpointResult, "checkpoint"> {
	/** What takes the summary's place. */
	items?: Payload[];
}

export interface CheckpointFormat extends Pick<Checkpoints, "replay" | "isRejection" | "needsCheck" | "keepsThinking"> {
	/** `request.send` takes care of the time limit and of the endpoint. */
	compact(request: CheckpointRequest, model: Model<Api>): Promise<Compaction>;
	isCompaction(item: unknown): boolean;
}

export interface ReplacedSummary {
	narrative: string;
	/** The signature of the last thinking that the summary kept, when it was first sent. */
	keptThinking?: string;
}

export interface Checkpoints {
	/** Known from documentation alone, so made only if the user insists or a check on this model has passed. */
	needsCheck?: true;
	/** The thinking after it stays valid, if the messages that follow it are just those that followed what it covers. */
	keepsThinking?: true;
	/** A hash of model, API, endpoint and account. A checkpoint may go only to the identity that made it. */
	identity(auth: Auth): string;
	/** Never rejects. */
	create(request: CheckpointRequest): Promise<CheckpointResult>;
	isIntact(value: unknown): value is Checkpoint;
	/** Puts the checkpoint in place of the summary's narrative; undefined when the payload has no such summary. */
	replay(payload: Payload, checkpoint: Checkpoint, summary: ReplacedSummary): Payload | undefined;
	isRejection(errorMessage: string): boolean;
}
