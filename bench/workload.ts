/** A session made to measure: reads at a given size and pace, whose results are used again as in real sessions. */

import { CHARS_PER_TOKEN } from "../src/replay/script.ts";
import type { Shape, ShapeEvent } from "../src/replay/shape.ts";
import { seededRandom } from "./generate.ts";

export interface Workload {
	/** A whole number above zero. */
	seed: number;
	/** The system prompt and the tools. */
	baseTokens: number;
	/** The mean of what a turn reads. */
	turnTokens: number;
	/** Most turns read little, and some this much. Default: all turns are alike. */
	burstTokens?: number;
	turnMs: number;
	/** One response, counted from 0, whose tool takes this long. */
	slowTurn?: { index: number; ms: number };
	/** Each prompt is followed by its turns and a closing answer. The first one's pause is ignored. */
	prompts: { pauseMs: number; turns: number }[];
}

/** Pi cuts a result off at 50 KB, so a larger turn is several reads. */
const MAX_RESULT_CHARS = 50 * 1024;
const CHARS_PER_LINE = 45;
/** What a turn between bursts reads, as a share of the mean. */
const LULL_SHARE = 0.25;
/** The rest of a slow turn is its tool's. */
const MAX_RESPONSE_MS = 5000;
const PROMPT_CHARS = 200;
const TURN = { textChars: 80, usage: { output: 80 } };
const ANSWER = { textChars: 300, usage: { output: 120 } };

/** In the terminal sessions, 37% of the results over 2,000 characters are used, and those 1.8 times on average. */
const USE_CHANCE = { first: 0.37, next: 0.44 };
/** In the same sessions, the share of uses that come at most so many responses after their result. */
const USE_AGES = [
	{ share: 0.23, least: 1, most: 1 },
	{ share: 0.31, least: 2, most: 2 },
	{ share: 0.46, least: 3, most: 5 },
	{ share: 0.57, least: 6, most: 10 },
	{ share: 0.69, least: 11, most: 20 },
	{ share: 0.85, least: 21, most: 60 },
	{ share: 1, least: 61, most: 200 },
];

/** How many responses later a result is used, each time. */
function useAges(random: () => number): number[] {
	const ages = new Set<number>();
	for (let chance = USE_CHANCE.first; random() < chance; chance = USE_CHANCE.next) {
		const drawn = random();
		const { least = 1, most = 1 } = USE_AGES.find(({ share }) => drawn < share) ?? {};
		ages.add(least + Math.floor(random() * (most - least + 1)));
	}
	return [...ages].sort((a, b) => a - b);
}

function tokensOfTurn({ turnTokens, burstTokens }: Workload, random: () => number): number {
	if (burstTokens === undefined) return turnTokens;
	const lull = turnTokens * LULL_SHARE;
	return random() < (turnTokens - lull) / (burstTokens - lull) ? burstTokens : lull;
}

export function workloadShape(id: string, workload: Workload): Shape {
	const { seed, baseTokens, turnMs, slowTurn, prompts } = workload;
	const random = seededRandom(seed);
	// The generator's first number is tiny for every small seed.
	random();
	const responseMs = Math.min(turnMs, MAX_RESPONSE_MS);
	const total = prompts.reduce((sum, { turns }) => sum + turns + 1, 0);
	const events: ShapeEvent[] = [];
	let t = 0;
	let responses = 0;
	let files = 0;

	function turn(): void {
		const allChars = tokensOfTurn(workload, random) * CHARS_PER_TOKEN;
		const reads = Math.ceil(allChars / MAX_RESULT_CHARS);
		const chars = Math.round(allChars / reads);
		const calls = Array.from({ length: reads }, () => ({ tool: "read", argChars: 40, target: files++ }));
		events.push({ kind: "assistant", t, end: t + responseMs, ...TURN, calls });
		t += responses === slowTurn?.index ? slowTurn.ms : turnMs;
		for (const call of calls.keys()) {
			const usedAt = useAges(random).flatMap((age) => (responses + age < total ? [responses + age] : []));
			const lines = Math.ceil(chars / CHARS_PER_LINE);
			events.push({ kind: "result", t, call, chars, lines, isError: false, usedAt });
		}
		responses++;
	}

	for (const { pauseMs, turns } of prompts) {
		if (responses > 0) t += pauseMs;
		events.push({ kind: "user", t, chars: PROMPT_CHARS });
		for (let left = turns; left > 0; left--) turn();
		events.push({ kind: "assistant", t, end: t + responseMs, ...ANSWER, calls: [] });
		t += responseMs;
		responses++;
	}
	return { id, provider: "", model: "", baseTokens, events };
}
