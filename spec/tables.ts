/** Every decision, as ordered rows. The first row that matches wins, and the last row matches everything. */
import type { EventName, FactName, Value } from "./vocabulary.ts";

export interface Row {
	name: string;
	/** A list means any of its values. */
	when: Partial<Record<FactName, Value | readonly Value[]>>;
	outcome: string;
}

export interface Table {
	doc: string;
	/** The event whose facts the rows may read, beside the statechart's own. */
	on?: EventName;
	rows: readonly Row[];
}

const row = (name: string, when: Row["when"], outcome: string): Row => ({ name, when, outcome });

export const tables: Record<string, Table> = {
	cachedPath: {
		doc: "Can a summary be read from the cache? The most lasting obstacle is named first.",
		rows: [
			row("own error", { observed: false }, "internal_error"),
			row("set aside before", { heeded: false }, "overruled"),
			row("would bypass an extension", { lastWord: false }, "later_hook"),
			row("no proof on this API", { supported: false }, "unsupported_api"),
			row("failed its check", { passed: false }, "check_failed"),
			row("over the window", { overflowed: true }, "overflow"),
			row("other model", { sameModel: false }, "model_switched"),
			row("other history", { sameHistory: false }, "history_edited"),
			row("nothing cached", { cacheUsed: false }, "cache_unused"),
			row("too late", { cacheAlive: false }, "cache_expired"),
			row("mostly a miss", { cacheHelps: false }, "reasoning_dropped"),
			row("no summaries come back", { answers: false }, "not_answered"),
			row("window full", { room: false }, "no_room"),
			row("nothing in the way", {}, "ready"),
		],
	},

	maySpend: {
		doc: "Do the limits on spending allow a request that nobody asked for?",
		rows: [
			row("quota used up", { exhausted: true }, "exhausted"),
			row("in the user's way", { crowded: true }, "crowded"),
			row("budget spent", { inBudget: false }, "over_budget"),
			row("too far behind Pi", { withinAllowance: false }, "behind"),
			row("within all limits", {}, "granted"),
		],
	},

	mayRewrite: {
		doc: "Whether the context is changed. Folds, summaries, what is kept beside them and undo all pass here.",
		on: "offer",
		rows: [
			row("the model is working", { turnOpen: true }, "busy"),
			row("Pi is compacting", { asked: true }, "busy"),
			row("a summary is going in", { work: ["committing", "fallback"] }, "busy"),
			row("off", { work: "off", what: ["fold", "summary", "supplement"] }, "keep"),
			row("nobody is there", { running: false, why: "pays" }, "keep"),
			row("it would do harm", { harm: ["pinned", "no_way_back", "too_large"] }, "keep"),
			row("not permitted", { permitted: false }, "keep"),
			row("not granted", { affordable: false, why: "pays" }, "keep"),
			row("no summary to use", { what: "summary", work: ["idle", "compacting"] }, "keep"),
			row("no run to use it in", { what: "summary", running: false }, "keep"),
			row("failed too often", { what: "summary", tired: true }, "keep"),
			row("others have a say", { what: "summary" }, "ask"),
			row("nothing in the way of it", {}, "rewrite"),
		],
	},

	afterAsking: {
		doc: "Whether the held summary goes in, once the other extensions have been asked.",
		on: "verdict",
		rows: [
			row("vetoed", { vetoed: true }, "veto"),
			row("not permitted", { permitted: false }, "hold"),
			row("nobody objects", {}, "rewrite"),
		],
	},

	whenAsked: {
		doc: "How to answer a compaction that Pi or the user asks for.",
		on: "compact",
		rows: [
			row("off", { work: "off" }, "stand_aside"),
			row("a summary is already going in", { work: "committing", running: true }, "decline"),
			row("own error", { path: "internal_error" }, "blocked"),
			row("a fold has made room", { inHand: "room", instructions: false }, "decline"),
			row("would bypass an extension", { path: "later_hook" }, "blocked"),
			row("held summary", { work: "holding", instructions: false, inHand: "summary", turnOpen: false }, "use_held"),
			row("held summary, turn open", { work: "holding", instructions: false, inHand: "summary" }, "wait"),
			row("set aside before", { path: "overruled" }, "blocked"),
			row("running summary", { work: "compacting", instructions: false, inHand: "summary" }, "wait"),
			row("warm cache", { path: "ready", cache: ["warm", "cooling"] }, "cached"),
			row("plain beside a checkpoint", { native: true }, "plain"),
			row("plain may stand in", { plain: true }, "plain"),
			row("cold cache", { path: "ready" }, "expired"),
			row("cached path closed", {}, "blocked"),
		],
	},

	whenFull: {
		doc: "Whether the user's request waits for a summary, in a window too small for Pi's own compaction.",
		on: "full",
		rows: [
			row("busy or off", { work: ["committing", "fallback", "off"] }, "go"),
			row("Pi is compacting", { asked: true }, "go"),
			row("running summary", { work: "compacting" }, "wait"),
			row("not permitted", { permitted: false }, "go"),
			row("failed too often", { tired: true }, "go"),
			row("not granted", { affordable: false }, "go"),
			row("warm cache", { ready: true, cache: ["warm", "cooling"] }, "cached"),
			row("plain may stand in", {}, "plain"),
		],
	},

	afterReply: {
		doc: "Whether to start a summary in the background.",
		on: "reply",
		rows: [
			row("busy or off", { work: ["compacting", "committing", "fallback", "off"] }, "rest"),
			row("Pi is compacting", { asked: true }, "rest"),
			row("not permitted", { permitted: false }, "rest"),
			row("failed too often", { tired: true }, "rest"),
			row("a summary is in hand", { work: "holding", usable: true }, "rest"),
			row("not granted", { affordable: false }, "rest"),
			row("cached summary pays", { summary: "cached", ready: true, cache: ["warm", "cooling"] }, "cached"),
			row("plain summary pays", { summary: "plain" }, "plain"),
			row("nothing pays", {}, "rest"),
		],
	},

	beforeExpiry: {
		doc: "What to do about a cache that is about to expire.",
		on: "cool",
		rows: [
			row("not ours to keep", { work: ["fallback", "off"] }, "lapse"),
			row("Pi is compacting", { asked: true }, "lapse"),
			row("not permitted", { permitted: false }, "lapse"),
			row("budget spent", { affordable: false }, "lapse"),
			row("refresh pays", { wish: "refresh", ready: true }, "refresh"),
			row("busy", { work: ["compacting", "committing"] }, "lapse"),
			row("failed too often", { tired: true }, "lapse"),
			row("a summary is in hand", { work: "holding", usable: true }, "lapse"),
			row("cached summary pays", { wish: "cached", ready: true }, "cached"),
			row("plain summary pays", { wish: "plain" }, "plain"),
			row("nothing pays", {}, "lapse"),
		],
	},

	afterProof: {
		doc: "Whether a cached summary request may go out.",
		on: "proof",
		rows: [
			row("proven and warm", { same: true, cache: ["warm", "cooling"] }, "send"),
			row("plain may stand in", { plain: true }, "plain"),
			row("prefix differs", { same: false }, "prefix_differs"),
			row("expired meanwhile", {}, "cache_expired"),
		],
	},

	afterJob: {
		doc: "What becomes of a summary that has come back.",
		on: "finished",
		rows: [
			row("Pi is waiting", { outcome: "ok", asked: true, turnOpen: false }, "answer"),
			row("keep for later", { outcome: "ok" }, "hold"),
			row("failed", {}, "fail"),
		],
	},

	mayChange: {
		doc: "Whether a request carries a change of ours: the long cache, a routing id or a cache marker.",
		rows: [
			row("off", { work: "off" }, "leave"),
			row("refused before", { refusedBefore: true }, "leave"),
			row("against the rules", { lawful: false }, "leave"),
			row("not permitted", { permitted: false }, "leave"),
			row("not granted", { affordable: false }, "leave"),
			row("it may help", {}, "change"),
		],
	},

	afterRefusal: {
		doc: "Whether a failed request is sent again. Each try takes back one thing, so the tries end.",
		on: "refused",
		rows: [row("nothing of ours", { suspect: "none" }, "leave"), row("ours to mend", {}, "resend")],
	},

	whereToWrite: {
		doc: "Where our entries go. Another process may have the session open while its user is away from this one.",
		on: "write",
		rows: [
			row("during a run", { running: true }, "session"),
			row("the user is there", { attended: true }, "session"),
			row("Pi is compacting", { asked: true }, "session"),
			row("a summary is going in", { work: ["committing", "fallback"] }, "session"),
			row("nobody is there", {}, "folder"),
		],
	},

	onCheck: {
		doc: "Whether `/thermos check` may send its requests.",
		on: "check",
		rows: [
			row("off", { work: "off" }, "off"),
			row("the model is working", { turnOpen: true }, "busy"),
			row("a summary is under way", { work: ["compacting", "committing", "fallback"] }, "busy"),
			row("not agreed to", { permitted: false }, "refused"),
			row("not granted", { affordable: false }, "refused"),
			row("as asked", {}, "probe"),
		],
	},

	piWarmer: {
		doc: "Who keeps the cache warm. Never both.",
		rows: [
			row("off", { work: "off" }, "leave"),
			row("ours to refresh", { covered: true }, "stop"),
			row("only Pi can", {}, "leave"),
		],
	},

	checkpointUse: {
		doc: "Whether a native checkpoint stands in for the narrative.",
		rows: [
			row("off", { work: "off" }, "text"),
			row("same identity", { found: "own" }, "replay"),
			row("not for this request", {}, "text"),
		],
	},
};
