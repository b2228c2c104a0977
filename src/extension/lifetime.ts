/** Opens a session and closes it. */
import { readFileSync, statSync } from "node:fs";
import { registerSessionResourceCleanup } from "@earendil-works/pi-ai";
import {
	type ExtensionContext,
	getAgentDir,
	parseSessionEntries,
	type SessionEntry,
	type SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import type { Entries } from "../session/input.ts";
import { purgeParked } from "../storage/parked.ts";
import { loadSettings } from "../storage/settings.ts";
import { type Preferences, storedIn } from "../storage/stored.ts";
import { backstageOf } from "./backstage.ts";
import { OpenSession } from "./open-session.ts";
import { purgeRecallFiles } from "./recall-files.ts";
import { Run } from "./run.ts";

export interface Opened {
	open: OpenSession;
	run: Run;
	/** `exits` says that the process is ending by itself, and so could wait. */
	close(exits: boolean): Promise<void>;
}

const PREFERENCES_MARK = '"customType":"thermos:preferences"';

export function openSession(
	ctx: ExtensionContext,
	{ reason, previousSessionFile }: SessionStartEvent,
	onDispose: () => void,
): Opened {
	const backstage = backstageOf(ctx);
	if (!backstage) throw new Error("this version of Pi keeps its session out of reach");
	const agentDir = getAgentDir();
	const { settings, problems } = loadSettings(agentDir, { cwd: ctx.cwd, trusted: ctx.isProjectTrusted() });
	const open = new OpenSession(ctx, backstage, settings);
	const run = new Run(open);
	backstage.surround(run);
	for (const problem of problems) open.tell(problem, "warning");

	// A fork shares its parent's prefix, which the parent's last request renewed.
	const parent = reason === "fork" && previousSessionFile && statSync(previousSessionFile, { throwIfNoEntry: false });
	const all = ctx.sessionManager.getEntries();
	const inherited = open.guarded(() => inheritedBy(ctx.sessionManager, all));
	open.dispatch({
		type: "open",
		all,
		branch: branchOf(open),
		inherited,
		renewedAt: parent ? Math.min(parent.mtimeMs, Date.now()) : undefined,
	});
	run.lookAround();
	for (const purge of [purgeRecallFiles(), purgeParked(agentDir)]) purge.catch((error) => open.report(error));

	const end = (): Promise<unknown> => {
		forget();
		open.dispatch({ type: "closing", mayWait: false });
		open.dispatch({ type: "shutdown" });
		backstage.close();
		return Promise.all([open.save(), open.log.file.flush()]);
	};
	// An SDK host's `dispose()` raises no event, but Pi tells providers of it.
	const forget = registerSessionResourceCleanup(() => {
		if (!isStale(ctx)) return;
		void end();
		onDispose();
	});
	return {
		open,
		run,
		async close(exits) {
			if (exits && open.state.job) await finishJob(open);
			await end();
		},
	};
}

export function branchOf(open: OpenSession): Entries {
	return [...open.backstage.session.sessionManager.getBranch(), ...open.parkedHere()];
}

async function finishJob(open: OpenSession): Promise<void> {
	open.dispatch({ type: "closing", mayWait: true });
	// Our timers never keep the process alive, and this wait has to.
	const alive = setInterval(() => {}, 1000);
	await open.effects.finishing;
	clearInterval(alive);
}

function isStale(ctx: ExtensionContext): boolean {
	try {
		return !ctx.cwd;
	} catch {
		return true;
	}
}

/** A fork copies only the entries before its point, but what the user had chosen by the time of forking still holds. */
function inheritedBy(
	sessions: ExtensionContext["sessionManager"],
	entries: readonly SessionEntry[],
): Preferences | undefined {
	const { parentSession, timestamp = "" } = sessions.getHeader() ?? {};
	const isUsed = entries.some(
		(entry) => entry.timestamp > timestamp && (entry.type === "message" || entry.type === "custom"),
	);
	if (!parentSession || isUsed || !statSync(parentSession, { throwIfNoEntry: false })?.isFile()) return undefined;
	const file = readFileSync(parentSession);
	for (let at = file.lastIndexOf(PREFERENCES_MARK); at > 0; at = file.lastIndexOf(PREFERENCES_MARK, at - 1)) {
		const [entry] = parseSessionEntries(file.toString("utf8", file.lastIndexOf("\n", at) + 1, file.indexOf("\n", at)));
		const preferences =
			entry && entry.type !== "session" && entry.timestamp <= timestamp && storedIn(entry, "thermos:preferences");
		if (preferences) return preferences;
	}
	return undefined;
}
