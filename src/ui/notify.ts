import { stripVTControlCharacters } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Text from a session, a provider or a file, with nothing left in it that a terminal would act on or reorder. */
export function inert(text: string): string {
	return stripVTControlCharacters(text).replace(/[^\P{Cc}\n]|[\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, " ");
}

/** Print and JSON mode have no UI, and their stdout is the model's. */
export function notify(ctx: ExtensionContext, message: string, level: "info" | "warning" = "info"): void {
	try {
		if (ctx.hasUI) ctx.ui.notify(inert(message), level);
		else process.stderr.write(`${inert(message)}\n`);
	} catch {
		// A context throws once its session is gone, and then there is nobody to tell.
	}
}
