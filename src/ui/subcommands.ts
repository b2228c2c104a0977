/** The subcommands of `/thermos`: one entry gives a command its help, its completion and its handler. */

import { askForFolds, PRIORITY_CHOICES, setPriority, toggleQuiet, turnOff, turnOn } from "./actions.ts";
import type { Answer, Choice } from "./answer.ts";
import { turnOnCacheFlag } from "./cache-flag.ts";
import { check } from "./check.ts";
import { contextReport } from "./context-report.ts";
import { muted, type Panel, row } from "./panel.ts";
import { pin, pinChoices, unpin } from "./pins.ts";
import { previewReport } from "./preview.ts";
import { replayCommand } from "./replay.ts";
import { logReport, statusReport, whyReport } from "./reports.ts";
import type { SessionUi } from "./session-ui.ts";
import { undo } from "./undo.ts";

export interface Subcommand {
	name: string;
	/** What may follow the name, as help shows it. Without it, nothing may. */
	takes?: string;
	description: string;
	/** What Pi offers after the name. Those that do not fit what is typed are left out by the caller. */
	choices?(ui: SessionUi, typed: string): Choice[] | Promise<Choice[]>;
	/** `words` is what follows the name, trimmed. */
	run(ui: SessionUi, words: string): Answer | Promise<Answer>;
}

export const SUBCOMMANDS: Subcommand[] = [
	{
		name: "status",
		description: "What happens next, and the saving",
		run: ({ session }) => statusReport(session),
	},
	{
		name: "context",
		description: "What fills the context, and its cost",
		run: ({ session }) => contextReport(session),
	},
	{
		name: "preview",
		description: "What a summary would keep and drop",
		run: ({ session }) => previewReport(session),
	},
	{
		name: "undo",
		takes: "[--yes]",
		description: "Take back the last summary or folds",
		choices: () => [{ value: "--yes", description: "Without asking" }],
		run: ({ session }, words) => undo(session, words),
	},
	{
		name: "pin",
		takes: "<path|handle>",
		description: "Keep a file or a result in full",
		choices: ({ session }) => pinChoices(session),
		run: ({ session }, words) => pin(session, words),
	},
	{
		name: "unpin",
		takes: "<pin|--all>",
		description: "Stop keeping it",
		choices: ({ session }) => [...(session.scene().state.preferences.pins ?? []), "--all"].map((value) => ({ value })),
		run: ({ session }, words) => unpin(session, words),
	},
	{
		name: "priority",
		takes: "<value>",
		description: "context, balanced, cost or default",
		choices: () => PRIORITY_CHOICES,
		run: ({ session }, words) => setPriority(session, words),
	},
	{
		name: "why",
		takes: "[--rules]",
		description: "The reasons for the latest choices",
		choices: () => [{ value: "--rules", description: "With the names of the rules" }],
		run: ({ session }, words) => whyReport(session, words),
	},
	{
		name: "log",
		description: "What happened in this session",
		run: ({ session }) => logReport(session),
	},
	{
		name: "on",
		description: "Turn on for this session",
		run: ({ session }) => turnOn(session),
	},
	{
		name: "off",
		description: "Turn off for this session",
		run: ({ session }) => turnOff(session),
	},
	{
		name: "quiet",
		description: "Hide new cards, or show them again",
		run: ({ session }) => toggleQuiet(session),
	},
	{
		name: "fold",
		description: "Fold old outputs at the next request",
		run: ({ session }) => askForFolds(session),
	},
	{
		name: "check",
		takes: "[--yes]",
		description: "Try your provider's cache, for cents",
		choices: () => [{ value: "--yes", description: "Without asking" }],
		run: ({ session }, words) => check(session, words),
	},
	{
		name: "cache-flag",
		description: "Turn on GPT's caching on opencode-go",
		run: ({ session }) => turnOnCacheFlag(session.pi, session.ctx),
	},
	{
		name: "replay",
		takes: "[cancel]",
		description: "What your recent sessions would have saved",
		choices: () => [{ value: "cancel", description: "Stop the replay" }],
		run: ({ session }, words) => replayCommand(session, words),
	},
	{ name: "inspect", description: "Watch the statechart in a browser", run: inspect },
	{ name: "help", description: "List these commands", run: help },
];

function usageOf({ name, takes }: Subcommand): string {
	return takes ? `${name} ${takes}` : name;
}

async function inspect(ui: SessionUi): Promise<string> {
	const { ctx, log } = ui.session;
	// A headless run ends before anyone could open the page.
	if (!ctx.hasUI) return `The live inspector needs an open session. Run: pi-thermos inspect ${log.file.path}`;
	return `The inspector is open to this machine until the session closes:\n${await ui.inspectorUrl()}`;
}

function help(): Panel {
	const width = Math.max(...SUBCOMMANDS.map((subcommand) => usageOf(subcommand).length)) + 2;
	return {
		title: ["/thermos <command>", muted("status by default")],
		rows: [
			...SUBCOMMANDS.map((subcommand) => row("", [usageOf(subcommand).padEnd(width), muted(subcommand.description)])),
			row("Spend", muted("To spend nothing while you are away, set"), '"cacheWarming": "off"'),
			row("", muted("For no summaries during work, set"), '"thermos": { "disabledMoves": ["backgroundSummary"] }'),
		],
	};
}
