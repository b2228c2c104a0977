/** Sessions that are played with and without the extension: for each, the options of `bothWays` and what happens. */
import { Type } from "typebox";
import { expect } from "vitest";
import { GPT, OLD_GPT } from "../support/providers.ts";
import { CLAUDE, HOUR, MINUTE, ONLY_WHEN_ASKED } from "../support/scenario.ts";
import { run, windowOf } from "../ui/screen.ts";
import { localServer, tasks } from "./both-ways.ts";

const SONNET = "anthropic/claude-sonnet-4-6";
const GEMINI = "google/gemini-2.5-pro";
/** Makes the extension shrink a context that is quick to play. */
const CAPPED = { thermos: { maxContextTokens: 45_000 } };
/** Makes Pi alone compact one too. */
const SMALL_WINDOW = { models: windowOf(64_000), settings: { compaction: { keepRecentTokens: 5000 } } };
const LARGE = { tokensPerRound: 8000 };
const PICTURE = {
	type: "image",
	mimeType: "image/png",
	data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
};

/** The first letter of each, and its characters a token. Digits stand for base64, and are as dense as kana and emoji. */
const DENSE = 1.3;
const SCRIPTS = {
	Han: [0x4e00, 0.9],
	Hiragana: [0x3041, DENSE],
	Cyrillic: [0x430, 2.5],
	Devanagari: [0x915, 2.5],
	Emoji: [0x1f600, DENSE],
	Digits: [0x30, DENSE],
	Latin: [0x61, 4],
};
const BY_SCRIPT = {
	charsPerToken: DENSE,
	charsPerTokenByScript: { Han: 0.9, Cyrillic: 2.5, Devanagari: 2.5, Latin: 4 },
};

/** Lines that no other seed gives. Only base64 has long ones without a space. */
function textIn(script, tokens, seed) {
	const [first, ratio] = SCRIPTS[script];
	const letter = (digit) => String.fromCodePoint(first + Number(digit));
	const width = script === "Digits" ? 76 : 40;
	const line = (index) => `${seed * 10_000 + index}`.padEnd(width, "3141592653").replace(/\d/g, letter);
	return Array.from({ length: (tokens * ratio) / line(0).length }, (_, index) => line(index)).join("\n");
}

/** A prompt of eight calls for each list of scripts. */
function written(options, ...prompts) {
	const story = async (s) => {
		let seed = 1;
		for (const scripts of prompts) {
			for (let round = 0; round < 8; round++) s.call(textIn(scripts[round % scripts.length], 4000, seed++));
			await s.prompt(textIn(scripts[0], 200, seed++));
			await s.wait(MINUTE);
		}
	};
	return [{ ...options, simulator: BY_SCRIPT }, story];
}

const thinking = (s) => ({ thinking: s.filler.prose(6000), tokensPerRound: 4000 });
const thinkingOn = (model) => [
	{ model, ...CAPPED, systemPrompt: "Be brief. ".repeat(2000) },
	(s) => tasks(s, 28_000, [1, 12, 1], thinking(s)),
];

/** The bill is the time from each prompt to its answer. */
function local(setup, switches) {
	const story = async (s) => {
		s.waited = 0;
		for (let prompt = 0; prompt < 4; prompt++) {
			const start = Date.now();
			await s.work(24_000, { tokensPerRound: 4000, thinking: s.filler.prose(1000) });
			s.waited += (Date.now() - start) / 1000;
			await s.wait(4 * MINUTE);
		}
	};
	return [{ ...localServer(setup, switches), summaryTokens: 800, billOf: (s) => s.waited }, story];
}

const jumpingTo = (prompt, options) => async (s) => {
	const leaves = [];
	for (let count = 0; count < 3; count++) {
		await s.work(32_000, LARGE);
		leaves.push(s.session.sessionManager.getLeafId());
	}
	await s.clock.run(s.session.navigateTree(leaves[prompt], options));
	await tasks(s, 8000, [1]);
};

const switchingTo = (models) => async (s) => {
	await s.work(60_000, thinking(s));
	for (const model of models) {
		await s.switchTo(model);
		await s.work(8000, thinking(s));
	}
};

const clock = (pi) =>
	pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `${systemPrompt}\nIt is ${Date.now()}.` }));
const note = (pi) =>
	pi.on("context", ({ messages }) => ({
		messages: [...messages, { role: "user", content: `It is ${Date.now()}.`, timestamp: Date.now() }],
	}));
const finish = {
	name: "finish",
	label: "Finish",
	description: "Ends the run.",
	parameters: Type.Object({}),
	execute: async () => ({ content: [{ type: "text", text: "Over." }], terminate: true }),
};

/** One of each kind, for `npm test`. */
export const QUICK = {
	"short and long breaks": [{}, (s) => tasks(s, 40_000, [1, 8, 45, 90], LARGE)],
	"a run that a tool ends, and hours of silence": [
		{ tools: [finish] },
		async (s) => {
			s.queueWork(30_000);
			s.replies.push({ toolCalls: [{ name: "finish", arguments: {} }] });
			await s.prompt();
			await s.wait(3 * HOUR);
		},
	],
	"a script that changes, in a window that Pi fills": written(SMALL_WINDOW, ["Latin"], ["Devanagari"], ["Han"]),
	"thinking that a rewrite drops, and the model does again": thinkingOn(CLAUDE),
	"a clock in the system prompt": [{ after: [clock] }, (s) => tasks(s, 24_000, [1, 1, 8, 1, 20], LARGE)],
	"a note at the end of each request": [{ after: [note] }, (s) => tasks(s, 16_000, [1, 8])],
	"parts of files that are read again once they are out of view": [
		CAPPED,
		async (s) => {
			const files = Array.from({ length: 8 }, () => s.filler.output(25_000, 300).text);
			for (let prompt = 0; prompt < 14; prompt++) {
				const file = files[prompt % files.length];
				const wanted = prompt < files.length ? file : file.split("\n").slice(50, 250).join("\n");
				if (!s.sent("turn").at(-1)?.request.contains(wanted)) s.call(wanted);
				await s.prompt();
			}
		},
	],
};

export const OTHERS = {
	"the long cache and slow tools": [
		{ thermos: { cacheRetention: "long" } },
		(s) => tasks(s, 45_000, [10, 70], { tokensPerRound: 15_000, ms: 12 * MINUTE }),
	],
	"a cache that reads only a share of each prompt": [{ model: GEMINI, ...CAPPED }, (s) => tasks(s, 100_000, [1])],
	"misses by chance": [
		CAPPED,
		async (s) => {
			for (let prompt = 0; prompt < 4; prompt++) {
				await s.work(24_000, LARGE);
				await s.wait(2 * MINUTE);
				s.sim.restart();
			}
		},
	],
	"a clock in the system prompt, and summaries": [
		{ after: [clock], model: GPT, thermos: { disabledMoves: ["fold"], nativeCheckpoint: "never" } },
		(s) => tasks(s, 32_000, [1, 1, 1, 1, 40], LARGE),
	],
	"a note at the end of each request, and folds": [{ after: [note], ...CAPPED }, (s) => tasks(s, 24_000, [1, 8, 45])],

	Chinese: written(SMALL_WINDOW, ["Han"], ["Han"]),
	Russian: written(SMALL_WINDOW, ["Cyrillic"], ["Cyrillic"]),
	"mixed scripts": written(SMALL_WINDOW, ["Latin", "Digits", "Hiragana"], ["Emoji", "Devanagari"], ["Digits", "Latin"]),
	"mixed scripts, in a large window": written(
		CAPPED,
		["Emoji", "Devanagari"],
		["Latin", "Digits"],
		["Devanagari", "Emoji"],
	),
	pictures: [
		{
			...SMALL_WINDOW,
			settings: { ...SMALL_WINDOW.settings, images: { autoResize: false } },
			simulator: { imageTokens: 4700 },
		},
		async (s) => {
			for (let round = 0; round < 20; round++) s.call(round % 2 ? s.filler.prose(6000) : [PICTURE]);
			await tasks(s, 20_000, [1]);
		},
	],

	"thinking that stays": thinkingOn(SONNET),
	"thinking that each prompt drops": thinkingOn(OLD_GPT),
	"a change of model": [CAPPED, switchingTo([GPT])],
	"a change of model and back": [CAPPED, switchingTo([SONNET, CLAUDE])],
	"a change to a model with a smaller window": [{ model: SONNET, ...SMALL_WINDOW }, switchingTo([CLAUDE])],
	"a change of model before a break": [
		{},
		async (s) => {
			await s.work(120_000, { tokensPerRound: 30_000 });
			await s.wait(MINUTE);
			await s.switchTo(SONNET);
			await s.wait(HOUR);
		},
	],
	"a tree jump to before a rewrite": [{ model: OLD_GPT, ...CAPPED }, jumpingTo(0)],
	"a tree jump to after a rewrite, with a summary of the branch": [CAPPED, jumpingTo(1, { summarize: true })],

	"/compact, warm and after Pi's refreshes": [
		{ thermos: ONLY_WHEN_ASKED },
		async (s) => {
			for (const minutes of [1, 20]) {
				await s.work(100_000, LARGE);
				await s.wait(minutes * MINUTE);
				await s.compact();
			}
			await s.work(10_000);
		},
	],
	"folds and recalls": [
		{ thermos: ONLY_WHEN_ASKED },
		async (s, withUs) => {
			await s.work(60_000);
			if (withUs) await run(s, "fold");
			await s.prompt();
			for (const { handle } of withUs ? s.entries("thermos:folds")[0].data.folds.slice(0, 3) : []) {
				s.replies.push({ toolCalls: [{ name: "recall", arguments: { handle } }] });
			}
			await s.work(20_000);
		},
	],
	"a pinned result that only Pi alone has to fetch again": [
		{ models: windowOf(100_000) },
		async (s, withUs) => {
			const [file] = await s.work(15_000, { tokensPerRound: 15_000 });
			if (withUs) await run(s, `pin ${s.entries("message").find(({ message }) => message.role === "toolResult").id}`);
			await s.work(80_000, LARGE);
			await s.prompt();
			expect(s.sent("turn").at(-1).request.contains(file)).toBe(withUs);
			if (!withUs) s.call(file);
			s.replies.push({ text: file.split("\n")[100] });
			await s.prompt();
		},
	],
	"an undo": [
		CAPPED,
		async (s, withUs) => {
			await tasks(s, 48_000, [1]);
			if (withUs) expect(await run(s, "undo --yes")).toContain("Done");
			await s.work(12_000, { tokensPerRound: 4000 });
		},
	],
	"a resume in the middle of a break": [
		{},
		async (s) => {
			await s.work(120_000, { tokensPerRound: 15_000 });
			await s.wait(12 * MINUTE);
			await s.restart();
			await s.wait(2 * MINUTE);
			await tasks(s, 8000, [60]);
		},
	],
	"a process for each prompt": [
		{ mode: "print" },
		async (s) => {
			for (const minutes of [20, 2, 45]) {
				await s.work(40_000, LARGE);
				await s.restart();
				await s.wait(minutes * MINUTE);
			}
			await s.prompt();
		},
	],

	"a local server": local(),
	"a local server that hides its cache": local({}, { hidesCache: true }),
	"a local server that drops old reasoning": local({ dropsReasoning: true }),
};
