/** Pi with and without the extension, in two processes that take turns, so that a busy machine slows both alike. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { createSimulator, type Reply, type SimRequest } from "../../src/replay/simulator/index.ts";
import { summaryFor } from "../../src/replay/summaries.ts";
import type { Command, Measurement, Trial } from "./subject.ts";

export type Pair = Record<"alone" | "ours", Measurement>;

/** The replies that are measured: those after `from`, up to `to`. */
export interface Stretch {
	from: number;
	to: number;
}

interface Subject {
	tell(command: Command): Promise<unknown>;
	quit(): Promise<void>;
}

/** All but the last call a tool. */
const REPLIES_PER_RUN = 10;

/** Each side goes on with its own copy of the session. Returns a pair for each stretch. */
export async function measurePair(
	{ thermos, ...trial }: Omit<Trial, "providerUrl">,
	stretches: Stretch[],
): Promise<Pair[]> {
	const copy = (name: string): string => {
		copyFileSync(trial.sessionFile, join(trial.cwd, name));
		return join(trial.cwd, name);
	};
	const alone = await launch({ ...trial, sessionFile: copy("alone.jsonl") });
	const ours = await launch({ ...trial, sessionFile: copy("ours.jsonl"), thermos });
	const tellBoth = async (command: Command) => ({ alone: await alone.tell(command), ours: await ours.tell(command) });
	const pairs: Pair[] = [];
	let replies = 0;
	for (const { from, to } of stretches) {
		for (; replies < from; replies += REPLIES_PER_RUN) await tellBoth("run");
		await tellBoth("start");
		for (; replies < to; replies += REPLIES_PER_RUN) await tellBoth("run");
		pairs.push((await tellBoth("stop")) as Pair);
	}
	await Promise.all([alone.quit(), ours.quit()]);
	return pairs;
}

async function launch(trial: Omit<Trial, "providerUrl">): Promise<Subject> {
	const models = { "claude-opus-5-5": { contextWindow: Infinity } };
	const simulator = createSimulator({ respond: scriptedModel(), models, keepRequests: false });
	const server = await simulator.listen();
	const argument = JSON.stringify({ ...trial, providerUrl: server.url });
	const child = fork(join(import.meta.dirname, "subject.ts"), [argument], { execArgv: ["--expose-gc"] });
	child.on("exit", (code) => {
		if (code !== 0) throw new Error(`Pi's process ended with ${code}`);
	});
	await once(child, "message");
	const tell = async (command: Command): Promise<unknown> => {
		child.send(command);
		return (await once(child, "message"))[0];
	};
	return {
		tell,
		async quit() {
			await tell("quit");
			child.disconnect();
			await server.close();
			const failed = simulator.ledger.find(({ status, aborted }) => status !== 200 && !aborted);
			if (failed) throw new Error(`The provider refused a request: ${failed.error}`);
		},
	};
}

/** A project has only so many files. */
const FILES = 200;

function scriptedModel(): (request: SimRequest) => Reply {
	let replies = 0;
	return (request) => {
		const summary = summaryFor(request);
		// The clock is real here.
		if (summary) return { ...summary, latencyMs: undefined };
		if (++replies % REPLIES_PER_RUN === 0) return { text: "Done." };
		return { toolCalls: [{ name: "read", arguments: { path: `src/part-${replies % FILES}.ts` } }] };
	};
}
