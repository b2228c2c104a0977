/** The subcommands of `/thermos`: one entry gives a command its help, its completion and its handler. */

import { PRIORITY_CHOICES, setPriority, toggleQuiet, turnOff, turnOn } from "./actions.ts";
import type { Answer, Choice } from "./answer.ts";
import { turnOnCacheFlag } from "./cache-flag.ts";
import { check } from "./check.ts";
import { contextCommand } from "./context-report.ts";
import { drop, dropChoices, fold } from "./drop.ts";
import { missesReport } from "./misses.ts";
import { muted, type Panel, row } from "./panel.ts";
import { pin, pinChoices, unpin } from "./pins.ts";
import { previewReport } from "./preview.ts";
import { replayCommand } from "./replay.ts";
import { logReport, statusReport } from "./reports.ts";
import type { Session } from "./session.ts";
import { undo } from "./undo.ts";
import { whyReport } from "./why.ts";

export interface Subcommand {
	name: string;
	/** What may follow the name, as help shows it. Without it, nothing may. */
	takes?: string;
	description: string;
	/** What Pi offers after the name. Those that do not fit what is typed are left out by the caller. */
	choices?(session: Session, typed: string): Choice[];
	/** `words` is what follows the name, trimmed. */
	run(session: Session, words: string): Answer | Promise<Answer>;
}

export const SUBCOMMANDS: Subcommand[] = [
	{
		name: "status",
		description: "What happens next, and the saving",
		run: statusReport,
	},
	{
		name: "context",
		description: "What fills the context; pin or drop it",
		run: contextCommand,
	},
	{
		name: "preview",
		description: "What a summary would keep and drop",
		run: previewReport,
	},
	{
		name: "undo",
		takes: "[--yes]",
		description: "Take back the last summary, fold or drop",
		run: undo,
	},
	{
		name: "drop",
		takes: "<path|handle>",
		description: "Take results out of the context",
		choices: dropChoices,
		run: drop,
	},
	{
		name: "pin",
		takes: "<path|handle>",
		description: "Keep it in full, or bring it back",
		choices: pinChoices,
		run: pin,
	},
	{
		name: "unpin",
		takes: "<pin|--all>",
		description: "Stop keeping it",
		choices: ({ open }) => [...(open.state.preferences.pins ?? []), "--all"].map((value) => ({ value })),
		run: unpin,
	},
	{
		name: "priority",
		takes: "<value>",
		description: "context, balanced, cost or default",
		choices: () => PRIORITY_CHOICES,
		run: setPriority,
	},
	{
		name: "why",
		takes: "[--rules]",
		description: "The reasons for the latest choices",
		choices: () => [{ value: "--rules", description: "With the names of the rules" }],
		run: whyReport,
	},
	{
		name: "misses",
		description: "Why the cache was missed, and the cost",
		run: missesReport,
	},
	{
		name: "log",
		description: "What happened in this session",
		run: logReport,
	},
	{
		name: "on",
		description: "Turn on for this session",
		run: turnOn,
	},
	{
		name: "off",
		description: "Turn off for this session",
		run: turnOff,
	},
	{
		name: "quiet",
		description: "Hide new cards, or show them again",
		run: toggleQuiet,
	},
	{
		name: "fold",
		description: "Fold old outputs at the next request",
		run: fold,
	},
	{
		name: "check",
		takes: "[--yes]",
		description: "Try your provider's cache, for cents",
		run: check,
	},
	{
		name: "cache-flag",
		takes: "[--yes]",
		description: "Turn on GPT's caching on opencode-go",
		run: turnOnCacheFlag,
	},
	{
		name: "replay",
		takes: "[cancel]",
		description: "What your recent sessions would have saved",
		choices: () => [{ value: "cancel", description: "Stop the replay" }],
		run: replayCommand,
	},
	{ name: "inspect", description: "Watch each decision in a browser", run: inspect },
	{ name: "help", description: "List these commands", run: help },
];

function usageOf({ name, takes }: Subcommand): string {
	return takes ? `${name} ${takes}` : name;
}

async function inspect(session: Session): Promise<string> {
	const { ctx, log } = session.open;
	// A headless run ends before anyone could open the page.
	if (!ctx.hasUI) return `The live inspector needs an open session. Run: pi-thermos inspect ${log.file.path}`;
	return `The inspector is open to this machine until the session closes:\n${await session.inspectorUrl()}`;
}

function help(): Panel {
	const width = Math.max(...SUBCOMMANDS.map((subcommand) => usageOf(subcommand).length)) + 2;
	return {
		title: ["/thermos <command>", muted("status by default")],
		rows: [
			...SUBCOMMANDS.map((subcommand) => row("", [usageOf(subcommand).padEnd(width), muted(subcommand.description)])),
			row("Spend", [muted("To spend nothing while you are away, set "), '"cacheWarming": "off"']),
			row("", [muted("For no summaries during work, set "), '"thermos": { "disabledMoves": ["backgroundSummary"] }']),
		],
	};
}
