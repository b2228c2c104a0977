// Generated from spec/ by `npm run generate`. Do not edit.

export type CacheState = "cold" | "warm" | "cooling";
export type WorkState = "idle" | "compacting.cached" | "compacting.plain" | "compacting.native" | "holding" | "committing.staged" | "committing.answered" | "fallback" | "off.user" | "off.paused";
export type Source = "cached" | "plain";
export type FallbackReason = "internal_error" | "overruled" | "later_hook" | "unsupported_api" | "check_failed" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "reasoning_dropped" | "not_answered" | "no_room" | "boundary_unquotable" | "prefix_differs" | "provider_error" | "summary_empty" | "summary_cut_off" | "summary_refused" | "summary_tool_call" | "summary_not_smaller";
export type Reason = keyof typeof REASONS;

export interface Facts {
	/** The state of the cache region. */
	cache: "cold" | "warm" | "cooling";
	/** The state of the work region. */
	work: "idle" | "compacting" | "holding" | "committing" | "fallback" | "off";
	/** Pi is waiting for our answer to a compaction. */
	asked: boolean;
	/** A request went out and its tool results are not all in. */
	turnOpen: boolean;
	/** Our own summaries failed twice, or Escape ended one, since the user last came back. */
	tired: boolean;
	/** No summary of ours has been set aside by another extension in this session. */
	heeded?: boolean;
	/** No other extension changes requests in a way that one of ours would bypass. */
	lastWord?: boolean;
	/** `/thermos check` has not found that summaries from the cache fail on this model. */
	passed?: boolean;
	/** The model writes a summary when it is asked for one inside the conversation. */
	answers?: boolean;
	/** A summary would find enough in the cache to cost less than one without it. */
	cacheHelps?: boolean;
	/** The break's budget, or the prompt's two retries, have room for it. */
	inBudget?: boolean;
	/** Even if it never paid off, the session would stay within its allowance of Pi alone. */
	withinAllowance?: boolean;
	/** The server takes one request at a time, and the user's is running or about to. */
	crowded?: boolean;
	/** The provider said that the quota is used up, and no request has succeeded since. */
	exhausted?: boolean;
	/** The server takes one request at a time. */
	serial?: boolean;
	/** The waiting summary would serve as well as a new one. */
	usable?: boolean;
	/** What of ours the provider objected to. */
	what?: "checkpoint" | "routing" | "thinking" | "overlap" | "unknown";
	/** Whose compaction was stored in place of our answer. */
	by?: "pi" | "extension";
	/** The running summary is worth holding up the exit for. */
	finish?: boolean;
	/** The planned folds include a result that the user pinned. */
	pinned?: boolean;
	/** The context from before the last summary or fold fits the model's window. */
	fits?: boolean;
	/** The facts below could be gathered without an error. */
	observed: boolean;
	/** A cached request can be proven on this API. */
	supported: boolean;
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
	/** The window has room for the instruction and a summary. */
	room: boolean;
	/** The first kept message can be quoted. */
	quotable: boolean;
	/** Whether a summary can be read from the cache, or why not. */
	path: "ready" | "internal_error" | "overruled" | "later_hook" | "unsupported_api" | "check_failed" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "reasoning_dropped" | "not_answered" | "no_room" | "boundary_unquotable";
	/** The user gave `/compact` instructions. */
	instructions: boolean;
	/** The running or held summary would shrink the context enough. */
	enough: boolean;
	/** A plain summary of ours may stand in when the cache cannot be used. */
	plain: boolean;
	/** The provider's own checkpoint is wanted beside the summary. */
	native: boolean;
	/** This request starts a run: a prompt, or another extension's message. */
	returning: boolean;
	/** The cheapest way to send this request. */
	move: "keep" | "apply" | "fold";
	/** The model could recall every tool output that would be folded away. */
	wayBack: boolean;
	/** What is worth writing now. */
	summary: "none" | "cached" | "plain";
	/** The cheapest way to meet this expiry. */
	wish: "lapse" | "refresh" | "cached" | "plain";
	/** The request that this needs can begin exactly like the cached one. */
	ready: boolean;
	/** The user's settings allow this spending. */
	permitted: boolean;
	/** It is within the limits on spending. */
	affordable: boolean;
	/** The turn's reply came in whole. */
	replied: boolean;
	/** The request extends the last one exactly. */
	same: boolean;
	/** How the summary request ended. */
	outcome: "ok" | "internal_error" | "provider_error" | "summary_empty" | "summary_cut_off" | "summary_refused" | "summary_tool_call" | "summary_not_smaller";
	/** A compaction entry was written. */
	landed: boolean;
	/** What made earlier work stale. */
	cause: "model_switched" | "history_edited";
	/** On, off by the user, or paused for another context manager. */
	to: "on" | "user" | "paused";
	/** pi-thermos can refresh this cache itself. */
	covered: boolean;
	/** What the newest compaction's checkpoint is to this request. */
	found: "own" | "foreign" | "damaged" | "retired";
}

export type ThermosEvent =
	/** Pi is about to send a request. */
	| { type: "request"; returning: Facts["returning"]; move: Facts["move"]; wayBack: Facts["wayBack"]; serial?: Required<Facts>["serial"]; pinned?: Required<Facts>["pinned"] }
	/** The long cache is wanted for the request that is about to go out. */
	| { type: "tier"; permitted: Facts["permitted"]; affordable: Facts["affordable"] }
	/** The model's reply ended. */
	| { type: "reply"; summary: Facts["summary"]; ready: Facts["ready"]; permitted: Facts["permitted"]; native: Facts["native"]; affordable?: Facts["affordable"]; usable?: Required<Facts>["usable"] }
	/** The provider refused a request because of something that we did. */
	| { type: "refused"; what: Required<Facts>["what"]; affordable: Facts["affordable"] }
	/** The turn ended: every tool call has its result. */
	| { type: "boundary"; replied: Facts["replied"] }
	/** The cache's clock restarted without a turn, or was found still running. */
	| { type: "warmed" }
	/** This is the last moment at which the cache can safely be read. */
	| { type: "cool"; wish: Facts["wish"]; ready: Facts["ready"]; permitted: Facts["permitted"]; affordable: Facts["affordable"]; native: Facts["native"]; usable?: Required<Facts>["usable"] }
	/** The cache ran out, or turned out not to be there. */
	| { type: "expire" }
	/** Pi's own warmer is about to refresh. */
	| { type: "warmer"; covered: Facts["covered"] }
	/** Pi or the user asks for a compaction. */
	| { type: "compact"; path: Facts["path"]; instructions: Facts["instructions"]; enough: Facts["enough"]; plain: Facts["plain"]; native: Facts["native"] }
	/** Pi asks at its threshold, but there is room yet, or a fold makes it more cheaply. */
	| { type: "threshold" }
	/** A cached summary request was built and compared. */
	| { type: "proof"; job: number; same: Facts["same"]; plain: Facts["plain"] }
	/** A summary came back, failed or was cancelled. */
	| { type: "finished"; job: number; outcome: Facts["outcome"] }
	/** The user cancelled the compaction that Pi is waiting for. */
	| { type: "escape" }
	/** A later extension set our answer aside, and another compaction was stored. */
	| { type: "overruled"; by: Required<Facts>["by"] }
	/** Pi finished a compaction, whoever wrote it. */
	| { type: "compacted"; landed: Facts["landed"] }
	/** The newest compaction is not ours, so it lacks the user's words and the handles. */
	| { type: "foreign" }
	/** The user asks for the context from before the last summary or fold. */
	| { type: "undo"; fits: Required<Facts>["fits"] }
	/** The user asks to try the provider on a made-up conversation. */
	| { type: "check"; permitted: Facts["permitted"]; affordable: Facts["affordable"] }
	/** The model or the history changed under us. */
	| { type: "invalidate"; cause: Facts["cause"] }
	/** A held summary was found in the session and still holds. */
	| { type: "restore" }
	/** A request is being built on a compaction that has a native checkpoint. */
	| { type: "checkpoint"; found: Facts["found"] }
	/** pi-thermos is switched on, off or to pause. */
	| { type: "toggle"; to: Facts["to"] }
	/** The session is about to close, and can still be written to. */
	| { type: "closing"; finish: Required<Facts>["finish"] }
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
	/** Hold up the exit until the running job has ended. */
	| { type: "finish" }
	/** Abort the running job. */
	| { type: "cancel"; reason: Reason }
	/** Our own job failed: leave the session as it is. */
	| { type: "giveUp"; reason: Reason }
	/** Tell the user of the first failure since they last came back. */
	| { type: "warn"; reason: Reason }
	/** Send the last request again with the least output. */
	| { type: "refresh" }
	/** Abort a refresh that is in the way of the user's request. */
	| { type: "giveWay" }
	/** Ask for the long cache in this request. */
	| { type: "useLongCache" }
	/** Stop doing what the provider objected to. */
	| { type: "withdraw" }
	/** Have Pi send the refused request again. */
	| { type: "resend" }
	/** Write every charge that the session does not show yet into it. */
	| { type: "book" }
	/** Tell the user that our summary was set aside. */
	| { type: "report" }
	/** Tell Pi's warmer to leave this cache to us. */
	| { type: "stopWarmer" }
	/** Store the finished summary without applying it. */
	| { type: "hold" }
	/** Forget the held summary. */
	| { type: "drop"; reason: Reason }
	/** Send this request on the held summary. */
	| { type: "stage" }
	/** Write the staged summary into the session. */
	| { type: "commit" }
	/** Send this request with the planned folds. */
	| { type: "stageFolds" }
	/** Write the staged folds into the session. */
	| { type: "commitFolds" }
	/** Append our additions to a compaction that is not ours. */
	| { type: "supplement" }
	/** Append the entries that bring the earlier context back. */
	| { type: "unshrink" }
	/** Send the requests of `/thermos check`. */
	| { type: "probe" }
	/** Put the native checkpoint in place of the narrative. */
	| { type: "replay" }
	/** Answer Pi with our summary. */
	| { type: "answer" }
	/** Answer Pi by cancelling the compaction. */
	| { type: "decline" }
	/** Answer Pi by letting its own compaction run. */
	| { type: "delegate"; reason: Reason }
	/** Answer Pi as if we were not loaded. */
	| { type: "standAside" };

/** What the facts that an event may leave out mean when it does. */
export const EVENT_DEFAULTS: Partial<Record<ThermosEvent["type"], Partial<Facts>>> = {
	"request": {
		"serial": false,
		"pinned": false
	},
	"reply": {
		"affordable": true,
		"usable": false
	},
	"cool": {
		"usable": false
	}
};

export const REASONS = {
	"internal_error": {
		"means": "pi-thermos hit an error of its own.",
		"remedy": "`/thermos log` has the message. Please report it."
	},
	"overruled": {
		"means": "Another extension set an earlier summary aside, so writing one more would be paying twice.",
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
	"boundary_unquotable": {
		"means": "The first kept message has no text to quote, so the model cannot be told where to stop.",
		"remedy": "Nothing. The next compaction cuts somewhere else."
	},
	"prefix_differs": {
		"means": "The rebuilt request differs from the last one, so it would miss the cache. Nothing was sent.",
		"remedy": "Expand the card to see where. Usually another extension rewrites messages in requests."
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
