// Why a request missed the cache: the first thing in it that differs from the request before.
import { blocksIn, CACHE_MARKERS, isSame, isSameBlock, itemsOf, partsOf, said, toolBlocks } from "./blocks.ts";
import { at, isRecord, shortDigestOf, withAt } from "./json.ts";
import { firstDifferingWords, HIDDEN, oneLine, redact, textOf } from "./quote.ts";
import { vanishedTail } from "./tail.ts";
import type { Block, Difference, HeadPart, Path, Payload, PrefixRules } from "./types.ts";

/** Fields on which no cache is known to be keyed. Any other can be: a chat template reads what it likes. */
const UNKEYED = new Set([
	...CACHE_MARKERS,
	...["prompt_cache_options", "prompt_cache_retention", "cacheRetention"],
	...["stream", "stream_options", "store", "thread", "betas", "anthropic_beta", "requestMetadata"],
	...["temperature", "top_p", "topP", "top_k", "topK", "seed", "stop", "stop_sequences", "automaticContinuation"],
	...["include", "summary", "display", "block_binding"],
]);
const SECRET_FIELD = /auth|headers|(key|token|secret|password)(\.|$)/i;
const DEFAULT_ORDER = ["setting", "tools", "system"] as const;

type Found = Omit<Difference, "part"> | undefined;

export function differenceOf(rules: PrefixRules, before: Payload, after: Payload): Difference | undefined {
	const models = [before, after].map((payload) => String(at(payload, ...rules.model)));
	const [oldModel = "", newModel = ""] = models.map(oneLine);
	if (models[0] !== models[1]) return { part: "model", before: oldModel, after: newModel };
	const [old, now] = [headOf(rules, before), headOf(rules, after)];
	const inHead = {
		setting: () => inSettings(settingsOf(rules, before), settingsOf(rules, after)),
		tools: () => inTools(old.tools, now.tools),
		system: () => inSystem(old.system, now.system),
	};
	for (const part of rules.order ?? DEFAULT_ORDER) {
		const found = inHead[part]();
		if (found) return { part, ...found };
	}
	return inConversation(rules, before, after);
}

/** Each part before the messages as the cache sees it, in the order in which the cache reads them. */
export function headDigests(rules: PrefixRules, payload: Payload): Record<HeadPart, string> {
	const { tools, system } = headOf(rules, payload);
	const settings = [...settingsOf(rules, payload)].filter(([, value]) => value !== undefined);
	const parts = {
		setting: settings.sort(([a], [b]) => (a < b ? -1 : 1)),
		tools: tools.map(({ words }) => words),
		system: system.map(({ words }) => textOf(words)),
	};
	const digests = (rules.order ?? DEFAULT_ORDER).map((part) => [part, shortDigestOf(parts[part])]);
	return Object.fromEntries(digests);
}

function headOf(rules: PrefixRules, payload: Payload): Record<"tools" | "system", Block[]> {
	const { items, start } = itemsOf(rules, payload);
	const system = rules.system && at(payload, ...rules.system);
	const parts = partsOf(at(system, "parts") ?? system).filter((part) => !at(part, "cachePoint"));
	const blocks = [
		...toolBlocks(rules.tools && at(payload, ...rules.tools)),
		...parts.map((part) => said("system", part)),
		...items.slice(0, start).flatMap((item) => blocksIn(rules, item)),
	];
	return { tools: blocks.filter(({ kind }) => kind === "tool"), system: blocks.filter(({ kind }) => kind !== "tool") };
}

/** By dotted key. */
function settingsOf(rules: PrefixRules, payload: Payload): Map<string, unknown> {
	const { model, items, tools = [], system = [], outputCaps, perRequest = [] } = rules;
	const others = [model, items, tools, system, ...outputCaps, ...perRequest];
	const settings = others.reduce<Payload>((rest, path) => withAt(rest, path, undefined), payload);
	return new Map(leavesOf(settings, []));
}

function leavesOf(value: unknown, path: Path): [string, unknown][] {
	if (!isRecord(value) && !Array.isArray(value)) return [[path.join("."), value]];
	return Object.entries(value).flatMap(([key, inner]) => (UNKEYED.has(key) ? [] : leavesOf(inner, [...path, key])));
}

function inSettings(old: Map<string, unknown>, now: Map<string, unknown>): Found {
	const key = [...old.keys(), ...now.keys()].find((name) => !isSame(old.get(name), now.get(name)));
	if (key === undefined) return undefined;
	const shown = (value: unknown): string => {
		if (value === undefined) return "";
		return SECRET_FIELD.test(key) ? HIDDEN : oneLine(redact(String(value)));
	};
	return { name: oneLine(key), before: shown(old.get(key)), after: shown(now.get(key)) };
}

function firstDiffering(old: Block[], now: Block[], length: number): number | undefined {
	for (let index = 0; index < length; index++) if (!isSameBlock(old[index], now[index])) return index;
	return undefined;
}

/** For a tool that is added, removed or moved, the two sides are names. */
function inTools(old: Block[], now: Block[]): Found {
	const index = firstDiffering(old, now, Math.max(old.length, now.length));
	if (index === undefined) return undefined;
	const [was, is] = [old[index], now[index]];
	const [before, after] = [toolOf(was), toolOf(is)];
	if (was && !now.some(({ name }) => name === was.name)) return { name: before, before, after: "" };
	if (is && !old.some(({ name }) => name === is.name)) return { name: after, before: "", after };
	if (was?.name !== is?.name) return { name: before || after, before, after };
	return { name: before, ...firstDifferingWords(was?.words, is?.words) };
}

function toolOf(block: Block | undefined): string {
	return block ? oneLine(String(block.name ?? "a tool")) : "";
}

function inSystem(old: Block[], now: Block[]): Found {
	const index = firstDiffering(old, now, Math.max(old.length, now.length));
	return index === undefined ? undefined : firstDifferingWords(old[index]?.words, now[index]?.words);
}

function conversationOf(rules: PrefixRules, payload: Payload): Block[] {
	const { items, start } = itemsOf(rules, payload);
	const blocks = items.slice(start).flatMap((item) => blocksIn(rules, item));
	// Settings at the end lie beyond the cache entry.
	return blocks.slice(0, blocks.findLastIndex(({ kind }) => kind !== "setting") + 1);
}

function inConversation(rules: PrefixRules, before: Payload, after: Payload): Difference | undefined {
	const [old, now] = [conversationOf(rules, before), conversationOf(rules, after)];
	const index = firstDiffering(old, now, old.length);
	if (index === undefined) return undefined;
	const [was, is] = [old[index] as Block, now[index]];
	if (was.kind === "setting" && is?.kind === "setting") {
		return { part: "setting", name: "effort", ...firstDifferingWords(was.words, is.words) };
	}
	const rest = old.slice(index).filter(({ kind }) => kind !== "setting");
	if (rest.length <= vanishedTail(rules, before, after)) {
		const [first = was] = rest;
		const isEdited = first.kind === is?.kind && first.id === is.id;
		return { part: "tail", name: nameOf(first, old), ...firstDifferingWords(first.words, isEdited ? is.words : "") };
	}
	if (is && isSameBlock(was, now[index + 1])) {
		return { part: "message", name: nameOf(is, now), ...firstDifferingWords("", is.words) };
	}
	const isRemoved = isSameBlock(old[index + 1], is);
	return { part: "message", name: nameOf(was, old), ...firstDifferingWords(was.words, isRemoved ? "" : is?.words) };
}

function nameOf(block: Block, blocks: Block[]): string {
	const call = blocks.findLast(({ kind, id }) => kind === "call" && id === block.id);
	const tool = toolOf(block.name === undefined ? (call ?? block) : block);
	return {
		user: "a user message",
		system: "a system message",
		reply: "a reply",
		thinking: "the model's thinking",
		call: `a call of ${tool}`,
		result: `the result of ${tool}`,
		tool: `the definition of ${tool}`,
		setting: "the thinking level",
	}[block.kind];
}
