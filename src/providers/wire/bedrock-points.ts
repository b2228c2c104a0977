// Bedrock's cache markers.
import { at, isRecord, listOf, recordOf, withAt } from "../json.ts";
import type { Markers, Payload } from "../types.ts";
import { areLawful } from "./anthropic-markers.ts";

function blocksOf(message: unknown): unknown[] {
	return listOf(at(message, "content"));
}

/** A cache marker is a block of its own. */
export function isPoint(block: unknown): block is { cachePoint: Payload } {
	return isRecord(block) && isRecord(block.cachePoint);
}

function hasPoint(message: unknown): boolean {
	return blocksOf(message).some(isPoint);
}

export function lastPoint(messages: unknown[]): unknown {
	return blocksOf(messages.findLast(hasPoint)).findLast(isPoint);
}

function withBlocks(message: unknown, content: unknown[]): Payload {
	return { ...recordOf(message), content };
}

export function withoutPoints(message: unknown): unknown {
	const blocks = blocksOf(message);
	return hasPoint(message)
		? withBlocks(
				message,
				blocks.filter((block) => !isPoint(block)),
			)
		: message;
}

export function takesPoint(block: unknown): boolean {
	return isRecord(block) && !isPoint(block) && !block.reasoningContent && block.text !== "";
}

export const cachePoints: Markers = {
	isOn: hasPoint,
	isLawful({ toolConfig, system, messages }) {
		const lists = [listOf(at(toolConfig, "tools")), listOf(system), ...listOf(messages).filter(hasPoint).map(blocksOf)];
		const isPlaced = lists.every((list) =>
			list.every((block, index) => !isPoint(block) || takesPoint(list[index - 1])),
		);
		return isPlaced && areLawful(lists.flatMap((list) => list.filter(isPoint).map(({ cachePoint }) => cachePoint)));
	},
	/** The markers behind `place` give way to one. */
	endAt(payload, { index, slot }) {
		const messages = listOf(payload.messages);
		const blocks = blocksOf(messages[index]);
		const isMarked = isPoint(blocks[slot + 1]);
		const kept = blocks.slice(0, slot + (isMarked ? 2 : 1));
		const [rest, later] = [blocks.slice(kept.length), messages.slice(index + 1)];
		const point = lastPoint([{ content: rest }, ...later]);
		if (!point) return payload;
		const content = [...kept, ...(isMarked ? [] : [point]), ...rest.filter((block) => !isPoint(block))];
		// A message that held nothing but a marker would be left empty.
		const others = later.map(withoutPoints).filter((message) => blocksOf(message).length > 0);
		return { ...payload, messages: messages.slice(0, index).concat(withBlocks(messages[index], content), others) };
	},
};

/** Leaves the conversation's marker where the cached request had it, so the entry is hit however much is added. */
export function joinAtPoint(cached: unknown[], added: unknown[]): unknown[] {
	const point = lastPoint(added);
	const last = cached.at(-1);
	const marked =
		point && !cached.some(hasPoint) ? cached.with(-1, withBlocks(last, [...blocksOf(last), point])) : cached;
	return [...marked, ...added.map(withoutPoints)];
}

/** Every marker has to change, because a 1-hour marker may not follow a 5-minute one. */
export function withHourPoints(payload: Payload): Payload {
	const isShort = (block: unknown): block is { cachePoint: Payload } => isPoint(block) && block.cachePoint.ttl !== "1h";
	const lengthen = (owner: Payload, ...path: string[]): Payload => {
		const blocks = listOf(at(owner, ...path));
		if (!blocks.some(isShort)) return owner;
		return withAt(
			owner,
			path,
			blocks.map((block) => (isShort(block) ? withAt(block, ["cachePoint", "ttl"], "1h") : block)),
		);
	};
	const head = lengthen(lengthen(payload, "toolConfig", "tools"), "system");
	const messages = listOf(payload.messages);
	if (!messages.some((message) => blocksOf(message).some(isShort))) return head;
	return { ...head, messages: messages.map((message) => (isRecord(message) ? lengthen(message, "content") : message)) };
}
