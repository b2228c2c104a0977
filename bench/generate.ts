/** A made-up coding session, the same for the same seed: tasks of reading, editing and testing, with breaks. */
import { CHARS_PER_TOKEN } from "../src/replay/script.ts";
import type { ResultEvent, Shape, ShapeEvent } from "../src/replay/shape.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;

/** Each range is [least, most]. Reads and commands make most of a real context, and so they do here. */
const TOOLS = [
	{ tool: "read", argChars: [40, 60], resultChars: [1500, 16_000] },
	{ tool: "read", argChars: [40, 60], resultChars: [1500, 16_000] },
	{ tool: "bash", argChars: [50, 200], resultChars: [100, 6000] },
	{ tool: "bash", argChars: [50, 200], resultChars: [100, 1000] },
	{ tool: "edit", argChars: [400, 2500], resultChars: [60, 90] },
] as const;
/** Before each task in turn: mostly a quick reply, now and then a coffee or a lunch. */
const PAUSES_MS = [40 * SECOND, 2 * MINUTE, 30 * SECOND, 12 * MINUTE, 50 * SECOND, 3 * MINUTE, 75 * MINUTE];
const FILES = 40;
const CHARS_PER_LINE = 45;
/** The share of responses that rely on one of the last few results, and on any result at all. */
const USE_CHANCE = { recent: 0.5, any: 0.06 };

/** Park and Miller's generator, giving numbers from 0 up to 1. */
export function seededRandom(seed: number): () => number {
	let state = seed;
	return () => {
		state = (state * 48_271) % 2_147_483_647;
		return state / 2_147_483_647;
	};
}

/** `seed` is a whole number above zero. A task adds about 15 responses and 25,000 tokens. */
export function generateShape(seed: number, tasks: number): Shape {
	const random = seededRandom(seed);
	const between = (least: number, most: number): number => least + Math.floor(random() * (most - least + 1));
	const pick = <T>(items: readonly T[]): T => items[between(0, items.length - 1)] as T;
	const events: ShapeEvent[] = [];
	const results: ResultEvent[] = [];
	let t = 0;
	let responses = 0;

	function respond(kind?: (typeof TOOLS)[number]): void {
		for (const [chance, among] of [
			[USE_CHANCE.recent, results.slice(-3)],
			[USE_CHANCE.any, results.slice(0, -3)],
		] as const) {
			if (among.length > 0 && random() < chance) pick(among).usedAt.push(responses);
		}
		responses++;
		const target = between(0, FILES - 1) + (kind?.tool === "bash" ? FILES : 0);
		const calls = kind ? [{ tool: kind.tool, argChars: between(kind.argChars[0], kind.argChars[1]), target }] : [];
		const textChars = kind ? between(0, 200) : between(400, 1500);
		const output = Math.ceil((textChars + (calls[0]?.argChars ?? 0)) / CHARS_PER_TOKEN) + between(20, 300);
		const end = t + between(3, 15) * SECOND;
		events.push({ kind: "assistant", t, end, textChars, usage: { output }, calls });
		t = end;
		if (!kind) return;
		t += kind.tool === "bash" ? between(1, 20) * SECOND : 20;
		const chars = between(kind.resultChars[0], kind.resultChars[1]);
		const lines = Math.ceil(chars / CHARS_PER_LINE);
		const result: ResultEvent = { kind: "result", t, call: 0, chars, lines, isError: false, usedAt: [] };
		events.push(result);
		results.push(result);
	}

	for (let task = 0; task < tasks; task++) {
		events.push({ kind: "user", t, chars: between(60, 600) });
		for (let calls = between(8, 20); calls > 0; calls--) respond(pick(TOOLS));
		respond();
		t += PAUSES_MS[task % PAUSES_MS.length] as number;
	}
	return { id: `generated-${seed}`, provider: "anthropic", model: "claude-opus-5-5", baseTokens: 6000, events };
}
