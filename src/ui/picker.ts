/** The largest pieces as a list in the terminal, where one key pins, drops or opens a piece. */
import { DynamicBorder, getSelectListTheme, rawKeyHint, type Theme } from "@earendil-works/pi-coding-agent";
import {
	type Component,
	matchesKey,
	type SelectItem,
	SelectList,
	Text,
	wrapTextWithAnsi,
} from "@earendil-works/pi-tui";
import { imagesIn, type Piece, textIn } from "../context/piece.ts";
import { plural } from "../context/text.ts";
import { appraise } from "../session/appraisal.ts";
import type { Said } from "./answer.ts";
import { drop } from "./drop.ts";
import { tokens } from "./format.ts";
import { inert } from "./notify.ts";
import { largestFirst, nameOf, sizeOf, standingOf } from "./pieces.ts";
import { pin, unpin } from "./pins.ts";
import type { Session } from "./session.ts";

/** Below these, pieces are too small to matter. */
const LISTED = 100;
/** With its frame, either fits a terminal of 24 rows. */
const ROWS = { list: 8, text: 14 };
/** What Pi's list puts around a line. */
const MARGINS = 4;

/** Resolves when the user closes it. */
export function pickAmongPieces(session: Session): Promise<void> {
	return session.ctx.ui.custom<void>(
		(tui, theme, _keys, done) => new Picker(session, theme, () => tui.terminal.columns, done),
	);
}

class Picker implements Component {
	readonly capturesViewportInput = true;
	readonly #session: Session;
	readonly #theme: Theme;
	readonly #columns: () => number;
	/** Their order stays as it was, so that the next key acts on the same piece. */
	readonly #rows: (SelectItem & { piece: Piece })[];
	readonly #list: SelectList;
	#opened: { title: string; lines: SelectList } | undefined;
	#said: Said = "";

	constructor(session: Session, theme: Theme, columns: () => number, close: () => void) {
		const { state, world } = session.look();
		const largest = largestFirst(appraise(state, world).pieces).slice(0, LISTED);
		this.#session = session;
		this.#theme = theme;
		this.#columns = columns;
		this.#rows = largest.map(({ piece }) => ({ piece, value: piece.id, label: "" }));
		this.#list = new SelectList(this.#rows, ROWS.list, getSelectListTheme());
		this.#list.onCancel = close;
		this.#list.onSelect = () => this.#open();
		this.#relabel();
	}

	handleInput(key: string): void {
		const { open } = this.#session;
		const handle = this.#list.getSelectedItem()?.value ?? "";
		this.#said = "";
		open.guarded(() => {
			if (this.#opened) this.#opened.lines.handleInput(key);
			else if (matchesKey(key, "o")) this.#open();
			else if (matchesKey(key, "d")) this.#run(drop, handle);
			else if (matchesKey(key, "p")) this.#run(open.state.preferences.pins?.includes(handle) ? unpin : pin, handle);
			else this.#list.handleInput(key);
		});
	}

	render(width: number): string[] {
		const theme = this.#theme;
		const said = this.#said;
		const border = new DynamicBorder((line) => theme.fg("border", line));
		const keys = this.#opened
			? [rawKeyHint("↑↓", "scroll"), rawKeyHint("esc", "back")]
			: [
					rawKeyHint("p", "pin or unpin"),
					rawKeyHint("d", "drop"),
					rawKeyHint("enter", "open"),
					rawKeyHint("esc", "close"),
				];
		const text = (line: string): Text => new Text(line, 1, 0);
		return [
			border,
			text(theme.bold(theme.fg("accent", this.#opened?.title ?? "The largest pieces in the context"))),
			this.#opened?.lines ?? this.#list,
			text(typeof said === "string" ? inert(said) : theme.fg("warning", inert(said.warning))),
			text(keys.join("  ")),
			border,
		].flatMap((part) => part.render(width));
	}

	invalidate(): void {}

	#run(command: (session: Session, words: string) => Said, handle: string): void {
		this.#said = command(this.#session, handle);
		this.#relabel();
	}

	#relabel(): void {
		const { state, world } = this.#session.look();
		const weighed = new Map(appraise(state, world).pieces.map((one) => [one.piece, one]));
		for (const row of this.#rows) {
			const one = weighed.get(row.piece);
			const size = tokens(one ? sizeOf(one) : 0).padStart("9.9k".length);
			const standing = one ? (standingOf(one) ?? "") : "gone";
			row.label = inert(`${size}  ${standing.padEnd("pinned".length)}  ${nameOf(row.piece, world.context)}`);
		}
	}

	#open(): void {
		const piece = this.#rows.find((row) => row === this.#list.getSelectedItem())?.piece;
		if (!piece) return;
		const { context } = this.#session.open.look();
		const images = imagesIn(piece, context.masks).length;
		const text = [textIn(piece, context.masks), images > 0 && `(${plural(images, "image")})`]
			.filter(Boolean)
			.join("\n");
		const wrapped = wrapTextWithAnsi(inert(text || "(no text)"), Math.max(this.#columns() - MARGINS, 1));
		const lines = new SelectList(
			wrapped.map((label) => ({ value: "", label })),
			ROWS.text,
			getSelectListTheme(),
		);
		lines.onCancel = lines.onSelect = () => {
			this.#opened = undefined;
		};
		this.#opened = { title: inert(`${nameOf(piece, context)} [${piece.id}]`), lines };
	}
}
