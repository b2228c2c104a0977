// Generated from spec/ by `npm run generate`. Do not edit.

export const STATES: Record<string, string> = {
	"cold": "nothing is cached",
	"warm": "the context is cached",
	"cooling": "about to expire",
	"idle": "nothing under way",
	"compacting": "writing a summary",
	"compacting.cached": "writing a summary from the cache",
	"compacting.plain": "writing a summary without the cache",
	"compacting.native": "writing a summary and the provider's own checkpoint",
	"holding": "a summary waits",
	"committing": "applying a summary",
	"committing.asking": "other extensions are asked about the summary",
	"committing.answered": "Pi is storing the summary",
	"fallback": "Pi compacts by itself",
	"off": "switched off",
	"off.user": "switched off by you",
	"off.paused": "paused for another context manager"
};

export const MOVES: Record<string, string> = {
	"keep": "Send the context as it is",
	"apply": "Use the waiting summary",
	"fold": "Fold old outputs",
	"summarize": "Write a summary now",
	"lapse": "Let the cache expire",
	"refresh": "Refresh the cache"
};

export const VALUES: Record<string, string> = {
	"cached": "a summary from the cache",
	"plain": "a summary without the cache",
	"fold": "fold old outputs",
	"summary": "a summary",
	"supplement": "keep pieces beside a summary",
	"restore": "bring pieces back",
	"pays": "it is the cheapest move",
	"needed": "the request needs it",
	"typed": "you asked",
	"lapse": "let the cache expire",
	"user": "off"
};

export const FACTS: Record<string, string> = {
	"cache": "The state of the cache region.",
	"work": "The state of the work region.",
	"asked": "Pi is waiting for our answer to a compaction.",
	"running": "A run is under way in this process.",
	"turnOpen": "A request went out and its tool results are not all in.",
	"tired": "Since the user last came back, two summaries of ours have failed, or one was cancelled or vetoed.",
	"observed": "The facts below could be gathered without an error.",
	"heeded": "No other extension has set aside or vetoed the last summary of ours.",
	"lastWord": "No other extension changes requests in a way that one of ours would bypass.",
	"supported": "A cached request can be proven on this API.",
	"passed": "`/thermos check` has not found that summaries from the cache fail on this model.",
	"overflowed": "The provider refused the context as too long.",
	"sameModel": "The last request went to the model that is selected now.",
	"sameHistory": "The history has only grown since the last request.",
	"cacheUsed": "The last request is known to have read or written the cache.",
	"cacheAlive": "The cache's lifetime has not run out.",
	"cacheHelps": "A summary would find enough in the cache to cost less than one without it.",
	"answers": "The model writes a summary when it is asked for one inside the conversation.",
	"room": "The window has room for the instruction and a summary.",
	"path": "Whether a summary can be read from the cache, or why not.",
	"permitted": "The user's settings allow it.",
	"inBudget": "The break's budget has room for it.",
	"withinAllowance": "Even if it never paid off, the session would stay within its allowance of Pi alone.",
	"crowded": "The server takes one request at a time, and the user's is running or about to.",
	"exhausted": "The provider said that the quota is used up, and no request has succeeded since.",
	"affordable": "It is within the limits on spending.",
	"summary": "What is worth writing now.",
	"wish": "The cheapest way to meet this expiry.",
	"ready": "The request that this needs can begin exactly like the cached one.",
	"usable": "The waiting summary would serve as well as a new one.",
	"inHand": "What would do without a new summary: ours so far, or a fold just made.",
	"instructions": "The user gave `/compact` instructions.",
	"plain": "A plain summary of ours may stand in when the cache cannot be used.",
	"native": "The provider's own checkpoint is wanted beside the summary.",
	"same": "The request extends the last one exactly.",
	"outcome": "How the summary request ended.",
	"vetoed": "Another extension cancelled the compaction, or would write its own.",
	"landed": "A compaction entry was written.",
	"finish": "The running summary is worth holding up the exit for.",
	"what": "How the context would change.",
	"why": "It is the cheapest move, the request cannot go without it, or the user asks.",
	"harm": "It would take out a pinned piece, fold what the model cannot get back, or bring back more than fits.",
	"serial": "The server takes one request at a time.",
	"suspect": "What of ours the failed request had: a change to its payload, stale thinking, a new rewrite, or a request beside it.",
	"refusedBefore": "The provider has lately refused a request with this change.",
	"lawful": "The payload keeps the provider's rules with this change.",
	"found": "What the newest compaction's checkpoint is to this request.",
	"covered": "pi-thermos can refresh this cache itself.",
	"attended": "It comes of the user's command, or of a compaction that Pi has just stored.",
	"cause": "What made earlier work stale.",
	"to": "On, off by the user, or paused for another context manager.",
	"job": "The number of the summary",
	"proving": "The summary request has yet to be compared with the cached one.",
	"waiting": "Your request waits for the summary.",
	"failures": "Summaries that failed since the user last came back",
	"reason": "Why Pi is compacting"
};

export const EVENTS: Record<string, { title: string; doc: string }> = {
	"begin": {
		"title": "Run started",
		"doc": "A run starts: a prompt, or another extension's message."
	},
	"request": {
		"title": "Request sent",
		"doc": "Pi is about to send a request."
	},
	"reply": {
		"title": "Reply received",
		"doc": "The model's reply ended."
	},
	"boundary": {
		"title": "Turn ended",
		"doc": "The turn ended: every tool call has its result."
	},
	"refused": {
		"title": "Request failed",
		"doc": "The run is about to end on a failed request."
	},
	"end": {
		"title": "Run ended",
		"doc": "The run has ended."
	},
	"offer": {
		"title": "Change of context wanted",
		"doc": "A rewrite of the context is wanted."
	},
	"verdict": {
		"title": "Other extensions asked",
		"doc": "The other extensions have been asked about our summary."
	},
	"full": {
		"title": "Window full",
		"doc": "The window has no room for a reply, no fold would make it, and Pi will not ask for a compaction."
	},
	"warmed": {
		"title": "Cache renewed",
		"doc": "The cache's clock restarted without a turn, or was found still running."
	},
	"cool": {
		"title": "Cache about to expire",
		"doc": "This is the last moment at which the cache can safely be read."
	},
	"expire": {
		"title": "Cache expired",
		"doc": "The cache ran out, or turned out not to be there."
	},
	"compact": {
		"title": "Compaction asked for",
		"doc": "Pi or the user asks for a compaction."
	},
	"proof": {
		"title": "Summary request checked",
		"doc": "A cached summary request was built and compared."
	},
	"finished": {
		"title": "Summary request ended",
		"doc": "A summary came back, failed or was cancelled."
	},
	"escape": {
		"title": "Escape pressed",
		"doc": "The user cancelled the compaction that Pi is waiting for."
	},
	"overruled": {
		"title": "Summary set aside",
		"doc": "A later extension set our answer aside, and another compaction was stored."
	},
	"compacted": {
		"title": "Compaction ended",
		"doc": "Pi finished a compaction, whoever wrote it."
	},
	"write": {
		"title": "Something to record",
		"doc": "There are entries that the session does not have yet."
	},
	"check": {
		"title": "Provider check asked for",
		"doc": "The user asks to try the provider on a made-up conversation."
	},
	"invalidate": {
		"title": "Model or history changed",
		"doc": "The model or the history changed under us."
	},
	"restore": {
		"title": "Earlier summary found",
		"doc": "A held summary was found that still holds."
	},
	"toggle": {
		"title": "Switched on or off",
		"doc": "pi-thermos is switched on, off or to pause."
	},
	"closing": {
		"title": "Session closing",
		"doc": "The session is about to close."
	},
	"shutdown": {
		"title": "Session closed",
		"doc": "The session is closed, replaced or reloaded."
	}
};

export const EFFECTS: Record<string, { title: string; doc: string }> = {
	"summarize": {
		"title": "began a summary",
		"doc": "Start a job. A cached one sends nothing before its proof."
	},
	"checkpoint": {
		"title": "asked for the provider's checkpoint",
		"doc": "Ask for a native checkpoint as part of the job just started."
	},
	"send": {
		"title": "sent it",
		"doc": "Let the proven request go out."
	},
	"sendPlain": {
		"title": "sent it without the cache",
		"doc": "Go on with the same job as a plain request."
	},
	"wait": {
		"title": "held your request for the summary",
		"doc": "Hold up the user's request until the job has ended."
	},
	"resume": {
		"title": "let your request go",
		"doc": "Let that request go."
	},
	"finish": {
		"title": "waited for the summary",
		"doc": "Hold up the exit until the job has ended."
	},
	"cancel": {
		"title": "stopped the summary",
		"doc": "Abort the running job."
	},
	"giveUp": {
		"title": "gave the summary up",
		"doc": "Our own job failed: leave the session as it is."
	},
	"warn": {
		"title": "told you",
		"doc": "Tell the user of the first failure since they last came back."
	},
	"hold": {
		"title": "kept the summary for later",
		"doc": "Keep the finished summary without applying it."
	},
	"drop": {
		"title": "put the summary away",
		"doc": "Forget the held summary."
	},
	"ask": {
		"title": "asked the other extensions",
		"doc": "Ask the other extensions about the held summary, as Pi does about its own."
	},
	"rewrite": {
		"title": "changed the context",
		"doc": "Append the entries that change the context."
	},
	"refresh": {
		"title": "refreshed the cache",
		"doc": "Send the last request again with the least output."
	},
	"probe": {
		"title": "sent the check's requests",
		"doc": "Send the requests of `/thermos check`."
	},
	"giveWay": {
		"title": "let your request go alone",
		"doc": "Abort a refresh or a check that is in the way of the user's request."
	},
	"cutOff": {
		"title": "ended its own requests",
		"doc": "Abort every request of ours, and charge what it has cost."
	},
	"withdraw": {
		"title": "took our change back",
		"doc": "Stop doing what the provider may have objected to."
	},
	"resend": {
		"title": "sent it again",
		"doc": "Have Pi send the failed request again."
	},
	"book": {
		"title": "recorded it in the session",
		"doc": "Append the waiting entries to the session."
	},
	"park": {
		"title": "kept it for the next run",
		"doc": "Keep them in our own folder until the next run."
	},
	"report": {
		"title": "told you",
		"doc": "Tell the user that another extension stopped our summary."
	},
	"answer": {
		"title": "gave Pi the summary",
		"doc": "Answer Pi with our summary."
	},
	"decline": {
		"title": "declined the compaction",
		"doc": "Answer Pi by cancelling the compaction."
	},
	"delegate": {
		"title": "left the compaction to Pi",
		"doc": "Answer Pi by letting its own compaction run."
	},
	"standAside": {
		"title": "stood aside",
		"doc": "Answer Pi as if we were not loaded."
	}
};

export const TABLES: Record<string, { doc: string; rows: Record<string, string> }> = {
	"cachedPath": {
		"doc": "Can a summary be read from the cache? The most lasting obstacle is named first.",
		"rows": {
			"own error": "pi-thermos hit an error of its own.",
			"set aside before": "Another extension has set a summary of ours aside before.",
			"would bypass an extension": "Another extension changes each request, and a summary of ours would go around it.",
			"no proof on this API": "This API gives no way to be sure of a cache hit.",
			"failed its check": "`/thermos check` found that summaries from the cache fail on this model.",
			"over the window": "The context is too long for the model.",
			"other model": "The cache belongs to another model.",
			"other history": "The history changed since it was cached.",
			"nothing cached": "Nothing is known to be cached.",
			"too late": "The cache has expired.",
			"mostly a miss": "Too little of the request would come from the cache.",
			"no summaries come back": "This model answers a request for a summary with something else.",
			"window full": "The window has no room left for a summary.",
			"nothing in the way": "The cache can be read."
		}
	},
	"maySpend": {
		"doc": "Do the limits on spending allow a request that nobody asked for?",
		"rows": {
			"quota used up": "Your quota is used up.",
			"in the user's way": "It would hold up your own request.",
			"budget spent": "It would go over what may be spent while you are away.",
			"too far behind Pi": "The session could end up costing too much more than with Pi alone.",
			"within all limits": "It is within all spending limits."
		}
	},
	"mayRewrite": {
		"doc": "Whether the context is changed. Folds, summaries, what is kept beside them and undo all pass here.",
		"rows": {
			"the model is working": "The model is in the middle of a turn.",
			"Pi is compacting": "Pi is waiting for a compaction.",
			"a summary is going in": "A compaction is under way.",
			"off": "pi-thermos is off.",
			"nobody is there": "No run is under way, and you gave no command.",
			"it would do harm": "It would take out a pinned piece, fold what cannot be recalled, or not fit the window.",
			"not permitted": "Your settings keep pi-thermos from acting here.",
			"not granted": "A spending limit does not allow it.",
			"no summary to use": "No finished summary is waiting.",
			"no run to use it in": "A summary of our own goes in only during a run.",
			"failed too often": "Summaries failed or were cancelled, so none starts until you are back.",
			"others have a say": "Other extensions are asked first, as they are before Pi compacts.",
			"nothing in the way of it": "It is allowed, and within the spending limits."
		}
	},
	"afterAsking": {
		"doc": "Whether the held summary goes in, once the other extensions have been asked.",
		"rows": {
			"vetoed": "Another extension cancelled the compaction.",
			"not permitted": "Your settings keep pi-thermos from acting here.",
			"nobody objects": "It was time to use the summary, and no other extension objected."
		}
	},
	"whenAsked": {
		"doc": "How to answer a compaction that Pi or the user asks for.",
		"rows": {
			"off": "pi-thermos is off.",
			"a summary is already going in": "A summary is already being applied.",
			"own error": "pi-thermos hit an error of its own.",
			"a fold has made room": "Folding old outputs has made the room, with no wait.",
			"would bypass an extension": "Another extension changes each request, and a summary of ours would go around it.",
			"held summary": "A summary is ready, so there is nothing to wait for.",
			"held summary, turn open": "A summary is ready, and goes in when the turn ends.",
			"set aside before": "Another extension has set a summary of ours aside before.",
			"running summary": "A summary is already being written.",
			"warm cache": "The context is still cached, so a summary can read it cheaply.",
			"plain beside a checkpoint": "The cache cannot be used, but the provider's checkpoint needs a summary beside it.",
			"plain may stand in": "The cache cannot be used, so the summary is written without it.",
			"cold cache": "The cache has expired, so Pi's own compaction is the cheaper one.",
			"cached path closed": "A summary cannot be read from the cache."
		}
	},
	"whenFull": {
		"doc": "Whether the user's request waits for a summary, in a window too small for Pi's own compaction.",
		"rows": {
			"busy or off": "pi-thermos is off, or already at work.",
			"Pi is compacting": "Pi is waiting for a compaction.",
			"running summary": "A summary is already being written.",
			"not permitted": "Your settings keep pi-thermos from acting here.",
			"failed too often": "Summaries failed or were cancelled, so none starts until you are back.",
			"not granted": "A spending limit does not allow it.",
			"warm cache": "The context is still cached, so a summary can read it cheaply.",
			"plain may stand in": "The cache cannot be used, so the summary is written without it."
		}
	},
	"afterReply": {
		"doc": "Whether to start a summary in the background.",
		"rows": {
			"busy or off": "pi-thermos is off, or already at work.",
			"Pi is compacting": "Pi is waiting for a compaction.",
			"not permitted": "Your settings keep pi-thermos from acting here.",
			"failed too often": "Summaries failed or were cancelled, so none starts until you are back.",
			"a summary is in hand": "A summary was already written and waiting.",
			"not granted": "A spending limit does not allow it.",
			"cached summary pays": "A summary is worth writing now, while the context is cached and cheap to read.",
			"plain summary pays": "A summary is worth writing now, even without the cache.",
			"nothing pays": "Nothing is expected to save more than it costs."
		}
	},
	"beforeExpiry": {
		"doc": "What to do about a cache that is about to expire.",
		"rows": {
			"not ours to keep": "pi-thermos is off, or Pi is compacting.",
			"Pi is compacting": "Pi is waiting for a compaction.",
			"not permitted": "Your settings keep pi-thermos from acting here.",
			"budget spent": "It would go over what may be spent while you are away.",
			"refresh pays": "Keeping the cache alive is expected to pay, or Pi would have kept it alive too.",
			"busy": "A summary is already under way.",
			"failed too often": "Summaries failed or were cancelled, so none starts until you are back.",
			"a summary is in hand": "A summary was already written and waiting.",
			"cached summary pays": "A summary is worth writing now, while the context is cached and cheap to read.",
			"plain summary pays": "A summary is worth writing now, even without the cache.",
			"nothing pays": "Nothing is expected to save more than it costs."
		}
	},
	"afterProof": {
		"doc": "Whether a cached summary request may go out.",
		"rows": {
			"proven and warm": "The request begins exactly like the cached one, and the cache is still there.",
			"plain may stand in": "The cache cannot be used, so the summary is written without it.",
			"prefix differs": "The request differs from the cached one, so it would miss the cache.",
			"expired meanwhile": "The cache expired before the request was ready."
		}
	},
	"afterJob": {
		"doc": "What becomes of a summary that has come back.",
		"rows": {
			"Pi is waiting": "The summary is good, and Pi is waiting for it.",
			"keep for later": "The summary is good. It waits until using it pays.",
			"failed": "No usable summary came back."
		}
	},
	"mayChange": {
		"doc": "Whether a request carries a change of ours: the long cache, a routing id or a cache marker.",
		"rows": {
			"off": "pi-thermos is off.",
			"refused before": "The provider has lately refused a request with this change.",
			"against the rules": "The provider's rules forbid it in this request.",
			"not permitted": "Your settings keep pi-thermos from acting here.",
			"not granted": "A spending limit does not allow it.",
			"it may help": "It can save money, and nothing speaks against it."
		}
	},
	"afterRefusal": {
		"doc": "Whether a failed request is sent again. Each try takes back one thing, so the tries end.",
		"rows": {
			"nothing of ours": "The request was as Pi alone would have sent it.",
			"ours to mend": "The request may succeed without what we did to it."
		}
	},
	"whereToWrite": {
		"doc": "Where our entries go. Another process may have the session open while its user is away from this one.",
		"rows": {
			"during a run": "Pi is writing to the session too.",
			"the user is there": "You have just given a command.",
			"Pi is compacting": "Pi is waiting for a compaction.",
			"a summary is going in": "A compaction is under way.",
			"nobody is there": "No run is under way, and you gave no command."
		}
	},
	"onCheck": {
		"doc": "Whether `/thermos check` may send its requests.",
		"rows": {
			"off": "pi-thermos is off.",
			"the model is working": "The model is in the middle of a turn.",
			"a summary is under way": "A summary is being written or applied.",
			"not agreed to": "You have not agreed to what it costs.",
			"not granted": "A spending limit does not allow it.",
			"as asked": "You asked for it, and nothing is in the way."
		}
	},
	"piWarmer": {
		"doc": "Who keeps the cache warm. Never both.",
		"rows": {
			"off": "pi-thermos is off.",
			"ours to refresh": "pi-thermos can refresh this cache itself, and weighs each refresh.",
			"only Pi can": "Only Pi can refresh this cache."
		}
	},
	"checkpointUse": {
		"doc": "Whether a native checkpoint stands in for the narrative.",
		"rows": {
			"off": "pi-thermos is off.",
			"same identity": "The checkpoint was made by this model and account.",
			"not for this request": "The checkpoint cannot be used here, so the summary's text is sent."
		}
	}
};

export const REASONS: Record<string, { means: string; remedy: string; intended: boolean }> = {
	"internal_error": {
		"means": "pi-thermos hit an error of its own.",
		"remedy": "`/thermos log` has the message. Please report it.",
		"intended": false
	},
	"overruled": {
		"means": "Another extension cancelled an earlier summary or set it aside, so writing one more would be paying twice.",
		"remedy": "Load pi-thermos after that extension, or remove it. Then `/thermos on` tries again.",
		"intended": false
	},
	"later_hook": {
		"means": "Another extension changes each request after pi-thermos, and a summary of ours would bypass it.",
		"remedy": "Load pi-thermos after that extension.",
		"intended": false
	},
	"unsupported_api": {
		"means": "This provider's API gives no way to prove that a request would hit the cache.",
		"remedy": "Set `summaryModel` to get pi-thermos's plain summary instead of Pi's.",
		"intended": false
	},
	"check_failed": {
		"means": "`/thermos check` found that summaries from the cache do not work on this model.",
		"remedy": "Run `/thermos check` again when the provider or gateway has changed.",
		"intended": false
	},
	"overflow": {
		"means": "The context is over the model's window, so it cannot be sent again.",
		"remedy": "Lower `maxContextTokens`, or raise Pi's `compaction.reserveTokens`.",
		"intended": false
	},
	"model_switched": {
		"means": "The model changed since the last request, and caches belong to one model.",
		"remedy": "Compact before you switch, or after one reply from the new model.",
		"intended": false
	},
	"history_edited": {
		"means": "The history changed since the last request: an edit, another compaction or a tree jump.",
		"remedy": "Send one prompt first.",
		"intended": false
	},
	"cache_unused": {
		"means": "No request is known to have read or written the provider's cache.",
		"remedy": "Send one prompt first. If it persists, check that the provider or relay caches prompts.",
		"intended": false
	},
	"cache_expired": {
		"means": "The cache expired, so reading from it would write the whole context again.",
		"remedy": "Compact before the countdown ends, or set `cacheRetention` to `\"long\"`.",
		"intended": false
	},
	"reasoning_dropped": {
		"means": "This model forgets its earlier reasoning at a new message, so a summary would miss most of the cache.",
		"remedy": "Nothing. Pi's own request is the cheaper one here.",
		"intended": false
	},
	"not_answered": {
		"means": "Asked for a summary inside the conversation, this model has twice written something else.",
		"remedy": "Check whether your system prompt fixes its way of answering, or set `summaryModel`.",
		"intended": false
	},
	"no_room": {
		"means": "The window is too full to hold the conversation and a summary as well.",
		"remedy": "Raise Pi's `compaction.reserveTokens`.",
		"intended": false
	},
	"prefix_differs": {
		"means": "The rebuilt request differs from the last one, so it would miss the cache. Nothing was sent.",
		"remedy": "Usually another extension rewrites messages in requests. `/thermos misses` names what changes.",
		"intended": false
	},
	"provider_error": {
		"means": "The provider failed, cut the stream or did not answer in time.",
		"remedy": "Try again later. `/thermos log` has the provider's message.",
		"intended": false
	},
	"summary_empty": {
		"means": "The reply held no summary.",
		"remedy": "Try again, or set `summaryModel`.",
		"intended": false
	},
	"summary_cut_off": {
		"means": "The summary reached the output limit before its end.",
		"remedy": "Ask for a shorter one with `/compact <instructions>`.",
		"intended": false
	},
	"summary_refused": {
		"means": "The model refused to write the summary.",
		"remedy": "Try again, or set `summaryModel`.",
		"intended": false
	},
	"summary_tool_call": {
		"means": "The model called a tool instead of writing. The tool was not run.",
		"remedy": "Try again.",
		"intended": false
	},
	"summary_not_smaller": {
		"means": "The summary is no smaller than what it would replace.",
		"remedy": "Nothing. There is too little to compact yet.",
		"intended": false
	},
	"cancelled": {
		"means": "Escape cancelled the compaction.",
		"remedy": "Run `/compact` when you want it.",
		"intended": true
	},
	"superseded": {
		"means": "A newer summary or compaction took its place.",
		"remedy": "Nothing.",
		"intended": true
	},
	"gave_way": {
		"means": "The server takes one request at a time, and yours came.",
		"remedy": "Nothing.",
		"intended": true
	},
	"switched_off": {
		"means": "pi-thermos was switched off or paused.",
		"remedy": "`/thermos on` starts it again.",
		"intended": true
	},
	"closed": {
		"means": "The session was closed, replaced or reloaded.",
		"remedy": "Nothing.",
		"intended": true
	}
};
