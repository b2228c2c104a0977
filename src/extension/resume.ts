/** What lets a reopened session carry on where it was: its last request's fingerprint, and a held summary. */
import { isValidCut } from "../context/cut.ts";
import type { Branch } from "../context/view.ts";
import type { Engine } from "./engine.ts";
import { isForeignChange } from "./history-watch.ts";
import { keyOf, type Profile } from "./profile.ts";
import { announceWarm } from "./side-request.ts";
import { type HeldSummary, type Stored, store, storedIn } from "./stored.ts";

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
	const sent = lastRequest(branch);
	if (sent) {
		engine.cache.last = { ...sent, fixedChars: 0, replyTokens: 0, used: true, edited: false };
		engine.cache.rememberedAt = sent.at;
		announceWarm(engine, profile);
	}
	const held = heldSummary(branch, profile);
	if (held && engine.isOn && isValidCut(sessionManager.buildSessionProjection().entries, held.firstKeptEntryId)) {
		engine.summary = { ...held, unbooked: [] };
		engine.send({ type: "restore" });
	}
}

/** The record of the last request, unless another request or any edit came after it. */
function lastRequest(branch: Branch): Stored<"thermos:cache"> | undefined {
	const entry = branch.findLast(
		(entry) =>
			(entry.type === "message" && entry.message.role === "assistant") ||
			entry.type === "compaction" ||
			entry.type === "context_edit" ||
			storedIn(entry, "thermos:cache"),
	);
	return entry && storedIn(entry, "thermos:cache");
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
