/** `/thermos replay`. The work is done in a process of its own, which borrows the packages of the Pi that is running. */
import { type ChildProcess, fork } from "node:child_process";
import { constants, setPriority } from "node:os";
import { type ExtensionContext, getPackageDir } from "@earendil-works/pi-coding-agent";
import type { Update } from "../cli/recent.ts";
import { oneLine } from "../context/text.ts";
import { packageFile } from "../files/package.ts";
import { notify } from "./notify.ts";
import type { Session } from "./session.ts";

const LAUNCHER = packageFile("src/cli/launch.mjs");
const WIDGET = "thermos-replay";
/** Enough to show the kind of trouble. The command line lists it all. */
const SHOWN_SKIPS = 3;
const ERROR_CHARS = 300;
/** Outside the terminal each interim verdict is a message of its own, so they come no oftener than this. */
const INTERIM_MS = 30_000;

/** Aborted when the replay ends, for whatever reason. */
let running: AbortController | undefined;

function ending({ verdict, skipped }: Update): string {
	const more = skipped.length > SHOWN_SKIPS ? [`and ${skipped.length - SHOWN_SKIPS} more`] : [];
	const notes = [...skipped.slice(0, SHOWN_SKIPS), ...more].map((note) => `- ${note}`);
	return [
		...(verdict.length > 0 ? verdict : ["There is no session to replay yet. Try again after some work with Pi."]),
		...(notes.length > 0 ? ["Left out:", ...notes] : []),
	].join("\n");
}

function start(ctx: ExtensionContext): ChildProcess {
	const child = fork(LAUNCHER, ["--replay-recent", ctx.sessionManager.getSessionDir()], {
		env: { ...process.env, PI_THERMOS_PI: getPackageDir() },
		execArgv: [],
		stdio: ["ignore", "ignore", "pipe", "ipc"],
	});
	try {
		if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
	} catch {
		// Pi itself has a lower priority than that.
	}
	return child;
}

/** Shows progress and the verdict so far. Resolves with the last word once the process has ended. */
async function follow(child: ChildProcess, ctx: ExtensionContext, ended: AbortSignal): Promise<string> {
	let latest: Update = { progress: 0, verdict: [], skipped: [] };
	let errors = "";
	let toldAt = -Infinity;
	const show = (update: Update): void => {
		if (ended.aborted) return;
		const soFar = update.verdict.slice(0, 1).map((result) => `So far: ${result}`);
		const isNews = update.progress < 1 && update.verdict[0] !== latest.verdict[0];
		if (ctx.mode !== "tui" && soFar[0] && isNews && performance.now() - toldAt > INTERIM_MS) {
			toldAt = performance.now();
			notify(ctx, soFar[0]);
		}
		latest = update;
		const done = Math.floor(update.progress * 100);
		ctx.ui.setWidget(WIDGET, [`Replaying your recent sessions: ${done}%. To stop: /thermos replay cancel`, ...soFar]);
	};
	show(latest);
	child.on("message", show);
	child.stderr?.on("data", (text) => {
		errors = `${errors}${text}`.slice(-ERROR_CHARS);
	});
	const cause = await new Promise<string>((resolve) => {
		child.on("error", ({ message }) => resolve(message));
		child.on("close", (code, signal) => resolve(`its process ended with ${signal ?? `code ${code}`}`));
	});
	if (latest.progress === 1) return ending(latest);
	return [`The replay stopped early: ${oneLine(errors, ERROR_CHARS) || cause}`, ...latest.verdict].join("\n");
}

/** Returns what to tell the user. With a UI that is at once, and the verdict follows as a notice. */
async function startReplay({ pi, ctx }: Session): Promise<string | undefined> {
	if (running) return "A replay is running already. To stop it: /thermos replay cancel";
	if (process.versions.bun) return "Replay needs Pi on Node, as npm installs it. This Pi is a standalone program.";
	const child = start(ctx);
	const run = new AbortController();
	const stopWatching = pi.on("session_shutdown", () => run.abort());
	running = run;
	run.signal.addEventListener("abort", () => {
		running = undefined;
		child.kill();
		stopWatching();
		ctx.ui.setWidget(WIDGET, undefined);
	});
	const lastWord = follow(child, ctx, run.signal).then((text) => {
		if (run.signal.aborted) return undefined;
		run.abort();
		return text;
	});
	// A headless run would end first.
	if (!ctx.hasUI) return lastWord;
	void lastWord.then((text) => text && notify(ctx, text));
	return "Replaying your recent sessions with and without pi-thermos. No provider is called, and you can go on working.";
}

function cancelReplay(): string {
	if (!running) return "No replay is running.";
	running.abort();
	return "The replay was cancelled.";
}

export async function replayCommand(session: Session, words: string): Promise<string | undefined> {
	if (words === "") return startReplay(session);
	return words === "cancel" ? cancelReplay() : 'Expected "/thermos replay" or "/thermos replay cancel".';
}
