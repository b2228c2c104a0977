/** Shows what a command has to say, in a terminal, to an RPC client or on stderr. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { notify } from "./notify.ts";
import { draw, type Panel, plainText } from "./panel.ts";

export type Said = string | { warning: string };
export type Answer = Panel | Said | undefined;

/** One completion. */
export interface Choice {
	value: string;
	description?: string;
}

/** Pi leaves a column on each side of a message. */
const MARGINS = 2;
const USUAL_COLUMNS = 80;

/** A report is a message and no entry, so looking leaves the session as it is. */
export function show(ctx: ExtensionContext, answer: Answer): void {
	if (answer === undefined) return;
	if (typeof answer === "string") notify(ctx, answer);
	else if ("warning" in answer) notify(ctx, answer.warning, "warning");
	else if (ctx.mode !== "tui") notify(ctx, plainText(answer));
	else ctx.ui.notify(draw(answer, (process.stdout.columns || USUAL_COLUMNS) - MARGINS, ctx.ui.theme).join("\n"));
}
