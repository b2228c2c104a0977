// Generated from spec/ by `npm run generate`. Do not edit.
import type { Facts } from "./vocabulary.generated.ts";

export interface Outcomes {
	cachedPath: "internal_error" | "overruled" | "later_hook" | "unsupported_api" | "check_failed" | "overflow" | "model_switched" | "history_edited" | "cache_unused" | "cache_expired" | "reasoning_dropped" | "not_answered" | "no_room" | "ready";
	maySpend: "exhausted" | "crowded" | "over_budget" | "behind" | "granted";
	mayRewrite: "busy" | "keep" | "ask" | "rewrite";
	afterAsking: "veto" | "hold" | "rewrite";
	whenAsked: "stand_aside" | "decline" | "blocked" | "use_held" | "wait" | "cached" | "plain" | "expired";
	whenFull: "go" | "wait" | "cached" | "plain";
	afterReply: "rest" | "cached" | "plain";
	beforeExpiry: "lapse" | "refresh" | "cached" | "plain";
	afterProof: "send" | "plain" | "prefix_differs" | "cache_expired";
	afterJob: "answer" | "hold" | "fail";
	mayChange: "leave" | "change";
	afterRefusal: "leave" | "resend";
	whereToWrite: "session" | "folder";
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
export function cachedPath(facts: Pick<Facts, "observed" | "heeded" | "lastWord" | "supported" | "passed" | "overflowed" | "sameModel" | "sameHistory" | "cacheUsed" | "cacheAlive" | "cacheHelps" | "answers" | "room">): Decision<"cachedPath"> {
	if (!facts.observed)
		return { table: "cachedPath", row: "own error", outcome: "internal_error" };
	if (!facts.heeded)
		return { table: "cachedPath", row: "set aside before", outcome: "overruled" };
	if (!facts.lastWord)
		return { table: "cachedPath", row: "would bypass an extension", outcome: "later_hook" };
	if (!facts.supported)
		return { table: "cachedPath", row: "no proof on this API", outcome: "unsupported_api" };
	if (!facts.passed)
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
	if (!facts.cacheHelps)
		return { table: "cachedPath", row: "mostly a miss", outcome: "reasoning_dropped" };
	if (!facts.answers)
		return { table: "cachedPath", row: "no summaries come back", outcome: "not_answered" };
	if (!facts.room)
		return { table: "cachedPath", row: "window full", outcome: "no_room" };
	return { table: "cachedPath", row: "nothing in the way", outcome: "ready" };
}

/** Do the limits on spending allow a request that nobody asked for? */
export function maySpend(facts: Pick<Facts, "exhausted" | "crowded" | "inBudget" | "withinAllowance">): Decision<"maySpend"> {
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

/** Whether the context is changed. Folds, summaries, what is kept beside them and undo all pass here. */
export function mayRewrite(facts: Pick<Facts, "turnOpen" | "asked" | "work" | "what" | "running" | "why" | "harm" | "permitted" | "affordable" | "tired">): Decision<"mayRewrite"> {
	if (facts.turnOpen)
		return { table: "mayRewrite", row: "the model is working", outcome: "busy" };
	if (facts.asked)
		return { table: "mayRewrite", row: "Pi is compacting", outcome: "busy" };
	if (facts.work === "committing" || facts.work === "fallback")
		return { table: "mayRewrite", row: "a summary is going in", outcome: "busy" };
	if (facts.work === "off" && (facts.what === "fold" || facts.what === "summary" || facts.what === "supplement"))
		return { table: "mayRewrite", row: "off", outcome: "keep" };
	if (!facts.running && facts.why === "pays")
		return { table: "mayRewrite", row: "nobody is there", outcome: "keep" };
	if (facts.harm === "pinned" || facts.harm === "no_way_back" || facts.harm === "too_large")
		return { table: "mayRewrite", row: "it would do harm", outcome: "keep" };
	if (!facts.permitted)
		return { table: "mayRewrite", row: "not permitted", outcome: "keep" };
	if (!facts.affordable && facts.why === "pays")
		return { table: "mayRewrite", row: "not granted", outcome: "keep" };
	if (facts.what === "summary" && (facts.work === "idle" || facts.work === "compacting"))
		return { table: "mayRewrite", row: "no summary to use", outcome: "keep" };
	if (facts.what === "summary" && !facts.running)
		return { table: "mayRewrite", row: "no run to use it in", outcome: "keep" };
	if (facts.what === "summary" && facts.tired)
		return { table: "mayRewrite", row: "failed too often", outcome: "keep" };
	if (facts.what === "summary")
		return { table: "mayRewrite", row: "others have a say", outcome: "ask" };
	return { table: "mayRewrite", row: "nothing in the way of it", outcome: "rewrite" };
}

/** Whether the held summary goes in, once the other extensions have been asked. */
export function afterAsking(facts: Pick<Facts, "vetoed" | "permitted">): Decision<"afterAsking"> {
	if (facts.vetoed)
		return { table: "afterAsking", row: "vetoed", outcome: "veto" };
	if (!facts.permitted)
		return { table: "afterAsking", row: "not permitted", outcome: "hold" };
	return { table: "afterAsking", row: "nobody objects", outcome: "rewrite" };
}

/** How to answer a compaction that Pi or the user asks for. */
export function whenAsked(facts: Pick<Facts, "work" | "running" | "path" | "inHand" | "instructions" | "turnOpen" | "cache" | "native" | "plain">): Decision<"whenAsked"> {
	if (facts.work === "off")
		return { table: "whenAsked", row: "off", outcome: "stand_aside" };
	if (facts.work === "committing" && facts.running)
		return { table: "whenAsked", row: "a summary is already going in", outcome: "decline" };
	if (facts.path === "internal_error")
		return { table: "whenAsked", row: "own error", outcome: "blocked" };
	if (facts.inHand === "room" && !facts.instructions)
		return { table: "whenAsked", row: "a fold has made room", outcome: "decline" };
	if (facts.path === "later_hook")
		return { table: "whenAsked", row: "would bypass an extension", outcome: "blocked" };
	if (facts.work === "holding" && !facts.instructions && facts.inHand === "summary" && !facts.turnOpen)
		return { table: "whenAsked", row: "held summary", outcome: "use_held" };
	if (facts.work === "holding" && !facts.instructions && facts.inHand === "summary")
		return { table: "whenAsked", row: "held summary, turn open", outcome: "wait" };
	if (facts.path === "overruled")
		return { table: "whenAsked", row: "set aside before", outcome: "blocked" };
	if (facts.work === "compacting" && !facts.instructions && facts.inHand === "summary")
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

/** Whether the user's request waits for a summary, in a window too small for Pi's own compaction. */
export function whenFull(facts: Pick<Facts, "work" | "asked" | "permitted" | "tired" | "affordable" | "ready" | "cache">): Decision<"whenFull"> {
	if (facts.work === "committing" || facts.work === "fallback" || facts.work === "off")
		return { table: "whenFull", row: "busy or off", outcome: "go" };
	if (facts.asked)
		return { table: "whenFull", row: "Pi is compacting", outcome: "go" };
	if (facts.work === "compacting")
		return { table: "whenFull", row: "running summary", outcome: "wait" };
	if (!facts.permitted)
		return { table: "whenFull", row: "not permitted", outcome: "go" };
	if (facts.tired)
		return { table: "whenFull", row: "failed too often", outcome: "go" };
	if (!facts.affordable)
		return { table: "whenFull", row: "not granted", outcome: "go" };
	if (facts.ready && (facts.cache === "warm" || facts.cache === "cooling"))
		return { table: "whenFull", row: "warm cache", outcome: "cached" };
	return { table: "whenFull", row: "plain may stand in", outcome: "plain" };
}

/** Whether to start a summary in the background. */
export function afterReply(facts: Pick<Facts, "work" | "asked" | "permitted" | "tired" | "usable" | "affordable" | "summary" | "ready" | "cache">): Decision<"afterReply"> {
	if (facts.work === "compacting" || facts.work === "committing" || facts.work === "fallback" || facts.work === "off")
		return { table: "afterReply", row: "busy or off", outcome: "rest" };
	if (facts.asked)
		return { table: "afterReply", row: "Pi is compacting", outcome: "rest" };
	if (!facts.permitted)
		return { table: "afterReply", row: "not permitted", outcome: "rest" };
	if (facts.tired)
		return { table: "afterReply", row: "failed too often", outcome: "rest" };
	if (facts.work === "holding" && facts.usable)
		return { table: "afterReply", row: "a summary is in hand", outcome: "rest" };
	if (!facts.affordable)
		return { table: "afterReply", row: "not granted", outcome: "rest" };
	if (facts.summary === "cached" && facts.ready && (facts.cache === "warm" || facts.cache === "cooling"))
		return { table: "afterReply", row: "cached summary pays", outcome: "cached" };
	if (facts.summary === "plain")
		return { table: "afterReply", row: "plain summary pays", outcome: "plain" };
	return { table: "afterReply", row: "nothing pays", outcome: "rest" };
}

/** What to do about a cache that is about to expire. */
export function beforeExpiry(facts: Pick<Facts, "work" | "asked" | "permitted" | "affordable" | "wish" | "ready" | "tired" | "usable">): Decision<"beforeExpiry"> {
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
	if (facts.work === "holding" && facts.usable)
		return { table: "beforeExpiry", row: "a summary is in hand", outcome: "lapse" };
	if (facts.wish === "cached" && facts.ready)
		return { table: "beforeExpiry", row: "cached summary pays", outcome: "cached" };
	if (facts.wish === "plain")
		return { table: "beforeExpiry", row: "plain summary pays", outcome: "plain" };
	return { table: "beforeExpiry", row: "nothing pays", outcome: "lapse" };
}

/** Whether a cached summary request may go out. */
export function afterProof(facts: Pick<Facts, "same" | "cache" | "plain">): Decision<"afterProof"> {
	if (facts.same && (facts.cache === "warm" || facts.cache === "cooling"))
		return { table: "afterProof", row: "proven and warm", outcome: "send" };
	if (facts.plain)
		return { table: "afterProof", row: "plain may stand in", outcome: "plain" };
	if (!facts.same)
		return { table: "afterProof", row: "prefix differs", outcome: "prefix_differs" };
	return { table: "afterProof", row: "expired meanwhile", outcome: "cache_expired" };
}

/** What becomes of a summary that has come back. */
export function afterJob(facts: Pick<Facts, "outcome" | "asked" | "turnOpen">): Decision<"afterJob"> {
	if (facts.outcome === "ok" && facts.asked && !facts.turnOpen)
		return { table: "afterJob", row: "Pi is waiting", outcome: "answer" };
	if (facts.outcome === "ok")
		return { table: "afterJob", row: "keep for later", outcome: "hold" };
	return { table: "afterJob", row: "failed", outcome: "fail" };
}

/** Whether a request carries a change of ours: the long cache, a routing id or a cache marker. */
export function mayChange(facts: Pick<Facts, "work" | "refusedBefore" | "lawful" | "permitted" | "affordable">): Decision<"mayChange"> {
	if (facts.work === "off")
		return { table: "mayChange", row: "off", outcome: "leave" };
	if (facts.refusedBefore)
		return { table: "mayChange", row: "refused before", outcome: "leave" };
	if (!facts.lawful)
		return { table: "mayChange", row: "against the rules", outcome: "leave" };
	if (!facts.permitted)
		return { table: "mayChange", row: "not permitted", outcome: "leave" };
	if (!facts.affordable)
		return { table: "mayChange", row: "not granted", outcome: "leave" };
	return { table: "mayChange", row: "it may help", outcome: "change" };
}

/** Whether a failed request is sent again. Each try takes back one thing, so the tries end. */
export function afterRefusal(facts: Pick<Facts, "suspect">): Decision<"afterRefusal"> {
	if (facts.suspect === "none")
		return { table: "afterRefusal", row: "nothing of ours", outcome: "leave" };
	return { table: "afterRefusal", row: "ours to mend", outcome: "resend" };
}

/** Where our entries go. Another process may have the session open while its user is away from this one. */
export function whereToWrite(facts: Pick<Facts, "running" | "attended" | "asked" | "work">): Decision<"whereToWrite"> {
	if (facts.running)
		return { table: "whereToWrite", row: "during a run", outcome: "session" };
	if (facts.attended)
		return { table: "whereToWrite", row: "the user is there", outcome: "session" };
	if (facts.asked)
		return { table: "whereToWrite", row: "Pi is compacting", outcome: "session" };
	if (facts.work === "committing" || facts.work === "fallback")
		return { table: "whereToWrite", row: "a summary is going in", outcome: "session" };
	return { table: "whereToWrite", row: "nobody is there", outcome: "folder" };
}

/** Whether `/thermos check` may send its requests. */
export function onCheck(facts: Pick<Facts, "work" | "turnOpen" | "permitted" | "affordable">): Decision<"onCheck"> {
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
export function piWarmer(facts: Pick<Facts, "work" | "covered">): Decision<"piWarmer"> {
	if (facts.work === "off")
		return { table: "piWarmer", row: "off", outcome: "leave" };
	if (facts.covered)
		return { table: "piWarmer", row: "ours to refresh", outcome: "stop" };
	return { table: "piWarmer", row: "only Pi can", outcome: "leave" };
}

/** Whether a native checkpoint stands in for the narrative. */
export function checkpointUse(facts: Pick<Facts, "work" | "found">): Decision<"checkpointUse"> {
	if (facts.work === "off")
		return { table: "checkpointUse", row: "off", outcome: "text" };
	if (facts.found === "own")
		return { table: "checkpointUse", row: "same identity", outcome: "replay" };
	return { table: "checkpointUse", row: "not for this request", outcome: "text" };
}

export const decisions = { cachedPath, maySpend, mayRewrite, afterAsking, whenAsked, whenFull, afterReply, beforeExpiry, afterProof, afterJob, mayChange, afterRefusal, whereToWrite, onCheck, piWarmer, checkpointUse };
