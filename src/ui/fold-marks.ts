/** Marks the tool calls whose output the model no longer has in view. The output itself stays on screen. */
import type { Theme, ToolRenderers } from "@earendil-works/pi-coding-agent";
import { type Component, Text, truncateToWidth, visibleWidth } from "@earendil-works/pi-tui";
import { type Call, labelOf } from "../context/calls.ts";
import type { Context } from "../context/piece.ts";
import { inert } from "./notify.ts";

type RenderCall = NonNullable<ToolRenderers["renderCall"]>;

const MARK = "  ▸ folded";
/** Pi draws its default for a renderer that throws, and offers no other way to ask for it. */
const USE_DEFAULT = new Error("Not folded");

export class FoldMarks {
	/** By call id. Servers reuse ids, so a call must match the label too. */
	#labels = new Map<string, Set<string>>();
	/** Redraws the calls that Pi draws by default, which cannot look for themselves at each frame. */
	readonly #redraw = new Map<string, () => void>();
	#lastChange: unknown;

	follow({ shown, changes }: Context): void {
		if (changes.at(-1) === this.#lastChange) return;
		this.#lastChange = changes.at(-1);
		const before = this.#labels;
		this.#labels = new Map();
		for (const { state, call } of shown) {
			if (state === "folded" && call)
				this.#labels.set(call.id, (this.#labels.get(call.id) ?? new Set<string>()).add(labelOf(call)));
		}
		for (const id of new Set([...before.keys(), ...this.#labels.keys()])) this.#redraw.get(id)?.();
	}

	wrap(name: string, renderers: ToolRenderers): ToolRenderers {
		const renderCall: RenderCall = (args, theme, context) => {
			const { toolCallId, lastComponent } = context;
			const call = { name, arguments: args ?? {} } as Call;
			const isFolded = (): boolean => this.#labels.get(toolCallId)?.has(labelOf(call)) ?? false;
			if (renderers.renderCall) {
				const last = lastComponent instanceof Marked ? lastComponent.inner : lastComponent;
				return new Marked(renderers.renderCall(args, theme, { ...context, lastComponent: last }), theme, isFolded);
			}
			this.#redraw.set(toolCallId, context.invalidate);
			if (!isFolded()) throw USE_DEFAULT;
			return new Marked(new Text(theme.fg("toolTitle", inert(labelOf(call))), 0, 0), theme, isFolded);
		};
		return { ...renderers, renderCall };
	}
}

class Marked implements Component {
	readonly inner: Component;
	readonly handleMouse: Component["handleMouse"];
	readonly #theme: Theme;
	readonly #isFolded: () => boolean;
	#drawn: { from: readonly string[]; lines: string[] } | undefined;

	constructor(inner: Component, theme: Theme, isFolded: () => boolean) {
		this.inner = inner;
		this.handleMouse = inner.handleMouse?.bind(inner);
		this.#theme = theme;
		this.#isFolded = isFolded;
	}

	render(width: number): readonly string[] {
		const from = this.inner.render(width);
		if (!this.#isFolded()) return from;
		if (this.#drawn?.from !== from) this.#drawn = { from, lines: marked(from, this.#theme.fg("dim", MARK), width) };
		return this.#drawn.lines;
	}

	invalidate(): void {
		this.#drawn = undefined;
		this.inner.invalidate();
	}
}

/** After the first line if there is room, else below the last. */
function marked(lines: readonly string[], mark: string, width: number): string[] {
	const first = `${lines[0]?.trimEnd() ?? ""}${mark}`;
	if (visibleWidth(first) <= width) return [first, ...lines.slice(1)];
	return [...lines, truncateToWidth(mark, width, "")];
}
