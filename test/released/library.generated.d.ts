// The declarations of pi-thermos 0.1.0, as its build emitted them, in one file. Never change them.
import { type SnapshotFrom } from "xstate";
export declare const machine: import("xstate").AnyStateMachine;
export declare const MAX_FAILURES = 2;
export interface Outcomes {
    cachedPath: "internal_error" | "unsupported_api" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "no_room" | "boundary_unquotable" | "ready";
    whenAsked: "stand_aside" | "decline" | "blocked" | "use_held" | "wait" | "cached" | "plain" | "expired";
    beforeRequest: "keep" | "apply" | "fold";
    afterReply: "rest" | "cached" | "plain";
    beforeExpiry: "lapse" | "refresh" | "cached" | "plain";
    afterProof: "send" | "plain" | "prefix_differs" | "cache_expired";
    afterJob: "answer" | "hold" | "fail";
    piWarmer: "leave" | "stop";
    checkpointUse: "text" | "replay";
}
export type TableName = keyof Outcomes;
export interface Decision<T extends TableName = TableName> {
    table: T;
    row: string;
    outcome: Outcomes[T];
}
export declare function cachedPath(facts: Pick<Facts, "observed" | "supported" | "overflowed" | "sameModel" | "sameHistory" | "cacheUsed" | "cacheAlive" | "room" | "quotable">): Decision<"cachedPath">;
export declare function whenAsked(facts: Pick<Facts, "work" | "turnOpen" | "path" | "instructions" | "enough" | "cache" | "native" | "plain">): Decision<"whenAsked">;
export declare function beforeRequest(facts: Pick<Facts, "work" | "asked" | "move" | "wayBack">): Decision<"beforeRequest">;
export declare function afterReply(facts: Pick<Facts, "work" | "asked" | "permitted" | "tired" | "summary" | "ready" | "cache">): Decision<"afterReply">;
export declare function beforeExpiry(facts: Pick<Facts, "work" | "asked" | "permitted" | "affordable" | "wish" | "ready" | "tired">): Decision<"beforeExpiry">;
export declare function afterProof(facts: Pick<Facts, "same" | "cache" | "plain">): Decision<"afterProof">;
export declare function afterJob(facts: Pick<Facts, "outcome" | "asked" | "turnOpen">): Decision<"afterJob">;
export declare function piWarmer(facts: Pick<Facts, "work" | "covered">): Decision<"piWarmer">;
export declare function checkpointUse(facts: Pick<Facts, "work" | "found">): Decision<"checkpointUse">;
export declare const decisions: {
    cachedPath: typeof cachedPath;
    whenAsked: typeof whenAsked;
    beforeRequest: typeof beforeRequest;
    afterReply: typeof afterReply;
    beforeExpiry: typeof beforeExpiry;
    afterProof: typeof afterProof;
    afterJob: typeof afterJob;
    piWarmer: typeof piWarmer;
    checkpointUse: typeof checkpointUse;
};
export declare const LOG_VERSION = 1;
export interface TokenUsage {
    input: number;
    output: number;
    cacheRead: number;
    cacheWrite: number;
}
export interface Alternative {
    move: string;
    cost: number;
}
export interface Mismatch {
    where: string;
    sent: string;
    rebuilt: string;
}
export interface Evidence {
    model?: string;
    priced?: boolean;
    trigger?: "manual" | "threshold" | "overflow" | "background" | "idle";
    contextTokens?: number;
    expiresAt?: number;
    alternatives?: Alternative[];
    path?: Decision<"cachedPath">;
    usage?: TokenUsage;
    cost?: number;
    piEstimate?: {
        tokens: number;
        cost: number;
    };
    seconds?: number;
    mismatch?: Mismatch;
    error?: string;
}
interface Line {
    version: typeof LOG_VERSION;
    at: number;
    session: string;
}
export interface StepRecord extends Line, Step, Evidence {
    kind: "step";
    index: number;
}
export interface NoteRecord extends Line, Evidence {
    kind: "refresh" | "error";
}
export type LogRecord = StepRecord | NoteRecord;
export interface Job {
    id: number;
    signal: AbortSignal;
}
export interface RunnerPorts {
    observe(step: Step, index: number, evidence: Evidence): void;
    perform(effect: Effect, step: Step): void;
}
export declare class Runner {
    #private;
    constructor(ports: RunnerPorts);
    get position(): Position;
    get closed(): boolean;
    get closing(): AbortSignal;
    get job(): Job;
    send(event: ThermosEvent, evidence?: Evidence): Effect["type"][];
    wakeAt(time: number | undefined, wake: () => void): void;
}
export type Snapshot = SnapshotFrom<typeof machine>;
interface Context extends Pick<Facts, "cache" | "work" | "asked" | "turnOpen"> {
    job: number;
    proving: boolean;
    folding: boolean;
    failures: number;
    reason: FallbackReason | null;
}
export interface Position extends Omit<Context, "work"> {
    work: WorkState;
}
export interface Step {
    event: ThermosEvent;
    from: Position;
    to: Position;
    decisions: Decision[];
    effects: Effect[];
}
export declare function initialSnapshot(): Snapshot;
export declare function positionOf({ value, context }: Snapshot): Position;
export declare function advance(snapshot: Snapshot, event: ThermosEvent): [next: Snapshot, step: Step];
export type CacheState = "cold" | "warm" | "cooling";
export type WorkState = "idle" | "compacting.cached" | "compacting.plain" | "compacting.native" | "holding" | "committing.staged" | "committing.answered" | "fallback" | "off.user" | "off.paused";
export type Source = "cached" | "plain";
export type FallbackReason = "internal_error" | "unsupported_api" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "no_room" | "boundary_unquotable" | "prefix_differs" | "provider_error" | "summary_empty" | "summary_cut_off" | "summary_refused" | "summary_tool_call" | "summary_not_smaller";
export type Reason = keyof typeof REASONS;
export interface Facts {
    cache: "cold" | "warm" | "cooling";
    work: "idle" | "compacting" | "holding" | "committing" | "fallback" | "off";
    asked: boolean;
    turnOpen: boolean;
    tired: boolean;
    observed: boolean;
    supported: boolean;
    overflowed: boolean;
    sameModel: boolean;
    sameHistory: boolean;
    cacheUsed: boolean;
    cacheAlive: boolean;
    room: boolean;
    quotable: boolean;
    path: "ready" | "internal_error" | "unsupported_api" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "no_room" | "boundary_unquotable";
    instructions: boolean;
    enough: boolean;
    plain: boolean;
    native: boolean;
    returning: boolean;
    move: "keep" | "apply" | "fold";
    wayBack: boolean;
    summary: "none" | "cached" | "plain";
    wish: "lapse" | "refresh" | "cached" | "plain";
    ready: boolean;
    permitted: boolean;
    affordable: boolean;
    replied: boolean;
    same: boolean;
    outcome: "ok" | "internal_error" | "provider_error" | "summary_empty" | "summary_cut_off" | "summary_refused" | "summary_tool_call" | "summary_not_smaller";
    landed: boolean;
    cause: "model_switched" | "history_edited";
    to: "on" | "user" | "paused";
    covered: boolean;
    found: "own" | "foreign" | "damaged" | "retired";
}
export type ThermosEvent = 
{
    type: "request";
    returning: Facts["returning"];
    move: Facts["move"];
    wayBack: Facts["wayBack"];
}
 | {
    type: "reply";
    summary: Facts["summary"];
    ready: Facts["ready"];
    permitted: Facts["permitted"];
    native: Facts["native"];
}
 | {
    type: "boundary";
    replied: Facts["replied"];
}
 | {
    type: "warmed";
}
 | {
    type: "cool";
    wish: Facts["wish"];
    ready: Facts["ready"];
    permitted: Facts["permitted"];
    affordable: Facts["affordable"];
    native: Facts["native"];
}
 | {
    type: "expire";
}
 | {
    type: "warmer";
    covered: Facts["covered"];
}
 | {
    type: "compact";
    path: Facts["path"];
    instructions: Facts["instructions"];
    enough: Facts["enough"];
    plain: Facts["plain"];
    native: Facts["native"];
}
 | {
    type: "proof";
    job: number;
    same: Facts["same"];
    plain: Facts["plain"];
}
 | {
    type: "finished";
    job: number;
    outcome: Facts["outcome"];
}
 | {
    type: "escape";
}
 | {
    type: "compacted";
    landed: Facts["landed"];
}
 | {
    type: "invalidate";
    cause: Facts["cause"];
}
 | {
    type: "restore";
}
 | {
    type: "checkpoint";
    found: Facts["found"];
}
 | {
    type: "toggle";
    to: Facts["to"];
}
 | {
    type: "shutdown";
};
export type Effect = 
{
    type: "summarize";
    source: Source;
}
 | {
    type: "checkpoint";
}
 | {
    type: "send";
}
 | {
    type: "sendPlain";
}
 | {
    type: "cancel";
    reason: Reason;
}
 | {
    type: "giveUp";
    reason: Reason;
}
 | {
    type: "warn";
    reason: Reason;
}
 | {
    type: "refresh";
}
 | {
    type: "stopWarmer";
}
 | {
    type: "hold";
}
 | {
    type: "drop";
    reason: Reason;
}
 | {
    type: "stage";
}
 | {
    type: "commit";
}
 | {
    type: "stageFolds";
}
 | {
    type: "commitFolds";
}
 | {
    type: "replay";
}
 | {
    type: "answer";
}
 | {
    type: "decline";
}
 | {
    type: "delegate";
    reason: Reason;
}
 | {
    type: "standAside";
};
export declare const REASONS: {
    readonly internal_error: {
        readonly means: "pi-thermos hit an error of its own.";
        readonly remedy: "`/thermos log` has the message. Please report it.";
    };
    readonly unsupported_api: {
        readonly means: "This provider's API gives no way to prove that a request would hit the cache.";
        readonly remedy: "Set `summaryModel` to get pi-thermos's plain summary instead of Pi's.";
    };
    readonly overflow: {
        readonly means: "The context is over the model's window, so it cannot be sent again.";
        readonly remedy: "Lower `maxContextTokens`, or raise Pi's `compaction.reserveTokens`.";
    };
    readonly model_switched: {
        readonly means: "The model changed since the last request, and caches belong to one model.";
        readonly remedy: "Compact before you switch, or after one reply from the new model.";
    };
    readonly history_edited: {
        readonly means: "The history changed since the last request: an edit, another compaction or a tree jump.";
        readonly remedy: "Send one prompt first.";
    };
    readonly cache_unused: {
        readonly means: "No request is known to have read or written the provider's cache.";
        readonly remedy: "Send one prompt first. If it persists, check that the provider or relay caches prompts.";
    };
    readonly cache_expired: {
        readonly means: "The cache expired, so reading from it would write the whole context again.";
        readonly remedy: "Compact before the countdown ends, or set `cacheRetention` to `\"long\"`.";
    };
    readonly no_room: {
        readonly means: "The window is too full to hold the conversation and a summary as well.";
        readonly remedy: "Raise Pi's `compaction.reserveTokens`.";
    };
    readonly boundary_unquotable: {
        readonly means: "The first kept message has no text to quote, so the model cannot be told where to stop.";
        readonly remedy: "Nothing. The next compaction cuts somewhere else.";
    };
    readonly prefix_differs: {
        readonly means: "The rebuilt request differs from the last one, so it would miss the cache. Nothing was sent.";
        readonly remedy: "Expand the card to see where. Usually another extension rewrites messages in requests.";
    };
    readonly provider_error: {
        readonly means: "The provider failed, cut the stream or did not answer in time.";
        readonly remedy: "Try again later. `/thermos log` has the provider's message.";
    };
    readonly summary_empty: {
        readonly means: "The reply held no summary.";
        readonly remedy: "Try again, or set `summaryModel`.";
    };
    readonly summary_cut_off: {
        readonly means: "The summary reached the output limit before its end.";
        readonly remedy: "Ask for a shorter one with `/compact <instructions>`.";
    };
    readonly summary_refused: {
        readonly means: "The model refused to write the summary.";
        readonly remedy: "Try again, or set `summaryModel`.";
    };
    readonly summary_tool_call: {
        readonly means: "The model called a tool instead of writing. The tool was not run.";
        readonly remedy: "Try again.";
    };
    readonly summary_not_smaller: {
        readonly means: "The summary is no smaller than what it would replace.";
        readonly remedy: "Nothing. There is too little to compact yet.";
    };
    readonly cancelled: {
        readonly means: "Escape cancelled the compaction.";
        readonly remedy: "Run `/compact` when you want it.";
    };
    readonly superseded: {
        readonly means: "A newer summary or compaction took its place.";
        readonly remedy: "Nothing.";
    };
    readonly switched_off: {
        readonly means: "pi-thermos was switched off or paused.";
        readonly remedy: "`/thermos on` starts it again.";
    };
    readonly closed: {
        readonly means: "The session was closed, replaced or reloaded.";
        readonly remedy: "Nothing.";
    };
};
export interface Choice<Move extends string> {
    move: Move;
    alternatives: Alternative[];
}
export declare function cheapest<Move extends string>(costs: Record<Move, number | undefined>): Choice<Move>;
export interface Break {
    awaySeconds: number;
    inRun: boolean;
    oneOff: boolean;
    intervalSeconds: number;
    spent: number;
    canRefresh: boolean;
    canSummarize: boolean;
    held?: number;
}
export type IdleMove = "lapse" | "refresh" | "summarize";
export interface IdleChoice extends Choice<IdleMove> {
    expected: number;
    affordable: boolean;
}
export declare function planBreak(outlook: Outlook, pause: Break): IdleChoice;
export interface Averages {
    tokensPerChar: number;
    growth: number;
    requestSeconds: number;
    requestsPerRun: number;
    summaryTokens: number;
    summarySeconds: number;
    checkpointShare: number;
}
export type Reader = "turn" | "side";
export interface Learned extends Averages {
    pauses: Pauses;
    sightings: Record<"short" | "long", readonly Sighting[]>;
    misses: Record<Reader, number>;
    distrustedUntil: number;
    routingRefused: boolean;
}
export declare const PRIORS: Learned;
export declare const MISS_LIMIT: Record<Reader, number>;
export declare function withSamples(learned: Learned, samples: Partial<Averages>): Learned;
export declare function withPrediction(learned: Learned, reader: Reader, hit: boolean, now: number): Learned;
export declare const USUAL_LOST_USES = 1;
type Terms = Pick<Situation, "rates" | "learned" | "priority">;
export declare function rentAt({ rates, learned }: Terms, size: number): number;
export declare function lossOf(terms: Terms, droppedTokens: number, lostUses: number): number;
export declare function workingSetTerms(terms: Terms, messageTokens: number): {
    maxTokens: number;
    minNeedPerToken: number;
};
export interface Offers {
    held?: number;
    folded?: number;
    due?: boolean;
}
export declare function isWorthShrinking({ situation: { size, minSize, maxSize } }: Outlook, after: number): boolean;
export declare function isPressing({ situation }: Outlook): boolean;
export declare function isEnough({ situation: { size, ceiling } }: Outlook, after: number): boolean;
export declare function chooseView(outlook: Outlook, cached: number, offers: Offers): Choice<Facts["move"]>;
export declare function chooseSummary(outlook: Outlook, held?: number): Choice<"wait" | "apply" | "summarize">;
export declare function checkpointPays(outlook: Outlook): boolean;
export declare class Outlook {
    #private;
    readonly situation: Situation;
    readonly floor: number;
    constructor(situation: Situation);
    from(size: number): number;
    keeping(cached: number): number;
    shrinking(after: number, cached: number): number;
    summaryCall(size: number): number;
}
export type Pauses = readonly number[];
export declare const NO_PAUSES: Pauses;
export declare function withPause(pauses: Pauses, seconds: number): Pauses;
export declare function stillAway(pauses: Pauses, seconds: number): number;
export interface Rate {
    above: number;
    input: number;
    output: number;
    read: number;
    write: number;
}
export type RateCard<R extends Rate = Rate> = readonly R[];
export declare function rateAt<R extends Rate>(card: RateCard<R>, promptTokens: number): R;
export declare function promptCost(card: RateCard, tokens: number, cached: number): number;
export declare function uncachedCost(card: RateCard, tokens: number, outputTokens: number): number;
export type Priority = "context" | "balanced" | "cost";
export interface Situation {
    rates: RateCard;
    plainRates: RateCard;
    learned: Learned;
    priority: Priority;
    size: number;
    fixed: number;
    kept: number;
    lostUses: number;
    ceiling: number;
    minSize: number;
    maxSize: number;
    source: Source;
    requests: number;
    runs: number;
}
export declare function floorOf({ fixed, kept, learned }: Situation): number;
export declare function leadOf({ learned, ceiling }: Situation): number;
export declare function horizonOf({ requests, runs }: Situation): number;
export interface Sighting {
    seconds: number;
    alive: boolean;
}
export declare const SHORTEST_TELLING_GAP = 60;
declare const INERTIA: {
    stated: number;
    guessed: number;
};
export declare function withSighting(sightings: readonly Sighting[], sighting: Sighting): readonly Sighting[];
export declare function learnedLifetime(sightings: readonly Sighting[], prior: number, kind: keyof typeof INERTIA): number;
export interface TierOffer extends Pick<Break, "canRefresh" | "canSummarize"> {
    covers: "conversation" | "prefix";
    shortSeconds: number;
    longSeconds: number;
    premium: number;
}
export declare function chooseTier(outlook: Outlook, offer: TierOffer): Choice<"short" | "long">;
export {};
