/** The `pi` executable with the extension, in real time, against a simulator on the loopback interface. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { RpcClient } from "@earendil-works/pi-coding-agent";
import { onTestFinished, vi } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { writeAgentDir } from "../../src/replay/agent-dir.ts";
import { Filler } from "../../src/replay/filler.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { asksForSummary, authorOf, CLAUDE, NARRATIVE } from "./scenario.ts";
import { scratchFolder } from "./scratch-folder.ts";

const PI = join(ROOT, "node_modules/.bin/pi");
const ARGS = ["-e", ROOT, "--no-skills", "--no-context-files"];
/** Long enough for a busy machine, and well short of any timer of the engine's. */
const PATIENCE_MS = 60_000;

/** Each is about 5,000 tokens. */
export const REPORTS = ["a.txt", "b.txt", "c.txt", "d.txt", "e.txt", "f.txt"];
export const READ_ALL = `Read ${REPORTS.join(" ")}`;

const CALLS = {
	Read: (path) => ({ name: "read", arguments: { path } }),
	Recall: (handle) => ({ name: "recall", arguments: { handle } }),
	// Runs for as long as the Pi that started it.
	Watch: () => ({ name: "bash", arguments: { command: "while kill -0 $PPID; do sleep 0.1; done" } }),
};

/** The model takes a prompt as a verb and a list, and makes one call a turn for each item. */
function obey({ items, lastUserText }) {
	const [verb, ...subjects] = lastUserText.split(" ");
	const sincePrompt = items.slice(items.findLastIndex(({ role, kind }) => role === "user" && kind === "text"));
	const subject = subjects[sincePrompt.filter(({ kind }) => kind === "tool_result").length];
	return subject && verb in CALLS ? { toolCalls: [CALLS[verb](subject)] } : { text: "Done." };
}

export const until = (condition) => vi.waitUntil(condition, { timeout: PATIENCE_MS });

/** A summary takes `summaryMs`, counted from when the promise `summaryStarts` resolves. */
export async function listeningSimulator({ summaryMs = 0, summaryStarts } = {}) {
	const summarize = () => Promise.resolve(summaryStarts).then(() => ({ text: NARRATIVE, latencyMs: summaryMs }));
	const sim = createSimulator({ respond: (request) => (asksForSummary(request) ? summarize() : obey(request)) });
	const { url, close } = await sim.listen();
	onTestFinished(close);
	const sent = (author) => sim.ledger.filter(({ request }) => request && authorOf(request) === author);
	return { ...sim, url, sent };
}

/** An agent folder and a project, both with a space and an accent in their paths, on which Pi can be started. */
export async function workplace({ thermos, models, ...timing } = {}) {
	const sim = await listeningSimulator(timing);
	const home = join(scratchFolder(), "chez Zoë");
	const cwd = join(home, "project");
	const connectionsFile = join(home, "connections");
	const agentDir = join(home, "agent");
	const agent = writeAgentDir({ model: CLAUDE, baseUrl: sim.url, agentDir, models, settings: { thermos } });
	const filler = new Filler();
	mkdirSync(cwd);
	for (const name of REPORTS) writeFileSync(join(cwd, name), filler.output(16_000, 200).text);
	const env = {
		// RpcClient hands down the whole environment, keys and proxies included.
		...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
		...agent.env,
		PATH: process.env.PATH,
		HOME: home,
		NODE_OPTIONS: `--import=${new URL("record-connections.mjs", import.meta.url)}`,
		CONNECTIONS_FILE: connectionsFile,
	};

	return {
		sim,
		cwd,
		agentDir,
		/** Every `host:port` that a process has connected to. */
		connections: () => new Set(readFileSync(connectionsFile, "utf8").trimEnd().split("\n")),

		/** Runs `pi -p`, and rejects unless it exits by itself with 0. */
		print(...args) {
			const options = { cwd, env, timeout: PATIENCE_MS, killSignal: "SIGKILL" };
			const running = promisify(execFile)(process.execPath, [PI, ...ARGS, "-p", ...args], options);
			running.child.stdin.end();
			return running;
		},

		async start(...args) {
			const client = new RpcClient({ cliPath: PI, cwd, env, args: [...ARGS, ...args] });
			const events = [];
			client.onEvent((event) => events.push(event));
			onTestFinished(() => client.stop());
			await client.start();
			const { sessionFile } = await client.getState();
			return {
				client,
				events,
				sessionFile,
				ask: (text) => client.promptAndWait(text, undefined, PATIENCE_MS),
				async kill() {
					client.process.kill("SIGKILL");
					await once(client.process, "exit");
				},
			};
		},
	};
}

/** The lines of a JSON Lines file that are written to their end. */
export function linesOf(file) {
	const lines = readFileSync(file, "utf8").split("\n").slice(0, -1);
	return lines.filter(Boolean).map((line) => JSON.parse(line));
}
