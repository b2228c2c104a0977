/** `/thermos`: finds the subcommand, completes it, and shows its answer. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { oneLine } from "../context/text.ts";
import { safeError } from "../storage/decision-log.ts";
import { show } from "./answer.ts";
import { ECHO_CHARS } from "./format.ts";
import { inert, notify } from "./notify.ts";
import type { SessionUi } from "./session-ui.ts";
import { SUBCOMMANDS, type Subcommand } from "./subcommands.ts";

export function registerCommand(pi: ExtensionAPI, current: () => SessionUi | undefined): void {
	pi.registerCommand("thermos", {
		description: "What fills the context, what happens next, and what was saved",
		getArgumentCompletions: (prefix) => complete(prefix, current()),
		async handler(args, ctx) {
			const { name, subcommand, words = "" } = parse(args.trim() || "status");
			const ui = current();
			if (!subcommand) {
				const names = SUBCOMMANDS.map((known) => known.name).join(", ");
				return notify(ctx, `/thermos has no "${oneLine(name, ECHO_CHARS)}". Expected one of: ${names}.`, "warning");
			}
			if (words && !subcommand.takes) return notify(ctx, `/thermos ${name} takes nothing after it.`, "warning");
			if (!ui) return notify(ctx, "pi-thermos could not start in this session. /reload tries again.", "warning");
			try {
				show(ctx, await subcommand.run(ui, words));
			} catch (error) {
				ui.session.log.note("error", { error: safeError(error) });
				notify(ctx, `/thermos ${name} failed: ${safeError(error)}`, "warning");
			}
			ui.footer.updateSoon();
		},
	});
}

/** `words` is undefined until a space follows the name. */
function parse(typed: string): { name: string; subcommand?: Subcommand; words?: string } {
	const [, name = "", words] = /^\s*(\S*)(?:\s+(.*))?$/s.exec(typed) ?? [];
	return { name, subcommand: SUBCOMMANDS.find((known) => known.name === name), words };
}

/** Pi puts an item's value in place of all that follows `/thermos`. */
async function complete(typed: string, ui: SessionUi | undefined): Promise<AutocompleteItem[]> {
	const { name, subcommand, words } = parse(typed);
	if (words === undefined) {
		const fitting = SUBCOMMANDS.filter((known) => known.name.startsWith(name));
		return fitting.map(({ name: value, description }) => ({ value, label: value, description }));
	}
	const choices = (ui && (await subcommand?.choices?.(ui, words))) ?? [];
	return choices
		.filter(({ value }) => value.startsWith(words) && value === inert(value))
		.map(({ value, description = "" }) => ({
			value: `${name} ${value}`,
			label: value,
			description: inert(description),
		}));
}
