// The proof that a side request extends the session's last one, shared by every dialect that shows its payload.
import { findMismatch } from "./mismatch.ts";
import type { Extension, Payload, Provider, Tier } from "./types.ts";
import { digestOf, isEffortMarker, isRecord, omit, pick, splitHead } from "./wire.ts";

export interface Dialect {
	/** The field that holds the conversation. */
	field: "messages" | "input";
	/** Joins cached and new items, with markers set so that the provider finds the entry where `cached` ends. */
	join(cached: unknown[], added: unknown[]): unknown[];
	/** Mends whatever in the added items and the rebuilt output cap clashes with the captured settings. */
	reconcile?(payload: Payload, rebuilt: Payload): Payload;
	requestedTier(payload: Payload): Tier;
}

const OUTPUT_CAPS = ["max_tokens", "max_output_tokens", "max_completion_tokens"];
const CACHE_MARKERS = ["cache_control", "prompt_cache_breakpoint"];
/** Where an item keeps its blocks. Tool arguments are left alone: there, a key named like a marker is content. */
const BLOCK_FIELDS = ["content", "output"];

export function payloadProof(
	dialect: Dialect,
): Pick<Provider, "proof" | "extend" | "fingerprint" | "extendFrom" | "requestedTier"> {
	const { field, requestedTier } = dialect;

	/** Effort markers at the end lie beyond the cache entry, and the next request may put others there. */
	function cachedItems(captured: Payload): unknown[] {
		const { conversation } = splitHead(captured[field]);
		return conversation.slice(0, conversation.findLastIndex((item) => !isEffortMarker(item)) + 1);
	}

	function digest(payload: Payload, items: unknown[]): string {
		const settings = Object.entries(omit(payload, [field, ...OUTPUT_CAPS, ...CACHE_MARKERS]))
			.filter(([, value]) => value !== undefined)
			.sort(([a], [b]) => (a < b ? -1 : 1))
			.map(([key, value]) => [key, bareBlocks(value)]);
		const { head } = splitHead(payload[field]);
		return digestOf([requestedTier(payload), settings, head.map(bare), items.map(bare)]);
	}

	function append(base: Payload, cached: unknown[], rebuilt: Payload): Extension {
		const added = splitHead(rebuilt[field]).conversation.slice(cached.length);
		if (cached.length === 0 || added.every(isEffortMarker)) {
			const counts = { sent: `${cached.length} items`, rebuilt: `${added.length} more` };
			return { mismatch: { where: `${field}.length`, ...counts } };
		}
		const payload = resend(base, rebuilt, field, dialect.join(cached, added));
		return { payload: dialect.reconcile?.(payload, rebuilt) ?? payload };
	}

	return {
		proof: "payload",
		requestedTier,
		extend(captured, rebuilt) {
			const cached = cachedItems(captured);
			const { head, conversation } = splitHead(rebuilt[field]);
			let mismatch = findMismatch(captured.model, rebuilt.model, "model");
			for (let index = 0; !mismatch && index < cached.length; index++) {
				mismatch = findMismatch(bare(cached[index]), bare(conversation[index]), `${field}[${head.length + index}]`);
			}
			return mismatch ? { mismatch } : append(captured, cached, rebuilt);
		},
		fingerprint(captured) {
			const cached = cachedItems(captured);
			return { items: cached.length, digest: digest(captured, cached) };
		},
		extendFrom(fingerprint, rebuilt) {
			const cached = splitHead(rebuilt[field]).conversation.slice(0, fingerprint.items);
			const found = digest(rebuilt, cached);
			if (found === fingerprint.digest) return append(rebuilt, cached, rebuilt);
			const label = (items: number, hash: string): string => `${items} items, digest ${hash.slice(0, 12)}`;
			const sent = label(fingerprint.items, fingerprint.digest);
			return { mismatch: { where: "fingerprint", sent, rebuilt: label(cached.length, found) } };
		},
	};
}

/** The settings and system prompt of `captured` around another conversation, with the output cap of `rebuilt`. */
export function resend(captured: Payload, rebuilt: Payload, field: Dialect["field"], conversation: unknown[]): Payload {
	const items = [...splitHead(captured[field]).head, ...conversation];
	return { ...omit(captured, OUTPUT_CAPS), ...pick(rebuilt, OUTPUT_CAPS), [field]: items };
}

/** The request with a lower output cap. One that came without a cap goes to an endpoint that takes none. */
export function withOutputCap(captured: Payload, tokens: number): Payload | undefined {
	const cap = OUTPUT_CAPS.find((key) => captured[key] !== undefined);
	return cap === undefined ? undefined : { ...captured, [cap]: tokens };
}

/** An item as the provider's cache sees it: without markers, and with a lone text block the same as its string. */
function bare(item: unknown): unknown {
	if (!isRecord(item)) return item;
	const copy = omit(item, CACHE_MARKERS);
	for (const key of BLOCK_FIELDS) {
		if (key in copy) copy[key] = bareBlocks(copy[key]);
	}
	return copy;
}

function bareBlocks(value: unknown): unknown {
	if (!Array.isArray(value)) return value;
	const blocks = value.map(bare);
	const [only] = blocks;
	const isLoneText = blocks.length === 1 && isRecord(only) && typeof only.text === "string";
	return isLoneText && Object.keys(only).length === 2 ? only.text : blocks;
}
