/** What lets a reopened session carry on where it was: its last request's fingerprint, and a held summary. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { isValidCut } from "../context/cut.ts";
import type { Branch, View } from "../context/view.ts";
import { type HeldSummary, type Stored, store, storedIn } from "../storage/stored.ts";
import { measure } from "./assess.ts";
import type { Engine } from "./engine.ts";
import { isForeignChange } from "./history-watch.ts";
import { keyOf, type Profile, promptTokens } from "./profile.ts";
import { announceWarm } from "./side-request.ts";

export function shouldRemember({ cache, tally, isOn }: Engine): boolean {
	const { last } = cache;
	// A refresh moves the clock, and only the record at closing needs to know that.
	const isNew = last?.transcript !== undefined && last.fingerprint === undefined && cache.rememberedAt !== last.at;
	return isOn && !tally.running && isNew && last.used && !last.edited;
}

export function rememberCache(engine: Engine): void {
	const { cache } = engine;
	const stale = cache.rememberedAt !== cache.last?.at;
	cache.rememberedAt = cache.last?.at;
	const profile = engine.profile();
	const sent = profile && cache.prefixFor(profile);
	if (!stale || !profile || !engine.isOn || !sent?.used) return;
	sent.fingerprint ??= sent.payload && profile.provider.fingerprint(sent.payload);
	const { model, at, tier, reportedTier, tokens, chars, fingerprint } = sent;
	store(engine.pi, "thermos:cache", { model, at, tier, reportedTier, tokens, chars, fingerprint });
}

export function resume(engine: Engine, profile: Profile): void {
	const { sessionManager } = engine.ctx;
	const branch = sessionManager.getBranch();
	const view = sessionManager.buildSessionProjection().entries;
	const held = heldSummary(branch, profile);
	const entry = lastRequest(branch);
	// The last request may have gone out on the held summary, and then its reply says nothing of this context.
	const sent = entry && (storedIn(entry, "thermos:cache") ?? (held ? undefined : answeredBy(entry, view)));
	if (sent) {
		const at = Math.max(sent.at, lastRefresh(branch.slice(branch.lastIndexOf(entry))));
		engine.cache.last = { ...sent, at, fixedChars: 0, replyTokens: 0, used: true, edited: false };
		engine.cache.rememberedAt = at;
		announceWarm(engine, profile);
	}
	if (held && engine.isOn && isValidCut(view, held.firstKeptEntryId)) {
		engine.summary = { ...held, unbooked: [] };
		engine.send({ type: "restore" });
	}
}

/** The newest entry that tells of a request, or of an edit that makes earlier ones void. */
function lastRequest(branch: Branch): SessionEntry | undefined {
	return branch.findLast(
		(entry) =>
			(entry.type === "message" && entry.message.role === "assistant" && promptTokens(entry.message.usage) > 0) ||
			entry.type === "compaction" ||
			entry.type === "context_edit" ||
			storedIn(entry, "thermos:cache"),
	);
}

/** Where Pi was killed or ran without us, a reply still shows that the cache is warm, though it proves no prefix. */
function answeredBy(entry: SessionEntry, view: View): Stored<"thermos:cache"> | undefined {
	if (entry.type !== "message" || entry.message.role !== "assistant") return undefined;
	const { provider, model, timestamp, usage } = entry.message;
	if (usage.cacheRead + usage.cacheWrite === 0) return undefined;
	const before = view.slice(
		0,
		view.findLastIndex(({ sourceEntry }) => sourceEntry.id === entry.id),
	);
	return {
		model: keyOf({ provider, id: model }),
		at: timestamp,
		tier: usage.cacheWrite1h ? "long" : "short",
		tokens: promptTokens(usage),
		chars: measure(before.flatMap(({ messages }) => messages)).chars,
	};
}

/** A refresh is booked when it is answered. The second or two since its start are within the clock's margin. */
function lastRefresh(entries: Branch): number {
	const booked = entries.findLast((entry) => entry.type === "usage" && entry.kind === "cache_warm");
	return booked ? Date.parse(booked.timestamp) : 0;
}

/** The newest held summary, unless anything that makes one stale came after it. */
function heldSummary(branch: Branch, { key }: Profile): HeldSummary | undefined {
	const entry = branch.findLast(
		(entry) =>
			(entry.type === "model_change" && keyOf({ provider: entry.provider, id: entry.modelId }) !== key) ||
			entry.type === "compaction" ||
			isForeignChange(entry) ||
			storedIn(entry, "thermos:held"),
	);
	const held = entry && storedIn(entry, "thermos:held")?.summary;
	return held?.model === key ? held : undefined;
}
