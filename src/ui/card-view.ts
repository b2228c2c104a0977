/** Cards in the transcript. Pi's key expands all of them, and a click expands one. */
import type { EntryRenderer } from "@earendil-works/pi-coding-agent";
import { MouseRegion } from "@earendil-works/pi-tui";
import { cardIn } from "../storage/card-data.ts";
import { storedIn } from "../storage/stored.ts";
import { type Card, cardOf, undoPanel } from "./card-panels.ts";
import { muted, type Panel, PanelView, section, span } from "./panel.ts";

const UNREADABLE: Panel = { title: [muted("This card is damaged, or from another version")], rows: [] };

export const renderCard: EntryRenderer = (entry, { expanded, keyText }, theme) => {
	const data = cardIn(entry);
	if (!data) return new PanelView(UNREADABLE, theme);
	if (data.quiet && !("reason" in data)) return undefined;

	const card = cardOf(data);
	// A fallback gives its reason at a glance.
	const why = section("Why", "reason" in data ? [] : card.why);
	const panel = (open: boolean): Panel =>
		open ? { ...card, rows: [...card.rows, ...why, ...card.evidence] } : withHint(card, keyText("app.tools.expand"));
	let open = expanded;
	const view = new PanelView(panel(open), theme);
	return new MouseRegion(view, ({ type, button }) => {
		if (type !== "click" || button !== "left") return undefined;
		open = !open;
		view.show(panel(open));
		return { handled: true };
	});
};

export const renderUndo: EntryRenderer = (entry, _options, theme) => {
	const undo = storedIn(entry, "thermos:undo");
	return new PanelView(undo ? undoPanel(undo) : UNREADABLE, theme);
};

/** The hint ends the last line that has text. A fold's line is too short for more than the key. */
function withHint(card: Card, key: string): Panel {
	const rows = card.rows.filter(({ phrases }) => phrases.some(Boolean));
	const last = rows.pop();
	if (!key) return card;
	if (!last) return { ...card, title: [...card.title, span("dim", key)] };
	return { ...card, rows: [...rows, { ...last, phrases: [...last.phrases, span("dim", `${key} for why`)] }] };
}
