/** A recall as one compact row, in place of a tool's box. */
import type { ToolRenderers } from "@earendil-works/pi-coding-agent";
import { Container } from "@earendil-works/pi-tui";
import { Type } from "typebox";
import { Value } from "typebox/value";
import { imagesOf, textOf } from "../context/messages.ts";
import { oneLine, plural } from "../context/text.ts";
import { muted, type Panel, PanelView, type Phrase, row, span } from "./panel.ts";

/** A pattern or an error, on about one line. */
const QUOTE_CHARS = 80;

const DetailsSchema = Type.Object({
	thermosRecall: Type.Literal(1),
	items: Type.Array(
		Type.Object({ label: Type.String(), lines: Type.Number(), totalLines: Type.Number(), whole: Type.Boolean() }),
	),
	grep: Type.Optional(Type.String()),
	more: Type.Boolean(),
});

export const recallRow = {
	renderShell: "self",
	renderCall: (_args, theme, { isPartial }) =>
		isPartial ? new PanelView({ title: [muted("Recalling…")], rows: [] }, theme) : new Container(),
	renderResult({ content, details }, { expanded }, theme, { isError }) {
		const text = textOf(content);
		const title = isError ? [span("error", "Recall failed"), muted(oneLine(text, QUOTE_CHARS))] : titleOf(details);
		const images = imagesOf(content).length;
		const panel: Panel = {
			title: [...title, images > 0 && muted(plural(images, "image"))],
			rows: expanded ? text.split("\n").map((line) => row("", span("toolOutput", line))) : [],
		};
		return new PanelView(panel, theme);
	},
} satisfies ToolRenderers;

function titleOf(details: unknown): Phrase[] {
	if (!Value.Check(DetailsSchema, details)) return ["Recalled"];
	const { items, grep, more } = details;
	const sum = (field: "lines" | "totalLines"): number => items.reduce((total, item) => total + item[field], 0);
	const subject = (items.length === 1 && items[0]?.label) || plural(items.length, "output");
	const all = plural(sum("totalLines"), "line");
	const pattern = grep !== undefined && muted(`/${oneLine(grep, QUOTE_CHARS)}/`);
	if (items.length === 0) return ["Recalled nothing", pattern];
	const share = items.every(({ whole }) => whole) ? all : `${sum("lines")} of ${all}`;
	return [`Recalled ${subject}`, pattern, muted(share), more && muted("more to come")];
}
