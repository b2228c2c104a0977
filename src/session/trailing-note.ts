/** Another extension may end a request with a note that it never stores. A cache entry that ends in it is never read. */
import { textsIn } from "../context/masks.ts";
import { contentOf } from "../context/messages.ts";
import type { Payload } from "../providers/index.ts";
import type { Profile } from "./profile.ts";
import type { Reduction } from "./reduction.ts";
import type { LastRequest, TrailingNote, Turn, World } from "./state.ts";

/** As far back as GPT looks for the end of an earlier request. */
const REQUESTS_IN_REACH = 20;

/**
 * How many blocks at the end of this request will not return. Most notes show in the request itself, behind the session's
 * last message. One that sits before that message, or rewrites it, shows only when the next request lacks it.
 */
export function tailOf(r: Reduction, payload: Payload): Pick<LastRequest, "appended" | "tail"> {
	const { before } = r.state.cache;
	const { profile, context, neighbours } = r.world;
	const { provider } = profile;
	if (neighbours.length === 0) return {};
	// A request that was sent again after a failure has the same number, and may well end otherwise.
	if (before?.model === profile.key && !before.edited && before.number < context.replies) {
		const hasLost = before.fingerprint !== undefined && provider.hasLostTail(before.fingerprint, payload);
		const lostTail = before.payload ? provider.vanishedTail(before.payload, payload) : Number(hasLost);
		if (before.payload) r.patch("cache", { note: noteAfter(before, lostTail, r.state.cache.note) });
		r.patch("turn", { lostTail });
	}

	const { blocks = 0, returns, returnedAt = -Infinity } = r.state.cache.note ?? {};
	const text = lastWords(r.world, before);
	const appended = text ? provider.blocksAfter(payload, text) : 0;
	// A note that comes only now and then costs less than a marker that is too early in all other requests.
	const isRegular = context.replies - returnedAt > 2;
	return { appended, tail: Math.max(returns ? 0 : appended, isRegular ? blocks : 0) || undefined };
}

function noteAfter({ appended = 0, number }: LastRequest, lost: number, old?: TrailingNote): TrailingNote {
	if (lost === 0) return { blocks: 0, returns: appended > 0 || old?.returns, returnedAt: number };
	return { blocks: Math.max(lost > appended ? lost : 0, old?.blocks ?? 0), returnedAt: old?.returnedAt };
}

/** The text with which the request would end without any hook, if it would end with text. */
function lastWords({ context: { shown, system } }: World, before: LastRequest | undefined): string | undefined {
	const last = shown.at(-1);
	// Some of Pi's adapters put a new system message last.
	const hasUpdate = system.length > 1 && (system.at(-1)?.at ?? 0) >= (before?.length ?? 0);
	const content = last && !hasUpdate && contentOf(last.message);
	if (!content || typeof content === "string") return content || undefined;
	const texts = content.flatMap((block) => (block.type === "text" ? block.text : []));
	if (texts.length < content.length) return undefined;
	return last.kind === "result" ? texts.join("\n") : texts.at(-1);
}

/** Tells the ledger whether, without our marker, this request would have found no entry at all. */
export function noteRepair(r: Reduction, { lostTail, profile }: Turn, before: LastRequest, sent: LastRequest): void {
	const { note, repaired = false } = r.state.cache;
	const isInReach =
		before.number - (note?.returnedAt ?? -Infinity) <= (profile.provider.requestsInReach ?? REQUESTS_IN_REACH);
	const on = Boolean(lostTail && !isInReach && (before.amendments ?? sent.amendments)?.noteBlocks);
	if (before.edited || on === repaired) return;
	r.patch("cache", { repaired: on });
	r.store("thermos:repair", {
		on,
		...(on && isMadeForEachCall(before, sent, lostTail ?? 0, profile) && { eachCall: true }),
	});
}

/** Pi's warmer runs the payload hooks again, so it would miss too if one of those writes a new note each time. */
function isMadeForEachCall(before: LastRequest, sent: LastRequest, blocks: number, { provider }: Profile): boolean {
	const [old = "", now] = [before, sent].map(({ payload = {} }) => provider.tailText(payload, blocks));
	const isInMessages = textsIn(before.messages?.slice(-blocks) ?? []).some((text) => old.includes(text));
	return old !== "" && old !== now && !isInMessages;
}
