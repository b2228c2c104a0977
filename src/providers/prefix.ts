// The proof that a side request extends the session's last one, for any format that gives its rules.
import { itemsOf } from "./blocks.ts";
import { differenceOf, headDigests } from "./difference.ts";
import { at, digestOf, shortDigestOf, withAt } from "./json.ts";
import { findMismatch } from "./mismatch.ts";
import { blocksAfter, cutBefore, isMarkedBefore, tailText, vanishedTail, withMarkerBefore } from "./tail.ts";
import type { HeadPart, Payload, PrefixProof, PrefixRules, Provider, Tier } from "./types.ts";

export function payloadProof(rules: PrefixRules): Partial<Provider> {
	const { bare = (item) => item, isSetting = () => false, requestedTier = (): Tier => "short" } = rules;
	const listName = rules.items.join(".");

	/** Settings at the end lie beyond the cache entry, and the next request may put others there. */
	function cachedItems(captured: Payload): unknown[] {
		const { conversation } = split(rules, captured);
		return conversation.slice(0, conversation.findLastIndex((item) => !isSetting(item)) + 1);
	}

	/** What `rebuilt` has to repeat: all of `captured`, less a tail that did not return and was kept out of the cache. */
	function repeatedItems(captured: Payload, rebuilt: Payload): unknown[] {
		const cached = cachedItems(captured);
		const tail = vanishedTail(rules, captured, rebuilt);
		if (tail === 0 || !isMarkedBefore(rules, captured, tail)) return cached;
		const { whole, isInside } = cutBefore(rules, captured, tail);
		// Where the tail began inside an item, that item returns without it.
		return [...cached.slice(0, whole), ...split(rules, rebuilt).conversation.slice(whole, whole + Number(isInside))];
	}

	/** Stored in session files, so it has to stay the same from release to release. */
	function digest(payload: Payload, items: unknown[]): string {
		const fields = withOwnFields(rules, withAt(payload, rules.items, undefined), {});
		const settings = Object.entries(rules.bareSettings?.(fields) ?? fields)
			.filter(([, value]) => value !== undefined)
			.sort(([a], [b]) => (a < b ? -1 : 1));
		return digestOf([requestedTier(payload), settings, split(rules, payload).head.map(bare), items.map(bare)]);
	}

	function itemDigest(payload: Payload, index: number): string {
		return shortDigestOf(bare(split(rules, payload).conversation[index]));
	}

	function append(base: Payload, cached: unknown[], rebuilt: Payload): PrefixProof {
		const added = split(rules, rebuilt).conversation.slice(cached.length);
		if (cached.length === 0 || added.every(isSetting)) {
			const counts = { sent: `${cached.length} items`, rebuilt: `${added.length} more` };
			return { mismatch: { where: `${listName}.length`, ...counts } };
		}
		const payload = resend(rules, base, rebuilt, rules.join?.(cached, added) ?? [...cached, ...added]);
		return { payload: rules.reconcile?.(payload, rebuilt) ?? payload };
	}

	return {
		proof: "payload",
		defersSystemMessages: rules.defersSystemMessages,
		requestedTier,
		differenceOf: (before, after) => differenceOf(rules, before, after),
		differenceFrom({ items, digest: stored, head }, after) {
			if (digest(after, split(rules, after).conversation.slice(0, items)) === stored) return undefined;
			if (!head) return "unknown";
			const now = headDigests(rules, after);
			return (Object.keys(now) as HeadPart[]).find((part) => now[part] !== head[part]) ?? "message";
		},
		vanishedTail: (before, after) => vanishedTail(rules, before, after),
		hasLostTail: ({ items, tail }, after) => tail !== undefined && tail !== itemDigest(after, items),
		blocksAfter: (payload, text) => blocksAfter(rules, payload, text),
		tailText: (payload, blocks) => tailText(rules, payload, blocks),
		isMarkedBefore: (payload, blocks) => isMarkedBefore(rules, payload, blocks),
		withMarkerBefore: (payload, blocks) => withMarkerBefore(rules, payload, blocks),
		isLawful: (payload) => rules.markers?.isLawful(payload) ?? true,
		extend(captured, rebuilt) {
			const cached = repeatedItems(captured, rebuilt);
			const { head, conversation } = split(rules, rebuilt);
			let mismatch = findMismatch(at(captured, ...rules.model), at(rebuilt, ...rules.model), "model", []);
			for (let index = 0; !mismatch && index < cached.length; index++) {
				const where = `${listName}[${head.length + index}]`;
				mismatch = findMismatch(bare(cached[index]), bare(conversation[index]), where, rules.opaqueKeys);
			}
			return mismatch ? { mismatch } : append(captured, cached, rebuilt);
		},
		fingerprint(captured, tail = 0) {
			const cached = cachedItems(captured).slice(0, tail > 0 ? cutBefore(rules, captured, tail).whole : undefined);
			const items = cached.length;
			const note = tail > 0 && { tail: itemDigest(captured, items) };
			return { items, digest: digest(captured, cached), head: headDigests(rules, captured), ...note };
		},
		extendFrom(fingerprint, rebuilt) {
			const cached = split(rules, rebuilt).conversation.slice(0, fingerprint.items);
			const found = digest(rebuilt, cached);
			if (found === fingerprint.digest) return append(rebuilt, cached, rebuilt);
			const label = (items: number, hash: string): string => `${items} items, digest ${hash.slice(0, 12)}`;
			const sent = label(fingerprint.items, fingerprint.digest);
			return { mismatch: { where: "fingerprint", sent, rebuilt: label(cached.length, found) } };
		},
		refresh(captured, rebuilt = {}) {
			// A request that came without a cap goes to an endpoint that takes none.
			const cap = rules.outputCaps.find((path) => at(captured, ...path) !== undefined);
			const tokens = rules.refreshCap(captured);
			return cap && tokens !== undefined ? withAt(withOwnFields(rules, captured, rebuilt), cap, tokens) : undefined;
		},
	};
}

/** A request's items: the leading system prompt and tool declarations, and the conversation. */
function split(rules: PrefixRules, payload: Payload): { head: unknown[]; conversation: unknown[] } {
	const { items, start } = itemsOf(rules, payload);
	return { head: items.slice(0, start), conversation: items.slice(start) };
}

/** `request` with the settings and system prompt of the session's last one, as far as that was for the same model. */
export function onWarmPrefix(rules: PrefixRules, captured: Payload | undefined, request: Payload): Payload {
	if (!captured || at(captured, ...rules.model) !== at(request, ...rules.model)) return request;
	return resend(rules, captured, request, split(rules, request).conversation);
}

/** The settings and system prompt of `captured` around another conversation, with the output cap of `rebuilt`. */
function resend(rules: PrefixRules, captured: Payload, rebuilt: Payload, conversation: unknown[]): Payload {
	const items = [...split(rules, captured).head, ...conversation];
	return withAt(withOwnFields(rules, captured, rebuilt), rules.items, items);
}

/** `payload` with what belongs to one request alone taken from `request`. */
function withOwnFields(rules: PrefixRules, payload: Payload, request: Payload): Payload {
	const paths = [...rules.outputCaps, ...(rules.perRequest ?? [])];
	return paths.reduce((result, path) => withAt(result, path, at(request, ...path)), payload);
}
