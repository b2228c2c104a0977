import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
	atLimit,
	choose,
	cutOf,
	leastFolds,
	NO_PAUSES,
	offerOf,
	PRESSURES,
	PRIORS,
	planBreak,
} from "../../src/policy/index.ts";

/** Claude Opus 5.5's prices for a token. */
const RATES = [{ above: 0, input: 4e-6, output: 20e-6, read: 0.2e-6, write: 5e-6 }];
const FOLD = { move: "fold" };

/** Each round is a call of `call` tokens and its result. */
function session(rounds, changes = {}) {
	const pieces = rounds.flatMap(({ call = 50, result = 3000, need = 0.01, keep }, index) => {
		const piece = (kind) => ({
			kind,
			exchange: `${index}`,
			at: 2 * index + Number(kind === "result"),
			replies: index + 1,
			imageBytes: 0,
		});
		const message = { role: "assistant", content: [{ type: "toolCall", arguments: {} }] };
		return [
			{ piece: { ...piece("reply"), message }, tokens: call, foldedTokens: call, thinkingTokens: 0, need: 0, keep },
			{ piece: piece("result"), tokens: result, foldedTokens: Math.min(result, 100), thinkingTokens: 0, need, keep },
		];
	});
	const size = pieces.reduce((sum, { tokens }) => sum + tokens, 10_000);
	const replies = rounds.length;
	const economy = {
		...{ rates: RATES, unit: "usd", priority: "balanced", pace: PRIORS, survives: "head", bindsThinking: false },
		...{
			size,
			fixed: 10_000,
			cached: size,
			replies,
			prompts: 5,
			sinceRewrite: replies,
			coldStarts: 0,
			limit: 980_000,
			piLeaves: 39_000,
			spare: 1,
		},
		...changes,
	};
	return { pieces, economy };
}

function summaryOf({ pieces, economy }) {
	return {
		move: "summarize",
		work: economy.size * 0.2e-6 + 0.08,
		cover: { cutAt: cutOf(pieces, economy).piece.at, tokens: 6000 },
	};
}

/** The first number of such rounds at which the context shrinks, and how. */
function firstShrink(round, changes = {}) {
	for (let count = 4; count < 300; count++) {
		const one = session(Array(count).fill(round), changes);
		const { bid } = choose(one.pieces, one.economy, [FOLD, summaryOf(one)], true);
		if (bid) return { count, move: bid.move, size: one.economy.size };
	}
	return { count: Infinity };
}

describe("with room to spare", () => {
	it("folds where results are the weight, and summarizes where calls are", () => {
		expect(firstShrink({}).move).toBe("fold");
		expect(firstShrink({ call: 3000, result: 50 }).move).toBe("summarize");
	});

	it("shrinks later the dearer a fetch is", () => {
		const [cost, balanced, context] = ["cost", "balanced", "context"].map(
			(priority) => firstShrink({ need: 0.06 }, { priority }).count,
		);
		expect(cost).toBeLessThanOrEqual(balanced);
		expect(balanced).toBeLessThan(context);
	});

	it.each([
		["the session may be a single task", { prompts: 1 }, { result: 400 }],
		["it has just been rewritten", { sinceRewrite: 1 }, {}],
	])("waits longer when %s", (_, changes, round) => {
		expect(firstShrink(round, changes).count).toBeGreaterThan(firstShrink(round).count);
	});

	it("summarizes sooner where breaks let the cache expire", () => {
		const talk = { call: 1000, result: 50 };
		expect(firstShrink(talk, { coldStarts: 5 }).count).toBeLessThan(firstShrink(talk).count);
	});

	it("folds a cold context that it would leave alone while warm", () => {
		const rounds = [{ call: 30_000, result: 20_000 }, ...Array(4).fill({})];
		const moveWith = (changes) => choose(...Object.values(session(rounds, changes)), [FOLD], true).bid?.move;
		expect([moveWith({}), moveWith({ cached: 0 })]).toEqual([undefined, "fold"]);
	});

	it("keeps what is likely to be needed, and the results that are still being worked with", () => {
		const { pieces, economy } = session([{ need: 0.9 }, {}, {}, {}]);
		expect(offerOf(pieces, economy).folded.map(({ piece }) => piece.replies)).toEqual([2]);
	});
});

describe("at a limit", () => {
	it("starts a summary before it is reached, even where it may not choose to", () => {
		const one = session(Array(55).fill({ call: 3000, result: 50 }), { limit: 184_000 });
		expect(choose(one.pieces, one.economy, [FOLD, summaryOf(one)], false)).toMatchObject({
			isNeeded: true,
			bid: { move: "summarize" },
		});
	});

	it("takes out even what is needed, and leaves room for several turns", () => {
		const { pieces, economy } = session(Array(40).fill({ need: 0.5 }), { limit: 120_000 });
		expect(offerOf(pieces, economy).folded).toEqual([]);
		expect(atLimit(pieces, economy, [FOLD]).offer.after).toBeLessThan(95_000);
	});

	it("leaves no more than Pi would, in a session that has nothing to spare", () => {
		const { pieces, economy } = session(Array(40).fill({ need: 0.5 }), { limit: 120_000, spare: 0 });
		expect(atLimit(pieces, economy, [FOLD]).offer.after).toBeLessThanOrEqual(economy.piLeaves);
	});

	it("folds the new results last, and only as many as it must", () => {
		const { pieces, economy } = session([{}, { result: 50_000 }]);
		const foldedFor = (largest) => leastFolds(pieces, economy, largest, 0).map(({ piece }) => piece.replies);
		expect([70_000, 61_000, 30_000].map(foldedFor)).toEqual([[], [1], [1, 2]]);
	});
});

it("an offer takes whole exchanges, and never the task or the tail, under any pressure", () => {
	const tokens = fc.integer({ min: 1, max: 20_000 });
	const round = fc.record({
		call: tokens,
		result: tokens,
		need: fc.double({ min: 0, max: 2, noNaN: true }),
		keep: fc.constantFrom(undefined, undefined, "whole"),
	});
	const property = fc.property(
		fc.array(round, { minLength: 3, maxLength: 30 }),
		fc.constantFrom(...PRESSURES),
		(rounds, pressure) => {
			const one = session(rounds);
			const { cover } = summaryOf(one);
			const { folded, gone } = offerOf(one.pieces, one.economy, pressure, cover);
			expect([...folded, ...gone].filter(({ keep }) => keep)).toEqual([]);
			expect(gone.filter(({ piece }) => piece.at >= cover.cutAt)).toEqual([]);
			const exchanges = new Set(gone.map(({ piece }) => piece.exchange));
			expect(gone).toHaveLength(2 * exchanges.size);
		},
	);
	fc.assert(property, { seed: 1 });
});

describe("before an expiry", () => {
	function moveFor(size, changes) {
		const { economy } = session([{ result: size }]);
		const pause = {
			pauses: NO_PAUSES,
			inRun: false,
			oneOff: false,
			intervalSeconds: 270,
			awaySeconds: 270,
			canRefresh: true,
			...changes,
		};
		return planBreak(economy, pause, { warm: size * 0.2e-6, cold: size * 5e-6 }).move;
	}

	it.each([
		["a large cache is refreshed", 150_000, {}, "refresh"],
		["a gain of a cent or two is not worth a request", 15_000, {}, "lapse"],
		["after an hour and a half the user is hardly coming soon", 150_000, { awaySeconds: 5400 }, "lapse"],
		["one that Pi would keep is kept", 150_000, { awaySeconds: 5400, mustKeep: true }, "refresh"],
		["unless it cannot be", 150_000, { mustKeep: true, canRefresh: false }, "lapse"],
	])("%s", (_, size, changes, move) => {
		expect(moveFor(size, changes)).toBe(move);
	});
});
