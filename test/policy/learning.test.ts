import { describe, expect, it } from "vitest";
import {
	beliefsFrom,
	learnedLifetime,
	NO_PAUSES,
	PRIORS,
	promptCost,
	stillAway,
	withEvidence,
	withPause,
	withSamples,
} from "../../src/policy/index.ts";

const RATES = [{ above: 0, input: 1, output: 5, read: 0.05, write: 1.25 }];

describe("promptCost", () => {
	it("reprices the whole request above a long-context tier", () => {
		const card = [...RATES, { above: 100, input: 2, output: 10, read: 0.1, write: 2.5 }];
		expect(promptCost(card, 100, 100)).toBeCloseTo(5);
		expect(promptCost(card, 101, 100)).toBeCloseTo(12.5);
	});
});

describe("a belief about a server", () => {
	const DAY = 86_400_000;
	const evidenceOf = (name, observations) =>
		observations.reduce((evidence, supports) => withEvidence(evidence, name, supports, 0), {});

	it.each([
		["is its prior without evidence", [], true, 0, true],
		["does not follow from one overload", [true], false, 0, false],
		["follows from two in a row", [true, true], false, 0, true],
		["needs them in a row", [true, false, true], false, 0, false],
		["is unlearned by one observation, however many it had", [true, true, true, true, false], false, 0, false],
		["can overrule its prior", [false, false], true, 0, false],
		["lapses", [true, true], false, 8 * DAY, false],
		["lapses to its prior", [false, false], true, 8 * DAY, true],
	])("%s", (_, observations, prior, age, holds) => {
		expect(beliefsFrom(evidenceOf("serial", observations), age, { serial: prior }).serial).toBe(holds);
	});

	it("of every kind is gone after a year", () => {
		const names = Object.keys(beliefsFrom({}, 0, {}));
		const evidence = Object.assign({}, ...names.map((name) => evidenceOf(name, [true, true, true])));
		expect(new Set(Object.values(beliefsFrom(evidence, 0, {})))).toEqual(new Set([true]));
		expect(new Set(Object.values(beliefsFrom(evidence, 365 * DAY, {})))).toEqual(new Set([false]));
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
		["so do three, which may be chance", [200, 220, 240].map(gone), "stated", 300],
		["four shorten it", [200, 220, 230, 240].map(gone), "stated", 180],
		["a hit at a longer gap outvotes one", [...[200, 220, 230, 240].map(gone), alive(250)], "stated", 300],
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
