// A prompt as blocks, whatever its format, and whether a cache takes two of them for the same.
import { at, isRecord, listOf, omit } from "./json.ts";
import type { Block, Payload, PrefixRules } from "./types.ts";

/** Gateways take Anthropic's and OpenAI's in each other's formats. */
export const CACHE_MARKERS = ["cache_control", "prompt_cache_breakpoint"];

export function itemsOf(rules: PrefixRules, payload: Payload): { items: unknown[]; start: number } {
	const items = listOf(at(payload, ...rules.items));
	return { items, start: rules.headLength?.(items) ?? 0 };
}

export function blocksIn(rules: PrefixRules, item: unknown): Block[] {
	if (rules.isSetting?.(item)) return [{ kind: "setting", value: item, words: item }];
	return rules.blocksOf?.(item) ?? [{ kind: "user", value: item, words: "" }];
}

/** A string counts as one part. */
export function partsOf(content: unknown): unknown[] {
	return typeof content === "string" ? [{ type: "text", text: content }] : listOf(content);
}

/** A text or an image, as said by a message of this role. */
export function said(role: unknown, part: unknown): Block {
	const kind = role === "assistant" ? "reply" : role === "system" || role === "developer" ? "system" : "user";
	return { kind, value: part, words: [part] };
}

/** Every format declares a tool in one of these ways. Bedrock puts its markers among them. */
export function toolBlocks(tools: unknown): Block[] {
	return listOf(tools)
		.filter(isRecord)
		.flatMap((tool): Block[] => {
			if (tool.cachePoint) return [];
			if (tool.functionDeclarations) return toolBlocks(tool.functionDeclarations);
			const name = at(tool.function ?? tool.custom ?? tool.toolSpec ?? tool, "name") ?? tool.type;
			return [{ kind: "tool", value: tool, words: omit(tool, CACHE_MARKERS), name }];
		});
}

export function isSameBlock(a: Block | undefined, b: Block | undefined): boolean {
	return a?.kind === b?.kind && isSame(a?.value, b?.value);
}

/** Equal but for markers, the order of keys, and whether a lone text is a string or a part. */
export function isSame(first: unknown, second: unknown): boolean {
	if (first === second) return true;
	const [a, b] = [plain(first), plain(second)];
	if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b) === 0;
	if (Array.isArray(a) && Array.isArray(b))
		return a.length === b.length && a.every((it, index) => isSame(it, b[index]));
	if (!isRecord(a) || !isRecord(b)) return a === b;
	const keys = keysOf(a);
	return keys.length === keysOf(b).length && keys.every((key) => isSame(a[key], b[key]));
}

function keysOf(record: Payload): string[] {
	return Object.keys(record).filter((key) => record[key] !== undefined && !CACHE_MARKERS.includes(key));
}

function plain(value: unknown): unknown {
	const part = Array.isArray(value) && value.length === 1 ? value[0] : value;
	if (!isRecord(part) || typeof part.text !== "string") return value;
	return keysOf(part).every((key) => key === "type" || key === "text") ? part.text : value;
}
