import { describe, expect, it } from "vitest";
import { allPolicies } from "../../src/replay/policies.ts";
import { compare } from "../../src/replay/report/comparison.ts";
import { textReport } from "../../src/replay/report/text.ts";
import { verdictOf } from "../../src/replay/report/verdict.ts";
import { comparison, outcome, session } from "./comparison-fixture.ts";

const verdict = (...sessions) => verdictOf({ policies: allPolicies(), sessions });
const report = (...sessions) => textReport(compare(allPolicies(), sessions, []));
const fetching = (cost, fetches) => outcome(cost, { fetches });
const UNITS = ["money", "quota", "time"];

describe("the verdict", () => {
	it("gives the answer, the priority, the sessions that lost and the fetches", () => {
		expect(verdict(session(outcome(9), fetching(3.8, 5)), session(outcome(1), outcome(1.2)))).toEqual([
			"Yes, keep it: over 2 sessions, pi-thermos would have saved $5.00 (50%) of the $10.00 that Pi alone costs.",
			'That is with the priority "balanced". A priority weighs cost against what the model keeps in view.',
			'With "balanced", it lost on 1 of the 2 sessions, the worst by $0.20. ' +
				"The model would have had to fetch something again in 2.5 of 100 replies (Pi alone: 0.0).",
		]);
	});

	it.each([
		[13.47, 13.62, /^It makes no difference: .* lost \$0\.15 \(1\.1%\) on top of the \$13\.47 that Pi alone costs\.$/],
		[1, 0.99, /^It makes no difference: .* saved \$0\.01 \(1\.0%\) of the \$1\.00/],
		[1, 1, /^It makes no difference: .* saved nothing of the \$1\.00/],
		[0.04, 0.05, /^It makes no difference: .* lost \$0\.01/],
		[1, 1.5, /^No, .* lost \$0\.50 \(50%\) on top of the \$1\.00/],
	])("is honest about %d with Pi and %d with us", (pi, ours, words) => {
		expect(verdict(session(outcome(pi), outcome(ours)))[0]).toMatch(words);
	});

	it("says why a large share of quota can make no difference", () => {
		expect(verdict(session(outcome(0.1), outcome(0.11), {}, { unit: "quota" }))[0]).toMatch(
			/lost 10% .* next to nothing\.$/,
		);
	});

	it("answers for the unit with the most replies, and gives each other its own paragraph", () => {
		const [plan, advice, , money, local] = verdict(
			session(outcome(10), outcome(9)),
			session(outcome(8), outcome(6, { responses: 200 }), {}, { unit: "quota" }),
			session(outcome(1), outcome(2), {}, { unit: "time" }),
		);
		expect(plan).toMatch(/^Yes, .* not paid by the token, .* saved 25% of the quota that Pi alone uses\.$/);
		expect(money).toMatch(/paid by the token, it pays: .* \$1\.00 \(10%\) of the \$10\.00/);
		expect(local).toMatch(/local model, it does not pay: .* lost 100 s \(100%\) on top of the 100 s .*\/thermos off/);
		expect(plan + advice + local).not.toContain("$");
	});

	const NO_ADVICE = /keeps in view\.$/;
	it.each([
		[
			fetching(5, 2),
			{ "thermos-cost": fetching(4, 2) },
			/Another does better .*"priority": "cost".* saves \$6\.00 \(60%\), at 2\.0/,
		],
		[fetching(5, 2), { "thermos-cost": fetching(4, 5) }, NO_ADVICE],
		[fetching(5, 2), { "thermos-context": outcome(7) }, /For fewer fetches, .*"priority": "context"/],
		[fetching(5, 2), { "thermos-context": outcome(10.1) }, NO_ADVICE],
		[outcome(10.2), { "thermos-cost": outcome(10.01) }, NO_ADVICE],
		[outcome(12), { "thermos-context": outcome(9) }, /Another does better .*"priority": "context"/],
		[outcome(12), { "thermos-context": outcome(10.1) }, /"enabled": false/],
	])("advises only what beats Pi alone (%#)", (balanced, others, advice) => {
		expect(verdict(session(outcome(10), balanced, others))[1]).toMatch(advice);
	});

	it("advises no priority that loses in another unit", () => {
		const local = session(outcome(1), outcome(1), { "thermos-cost": outcome(2) }, { unit: "time" });
		expect(verdict(session(outcome(10), outcome(5), { "thermos-cost": outcome(4) }), local)[1]).toMatch(NO_ADVICE);
	});

	it.each(UNITS)("opens with at most 40 words in %s, and has no figure that is not below it", (unit) => {
		const replayed = comparison([unit, ...UNITS.filter((other) => other !== unit)]);
		const paragraphs = verdictOf(replayed);
		const below = textReport(replayed).slice(paragraphs.join("\n\n").length);
		const figures = paragraphs.join(" ").match(/\$[\d.]*\d|[\d.]+%|[\d,]+ s\b|\d\.\d/g);
		expect(paragraphs[0].split(" ").length).toBeLessThanOrEqual(40);
		expect(figures.length).toBeGreaterThan(8);
		expect(figures.filter((figure) => !below.includes(figure))).toEqual([]);
	});

	it("tells what the recordings lost to cache misses", () => {
		expect(verdictOf(comparison())[2]).toContain(
			"lost $6.00 (40% of the recorded bill) to 6 cache misses with no break",
		);
	});

	it("is empty without Pi's own figures", () => {
		expect(verdict(session(undefined, outcome(1)))).toEqual([]);
	});
});

describe("the text below it", () => {
	const longer = { sizes: [20.2, 60.2] };
	it.each([
		[outcome(2), "It gained mostly from less context to read again ($2.00 less)."],
		[
			outcome(4.5, { kinds: { refreshes: 0.3, summaries: 0.2 }, summariesWritten: 1 }),
			"It lost mostly to cache refreshes ($0.30 more) and to a summary that was never used ($0.20 more).",
		],
		[
			outcome(4.5, { kinds: { summaries: 0.9 }, summariesWritten: 1, compactions: 1 }),
			"It lost mostly to summaries ($0.90 more).",
		],
		[outcome(4.02, longer), "It shrank nothing, and its recall tool makes each request a little longer."],
		[
			outcome(5, { ...longer, kinds: { writes: 1 } }),
			"It lost mostly to paying for input that the cache did not hold ($1.00 more).",
		],
	])("says why a session gained or lost (%#)", (ours, reason) => {
		expect(report(session(outcome(4), ours)).split("\n")).toContain(reason);
	});

	it.each(["quota", "time"])("has no dollars in %s", (unit) => {
		expect(textReport(comparison([unit]))).not.toContain("$");
	});

	it("splits a local session's wait into parts that add up", () => {
		const text = report(session(outcome(10, { waitedMs: 113_000 }), outcome(8), {}, { unit: "time" }));
		expect(text).toMatch(/^Pi +1,113 s .*^Pi +1,000 s +113 s$/ms);
	});

	it("gives the count behind a share, and no share of nothing", () => {
		expect(textReport(comparison())).toMatch(/^Pi +0 +0 +0 +- +- .*^pi-thermos, balanced +1 +0 +7 +15 of 20 /ms);
	});
});
