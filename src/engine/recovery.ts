/** What lets a session carry on after a restart, a tree jump or a model switch: its last request, and a held summary. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { isValidCut } from "../context/cut.ts";
import type { Branch } from "../context/view.ts";
import { promptTokens } from "../policy/index.ts";
import { cardIn, wasStaged } from "../storage/card-data.ts";
import { type HeldSummary, storedIn } from "../storage/stored.ts";
import { amended, cachedRequest, observeWarmth } from "./cache.ts";
import { isForeignChange } from "./history.ts";
import { measureView } from "./measure.ts";
import { type Observation, store } from "./observation.ts";
import { keyOf } from "./profile.ts";
import { hasModel, isOn, type Scene } from "./scene.ts";
import type { LastRequest } from "./state.ts";

export function shouldRecord(scene: Scene): boolean {
	const { cache, activity } = scene.state;
	const { last } = cache;
	// A refresh moves the clock, and only the record at closing needs to know that.
	const isNew = last?.transcript !== undefined && last.fingerprint === undefined && cache.rememberedAt !== last.at;
	return isOn(scene) && !activity.running && isNew && last.used && !last.edited;
}

/** Stores enough of the last request for another process to prove that its own extends it. */
export function observeCacheRecord(scene: Scene, closing = false): Observation {
	const cache = { ...scene.state.cache, rememberedAt: scene.state.cache.last?.at };
	const last = hasModel(scene) && isOn(scene) ? cachedRequest(scene) : undefined;
	const closed = (closing && scene.state.activity.runsHere > 0 && scene.position.cache !== "cold") || undefined;
	if (!last?.used || (last.at === scene.state.cache.rememberedAt && !closed)) return { seen: { cache } };
	const fingerprint = last.fingerprint ?? (last.payload && scene.profile?.provider.fingerprint(last.payload));
	const { model, at, tier, reportedTier, tokens, size } = last;
	return {
		seen: { cache: amended(cache, last.number, { fingerprint }) },
		chores: [store("thermos:cache", { model, at, tier, reportedTier, tokens, chars: size.chars, fingerprint, closed })],
	};
}

/**
 * Finds the last request of the branch. `renewedAt` is when a request on a branch that was left last read that prefix,
 * as far as we know.
 */
export function observeLastRequest(scene: Scene, renewedAt?: number): Observation | undefined {
	const found = lastRequestOn(scene);
	if (!found) return undefined;
	const last = { ...found, at: Math.max(found.at, renewedAt ?? 0), rewound: renewedAt !== undefined };
	return {
		seen: { cache: { ...scene.state.cache, last, before: undefined, rememberedAt: last.at } },
		next: [observeWarmth],
	};
}

function lastRequestOn({ host, state }: Scene): LastRequest | undefined {
	const branch = host.branch();
	const replyAt = branch.findLastIndex(isAnswered);
	const entry = branch[replyAt];
	if (entry?.type !== "message" || entry.message.role !== "assistant") return undefined;
	const later = branch.slice(replyAt + 1);
	if (isRewrittenBy(later)) return undefined;

	const { provider, model, timestamp, usage } = entry.message;
	const view = host.view();
	const size = measureView(
		view.slice(
			0,
			view.findLastIndex(({ sourceEntry }) => sourceEntry.id === entry.id),
		),
	);
	// Where Pi was killed or ran without us, a reply still shows that the cache is warm, though it proves no prefix.
	const tier = usage.cacheWrite1h ? "long" : "short";
	const shown = { model: keyOf({ provider, id: model }), at: timestamp, tier, tokens: promptTokens(usage) } as const;
	const recorded = later.flatMap((entry) => storedIn(entry, "thermos:cache") ?? []).at(-1);
	if (!recorded && usage.cacheRead + usage.cacheWrite === 0) return undefined;
	const { at, ...known } = recorded ?? shown;
	const rest = { number: state.activity.requests, replyTokens: usage.output, used: true, edited: false };
	return { ...known, ...rest, size, at: Math.max(at, lastRefresh(later)) };
}

function isAnswered(entry: SessionEntry): boolean {
	return entry.type === "message" && entry.message.role === "assistant" && promptTokens(entry.message.usage) > 0;
}

/** Whether the context has changed since the request before these entries. What we staged, that request had already. */
export function isRewrittenBy(later: Branch): boolean {
	const staged = later.findLastIndex((entry) => {
		const card = cardIn(entry);
		return card && wasStaged(card);
	});
	return later.some(
		(entry, index) =>
			isForeignChange(entry) || (index > staged && (entry.type === "compaction" || entry.type === "context_edit")),
	);
}

/** A refresh is booked when it is answered. The second or two since its start are within the clock's margin. */
function lastRefresh(entries: Branch): number {
	const booked = entries.findLast((entry) => entry.type === "usage" && entry.kind === "cache_warm");
	return booked ? Date.parse(booked.timestamp) : 0;
}

export function observeHeldSummary(scene: Scene): Observation | undefined {
	const { host, position, profile } = scene;
	const held =
		profile && position.work === "idle" && !position.turnOpen ? heldOn(host.branch(), profile.key) : undefined;
	if (!held || !isValidCut(host.view(), held.firstKeptEntryId)) return undefined;
	return { event: { type: "restore" }, seen: { summary: held } };
}

/** The newest held summary, unless anything that makes one stale came after it. A look at another model does not. */
function heldOn(branch: Branch, key: string): HeldSummary | undefined {
	const isOtherModels = (entry: SessionEntry): boolean =>
		entry.type === "message" &&
		entry.message.role === "assistant" &&
		keyOf({ provider: entry.message.provider, id: entry.message.model }) !== key;
	const entry = branch.findLast(
		(entry) =>
			isOtherModels(entry) || entry.type === "compaction" || isForeignChange(entry) || storedIn(entry, "thermos:held"),
	);
	const held = entry && storedIn(entry, "thermos:held")?.summary;
	return held?.model === key ? held : undefined;
}
