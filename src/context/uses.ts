/** Follows which pieces the model relies on, as far as its own words show. Each piece is read once. */
import { isWholeFile } from "./files.ts";
import { isName, marksIn } from "./marks.ts";
import { contentOf, stringsIn, textOf } from "./messages.ts";
import type { Piece, Use } from "./piece.ts";
import { recalledBy } from "./recall/details.ts";

/** A quote sooner than this is the use that the piece was fetched for. */
const FAR_REPLIES = 10;
/**
 * A result is a second fetch when it repeats this share of its marks, and this many had been taken out: the model's own
 * edits keep some lines of a file in view. Fewer marks than this tell nothing.
 */
const REFETCH = { known: 0.9, returned: 0.5, marks: 5 };

export class Uses {
	farQuotes = 0;
	fetches = 0;
	/** The latest piece that holds each mark. */
	readonly #holders = new Map<string, Piece>();
	readonly #targets = new Map<string, NonNullable<Use["target"]>>();
	/** The last reply that was counted, so that each counts once. */
	readonly #counted = { farQuotes: -1, fetches: -1 };

	holderOf(mark: string): Piece | undefined {
		return this.#holders.get(mark);
	}

	/** Gives the piece its `use`, and updates that of the pieces which it repeats. */
	read(piece: Piece): void {
		const marks = marksOf(piece);
		const target = this.#targetOf(piece);
		const use = { marks: marks.size, lines: 0, names: 0, quotes: 0, quotedAt: piece.replies, refetched: false, target };
		piece.use = use;
		let [known, returned] = [0, 0];
		let largest: Piece | undefined;
		for (const mark of marks) {
			const kind = isName(mark) ? "names" : "lines";
			const earlier = this.#holders.get(mark);
			this.#holders.set(mark, piece);
			use[kind]++;
			if (!earlier?.use) continue;
			earlier.use[kind]--;
			known++;
			if (earlier.outAt !== undefined && earlier.outAt < piece.at) {
				returned++;
				if (earlier.size > (largest?.size ?? 0)) largest = earlier;
			}
			if (piece.kind === "call" || piece.kind === "reply") this.#quote(earlier.use, earlier, piece.replies);
		}
		const isRepeat =
			marks.size >= REFETCH.marks && known >= marks.size * REFETCH.known && returned >= marks.size * REFETCH.returned;
		use.refetched = piece.kind === "result" && (isRepeat || recalledBy(piece.message) !== undefined);
		if (use.refetched && isRepeat) piece.use.repeats = largest?.use?.repeats ?? largest;
		if (use.refetched) this.#count("fetches", piece.replies);
	}

	#quote(use: Use, { replies: writtenAt }: Piece, now: number): void {
		if (use.quotedAt < now) use.quotes++;
		use.quotedAt = now;
		if (now - writtenAt > FAR_REPLIES) this.#count("farQuotes", now);
	}

	#count(what: "farQuotes" | "fetches", reply: number): void {
		if (this.#counted[what] < reply) this[what]++;
		this.#counted[what] = reply;
	}

	#targetOf({ kind, call, replies }: Piece): Use["target"] {
		const { path, command, cmd } = call?.arguments ?? {};
		const key = path ?? command ?? cmd;
		if (!call || typeof key !== "string") return undefined;
		const target = this.#targets.get(key) ?? { looks: 0, editedAt: -Infinity, wholeAt: -1 };
		this.#targets.set(key, target);
		if (kind !== "call") return target;
		if (call.name === "edit" || call.name === "write") target.editedAt = replies;
		else target.looks++;
		if (path === undefined || isWholeFile(call)) target.wholeAt = replies;
		return target;
	}
}

export function marksOf({ kind, call, message }: Piece): Set<string> {
	return marksIn(kind === "call" ? stringsIn(call?.arguments).join("\n") : textOf(contentOf(message)));
}
