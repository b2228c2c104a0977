/** `/thermos` and its subcommands. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../context/text.ts";
import { lazy } from "../lazy.ts";
import { safeError } from "../storage/decision-log.ts";
import { askForFolds, toggleQuiet, turnOff, turnOn } from "./actions.ts";
import { notify } from "./notify.ts";
import { draw, muted, type Panel, plainText, row } from "./panel.ts";
import type { Session } from "./session.ts";
import type { SessionUi } from "./session-ui.ts";

type Answer = Panel | string | undefined;

interface Subcommand {
	name: string;
	description: string;
	run(ui: SessionUi): Answer | Promise<Answer>;
}

/** Pi leaves a column on each side of a message. */
const MARGINS = 2;
const USUAL_COLUMNS = 80;
/** Enough to recognize what was typed. */
const ECHO_CHARS = 40;

const reports = lazy(() => import("./reports.ts"));
const cacheFlag = lazy(() => import("./cache-flag.ts"));

const changing =
	(action: (session: Session) => string): Subcommand["run"] =>
	({ session, footer }) => {
		footer.updateSoon();
		return action(session);
	};

const SUBCOMMANDS: Subcommand[] = [
	{
		name: "status",
		description: "The cache, the next compaction and savings",
		run: async ({ session }) => (await reports()).statusReport(session),
	},
	{
		name: "why",
		description: "The rules and costs behind each choice",
		run: async ({ session }) => (await reports()).whyReport(session),
	},
	{
		name: "log",
		description: "What happened in this session",
		run: async ({ session }) => (await reports()).logReport(session),
	},
	{ name: "on", description: "Turn on for this session", run: changing(turnOn) },
	{ name: "off", description: "Turn off for this session", run: changing(turnOff) },
	{
		name: "quiet",
		description: "Hide new cards, or show them again",
		run: changing(toggleQuiet),
	},
	{ name: "fold", description: "Fold old outputs at the next request", run: changing(askForFolds) },
	{
		name: "cache-flag",
		description: "Turn on GPT's caching on opencode-go",
		run: async ({ session }) => (await cacheFlag()).turnOnCacheFlag(session.pi, session.ctx),
	},
	{ name: "inspect", description: "Watch the statechart in a browser", run: inspect },
	{ name: "help", description: "List these commands", run: help },
];

export function registerCommand(pi: ExtensionAPI, current: () => SessionUi | undefined): void {
	pi.registerCommand("thermos", {
		description: "The cache, compactions and what they saved",
		getArgumentCompletions: (prefix) =>
			SUBCOMMANDS.filter(({ name }) => name.startsWith(prefix.trimStart())).map(({ name, description }) => ({
				value: name,
				label: name,
				description,
			})),
		async handler(args, ctx) {
			const typed = args.trim() || "status";
			const subcommand = SUBCOMMANDS.find(({ name }) => name === typed);
			const ui = current();
			if (!subcommand) {
				const names = SUBCOMMANDS.map(({ name }) => name).join(", ");
				return notify(ctx, `/thermos has no "${oneLine(typed, ECHO_CHARS)}". Expected one of: ${names}.`, "warning");
			}
			if (!ui) return notify(ctx, "pi-thermos could not start in this session. /reload tries again.", "warning");
			try {
				show(ctx, await subcommand.run(ui));
			} catch (error) {
				ui.session.log.note("error", { error: safeError(error) });
				notify(ctx, `/thermos ${typed} failed: ${safeError(error)}`, "warning");
			}
		},
	});
}

/** A report is a message and no entry, so looking leaves the session as it is. */
function show(ctx: ExtensionContext, answer: Answer): void {
	if (answer === undefined) return;
	if (typeof answer === "string") notify(ctx, answer);
	else if (ctx.mode !== "tui") notify(ctx, plainText(answer));
	else ctx.ui.notify(draw(answer, (process.stdout.columns || USUAL_COLUMNS) - MARGINS, ctx.ui.theme).join("\n"));
}

async function inspect(ui: SessionUi): Promise<string> {
	const { ctx, log } = ui.session;
	// A headless run ends before anyone could open the page.
	if (!ctx.hasUI) return `The live inspector needs an open session. Run: pi-thermos inspect ${log.file.path}`;
	return `The inspector is open to this machine until the session closes:\n${await ui.inspectorUrl()}`;
}

function help(): Panel {
	const width = Math.max(...SUBCOMMANDS.map(({ name }) => name.length)) + 2;
	return {
		title: ["/thermos <command>", muted("status by default")],
		rows: SUBCOMMANDS.map(({ name, description }) => row("", [name.padEnd(width), muted(description)])),
	};
}
