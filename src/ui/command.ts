/** `/thermos`: finds the subcommand, completes it, and shows its answer. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { oneLine } from "../context/text.ts";
import { safeError } from "../storage/decision-log.ts";
import { show } from "./answer.ts";
import { ECHO_CHARS } from "./format.ts";
import { inert, notify } from "./notify.ts";
import type { Session } from "./session.ts";
import { SUBCOMMANDS, type Subcommand } from "./subcommands.ts";

export async function runCommand(typed: string, ctx: ExtensionContext, session: Session | undefined): Promise<void> {
	const { name, subcommand, words = "" } = parse(typed.trim() || "status");
	if (!subcommand) {
		const names = SUBCOMMANDS.map((known) => known.name).join(", ");
		return notify(ctx, `/thermos has no "${oneLine(name, ECHO_CHARS)}". Expected one of: ${names}.`, "warning");
	}
	if (words && !subcommand.takes) return notify(ctx, `/thermos ${name} takes nothing after it.`, "warning");
	if (!session) return notify(ctx, "pi-thermos could not start in this session. /reload tries again.", "warning");
	try {
		show(ctx, await subcommand.run(session, words));
	} catch (error) {
		session.open.log.note("error", { error: safeError(error) });
		notify(ctx, `/thermos ${name} failed: ${safeError(error)}`, "warning");
	}
}

/** `words` is undefined until a space follows the name. */
function parse(typed: string): { name: string; subcommand?: Subcommand; words?: string } {
	const [, name = "", words] = /^\s*(\S*)(?:\s+(.*))?$/s.exec(typed) ?? [];
	return { name, subcommand: SUBCOMMANDS.find((known) => known.name === name), words };
}

/**
 * Pi puts an item's value in place of all that follows `/thermos`. While it shows any, Enter takes the first and runs
 * nothing, so a command that is typed in full gets none.
 */
export function complete(typed: string, session: Session | undefined): AutocompleteItem[] {
	const { name, subcommand, words } = parse(typed);
	if (words === undefined) {
		const fitting = SUBCOMMANDS.filter((known) => !subcommand && known.name.startsWith(name));
		return fitting.map(({ name: value, description }) => ({ value, label: value, description }));
	}
	const isOptional = subcommand?.takes?.startsWith("[");
	const choices = (session && (words || !isOptional) && subcommand?.choices?.(session, words.trimEnd())) || [];
	if (choices.some(({ value }) => value === words.trimEnd())) return [];
	return choices
		.filter(({ value }) => value.startsWith(words) && value === inert(value))
		.map(({ value, description = "" }) => ({
			value: `${name} ${value}`,
			label: value,
			description: inert(description),
		}));
}
