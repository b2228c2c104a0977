// Pairing repair. Providers reject a tool result without its call, now and on every later request.
import { at, isRecordList, withAt } from "./json.ts";
import type { Path, Payload, WireFormat } from "./types.ts";

const NOTE = "[Output of a tool call that is no longer in the conversation]";

interface Results {
	/** The id of the call that a result answers; undefined for anything else. */
	resultId(node: Payload): unknown;
}

/** A format in which calls and results are blocks inside messages. */
export interface BlockPairs extends Results {
	blocksOf: string;
	isReply(message: Payload): boolean;
	callId(block: Payload): unknown;
	asText(result: Payload): Payload[];
}

/** A format in which each result is an item of the conversation. */
export interface ItemPairs extends Results {
	/** The unanswered calls after an item that is no result, given those before it. */
	openAfter(item: Payload, open: unknown[]): unknown[];
	asText(result: Payload): Payload;
}

/** The pairing half of a format whose conversation is the list at `path`. */
export function pairsAt(path: Path, rules: BlockPairs | ItemPairs): Pick<WireFormat, "recognizes" | "repairPairs"> {
	return {
		recognizes: (payload) => Array.isArray(at(payload, ...path)),
		repairPairs(payload) {
			const items = at(payload, ...path);
			if (!isRecordList(items)) return payload;
			return withAt(payload, path, "blocksOf" in rules ? repairBlocks(items, rules) : repairItems(items, rules));
		},
	};
}

/** A result's content, a string or a list of parts, as parts behind the note. */
export function noted(content: unknown, part: (text: string) => Payload): Payload[] {
	if (isRecordList(content)) return [part(NOTE), ...content];
	return [part(`${NOTE}\n${typeof content === "string" ? content : JSON.stringify(content ?? "")}`)];
}

/** Crosses a call off the list of unanswered ones, if it is there. */
function answer(open: unknown[], id: unknown): boolean {
	const index = open.indexOf(id);
	if (index >= 0) open.splice(index, 1);
	return index >= 0;
}

function repairBlocks(messages: Payload[], rules: BlockPairs): Payload[] {
	let repaired = messages;
	let open: unknown[] = [];
	const isResult = (block: Payload): boolean => rules.resultId(block) !== undefined;
	const isOrphan = (block: Payload): boolean => isResult(block) && !answer(open, rules.resultId(block));
	messages.forEach((message, index) => {
		const blocks = message[rules.blocksOf];
		if (rules.isReply(message)) {
			open = isRecordList(blocks) ? blocks.map(rules.callId) : [];
			return;
		}
		if (!isRecordList(blocks)) return;
		const orphans = blocks.filter(isOrphan);
		if (orphans.length === 0) return;
		// Real results must lead their message.
		const results = blocks.filter((block) => isResult(block) && !orphans.includes(block));
		const rest = blocks.filter((block) => !results.includes(block));
		const texts = rest.flatMap((block) => (isResult(block) ? rules.asText(block) : block));
		repaired = repaired.with(index, { ...message, [rules.blocksOf]: [...results, ...texts] });
	});
	return repaired;
}

function repairItems(items: Payload[], rules: ItemPairs): Payload[] {
	const orphans = new Set<number>();
	let open: unknown[] = [];
	items.forEach((item, index) => {
		const id = rules.resultId(item);
		if (id === undefined) open = rules.openAfter(item, open);
		else if (!answer(open, id)) orphans.add(index);
	});
	if (orphans.size === 0) return items;
	// Real results must follow their call without a gap, so an orphan's text waits for the end of their run.
	const waiting: Payload[] = [];
	const repaired = items.flatMap((item, index) => {
		if (!orphans.has(index)) return rules.resultId(item) === undefined ? [...waiting.splice(0), item] : [item];
		waiting.push(rules.asText(item));
		return [];
	});
	return [...repaired, ...waiting];
}
