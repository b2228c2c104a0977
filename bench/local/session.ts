/** One scripted session of file reads, through the real Pi and the real server. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Filler } from "../../src/replay/filler.ts";
import { LOCAL_MODEL, LOCAL_SUMMARY_TOKENS, localModels } from "../../src/replay/local.ts";
import { PLAIN_PI, piOptionsFor, thermosPolicy } from "../../src/replay/policies.ts";
import type { Reply } from "../../src/replay/simulator/index.ts";
import { Stage } from "../../src/replay/stage.ts";
import { summaryFor } from "../../src/replay/summaries.ts";
import { LlamaServer } from "./llama-server.ts";
import { type ChatRequest, SlowMachine } from "./slow-machine.ts";

export interface Setup {
	window: number;
	/** For each prompt, how many files are read, and how long the user then stays away. */
	runs: { reads: number; pauseMs: number }[];
	fileTokens: number;
	thinks?: boolean;
	/** The server's own default is four slots that share one window. Otherwise it gets one. */
	defaultSlots?: boolean;
}

export interface Contender {
	thermos: boolean;
	/** Pi's setting. */
	compaction?: { reserveTokens?: number; keepRecentTokens?: number };
}

export interface Result {
	/** From each prompt until Pi has settled. */
	waitedMs: number;
	evaluated: number;
	generated: number;
	compactions: number;
	/** Requests that the server answered with an error. */
	failed: number;
	/** Runs that ended before their answer. */
	unfinished: number;
}

const THINKING_TOKENS = 60;
const ANSWER_TOKENS = 60;
const CHARS_PER_LINE = 80;
const SAMPLE_CHARS = 8000;

export function lastUserText({ messages }: ChatRequest): string {
	const content = messages.findLast(({ role }) => role === "user")?.content ?? "";
	return typeof content === "string" ? content : (content.at(-1)?.text ?? "");
}

/** For each run, the model's replies. Writes the files that they read. */
async function writeRuns(setup: Setup, server: LlamaServer, cwd: string, prose: number): Promise<Reply[][]> {
	const filler = new Filler();
	const code = (chars: number): string => filler.output(Math.round(chars), Math.ceil(chars / CHARS_PER_LINE)).text;
	const fileChars = (setup.fileTokens * SAMPLE_CHARS) / (await server.tokenize(code(SAMPLE_CHARS))).length;
	const say = (tokens: number): string => filler.prose(Math.round(tokens * prose));
	const think = (): string | undefined => (setup.thinks ? say(THINKING_TOKENS) : undefined);
	return setup.runs.map(({ reads }, run) => [
		...Array.from({ length: reads }, (_, read) => {
			const path = `${run}-${read}.txt`;
			writeFileSync(join(cwd, path), code(fileChars));
			return { thinking: think(), text: "And then.", toolCalls: [{ name: "read", arguments: { path } }] };
		}),
		{ thinking: think(), text: say(ANSWER_TOKENS) },
	]);
}

async function playOn(server: LlamaServer, setup: Setup, contender: Contender, folder: string): Promise<Result> {
	const cwd = join(folder, "project");
	mkdirSync(cwd);
	const prose = SAMPLE_CHARS / (await server.tokenize(new Filler().prose(SAMPLE_CHARS))).length;
	const runs = await writeRuns(setup, server, cwd, prose);
	const { total_slots: slots } = await (await server.ask("/props")).json();
	let due: Reply[] = [];
	const machine = new SlowMachine(server, slots, (request) => {
		const summary = summaryFor({ lastUserText: lastUserText(request) }, LOCAL_SUMMARY_TOKENS, prose);
		return summary ?? due[0] ?? { text: "." };
	});

	const stage = new Stage(join(folder, "agent"));
	try {
		stage.set({
			...piOptionsFor(contender.thermos ? thermosPolicy("balanced") : PLAIN_PI, setup.window),
			settings: { compaction: contender.compaction },
			model: LOCAL_MODEL,
			models: localModels({
				baseUrl: `${server.url}/v1`,
				contextWindow: setup.window,
				reasoning: setup.thinks ?? false,
			}),
			simulator: machine,
			persist: true,
			cwd,
		});
		const session = await stage.open();
		session.subscribe((event) => {
			if (event.type !== "message_end" || event.message.role !== "assistant") return;
			if (["stop", "toolUse"].includes(event.message.stopReason)) due.shift();
		});
		let waitedMs = 0;
		let unfinished = 0;
		for (const [run, { pauseMs }] of setup.runs.entries()) {
			due = runs[run] ?? [];
			const start = Date.now();
			while (session.isCompacting) await stage.clock.advance(100);
			await stage.clock.run(session.prompt(`Read the files of part ${run + 1}.`));
			waitedMs += Date.now() - start;
			unfinished += Number(due.length > 0);
			await stage.clock.advance(pauseMs);
		}
		await stage.exit();
		const compactions = session.sessionManager.getBranch().filter(({ type }) => type === "compaction").length;
		return { ...machine.tally, waitedMs, compactions, unfinished };
	} finally {
		await stage.strike();
	}
}

/** Leaves the server's log, the project and Pi's agent folder in `folder`. */
export async function play(program: string, setup: Setup, contender: Contender, folder: string): Promise<Result> {
	const flags = ["--ctx-size", String(setup.window), ...(setup.defaultSlots ? [] : ["--parallel", "1"])];
	const server = await LlamaServer.start(program, folder, flags);
	try {
		return await playOn(server, setup, contender, folder);
	} finally {
		await server.stop();
	}
}
