/** Why a summary was not written, not used or left to Pi. Each has what it means and what the user can do. */

export interface ReasonText {
	means: string;
	remedy: string;
}

/** Known before anything is sent: the cached path is closed. */
export const blockers = {
	internal_error: {
		means: "pi-thermos hit an error of its own.",
		remedy: "`/thermos log` has the message. Please report it.",
	},
	overruled: {
		means: "Another extension cancelled an earlier summary or set it aside, so writing one more would be paying twice.",
		remedy: "Load pi-thermos after that extension, or remove it. Then `/thermos on` tries again.",
	},
	later_hook: {
		means: "Another extension changes each request after pi-thermos, and a summary of ours would bypass it.",
		remedy: "Load pi-thermos after that extension.",
	},
	unsupported_api: {
		means: "This provider's API gives no way to prove that a request would hit the cache.",
		remedy: "Set `summaryModel` to get pi-thermos's plain summary instead of Pi's.",
	},
	check_failed: {
		means: "`/thermos check` found that summaries from the cache do not work on this model.",
		remedy: "Run `/thermos check` again when the provider or gateway has changed.",
	},
	overflow: {
		means: "The context is over the model's window, so it cannot be sent again.",
		remedy: "Lower `maxContextTokens`, or raise Pi's `compaction.reserveTokens`.",
	},
	model_switched: {
		means: "The model changed since the last request, and caches belong to one model.",
		remedy: "Compact before you switch, or after one reply from the new model.",
	},
	history_edited: {
		means: "The history changed since the last request: an edit, another compaction or a tree jump.",
		remedy: "Send one prompt first.",
	},
	cache_unused: {
		means: "No request is known to have read or written the provider's cache.",
		remedy: "Send one prompt first. If it persists, check that the provider or relay caches prompts.",
	},
	cache_expired: {
		means: "The cache expired, so reading from it would write the whole context again.",
		remedy: 'Compact before the countdown ends, or set `cacheRetention` to `"long"`.',
	},
	reasoning_dropped: {
		means: "This model forgets its earlier reasoning at a new message, so a summary would miss most of the cache.",
		remedy: "Nothing. Pi's own request is the cheaper one here.",
	},
	not_answered: {
		means: "Asked for a summary inside the conversation, this model has twice written something else.",
		remedy: "Check whether your system prompt fixes its way of answering, or set `summaryModel`.",
	},
	no_room: {
		means: "The window is too full to hold the conversation and a summary as well.",
		remedy: "Raise Pi's `compaction.reserveTokens`.",
	},
} satisfies Record<string, ReasonText>;

/** Found by the proof, on the very request that would have been sent. */
const mismatches = {
	prefix_differs: {
		means: "The rebuilt request differs from the last one, so it would miss the cache. Nothing was sent.",
		remedy: "Usually another extension rewrites messages in requests. `/thermos misses` names what changes.",
	},
} satisfies Record<string, ReasonText>;

/** A summary request was sent and its reply is of no use. */
export const flaws = {
	provider_error: {
		means: "The provider failed, cut the stream or did not answer in time.",
		remedy: "Try again later. `/thermos log` has the provider's message.",
	},
	summary_empty: { means: "The reply held no summary.", remedy: "Try again, or set `summaryModel`." },
	summary_cut_off: {
		means: "The summary reached the output limit before its end.",
		remedy: "Ask for a shorter one with `/compact <instructions>`.",
	},
	summary_refused: {
		means: "The model refused to write the summary.",
		remedy: "Try again, or set `summaryModel`.",
	},
	summary_tool_call: {
		means: "The model called a tool instead of writing. The tool was not run.",
		remedy: "Try again.",
	},
	summary_not_smaller: {
		means: "The summary is no smaller than what it would replace.",
		remedy: "Nothing. There is too little to compact yet.",
	},
} satisfies Record<string, ReasonText>;

/** Work that is ended on purpose. These never hand a compaction to Pi. */
export const endings = {
	cancelled: { means: "Escape cancelled the compaction.", remedy: "Run `/compact` when you want it." },
	superseded: { means: "A newer summary or compaction took its place.", remedy: "Nothing." },
	gave_way: { means: "The server takes one request at a time, and yours came.", remedy: "Nothing." },
	switched_off: { means: "pi-thermos was switched off or paused.", remedy: "`/thermos on` starts it again." },
	closed: { means: "The session was closed, replaced or reloaded.", remedy: "Nothing." },
} satisfies Record<string, ReasonText>;

export const fallbackReasons: Record<string, ReasonText> = { ...blockers, ...mismatches, ...flaws };
export const reasons: Record<string, ReasonText> = { ...fallbackReasons, ...endings };
