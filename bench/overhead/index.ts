/** `npm run bench:overhead`: what the extension adds to Pi's time and memory, as Markdown. Fails past a limit. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { MEGABYTE } from "../../src/files/text.ts";
import { startPi } from "../../src/replay/host.ts";
import { piOptionsFor, thermosPolicy } from "../../src/replay/policies.ts";
import { CHARS_PER_TOKEN } from "../../src/replay/script.ts";
import { createSimulator, type Reply } from "../../src/replay/simulator/index.ts";
import { setStage } from "../demo/terminal/stage.ts";
import { markdown } from "../tables.ts";
import { doctorMs } from "./doctor.ts";
import { measurePair, type Pair } from "./pair.ts";
import { MODEL, ROUND_CHARS, type SessionSize, sessionOf } from "./session.ts";

interface Figure {
	what: string;
	value: number;
	limit?: number;
	unit: string;
	detail?: string;
}

/** Each figure is a median over this many pairs of processes. */
const REPEATS = 5;
/** A start is short and noisy. */
const STARTS = 45;
const LIVE_TOKENS = 200_000;
/** A session has made over a hundred requests by 200k tokens, so that many warm the compiler and are left out. */
const ONCE_WARM = { from: 110, to: 220 };
/** The engine weighs every request but never shrinks, so both sides send the same context. */
const SAME_CONTEXT = { minContextTokens: 10_000_000 };
/** So little that the context keeps its size. */
const SMALL_RESULT_CHARS = 500;
/** A difference of two times is not known more closely. */
const NOISE_MS = 1;

const run = promisify(execFile);
const folder = mkdtempSync(join(tmpdir(), "pi-thermos-overhead-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

function median(values: number[]): number {
	return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

function mean(values: number[]): number {
	return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** The system counts a thread's time in ticks of some milliseconds, so only a mean says anything. */
function addedHookMs({ alone, ours }: Pair): number {
	return mean(ours.hookMs) - mean(alone.hookMs);
}

function growth(what: string, fewMs: number, manyMs: number, limit: number): Figure {
	const detail = `${manyMs.toFixed(1)} ms against ${fewMs.toFixed(1)} ms`;
	return { what, value: manyMs / Math.max(fewMs, NOISE_MS), limit, unit: "x", detail };
}

async function compare(size: SessionSize): Promise<Record<"aloneMs" | "cpuRatio" | "hookMs" | "addedBytes", number>> {
	const trial = { sessionFile: sessionOf(size, folder), cwd: folder, resultChars: SMALL_RESULT_CHARS };
	const pairs: Pair[] = [];
	while (pairs.length < REPEATS) pairs.push(...(await measurePair({ ...trial, thermos: SAME_CONTEXT }, [ONCE_WARM])));
	if (pairs.some(({ ours }) => ours.shrinks > 0)) throw new Error("The two sides sent different contexts");
	return {
		aloneMs: median(pairs.map(({ alone }) => alone.cpuMsPerRequest)),
		cpuRatio: median(pairs.map(({ alone, ours }) => ours.cpuMsPerRequest / alone.cpuMsPerRequest)),
		hookMs: median(pairs.map(addedHookMs)),
		addedBytes: median(pairs.map(({ alone, ours }) => ours.memoryBytes - alone.memoryBytes)),
	};
}

async function requests(): Promise<Figure[]> {
	const usual = await compare({ tokens: LIVE_TOKENS });
	const full = await compare({ tokens: 1_000_000 });
	const cpu = (size: string, { aloneMs, cpuRatio }: typeof usual): Figure => ({
		what: `CPU time added to a request, ${size} tokens`,
		value: 100 * (cpuRatio - 1),
		limit: 10,
		unit: "%",
		detail: `Pi alone takes ${aloneMs.toFixed(0)} ms`,
	});
	const hooks = { what: "Time a turn in our hooks, 200k tokens", value: usual.hookMs, limit: 5, unit: " ms" };
	return [cpu("200k", usual), cpu("1M", full), hooks];
}

async function entries(): Promise<Figure[]> {
	const few = await compare({ tokens: LIVE_TOKENS, entries: 5000 });
	const many = await compare({ tokens: LIVE_TOKENS, entries: 50_000 });
	const limit = (2 * LIVE_TOKENS * CHARS_PER_TOKEN) / MEGABYTE + 20;
	return [
		growth("Time in our hooks, 50,000 against 5,000 entries", few.hookMs, many.hookMs, 2),
		{ what: "Memory added, 50,000 entries and 200k tokens", value: many.addedBytes / MEGABYTE, limit, unit: " MB" },
	];
}

/** One session grows and shrinks, on both sides within 200k. */
async function shrinking(): Promise<Figure[]> {
	const sessionFile = sessionOf({ tokens: ROUND_CHARS }, folder);
	const thermos = { maxContextTokens: LIVE_TOKENS };
	const trial = { sessionFile, cwd: folder, resultChars: ROUND_CHARS, thermos, threshold: LIVE_TOKENS };
	const ends = [500, 5000];
	const pairs = await measurePair(
		trial,
		ends.map((to) => ({ from: to - 300, to })),
	);
	if (pairs.some(({ ours }) => ours.shrinks === 0)) throw new Error("The extension shrank nothing");
	const [early = 0, late = 0] = pairs.map(addedHookMs);
	const each = pairs.map(({ alone, ours }, index) => ({
		what: `CPU time added to a request of a session that shrinks, at ${ends[index]} replies`,
		// It has no limit, because the two send different contexts.
		value: 100 * (ours.cpuMsPerRequest / alone.cpuMsPerRequest - 1),
		unit: "%",
		detail: `Pi with a threshold of 200k takes ${alone.cpuMsPerRequest.toFixed(0)} ms`,
	}));
	return [...each, growth("Time in our hooks in that session, 5,000 against 500 replies", early, late, 1.5)];
}

/** Beside another extension that hides text in every result. Ten times the results may take ten times as long. */
async function masked(): Promise<Figure[]> {
	const hookMsWith = async (results: number): Promise<number> => {
		const resultChars = SMALL_RESULT_CHARS;
		const sessionFile = sessionOf({ tokens: (results * resultChars) / CHARS_PER_TOKEN, resultChars }, folder);
		const neighbours = [join(import.meta.dirname, "../neighbours/mask.ts")];
		const trial = { sessionFile, cwd: folder, resultChars, thermos: SAME_CONTEXT, neighbours };
		const [pair] = await measurePair(trial, [{ from: 10, to: 40 }]);
		return addedHookMs(pair as Pair);
	};
	const what = "Time in our hooks beside a mask, 2,000 against 200 results";
	return [growth(what, await hookMsWith(200), await hookMsWith(2000), 12)];
}

async function doctor(): Promise<Figure[]> {
	const figures: Figure[] = [];
	for (const model of [MODEL, "amazon-bedrock/us.anthropic.claude-opus-5-5", "openai/gpt-6.2-sol"]) {
		const times = await doctorMs(model, sessionOf({ tokens: LIVE_TOKENS }, folder), folder);
		const what = `The cache doctor's time for a hit at 200k tokens, on ${model}`;
		figures.push({
			what,
			value: median(times),
			limit: 1,
			unit: " ms",
			detail: `The mean is ${mean(times).toFixed(2)} ms`,
		});
	}
	return figures;
}

async function search(): Promise<Figure[]> {
	const pi = await startPi({
		...piOptionsFor(thermosPolicy("balanced"), Infinity),
		model: MODEL,
		simulator: createSimulator({ respond: () => ({}) }),
		sessionFile: sessionOf({ tokens: (50 * MEGABYTE) / CHARS_PER_TOKEN }, folder),
		cwd: folder,
	});
	const recall = pi.session.agent.state.tools.find(({ name }) => name === "recall");
	if (!recall) throw new Error("The extension has no recall tool");
	const start = performance.now();
	// It is nowhere, so everything is read.
	await recall.execute("search", { grep: "timeout after \\d+ ?ms|connection (reset|refused)" });
	const value = performance.now() - start;
	await pi.close();
	return [{ what: "A recall search over 50 MB", value, limit: 1000, unit: " ms" }];
}

/** From the launch of the `pi` executable to its first request. */
async function start(): Promise<Figure[]> {
	let askedAt = 0;
	const respond = (): Reply => {
		askedAt = performance.now();
		return { text: "Done." };
	};
	const { command, cwd, env, close } = await setStage({
		simulator: createSimulator({ respond }),
		lifetimeSeconds: 300,
		thermos: {},
	});
	const [node, pi = "", ...extension] = command;
	const time = async (args: string[]): Promise<number> => {
		const launchedAt = performance.now();
		const running = run(node, [pi, ...args, "-p", "Hello."], { cwd, env });
		running.child.stdin?.end();
		await running;
		return askedAt - launchedAt;
	};
	await time(extension);
	const pairs: { alone: number; ours: number }[] = [];
	while (pairs.length < STARTS) pairs.push({ alone: await time([]), ours: await time(extension) });
	await close();
	const value = median(pairs.map(({ alone, ours }) => ours - alone));
	const detail = `Pi alone takes ${median(pairs.map(({ alone }) => alone)).toFixed(0)} ms`;
	return [{ what: "Time added to Pi's start, once loaded before", value, limit: 100, unit: " ms", detail }];
}

const PARTS = { requests, entries, shrinking, masked, doctor, search, start };
const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !(name in PARTS));
if (unknown) throw new Error(`Expected any of ${Object.keys(PARTS).join(", ")}, got "${unknown}"`);

const figures: Figure[] = [];
for (const [name, part] of Object.entries(PARTS)) {
	if (chosen.length === 0 || chosen.includes(name)) figures.push(...(await part()));
}
const isWithin = ({ value, limit = Infinity }: Figure): boolean => value <= limit;
const rows = figures.map((figure) => {
	const { what, value, limit, unit, detail = "" } = figure;
	return [
		what,
		`${value.toFixed(1)}${unit}`,
		limit === undefined ? "-" : `${Number(limit.toFixed(1))}${unit}${isWithin(figure) ? "" : ", missed"}`,
		detail,
	];
});
console.log(markdown([["What", "Measured", "Limit", "Detail"], ...rows]));
if (!figures.every(isWithin)) process.exitCode = 1;
