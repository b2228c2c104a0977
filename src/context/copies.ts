/**
 * Summaries and what the model has recalled are copies, which another extension knows nothing of. When it takes a
 * text out of the context, the same has to go from them.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { type Masks, shownFor, textsIn, WITHHELD } from "./masks.ts";
import { contentOf, sizeOf, stringsIn, textOf } from "./messages.ts";
import { type Context, type Piece, sentFor, textIn } from "./piece.ts";
import { mentionsIn } from "./recall/access.ts";
import { recalledBy } from "./recall/details.ts";

const WORD = /[\p{L}\p{N}]{4,}/gu;
/** A path, an address or a key, whose single words may all be common. */
const TERM = /[\p{L}\p{N}](?:[\p{L}\p{N}_@+./-]{2,200}[\p{L}\p{N}])/gu;
/** Where so few words were taken out, each was meant. Of a whole text, only those count that are not plain language. */
const FEW_WORDS = 10;
const NOT_PLAIN = /[\p{N}_@+./]|.{16}/u;
const HANDLE_ROW = /^\[([\w.-]+)\] .*\n/gm;
const BLANK = "[withheld]";

interface Summary {
	piece: Piece;
	/** Its checkpoint holds all before this place on the branch, and cannot be edited. */
	sealedUpTo: number;
}

export class Copies {
	readonly #summaries: Summary[] = [];
	/** Each with the handles that it showed. A search of the files may have shown any. */
	readonly #recalls = new Map<Piece, readonly string[] | "any">();
	readonly #handles = new Set<string>();
	readonly #words = new Set<string>();

	addResult(piece: Piece): void {
		const mentions = mentionsIn(piece.call?.arguments ?? {});
		const handles = (recalledBy(piece.message) ?? mentions).map(({ handle }) => handle);
		if (handles.length > 0) this.#recalls.set(piece, handles.every((handle) => handle !== undefined) ? handles : "any");
	}

	/** One that `repeats` an earlier summary lacks what has been withheld from that. */
	addSummary(piece: Piece, sealedUpTo: number, repeats: boolean): void {
		if (repeats) {
			piece.redacted = this.#summaries.some((earlier) => earlier.piece.redacted);
			this.#scrub(piece);
		}
		this.#summaries.push({ piece, sealedUpTo });
	}

	/** `sources` have lost what `before` has and `after` has not. Returns the copies that change with them. */
	withhold(
		sources: readonly Piece[],
		before: AgentMessage,
		after: AgentMessage,
		branch: Pick<Context, "pieces" | "masks">,
	): Piece[] {
		const at = sources[0]?.at ?? Infinity;
		const summaries = this.#summaries.filter(({ piece }) => piece.at > at && !isLeftOut(piece, branch.masks));
		if (summaries.length === 0 && !this.#recalls.keys().some((piece) => piece.at > at)) return [];
		const left = new Set(textsIn([after]));
		if (textsIn([before]).every((text) => left.has(text))) return [];

		const words = wordsLost(before, after);
		const handles = new Set(sources.flatMap(({ id }) => [id, `${id}.1`]));
		const recalls = this.#withholdRecalls(handles, words, at, branch.masks);
		for (const handle of handles) this.#handles.add(handle);
		const copied = words.filter((word) => summaries.some(({ piece }) => saidIn(piece.message).includes(word)));
		for (const word of nowhereElse(copied, branch)) this.#words.add(word);
		const changed = summaries.filter(
			({ piece, sealedUpTo }) => this.#scrub(piece) || (at < sealedUpTo && !piece.redacted),
		);
		for (const { piece } of changed) piece.redacted = true;
		return [...recalls, ...changed.map(({ piece }) => piece)];
	}

	/** `handles` gains theirs, since a recall can be recalled. */
	#withholdRecalls(handles: Set<string>, words: readonly string[], since: number, masks: Masks): Piece[] {
		const withheld: Piece[] = [];
		for (const [piece, shown] of this.#recalls) {
			const isCopy =
				shown === "any"
					? words.some((word) => saidIn(piece.message).includes(word))
					: shown.some((handle) => handles.has(handle));
			if (piece.at < since || !isCopy || isLeftOut(piece, masks)) continue;
			replace(piece, { ...piece.message, content: [{ type: "text", text: WITHHELD }] } as AgentMessage);
			Object.assign(piece, { imageBytes: 0, redacted: true, placeholder: piece.placeholder && WITHHELD });
			this.#recalls.delete(piece);
			handles.add(piece.id);
			withheld.push(piece);
		}
		return withheld;
	}

	/** True if that changed it. */
	#scrub(piece: Piece): boolean {
		const blanked = (word: string): string => (this.#words.has(word) ? BLANK : word);
		const text = saidIn(piece.message);
		const summary = text
			.replace(HANDLE_ROW, (row, handle) => (this.#handles.has(handle) ? "" : row))
			.replace(TERM, blanked)
			.replace(WORD, blanked);
		if (summary !== text) replace(piece, { ...piece.message, summary } as AgentMessage);
		return summary !== text;
	}
}

/** Gives a piece a message that no entry holds. */
export function replace(piece: Piece, message: AgentMessage): void {
	if (piece.edited !== "gone" && !piece.hidden) piece.stored ??= sentFor(piece);
	Object.assign(piece, { message, size: sizeOf(message) });
}

/** A hook that takes out the copy too may be trimming one request, and then both come back. */
function isLeftOut({ message }: Piece, masks: Masks): boolean {
	return textsIn([message]).every((text) => shownFor(text, masks) === WITHHELD);
}

function saidIn(message: AgentMessage): string {
	const content = contentOf(message);
	const calls = typeof content === "string" ? [] : content.map((block) => block.type === "toolCall" && block.arguments);
	return [textOf(content), ...stringsIn([calls, Object(message).command])].join("\n");
}

function wordsLost(before: AgentMessage, after: AgentMessage): string[] {
	const wordsOf = (text: string): Set<string> => new Set([...(text.match(TERM) ?? []), ...(text.match(WORD) ?? [])]);
	const lost = [...wordsOf(saidIn(before)).difference(wordsOf(saidIn(after)))];
	return lost.length <= FEW_WORDS ? lost : lost.filter((word) => NOT_PLAIN.test(word));
}

/** A word that the others have left in another message is no secret. */
function nowhereElse(words: readonly string[], { pieces, masks }: Pick<Context, "pieces" | "masks">): string[] {
	let left = [...words];
	for (const piece of pieces) {
		if (left.length === 0) break;
		const text = piece.kind === "summary" ? "" : textIn(piece, masks);
		left = left.filter((word) => !text.includes(word));
	}
	return left;
}
