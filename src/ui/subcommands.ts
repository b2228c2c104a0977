/** The subcommands of `/thermos`: one entry gives a command its help, its completion and its handler. */
import { lazy } from "../lazy.ts";
import type { Answer, Choice } from "./answer.ts";
import { muted, type Panel, row } from "./panel.ts";
import type { SessionUi } from "./session-ui.ts";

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

// Handlers load at their first use, so that they add nothing to Pi's start.
const reports = lazy(() => import("./reports.ts"));
const contextReport = lazy(() => import("./context-report.ts"));
const preview = lazy(() => import("./preview.ts"));
const undo = lazy(() => import("./undo.ts"));
const pins = lazy(() => import("./pins.ts"));
const actions = lazy(() => import("./actions.ts"));
const replay = lazy(() => import("./replay.ts"));
const check = lazy(() => import("./check.ts"));
const cacheFlag = lazy(() => import("./cache-flag.ts"));

export const SUBCOMMANDS: Subcommand[] = [
	{
		name: "status",
		description: "What happens next, and the saving",
		run: async ({ session }) => (await reports()).statusReport(session),
	},
	{
		name: "context",
		description: "What fills the context, and its cost",
		run: async ({ session }) => (await contextReport()).contextReport(session),
	},
	{
		name: "preview",
		description: "What a summary would keep and drop",
		run: async ({ session }) => (await preview()).previewReport(session),
	},
	{
		name: "undo",
		takes: "[--yes]",
		description: "Take back the last summary or folds",
		choices: () => [{ value: "--yes", description: "Without asking" }],
		run: async ({ session }, words) => (await undo()).undo(session, words),
	},
	{
		name: "pin",
		takes: "<path|handle>",
		description: "Keep a file or a result in full",
		choices: async ({ session }) => (await pins()).pinChoices(session),
		run: async ({ session }, words) => (await pins()).pin(session, words),
	},
	{
		name: "unpin",
		takes: "<pin|--all>",
		description: "Stop keeping it",
		choices: ({ session }) => [...(session.scene().state.preferences.pins ?? []), "--all"].map((value) => ({ value })),
		run: async ({ session }, words) => (await pins()).unpin(session, words),
	},
	{
		name: "priority",
		takes: "<value>",
		description: "context, balanced, cost or default",
		choices: async () => (await actions()).PRIORITY_CHOICES,
		run: async ({ session }, words) => (await actions()).setPriority(session, words),
	},
	{
		name: "why",
		takes: "[--rules]",
		description: "The reasons for the latest choices",
		choices: () => [{ value: "--rules", description: "With the names of the rules" }],
		run: async ({ session }, words) => (await reports()).whyReport(session, words),
	},
	{
		name: "log",
		description: "What happened in this session",
		run: async ({ session }) => (await reports()).logReport(session),
	},
	{
		name: "on",
		description: "Turn on for this session",
		run: async ({ session }) => (await actions()).turnOn(session),
	},
	{
		name: "off",
		description: "Turn off for this session",
		run: async ({ session }) => (await actions()).turnOff(session),
	},
	{
		name: "quiet",
		description: "Hide new cards, or show them again",
		run: async ({ session }) => (await actions()).toggleQuiet(session),
	},
	{
		name: "fold",
		description: "Fold old outputs at the next request",
		run: async ({ session }) => (await actions()).askForFolds(session),
	},
	{
		name: "check",
		takes: "[--yes]",
		description: "Try your provider's cache, for cents",
		choices: () => [{ value: "--yes", description: "Without asking" }],
		run: async ({ session }, words) => (await check()).check(session, words),
	},
	{
		name: "cache-flag",
		description: "Turn on GPT's caching on opencode-go",
		run: async ({ session }) => (await cacheFlag()).turnOnCacheFlag(session.pi, session.ctx),
	},
	{
		name: "replay",
		takes: "[cancel]",
		description: "What your recent sessions would have saved",
		choices: () => [{ value: "cancel", description: "Stop the replay" }],
		run: async ({ session }, words) => (await replay()).replayCommand(session, words),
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
