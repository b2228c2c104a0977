/** `npm run bench:overhead`: what the extension adds to Pi's time and memory, as Markdown. Fails past a limit. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { recall } from "../../src/context/recall.ts";
import { MEGABYTE } from "../../src/files/text.ts";
import { CHARS_PER_TOKEN } from "../../src/replay/script.ts";
import { createSimulator, type Reply } from "../../src/replay/simulator/index.ts";
import { setStage } from "../demo/terminal/stage.ts";
import { markdown } from "../tables.ts";
import { measurePair, type Pair } from "./pair.ts";
import { type SessionSize, sessionOf } from "./session.ts";

interface Figure {
	what: string;
	value: number;
	limit: number;
	unit: string;
	detail?: string;
}

/** Each figure is a median over this many pairs of processes. */
const REPEATS = 5;
/** A start is short and noisy. */
const STARTS = 45;
const LIVE_TOKENS = 200_000;

const run = promisify(execFile);
const folder = mkdtempSync(join(tmpdir(), "pi-thermos-overhead-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

function median(values: number[]): number {
	return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

async function compare(size: SessionSize): Promise<Record<"aloneMs" | "cpuRatio" | "hookMs" | "addedBytes", number>> {
	const file = sessionOf(size, folder).getSessionFile() as string;
	const pairs: Pair[] = [];
	while (pairs.length < REPEATS) pairs.push(await measurePair(file, folder));
	return {
		aloneMs: median(pairs.map(({ alone }) => alone.cpuMsPerRequest)),
		cpuRatio: median(pairs.map(({ alone, ours }) => ours.cpuMsPerRequest / alone.cpuMsPerRequest)),
		hookMs: median(pairs.flatMap(({ ours }) => ours.hookMs)),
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
	const detail = `${many.hookMs.toFixed(2)} ms against ${few.hookMs.toFixed(2)} ms`;
	const limit = (2 * LIVE_TOKENS * CHARS_PER_TOKEN) / MEGABYTE + 20;
	return [
		{
			what: "Time in our hooks, 50,000 against 5,000 entries",
			value: many.hookMs / few.hookMs,
			limit: 2,
			unit: "x",
			detail,
		},
		{ what: "Memory added, 50,000 entries and 200k tokens", value: many.addedBytes / MEGABYTE, limit, unit: " MB" },
	];
}

async function search(): Promise<Figure[]> {
	const branch = sessionOf({ tokens: (50 * MEGABYTE) / CHARS_PER_TOKEN }).getBranch();
	const start = performance.now();
	// It is nowhere, so everything is read.
	await recall(branch, { grep: "timeout after \\d+ ?ms|connection (reset|refused)" });
	return [{ what: "A recall search over 50 MB", value: performance.now() - start, limit: 1000, unit: " ms" }];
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

const PARTS = { requests, entries, search, start };
const chosen = process.argv.slice(2);
const unknown = chosen.find((name) => !(name in PARTS));
if (unknown) throw new Error(`Expected any of ${Object.keys(PARTS).join(", ")}, got "${unknown}"`);

const figures: Figure[] = [];
for (const [name, part] of Object.entries(PARTS)) {
	if (chosen.length === 0 || chosen.includes(name)) figures.push(...(await part()));
}
const isWithin = ({ value, limit }: Figure): boolean => value <= limit;
const rows = figures.map((figure) => {
	const { what, value, limit, unit, detail = "" } = figure;
	return [
		what,
		`${value.toFixed(1)}${unit}`,
		`${limit.toFixed(0)}${unit}${isWithin(figure) ? "" : ", missed"}`,
		detail,
	];
});
console.log(markdown([["What", "Measured", "Limit", "Detail"], ...rows]));
if (!figures.every(isWithin)) process.exitCode = 1;
