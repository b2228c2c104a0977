import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
	chooseAtThreshold,
	chooseSummary,
	chooseView,
	isWorthFinishing,
	learnedLifetime,
	NO_PAUSES,
	Outlook,
	PRIORS,
	planBreak,
	promptCost,
	stillAway,
	withPause,
	withSamples,
} from "../../src/policy/index.ts";

const RATES = [{ above: 0, input: 1, output: 5, read: 0.05, write: 1.25 }];

function createOutlook(changes = {}) {
	return new Outlook({
		rates: RATES,
		plainRates: RATES,
		learned: PRIORS,
		priority: "balanced",
		size: 100_000,
		fixed: 10_000,
		kept: 25_000,
		lostUses: 1,
		ceiling: 980_000,
		minSize: 0,
		maxSize: Infinity,
		source: "cached",
		requests: 100,
		runs: 8,
		...changes,
	});
}

/** The smallest context, to 2k tokens, at which a summary is written. */
function threshold(changes) {
	let size = 40_000;
	while (chooseSummary(createOutlook({ ...changes, size })).move === "wait") size += 2000;
	return size;
}

describe("the outlook", () => {
	it.each([0, -500])("is finite for a context that is reckoned at %i tokens", (size) => {
		expect(Number.isFinite(createOutlook({ size: 0 }).from(size))).toBe(true);
	});
});

describe("promptCost", () => {
	it("reprices the whole request above a long-context tier", () => {
		const card = [...RATES, { above: 100, input: 2, output: 10, read: 0.1, write: 2.5 }];
		expect(promptCost(card, 100, 100)).toBeCloseTo(5);
		expect(promptCost(card, 101, 100)).toBeCloseTo(12.5);
	});
});

describe("chooseSummary", () => {
	it("shrinks later the dearer lost context is", () => {
		const [cost, balanced, context] = ["cost", "balanced", "context"].map((priority) => threshold({ priority }));
		expect(cost).toBeLessThan(balanced);
		expect(context).toBeGreaterThan(900_000);
	});

	it.each([
		["the session may end soon", { requests: 10, runs: 1 }],
		["the context grows fast", { learned: { ...PRIORS, growth: 6000 } }],
		["what would be dropped is still in use", { lostUses: 3 }],
		["the summary cannot be read from the cache", { source: "plain" }],
	])("waits longer when %s", (_, changes) => {
		expect(threshold(changes)).toBeGreaterThan(threshold({}));
	});

	it("shrinks before a tier that reprices the whole request", () => {
		const rates = [...RATES, { above: 100_000, input: 5, output: 25, read: 0.25, write: 6.25 }];
		expect(threshold({})).toBeGreaterThan(110_000);
		expect(threshold({ rates })).toBeLessThanOrEqual(100_000);
	});

	it("starts before Pi's ceiling, whatever it costs", () => {
		const size = threshold({ priority: "context", ceiling: 180_000, minSize: 500_000 });
		expect(size).toBeGreaterThan(120_000);
		expect(size).toBeLessThan(170_000);
	});
});

describe("the ways of shrinking", () => {
	const FAST = { learned: { ...PRIORS, growth: 6000, requestSeconds: 6 }, ceiling: 112_000, requests: 30, runs: 1 };

	it("waits for Pi's threshold where a summary ahead of it would land nearly as large", () => {
		expect(threshold({ ...FAST, fixed: 20_000 })).toBeGreaterThanOrEqual(112_000);
		expect(threshold({ ...FAST, fixed: 20_000, learned: PRIORS })).toBeLessThanOrEqual(108_000);
	});

	it("counts on a wait sooner after bursts", () => {
		const near = { size: 150_000, ceiling: 180_000 };
		const afterBursts = createOutlook({ ...near, learned: { ...PRIORS, burst: 50_000 } });
		expect(afterBursts.summarizing()).toBeGreaterThan(createOutlook(near).summarizing());
	});

	it("shrinks earlier where breaks let the cache expire", () => {
		expect(threshold({ coldShare: 0.05 })).toBeLessThan(threshold({}));
	});

	it("folds at the threshold if that frees as much, and summarizes if it frees little", () => {
		const outlook = createOutlook({ ...FAST, size: 112_000 });
		expect(chooseAtThreshold(outlook, 112_000, outlook.floor).move).toBe("fold");
		expect(chooseAtThreshold(outlook, 112_000, 95_000).move).toBe("summarize");
	});

	it("writes no summary that a fold would make needless", () => {
		const atCap = { size: 100_000, maxSize: 100_000 };
		expect(chooseSummary(createOutlook(atCap)).move).toBe("summarize");
		expect(chooseSummary(createOutlook({ ...atCap, fold: { share: 0.95, kept: 25_000 } })).move).toBe("wait");
	});

	it("holds up an exit only for a summary that a later process gains from", () => {
		expect(isWorthFinishing(createOutlook({ size: 400_000 }), 30)).toBe(true);
		expect(isWorthFinishing(createOutlook({ size: 400_000, runs: 1 }), 30)).toBe(false);
		expect(isWorthFinishing(createOutlook({ size: 60_000 }), 30)).toBe(false);
	});
});

describe("chooseView", () => {
	it("folds a cold context that it would leave alone while warm", () => {
		const outlook = createOutlook();
		expect(chooseView(outlook, 0, { folded: 50_000 }).move).toBe("fold");
		expect(chooseView(outlook, 100_000, { folded: 50_000 }).move).toBe("keep");
	});
});

describe("planBreak", () => {
	const situations = fc.record({
		size: fc.integer({ min: 1000, max: 900_000 }),
		priority: fc.constantFrom("context", "balanced", "cost"),
		requests: fc.integer({ min: 1, max: 5000 }),
	});

	it("refreshes a cache that it would let lapse, if that is one that it must keep and can", () => {
		const pause = {
			inRun: false,
			oneOff: true,
			intervalSeconds: 270,
			awaySeconds: 5400,
			spent: 0,
			canSummarize: false,
		};
		const moveIf = (changes) => planBreak(createOutlook(), { ...pause, ...changes }).move;
		expect(moveIf({ canRefresh: true })).toBe("lapse");
		expect(moveIf({ canRefresh: true, mustKeep: true })).toBe("refresh");
		expect(moveIf({ canRefresh: false, mustKeep: true })).toBe("lapse");
	});

	it("never spends more in one break than the rewrite that it could save", () => {
		const habits = fc.array(fc.oneof(fc.integer({ min: 1, max: 50_000 }), fc.constant(Infinity)), { maxLength: 200 });
		fc.assert(
			fc.property(situations, habits, fc.boolean(), (situation, pauses, inRun) => {
				const learned = { ...PRIORS, pauses: pauses.reduce(withPause, NO_PAUSES) };
				const outlook = createOutlook({ ...situation, learned });
				const pause = { inRun, oneOff: false, intervalSeconds: 270, canRefresh: true, canSummarize: true };
				let spent = 0;
				let held: number | undefined;
				for (let awaySeconds = 270; ; awaySeconds += 270) {
					const { move, affordable, expected } = planBreak(outlook, { ...pause, awaySeconds, spent, held });
					expect(Number.isFinite(expected)).toBe(true);
					if (move === "lapse" || !affordable) break;
					spent += move === "refresh" ? situation.size * 0.05 : outlook.summaryCall(situation.size);
					if (move === "summarize") held = outlook.floor;
				}
				expect(spent).toBeLessThanOrEqual(situation.size * 1.2 + 1e-6);
			}),
			{ seed: 1 },
		);
	});
});

describe("stillAway", () => {
	it("moves towards the user's own pauses", () => {
		const pauses = Array(40).fill(1200).reduce(withPause, NO_PAUSES);
		expect(stillAway(NO_PAUSES, 600)).toBeLessThan(0.2);
		expect(stillAway(pauses, 600)).toBeGreaterThan(0.6);
		expect(stillAway(pauses, 1800)).toBeLessThan(0.05);
	});
});

describe("learnedLifetime", () => {
	const gone = (seconds) => ({ seconds, alive: false });
	const alive = (seconds) => ({ seconds, alive: true });

	it.each([
		["one stray miss leaves a stated lifetime", [gone(200)], "stated", 300],
		["two misses shorten it", [gone(200), gone(240)], "stated", 180],
		["hits at longer gaps outvote them", [gone(200), gone(240), alive(250), alive(260)], "stated", 300],
		["one hit extends a guess", [alive(900)], "guessed", 900],
		["a miss after the lifetime changes nothing", [gone(400)], "guessed", 300],
	])("%s", (_, sightings, kind, seconds) => {
		expect(learnedLifetime(sightings, 300, kind)).toBe(seconds);
	});
});

describe("withSamples", () => {
	it("passes over samples that measure nothing, and caps outliers", () => {
		expect(withSamples(PRIORS, { growth: 0, tokensPerChar: Number.NaN })).toEqual(PRIORS);
		expect(withSamples(PRIORS, { growth: 1e9 }).growth).toBeLessThan(PRIORS.growth * 1.2);
	});
});
