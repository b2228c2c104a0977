/** Opening and closing a session, and what lets it carry on after a restart, a tree jump or a model switch. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { sum } from "../context/messages.ts";
import { billedSize } from "../context/weigh.ts";
import { bidsOf, GROWTH_AFTER_UNDO, NO_USAGE, promptTokens, stillAway, withPause } from "../policy/index.ts";
import { cardIn, wasStaged } from "../storage/card-data.ts";
import { type HeldSummary, storedIn } from "../storage/stored.ts";
import { appraise, coverOf } from "./appraisal.ts";
import { cachedRequest, totalsOf } from "./cache.ts";
import { noteWarmth, takeChanges } from "./history.ts";
import type { Entries, InputOf } from "./input.ts";
import { keyOf, type Profile } from "./profile.ts";
import type { Reduction } from "./reduction.ts";
import { isOn, type LastRequest, type OtherManager, type State, type World } from "./state.ts";
import { followSwitch } from "./steering.ts";

/** Leaving sooner than a short cache lasts says nothing about how long breaks are. */
const ABANDONED_AFTER_MS = 300_000;

/** `all` are the entries of every branch: what the user chose on one holds on the others. */
export function onOpen(r: Reduction, { all, branch, inherited, renewedAt }: InputOf<"open">): void {
	const lastRewrite = all.findLast(
		(entry) => storedIn(entry, "thermos:undo") || entry.type === "compaction" || cardIn(entry),
	);
	const undone = lastRewrite && storedIn(lastRewrite, "thermos:undo");
	r.set({
		preferences: inherited ?? all.flatMap((entry) => storedIn(entry, "thermos:preferences") ?? []).at(-1) ?? {},
		retired: all.flatMap((entry) => storedIn(entry, "thermos:retired")?.digest ?? []),
		keptUpTo: undone && Math.round(undone.tokensAfter * GROWTH_AFTER_UNDO),
		changesSeen: r.world.context.changes.length,
	});
	if (inherited) r.prefer({});
	followSwitch(r);
	recover(r, branch, renewedAt);
}

export function onOthers(r: Reduction, { others }: InputOf<"others">): void {
	r.set({ others });
	if (others.length > 0) r.tell(`paused, because ${pausedFor(others)}`, "warning", "others");
	followSwitch(r);
}

export function pausedFor(others: readonly OtherManager[]): string {
	const names = others.map(({ name }) => name).join(" and ");
	const removal = others.map(({ remove }) => remove).join("; ");
	return `${names} manages the context too. Only recall and the repair of broken requests stay on. To use pi-thermos instead: ${removal}`;
}

/** The branch that was left kept the cache alive as far as the two are the same, unless it rewrote that part. */
export function onJumped(r: Reduction, { branch }: InputOf<"jumped">): void {
	const { context, profile } = r.world;
	const left = cachedRequest(r.state.cache, profile);
	const renewedAt = left && left.rewrites === context.shrinks.length ? left.at : 0;
	takeChanges(r);
	r.set({ looked: undefined, wishes: [] });
	r.send({ type: "invalidate", cause: "history_edited" });
	recover(r, branch, renewedAt);
}

/** Back on the model of the last request, its cache and its summary may still be there. */
export function onSwitched(r: Reduction, { branch }: InputOf<"switched">): void {
	r.set({ looked: undefined });
	r.send({ type: "invalidate", cause: "model_switched" });
	noteWarmth(r);
	restoreHeld(r, branch);
}

/** `renewedAt` is when a request on a branch that was left last read this one's prefix, as far as we know. */
function recover(r: Reduction, branch: Entries, renewedAt?: number): void {
	const found = lastRequestOn(branch, r.world);
	if (found) {
		const { note, ...known } = found;
		const last = { ...known, at: Math.max(found.at, renewedAt ?? 0), rewound: renewedAt !== undefined };
		const repaired = branch.flatMap((entry) => storedIn(entry, "thermos:repair")?.on ?? []).at(-1);
		r.patch("cache", {
			last,
			before: undefined,
			recordedAt: last.at,
			repaired,
			...(note && { note: { blocks: note } }),
		});
		noteWarmth(r);
	}
	restoreHeld(r, branch);
}

function lastRequestOn(branch: Entries, { context, profile }: World): (LastRequest & { note?: number }) | undefined {
	const replyAt = branch.findLastIndex((entry) => promptTokens(replyIn(entry)?.usage ?? NO_USAGE) > 0);
	const reply = replyIn(branch[replyAt]);
	const later = branch.slice(replyAt + 1);
	if (!reply || isRewrittenBy(later)) return undefined;
	const { provider, model, timestamp, usage } = reply;
	const recorded = later.flatMap((entry) => storedIn(entry, "thermos:cache") ?? []).at(-1);
	// Where Pi was killed or ran without us, a reply still shows that the cache is warm, though it proves no prefix.
	if (!recorded && usage.cacheRead + usage.cacheWrite === 0 && !profile.believes.hidesCache) return undefined;
	const shown = {
		model: keyOf({ provider, id: model }),
		at: timestamp,
		tier: usage.cacheWrite1h ? "long" : "short",
		tokens: promptTokens(usage),
	} as const;
	const { at, ...known } = recorded ?? shown;
	const since = sum(
		context.shown.filter((piece) => piece.at >= replyAt && piece.kind !== "summary"),
		({ size, thinking }) => size + thinking,
	);
	// A refresh of Pi's is booked when it is answered. The second or two since its start are within the clock's margin.
	const refreshedAt = later.map((entry) =>
		entry.type === "usage" && entry.kind === "cache_warm" && !entry.note && "timestamp" in entry
			? Date.parse(entry.timestamp)
			: 0,
	);
	const place = {
		number: context.replies - 1,
		length: replyAt,
		rewrites: context.shrinks.length,
		size: billedSize(context, profile.meter) - since,
	};
	return { ...known, ...place, replyTokens: usage.output, used: true, at: Math.max(at, ...refreshedAt) };
}

/** Whether the context has changed since the request before these entries. Earlier releases stored a change after its request. */
function isRewrittenBy(later: Entries): boolean {
	const staged = later.findLastIndex((entry) => {
		const card = "id" in entry && cardIn(entry);
		return card && wasStaged(card);
	});
	return later.some(
		(entry, index) =>
			index > staged &&
			(entry.type === "compaction" || entry.type === "context_edit" || storedIn(entry, "thermos:rewrite")),
	);
}

/** The newest held summary, unless anything that makes one stale came after it. A look at another model does not. */
export function restoreHeld(r: Reduction, entries: Entries): void {
	const { position } = r.state;
	const { profile, context } = r.world;
	if (position.work !== "idle" || position.turnOpen) return;
	const index = entries.findLastIndex((entry) => storedIn(entry, "thermos:held"));
	const held: HeldSummary | undefined = entries[index] && storedIn(entries[index], "thermos:held")?.summary;
	const isStale = (entry: Entries[number]): boolean => {
		const reply = replyIn(entry);
		if (reply) return keyOf({ provider: reply.provider, id: reply.model }) !== profile.key;
		if (entry.type !== "context_edit")
			return entry.type === "compaction" || storedIn(entry, "thermos:undo") !== undefined;
		return context.pieces.some(({ entryId, redacted }) => redacted && entryId === entry.targetId);
	};
	const hasCut = context.shown.some(({ entryId }) => entryId === held?.firstKeptEntryId);
	if (held?.model !== profile.key || !hasCut || entries.slice(index + 1).some(isStale)) return;
	r.set({ held, looked: undefined });
	r.send({ type: "restore" });
}

function replyIn(entry: Entries[number] | undefined): AssistantMessage | undefined {
	return entry?.type === "message" && entry.message.role === "assistant" ? entry.message : undefined;
}

export function shouldRecord(state: State, profile: Profile): boolean {
	const last = cachedRequest(state.cache, profile);
	return (
		isOn(state) &&
		!state.position.running &&
		last?.payload !== undefined &&
		last.used &&
		state.cache.recordedAt !== last.at
	);
}

/** Enough of the last request for another process to prove that its own extends it. */
export function recordCache(r: Reduction, closedAt?: number): void {
	const { cache } = r.state;
	const { profile } = r.world;
	// The ledger needs the time of closing also where a rewrite has come since.
	const last = closedAt && cache.last?.model === profile.key ? cache.last : cachedRequest(cache, profile);
	if (!last?.used || !isOn(r.state)) return;
	const note = cache.note?.blocks || undefined;
	const fingerprint = last.fingerprint ?? (last.payload && profile.provider.fingerprint(last.payload, last.tail));
	const { model, at, tier, reportedTier, tokens, size } = last;
	r.patch("cache", { recordedAt: at, last: { ...last, fingerprint } });
	r.store("thermos:cache", {
		model,
		at,
		tier,
		reportedTier,
		tokens,
		chars: size,
		fingerprint,
		note,
		...(closedAt && { closed: true, closedAt }),
	});
}

/** `mayWait` says that the process is exiting by itself, and has not waited yet. */
export function onClosing(r: Reduction, { mayWait }: InputOf<"closing">): void {
	const { state, world } = r;
	const { run, position } = state;
	// A run that is still going was ended by a signal, and whoever sent that wants no delay.
	const finish = mayWait && !world.hasUI && !position.running && isWorthFinishing(state, world);
	if (r.send({ type: "closing", finish }).effects.some(({ type }) => type === "finish")) return;
	if (!position.running && world.now - (run.quietSince ?? world.now) > ABANDONED_AFTER_MS) {
		r.learn(world.profile, (old) => ({ ...old, pauses: withPause(old.pauses, Infinity) }));
	}
	if (run.count > 0 && !position.turnOpen) recordCache(r, world.now);
}

/** Whether the next process would gain more from the running summary than the wait costs. After one run there may be none. */
function isWorthFinishing(state: State, world: World): boolean {
	const { job } = state;
	const { profile, context, now } = world;
	if (!job || context.prompts <= 1) return false;
	const appraisal = appraise(state, world);
	const { pieces, economy } = appraisal;
	const returns = 1 - stillAway(profile.learned.pauses, Infinity);
	const seconds = Math.max(economy.pace.summarySeconds - (now - job.startedAt) / 1000, 0) / returns;
	const cover = coverOf(job.cut, economy.pace.summaryTokens, appraisal, world);
	const [best] = bidsOf(pieces, economy, [{ move: "fold" }, { move: "apply", cover, seconds }]);
	return best?.move === "apply" && best.gain > 0;
}

export function onShutdown(r: Reduction): void {
	r.send({ type: "shutdown" }, totalsOf(r.world));
}
