/** Pi with and without the extension, in two processes that take turns, so that a busy machine slows both alike. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Filler } from "../../src/replay/filler.ts";
import { createSimulator, type Reply, type SimRequest } from "../../src/replay/simulator/index.ts";
import type { Command, Measurement, Trial } from "./subject.ts";

export type Pair = Record<"alone" | "ours", Measurement>;

interface Subject {
	tell(command: Exclude<Command, "stop">): Promise<unknown>;
	stop(): Promise<Measurement>;
}

const ROUNDS_PER_RUN = 10;
/** A session has made over a hundred requests by 200k tokens, so that many warm the compiler and are left out. */
const WARM_UP_RUNS = 10;
const RUNS = 10;
/** The engine weighs every request but never shrinks, so both sides send the same context. */
const SAME_CONTEXT = { priority: "context", disabledMoves: ["fold"] };
const NOTES = "notes.txt";

export async function measurePair(session: string, cwd: string): Promise<Pair> {
	writeFileSync(join(cwd, NOTES), new Filler().prose(500));
	const copy = (name: string): string => {
		copyFileSync(session, join(cwd, name));
		return join(cwd, name);
	};
	const alone = await launch({ cwd, sessionFile: copy("alone.jsonl") });
	const ours = await launch({ cwd, sessionFile: copy("ours.jsonl"), thermos: SAME_CONTEXT });
	for (let run = 0; run < WARM_UP_RUNS + RUNS; run++) {
		for (const subject of [alone, ours]) {
			if (run === WARM_UP_RUNS) await subject.tell("start");
			await subject.tell("run");
		}
	}
	return { alone: await alone.stop(), ours: await ours.stop() };
}

async function launch(trial: Omit<Trial, "providerUrl">): Promise<Subject> {
	const models = { "claude-opus-5-5": { contextWindow: Infinity } };
	const simulator = createSimulator({ respond, models, keepRequests: false });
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
		async stop() {
			const measurement = (await tell("stop")) as Measurement;
			child.disconnect();
			await server.close();
			const failed = simulator.ledger.find(({ status }) => status !== 200);
			if (failed) throw new Error(`The provider refused a request: ${failed.error}`);
			return measurement;
		},
	};
}

function respond({ items }: SimRequest): Reply {
	const sincePrompt = items.slice(items.findLastIndex(({ role, kind }) => role === "user" && kind === "text"));
	const isDone = sincePrompt.filter(({ kind }) => kind === "tool_result").length >= ROUNDS_PER_RUN;
	return isDone ? { text: "Done." } : { toolCalls: [{ name: "read", arguments: { path: NOTES } }] };
}
