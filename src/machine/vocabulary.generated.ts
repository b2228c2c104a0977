// Generated from spec/ by `npm run generate`. Do not edit.

export type CacheState = "cold" | "warm" | "cooling";
export type WorkState = "idle" | "compacting.cached" | "compacting.plain" | "compacting.native" | "holding" | "committing.asking" | "committing.answered" | "fallback" | "off.user" | "off.paused";
export type Source = "cached" | "plain";
export type FallbackReason = "internal_error" | "overruled" | "later_hook" | "unsupported_api" | "check_failed" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "reasoning_dropped" | "not_answered" | "no_room" | "prefix_differs" | "provider_error" | "summary_empty" | "summary_cut_off" | "summary_refused" | "summary_tool_call" | "summary_not_smaller";
export type Reason = keyof typeof REASONS;

export interface Facts {
	/** The state of the cache region. */
	cache: "cold" | "warm" | "cooling";
	/** The state of the work region. */
	work: "idle" | "compacting" | "holding" | "committing" | "fallback" | "off";
	/** Pi is waiting for our answer to a compaction. */
	asked: boolean;
	/** A run is under way in this process. */
	running: boolean;
	/** A request went out and its tool results are not all in. */
	turnOpen: boolean;
	/** Since the user last came back, two summaries of ours have failed, or one was cancelled or vetoed. */
	tired: boolean;
	/** The facts below could be gathered without an error. */
	observed: boolean;
	/** No other extension has set aside or vetoed the last summary of ours. */
	heeded: boolean;
	/** No other extension changes requests in a way that one of ours would bypass. */
	lastWord: boolean;
	/** A cached request can be proven on this API. */
	supported: boolean;
	/** `/thermos check` has not found that summaries from the cache fail on this model. */
	passed: boolean;
	/** The provider refused the context as too long. */
	overflowed: boolean;
	/** The last request went to the model that is selected now. */
	sameModel: boolean;
	/** The history has only grown since the last request. */
	sameHistory: boolean;
	/** The last request is known to have read or written the cache. */
	cacheUsed: boolean;
	/** The cache's lifetime has not run out. */
	cacheAlive: boolean;
	/** A summary would find enough in the cache to cost less than one without it. */
	cacheHelps: boolean;
	/** The model writes a summary when it is asked for one inside the conversation. */
	answers: boolean;
	/** The window has room for the instruction and a summary. */
	room: boolean;
	/** Whether a summary can be read from the cache, or why not. */
	path: "ready" | "internal_error" | "overruled" | "later_hook" | "unsupported_api" | "check_failed" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "reasoning_dropped" | "not_answered" | "no_room";
	/** The user's settings allow it. */
	permitted: boolean;
	/** The break's budget has room for it. */
	inBudget: boolean;
	/** Even if it never paid off, the session would stay within its allowance of Pi alone. */
	withinAllowance: boolean;
	/** The server takes one request at a time, and the user's is running or about to. */
	crowded: boolean;
	/** The provider said that the quota is used up, and no request has succeeded since. */
	exhausted: boolean;
	/** It is within the limits on spending. */
	affordable: boolean;
	/** What is worth writing now. */
	summary: "none" | "cached" | "plain";
	/** The cheapest way to meet this expiry. */
	wish: "lapse" | "refresh" | "cached" | "plain";
	/** The request that this needs can begin exactly like the cached one. */
	ready: boolean;
	/** The waiting summary would serve as well as a new one. */
	usable: boolean;
	/** What would do without a new summary: ours so far, or a fold just made. */
	inHand: "nothing" | "summary" | "room";
	/** The user gave `/compact` instructions. */
	instructions: boolean;
	/** A plain summary of ours may stand in when the cache cannot be used. */
	plain: boolean;
	/** The provider's own checkpoint is wanted beside the summary. */
	native: boolean;
	/** The request extends the last one exactly. */
	same: boolean;
	/** How the summary request ended. */
	outcome: "ok" | "internal_error" | "provider_error" | "summary_empty" | "summary_cut_off" | "summary_refused" | "summary_tool_call" | "summary_not_smaller";
	/** Another extension cancelled the compaction, or would write its own. */
	vetoed: boolean;
	/** A compaction entry was written. */
	landed: boolean;
	/** The running summary is worth holding up the exit for. */
	finish: boolean;
	/** How the context would change. */
	what: "fold" | "summary" | "supplement" | "restore";
	/** It is the cheapest move, the request cannot go without it, or the user asks. */
	why: "pays" | "needed" | "typed";
	/** It would take out a pinned piece, fold what the model cannot get back, or bring back more than fits. */
	harm: "none" | "pinned" | "no_way_back" | "too_large";
	/** The server takes one request at a time. */
	serial: boolean;
	/** What of ours the failed request had: a change to its payload, stale thinking, a new rewrite, or a request beside it. */
	suspect: "none" | "change" | "thinking" | "rewrite" | "overlap";
	/** The provider has lately refused a request with this change. */
	refusedBefore: boolean;
	/** The payload keeps the provider's rules with this change. */
	lawful: boolean;
	/** What the newest compaction's checkpoint is to this request. */
	found: "own" | "foreign" | "damaged" | "retired";
	/** pi-thermos can refresh this cache itself. */
	covered: boolean;
	/** It comes of the user's command, or of a compaction that Pi has just stored. */
	attended: boolean;
	/** What made earlier work stale. */
	cause: "model_switched" | "history_edited";
	/** On, off by the user, or paused for another context manager. */
	to: "on" | "user" | "paused";
}

export type ThermosEvent =
	/** A run starts: a prompt, or another extension's message. */
	| { type: "begin" }
	/** Pi is about to send a request. */
	| { type: "request"; serial: Facts["serial"] }
	/** The model's reply ended. */
	| { type: "reply"; summary: Facts["summary"]; ready: Facts["ready"]; permitted: Facts["permitted"]; native: Facts["native"]; affordable: Facts["affordable"]; usable: Facts["usable"] }
	/** The turn ended: every tool call has its result. */
	| { type: "boundary" }
	/** The run is about to end on a failed request. */
	| { type: "refused"; suspect: Facts["suspect"] }
	/** The run has ended. */
	| { type: "end" }
	/** A rewrite of the context is wanted. */
	| { type: "offer"; what: Facts["what"]; why: Facts["why"]; harm: Facts["harm"]; permitted: Facts["permitted"]; affordable: Facts["affordable"] }
	/** The other extensions have been asked about our summary. */
	| { type: "verdict"; vetoed: Facts["vetoed"]; permitted: Facts["permitted"] }
	/** The window has no room for a reply, no fold would make it, and Pi will not ask for a compaction. */
	| { type: "full"; ready: Facts["ready"]; permitted: Facts["permitted"]; affordable: Facts["affordable"] }
	/** The cache's clock restarted without a turn, or was found still running. */
	| { type: "warmed" }
	/** This is the last moment at which the cache can safely be read. */
	| { type: "cool"; wish: Facts["wish"]; ready: Facts["ready"]; permitted: Facts["permitted"]; affordable: Facts["affordable"]; native: Facts["native"]; usable: Facts["usable"] }
	/** The cache ran out, or turned out not to be there. */
	| { type: "expire" }
	/** Pi or the user asks for a compaction. */
	| { type: "compact"; path: Facts["path"]; instructions: Facts["instructions"]; inHand: Facts["inHand"]; plain: Facts["plain"]; native: Facts["native"] }
	/** A cached summary request was built and compared. */
	| { type: "proof"; job: number; same: Facts["same"]; plain: Facts["plain"] }
	/** A summary came back, failed or was cancelled. */
	| { type: "finished"; job: number; outcome: Facts["outcome"] }
	/** The user cancelled the compaction that Pi is waiting for. */
	| { type: "escape" }
	/** A later extension set our answer aside, and another compaction was stored. */
	| { type: "overruled" }
	/** Pi finished a compaction, whoever wrote it. */
	| { type: "compacted"; landed: Facts["landed"] }
	/** There are entries that the session does not have yet. */
	| { type: "write"; attended: Facts["attended"] }
	/** The user asks to try the provider on a made-up conversation. */
	| { type: "check"; permitted: Facts["permitted"]; affordable: Facts["affordable"] }
	/** The model or the history changed under us. */
	| { type: "invalidate"; cause: Facts["cause"] }
	/** A held summary was found that still holds. */
	| { type: "restore" }
	/** pi-thermos is switched on, off or to pause. */
	| { type: "toggle"; to: Facts["to"] }
	/** The session is about to close. */
	| { type: "closing"; finish: Facts["finish"] }
	/** The session is closed, replaced or reloaded. */
	| { type: "shutdown" };

export type Effect =
	/** Start a job. A cached one sends nothing before its proof. */
	| { type: "summarize"; source: Source }
	/** Ask for a native checkpoint as part of the job just started. */
	| { type: "checkpoint" }
	/** Let the proven request go out. */
	| { type: "send" }
	/** Go on with the same job as a plain request. */
	| { type: "sendPlain" }
	/** Hold up the user's request until the job has ended. */
	| { type: "wait" }
	/** Let that request go. */
	| { type: "resume" }
	/** Hold up the exit until the job has ended. */
	| { type: "finish" }
	/** Abort the running job. */
	| { type: "cancel"; reason: Reason }
	/** Our own job failed: leave the session as it is. */
	| { type: "giveUp"; reason: Reason }
	/** Tell the user of the first failure since they last came back. */
	| { type: "warn"; reason: Reason }
	/** Keep the finished summary without applying it. */
	| { type: "hold" }
	/** Forget the held summary. */
	| { type: "drop"; reason: Reason }
	/** Ask the other extensions about the held summary, as Pi does about its own. */
	| { type: "ask" }
	/** Append the entries that change the context. */
	| { type: "rewrite"; what: Facts["what"] }
	/** Send the last request again with the least output. */
	| { type: "refresh" }
	/** Send the requests of `/thermos check`. */
	| { type: "probe" }
	/** Abort a refresh or a check that is in the way of the user's request. */
	| { type: "giveWay" }
	/** Abort every request of ours, and charge what it has cost. */
	| { type: "cutOff" }
	/** Stop doing what the provider may have objected to. */
	| { type: "withdraw" }
	/** Have Pi send the failed request again. */
	| { type: "resend" }
	/** Append the waiting entries to the session. */
	| { type: "book" }
	/** Keep them in our own folder until the next run. */
	| { type: "park" }
	/** Tell the user that another extension stopped our summary. */
	| { type: "report" }
	/** Answer Pi with our summary. */
	| { type: "answer" }
	/** Answer Pi by cancelling the compaction. */
	| { type: "decline" }
	/** Answer Pi by letting its own compaction run. */
	| { type: "delegate"; reason: Reason }
	/** Answer Pi as if we were not loaded. */
	| { type: "standAside" };

export const REASONS = {
	"internal_error": {
		"means": "pi-thermos hit an error of its own.",
		"remedy": "`/thermos log` has the message. Please report it."
	},
	"overruled": {
		"means": "Another extension cancelled an earlier summary or set it aside, so writing one more would be paying twice.",
		"remedy": "Load pi-thermos after that extension, or remove it. Then `/thermos on` tries again."
	},
	"later_hook": {
		"means": "Another extension changes each request after pi-thermos, and a summary of ours would bypass it.",
		"remedy": "Load pi-thermos after that extension."
	},
	"unsupported_api": {
		"means": "This provider's API gives no way to prove that a request would hit the cache.",
		"remedy": "Set `summaryModel` to get pi-thermos's plain summary instead of Pi's."
	},
	"check_failed": {
		"means": "`/thermos check` found that summaries from the cache do not work on this model.",
		"remedy": "Run `/thermos check` again when the provider or gateway has changed."
	},
	"overflow": {
		"means": "The context is over the model's window, so it cannot be sent again.",
		"remedy": "Lower `maxContextTokens`, or raise Pi's `compaction.reserveTokens`."
	},
	"model_switched": {
		"means": "The model changed since the last request, and caches belong to one model.",
		"remedy": "Compact before you switch, or after one reply from the new model."
	},
	"history_edited": {
		"means": "The history changed since the last request: an edit, another compaction or a tree jump.",
		"remedy": "Send one prompt first."
	},
	"cache_unused": {
		"means": "No request is known to have read or written the provider's cache.",
		"remedy": "Send one prompt first. If it persists, check that the provider or relay caches prompts."
	},
	"cache_expired": {
		"means": "The cache expired, so reading from it would write the whole context again.",
		"remedy": "Compact before the countdown ends, or set `cacheRetention` to `\"long\"`."
	},
	"reasoning_dropped": {
		"means": "This model forgets its earlier reasoning at a new message, so a summary would miss most of the cache.",
		"remedy": "Nothing. Pi's own request is the cheaper one here."
	},
	"not_answered": {
		"means": "Asked for a summary inside the conversation, this model has twice written something else.",
		"remedy": "Check whether your system prompt fixes its way of answering, or set `summaryModel`."
	},
	"no_room": {
		"means": "The window is too full to hold the conversation and a summary as well.",
		"remedy": "Raise Pi's `compaction.reserveTokens`."
	},
	"prefix_differs": {
		"means": "The rebuilt request differs from the last one, so it would miss the cache. Nothing was sent.",
		"remedy": "Usually another extension rewrites messages in requests. `/thermos misses` names what changes."
	},
	"provider_error": {
		"means": "The provider failed, cut the stream or did not answer in time.",
		"remedy": "Try again later. `/thermos log` has the provider's message."
	},
	"summary_empty": {
		"means": "The reply held no summary.",
		"remedy": "Try again, or set `summaryModel`."
	},
	"summary_cut_off": {
		"means": "The summary reached the output limit before its end.",
		"remedy": "Ask for a shorter one with `/compact <instructions>`."
	},
	"summary_refused": {
		"means": "The model refused to write the summary.",
		"remedy": "Try again, or set `summaryModel`."
	},
	"summary_tool_call": {
		"means": "The model called a tool instead of writing. The tool was not run.",
		"remedy": "Try again."
	},
	"summary_not_smaller": {
		"means": "The summary is no smaller than what it would replace.",
		"remedy": "Nothing. There is too little to compact yet."
	},
	"cancelled": {
		"means": "Escape cancelled the compaction.",
		"remedy": "Run `/compact` when you want it."
	},
	"superseded": {
		"means": "A newer summary or compaction took its place.",
		"remedy": "Nothing."
	},
	"gave_way": {
		"means": "The server takes one request at a time, and yours came.",
		"remedy": "Nothing."
	},
	"switched_off": {
		"means": "pi-thermos was switched off or paused.",
		"remedy": "`/thermos on` starts it again."
	},
	"closed": {
		"means": "The session was closed, replaced or reloaded.",
		"remedy": "Nothing."
	}
} as const;
