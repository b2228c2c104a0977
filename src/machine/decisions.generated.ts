// Generated from spec/ by `npm run generate`. Do not edit.
import type { Facts } from "./vocabulary.generated.ts";

export interface Outcomes {
	cachedPath: "internal_error" | "overruled" | "later_hook" | "unsupported_api" | "check_failed" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "reasoning_dropped" | "not_answered" | "no_room" | "boundary_unquotable" | "ready";
	maySpend: "exhausted" | "crowded" | "over_budget" | "behind" | "granted";
	whenAsked: "stand_aside" | "decline" | "blocked" | "use_held" | "wait" | "cached" | "plain" | "expired";
	beforeRequest: "keep" | "apply" | "fold";
	afterReply: "rest" | "cached" | "plain";
	beforeExpiry: "lapse" | "refresh" | "cached" | "plain";
	afterProof: "send" | "plain" | "prefix_differs" | "cache_expired";
	afterJob: "answer" | "hold" | "fail";
	cacheTier: "short" | "long";
	afterRefusal: "leave" | "resend";
	onUndo: "busy" | "too_large" | "undo";
	onCheck: "off" | "busy" | "refused" | "probe";
	piWarmer: "leave" | "stop";
	checkpointUse: "text" | "replay";
}

export type TableName = keyof Outcomes;

export interface Decision<T extends TableName = TableName> {
	table: T;
	row: string;
	outcome: Outcomes[T];
}

/** Can a summary be read from the cache? The most lasting obstacle is named first. */
export function cachedPath(facts: Pick<Required<Facts>, "observed" | "supported" | "overflowed" | "sameModel" | "sameHistory" | "cacheUsed" | "cacheAlive" | "room" | "quotable"> & Partial<Pick<Facts, "heeded" | "lastWord" | "passed" | "cacheHelps" | "answers">>): Decision<"cachedPath"> {
	if (!facts.observed)
		return { table: "cachedPath", row: "own error", outcome: "internal_error" };
	if (!(facts.heeded ?? true))
		return { table: "cachedPath", row: "set aside before", outcome: "overruled" };
	if (!(facts.lastWord ?? true))
		return { table: "cachedPath", row: "would bypass an extension", outcome: "later_hook" };
	if (!facts.supported)
		return { table: "cachedPath", row: "no proof on this API", outcome: "unsupported_api" };
	if (!(facts.passed ?? true))
		return { table: "cachedPath", row: "failed its check", outcome: "check_failed" };
	if (facts.overflowed)
		return { table: "cachedPath", row: "over the window", outcome: "overflow" };
	if (!facts.sameModel)
		return { table: "cachedPath", row: "other model", outcome: "model_switched" };
	if (!facts.sameHistory)
		return { table: "cachedPath", row: "other history", outcome: "history_edited" };
	if (!facts.cacheUsed)
		return { table: "cachedPath", row: "nothing cached", outcome: "cache_unused" };
	if (!facts.cacheAlive)
		return { table: "cachedPath", row: "too late", outcome: "cache_expired" };
	if (!(facts.cacheHelps ?? true))
		return { table: "cachedPath", row: "mostly a miss", outcome: "reasoning_dropped" };
	if (!(facts.answers ?? true))
		return { table: "cachedPath", row: "no summaries come back", outcome: "not_answered" };
	if (!facts.room)
		return { table: "cachedPath", row: "window full", outcome: "no_room" };
	if (!facts.quotable)
		return { table: "cachedPath", row: "nothing to quote", outcome: "boundary_unquotable" };
	return { table: "cachedPath", row: "nothing in the way", outcome: "ready" };
}

/** Do the limits on spending allow a request that nobody asked for? */
export function maySpend(facts: Pick<Required<Facts>, "exhausted" | "crowded" | "inBudget" | "withinAllowance">): Decision<"maySpend"> {
	if (facts.exhausted)
		return { table: "maySpend", row: "quota used up", outcome: "exhausted" };
	if (facts.crowded)
		return { table: "maySpend", row: "in the user's way", outcome: "crowded" };
	if (!facts.inBudget)
		return { table: "maySpend", row: "budget spent", outcome: "over_budget" };
	if (!facts.withinAllowance)
		return { table: "maySpend", row: "too far behind Pi", outcome: "behind" };
	return { table: "maySpend", row: "within all limits", outcome: "granted" };
}

/** How to answer a compaction that Pi or the user asks for. */
export function whenAsked(facts: Pick<Required<Facts>, "work" | "turnOpen" | "path" | "instructions" | "enough" | "cache" | "native" | "plain">): Decision<"whenAsked"> {
	if (facts.work === "off")
		return { table: "whenAsked", row: "off", outcome: "stand_aside" };
	if (facts.work === "committing" && facts.turnOpen)
		return { table: "whenAsked", row: "a summary is already going in", outcome: "decline" };
	if (facts.path === "internal_error")
		return { table: "whenAsked", row: "own error", outcome: "blocked" };
	if (facts.path === "overruled")
		return { table: "whenAsked", row: "set aside before", outcome: "blocked" };
	if (facts.path === "later_hook")
		return { table: "whenAsked", row: "would bypass an extension", outcome: "blocked" };
	if (facts.work === "holding" && !facts.instructions && facts.enough && !facts.turnOpen)
		return { table: "whenAsked", row: "held summary", outcome: "use_held" };
	if (facts.work === "holding" && !facts.instructions && facts.enough)
		return { table: "whenAsked", row: "held summary, turn open", outcome: "wait" };
	if (facts.work === "compacting" && !facts.instructions && facts.enough)
		return { table: "whenAsked", row: "running summary", outcome: "wait" };
	if (facts.path === "ready" && (facts.cache === "warm" || facts.cache === "cooling"))
		return { table: "whenAsked", row: "warm cache", outcome: "cached" };
	if (facts.native)
		return { table: "whenAsked", row: "plain beside a checkpoint", outcome: "plain" };
	if (facts.plain)
		return { table: "whenAsked", row: "plain may stand in", outcome: "plain" };
	if (facts.path === "ready")
		return { table: "whenAsked", row: "cold cache", outcome: "expired" };
	return { table: "whenAsked", row: "cached path closed", outcome: "blocked" };
}

/** Whether the context is made smaller for this request. */
export function beforeRequest(facts: Pick<Required<Facts>, "work" | "asked" | "move" | "wayBack"> & Partial<Pick<Facts, "pinned">>): Decision<"beforeRequest"> {
	if (facts.work === "off" || facts.work === "fallback" || facts.work === "committing")
		return { table: "beforeRequest", row: "not ours to change", outcome: "keep" };
	if (facts.asked)
		return { table: "beforeRequest", row: "Pi is compacting", outcome: "keep" };
	if (facts.move === "apply" && facts.work === "holding")
		return { table: "beforeRequest", row: "held summary pays", outcome: "apply" };
	if ((facts.pinned ?? false))
		return { table: "beforeRequest", row: "pinned", outcome: "keep" };
	if (facts.move === "fold" && facts.wayBack)
		return { table: "beforeRequest", row: "folding pays", outcome: "fold" };
	return { table: "beforeRequest", row: "as it is", outcome: "keep" };
}

/** Whether to start a summary in the background. */
export function afterReply(facts: Pick<Required<Facts>, "work" | "asked" | "permitted" | "tired" | "summary" | "ready" | "cache"> & Partial<Pick<Facts, "usable" | "affordable">>): Decision<"afterReply"> {
	if (facts.work === "compacting" || facts.work === "committing" || facts.work === "fallback" || facts.work === "off")
		return { table: "afterReply", row: "busy or off", outcome: "rest" };
	if (facts.asked)
		return { table: "afterReply", row: "Pi is compacting", outcome: "rest" };
	if (!facts.permitted)
		return { table: "afterReply", row: "not permitted", outcome: "rest" };
	if (facts.tired)
		return { table: "afterReply", row: "failed too often", outcome: "rest" };
	if (facts.work === "holding" && (facts.usable ?? false))
		return { table: "afterReply", row: "a summary is in hand", outcome: "rest" };
	if (!(facts.affordable ?? true))
		return { table: "afterReply", row: "not granted", outcome: "rest" };
	if (facts.summary === "cached" && facts.ready && (facts.cache === "warm" || facts.cache === "cooling"))
		return { table: "afterReply", row: "cached summary pays", outcome: "cached" };
	if (facts.summary === "plain")
		return { table: "afterReply", row: "plain summary pays", outcome: "plain" };
	return { table: "afterReply", row: "nothing pays", outcome: "rest" };
}

/** What to do about a cache that is about to expire. */
export function beforeExpiry(facts: Pick<Required<Facts>, "work" | "asked" | "permitted" | "affordable" | "wish" | "ready" | "tired"> & Partial<Pick<Facts, "usable">>): Decision<"beforeExpiry"> {
	if (facts.work === "fallback" || facts.work === "off")
		return { table: "beforeExpiry", row: "not ours to keep", outcome: "lapse" };
	if (facts.asked)
		return { table: "beforeExpiry", row: "Pi is compacting", outcome: "lapse" };
	if (!facts.permitted)
		return { table: "beforeExpiry", row: "not permitted", outcome: "lapse" };
	if (!facts.affordable)
		return { table: "beforeExpiry", row: "budget spent", outcome: "lapse" };
	if (facts.wish === "refresh" && facts.ready)
		return { table: "beforeExpiry", row: "refresh pays", outcome: "refresh" };
	if (facts.work === "compacting" || facts.work === "committing")
		return { table: "beforeExpiry", row: "busy", outcome: "lapse" };
	if (facts.tired)
		return { table: "beforeExpiry", row: "failed too often", outcome: "lapse" };
	if (facts.work === "holding" && (facts.usable ?? false))
		return { table: "beforeExpiry", row: "a summary is in hand", outcome: "lapse" };
	if (facts.wish === "cached" && facts.ready)
		return { table: "beforeExpiry", row: "cached summary pays", outcome: "cached" };
	if (facts.wish === "plain")
		return { table: "beforeExpiry", row: "plain summary pays", outcome: "plain" };
	return { table: "beforeExpiry", row: "nothing pays", outcome: "lapse" };
}

/** Whether a cached summary request may go out. */
export function afterProof(facts: Pick<Required<Facts>, "same" | "cache" | "plain">): Decision<"afterProof"> {
	if (facts.same && (facts.cache === "warm" || facts.cache === "cooling"))
		return { table: "afterProof", row: "proven and warm", outcome: "send" };
	if (facts.plain)
		return { table: "afterProof", row: "plain may stand in", outcome: "plain" };
	if (!facts.same)
		return { table: "afterProof", row: "prefix differs", outcome: "prefix_differs" };
	return { table: "afterProof", row: "expired meanwhile", outcome: "cache_expired" };
}

/** What becomes of a summary that has come back. */
export function afterJob(facts: Pick<Required<Facts>, "outcome" | "asked" | "turnOpen">): Decision<"afterJob"> {
	if (facts.outcome === "ok" && facts.asked && !facts.turnOpen)
		return { table: "afterJob", row: "Pi is waiting", outcome: "answer" };
	if (facts.outcome === "ok")
		return { table: "afterJob", row: "keep for later", outcome: "hold" };
	return { table: "afterJob", row: "failed", outcome: "fail" };
}

/** Whether a request may ask for the long cache, whose writes are dearer. */
export function cacheTier(facts: Pick<Required<Facts>, "work" | "permitted" | "affordable">): Decision<"cacheTier"> {
	if (facts.work === "off")
		return { table: "cacheTier", row: "off", outcome: "short" };
	if (!facts.permitted)
		return { table: "cacheTier", row: "not permitted", outcome: "short" };
	if (!facts.affordable)
		return { table: "cacheTier", row: "not granted", outcome: "short" };
	return { table: "cacheTier", row: "long cache wanted", outcome: "long" };
}

/** Whether a request that was refused because of us is sent again. */
export function afterRefusal(facts: Pick<Required<Facts>, "work" | "affordable">): Decision<"afterRefusal"> {
	if (facts.work === "off")
		return { table: "afterRefusal", row: "off", outcome: "leave" };
	if (!facts.affordable)
		return { table: "afterRefusal", row: "not granted", outcome: "leave" };
	return { table: "afterRefusal", row: "ours to mend", outcome: "resend" };
}

/** Whether the context from before the last summary or fold comes back. */
export function onUndo(facts: Pick<Required<Facts>, "turnOpen" | "asked" | "work" | "fits">): Decision<"onUndo"> {
	if (facts.turnOpen)
		return { table: "onUndo", row: "the model is working", outcome: "busy" };
	if (facts.asked)
		return { table: "onUndo", row: "Pi is compacting", outcome: "busy" };
	if (facts.work === "committing" || facts.work === "fallback")
		return { table: "onUndo", row: "a summary is going in", outcome: "busy" };
	if (!facts.fits)
		return { table: "onUndo", row: "over the window", outcome: "too_large" };
	return { table: "onUndo", row: "as asked", outcome: "undo" };
}

/** Whether `/thermos check` may send its requests. */
export function onCheck(facts: Pick<Required<Facts>, "work" | "turnOpen" | "permitted" | "affordable">): Decision<"onCheck"> {
	if (facts.work === "off")
		return { table: "onCheck", row: "off", outcome: "off" };
	if (facts.turnOpen)
		return { table: "onCheck", row: "the model is working", outcome: "busy" };
	if (facts.work === "compacting" || facts.work === "committing" || facts.work === "fallback")
		return { table: "onCheck", row: "a summary is under way", outcome: "busy" };
	if (!facts.permitted)
		return { table: "onCheck", row: "not agreed to", outcome: "refused" };
	if (!facts.affordable)
		return { table: "onCheck", row: "not granted", outcome: "refused" };
	return { table: "onCheck", row: "as asked", outcome: "probe" };
}

/** Who keeps the cache warm. Never both. */
export function piWarmer(facts: Pick<Required<Facts>, "work" | "covered">): Decision<"piWarmer"> {
	if (facts.work === "off")
		return { table: "piWarmer", row: "off", outcome: "leave" };
	if (facts.covered)
		return { table: "piWarmer", row: "ours to refresh", outcome: "stop" };
	return { table: "piWarmer", row: "only Pi can", outcome: "leave" };
}

/** Whether a native checkpoint stands in for the narrative. */
export function checkpointUse(facts: Pick<Required<Facts>, "work" | "found">): Decision<"checkpointUse"> {
	if (facts.work === "off")
		return { table: "checkpointUse", row: "off", outcome: "text" };
	if (facts.found === "own")
		return { table: "checkpointUse", row: "same identity", outcome: "replay" };
	return { table: "checkpointUse", row: "not for this request", outcome: "text" };
}

export const decisions = { cachedPath, maySpend, whenAsked, beforeRequest, afterReply, beforeExpiry, afterProof, afterJob, cacheTier, afterRefusal, onUndo, onCheck, piWarmer, checkpointUse };
