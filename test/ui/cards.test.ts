import { visibleWidth } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { REASONS } from "../../src/machine/index.ts";
import { MINUTE, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";
import { drawEntry, ESCAPES, flat, lastCard, run, TAGS } from "./screen.ts";

const ASKED = { thermos: ONLY_WHEN_ASKED, settings: { cacheWarming: "off" } };
const FOLDS = "thermos:folds";
const SMALL_OUTPUTS = { tokensPerRound: 1500 };

/** A session with a card of each kind. */
async function withEveryCard() {
	const s = await scenario(ASKED);
	await s.work(40_000);
	await run(s, "fold");
	await s.work(30_000);
	await s.compact();
	await s.work(40_000);
	await s.wait(10 * MINUTE);
	await s.compact();
	const [summary, fallback] = s.entries("thermos:compaction");
	return { s, summary, fallback, folds: s.entries(FOLDS)[0] };
}

const changed = (entry, changes) => ({ ...entry, data: { ...entry.data, ...changes } });

describe("a compaction's card", () => {
	it("gives the path, the sizes, the cached share and the cost as the provider billed it", async () => {
		const s = await scenario(ASKED);
		await s.work(60_000, SMALL_OUTPUTS);
		await s.compact();
		const [{ cost, promptTokens }] = s.sent("cached");
		await s.prompt();

		const pattern =
			/^thermos Compacted from the cache (\d+)k → ([\d.]+)k tokens 99% cached \$([\d.]+) against ~\$[\d.]+ for Pi's own \d+% cheaper Written on request waited 45s ctrl\+o for why$/;
		const [, before, after, shown] = pattern.exec(lastCard(s)).map(Number);
		expect(Math.abs(before * 1000 - promptTokens)).toBeLessThan(1500);
		expect(Math.abs(after * 1000 - s.sent("turn").at(-1).promptTokens)).toBeLessThan(1500);
		expect(shown).toBeCloseTo(cost, 3);
		expect(s.entries("compaction")[0].tokensBefore).toBe(s.cards()[0].tokensBefore);
		expect(s.sent("turn").at(-1).request.contains("Compacted from the cache")).toBe(false);

		const card = lastCard(s);
		await s.restart();
		expect(lastCard(s)).toBe(card);
	});

	it("expands to the evidence and the alternatives weighed", async () => {
		const s = await scenario({ thermos: { maxContextTokens: 40_000, disabledMoves: ["fold"] } });
		await s.work(40_000);
		await s.wait(MINUTE);
		await s.prompt();
		expect(lastCard(s)).toContain("Written in the background no wait");
		expect(lastCard(s)).not.toContain("Weighed");
		const card = lastCard(s, { expanded: true });
		expect(card).toMatch(/Request \d+k read from the cache .* 3\.7k out 45s/);
		expect(card).toContain("Applied when you came back the context was cached");
		expect(card).toMatch(/Weighed (Use the waiting summary|Send the context as it is) \(cheapest\) .* \(\+\$[\d.]+\)/);
		expect(card).toContain("Rules beforeRequest: held summary pays");
	});

	it("colours the comparison, and calls less than 5% the same", async () => {
		const { s, summary } = await withEveryCard();
		const costing = (cost) => {
			const making = { ...summary.data.making, cost, piEstimate: { tokens: 1, cost: 1 } };
			return drawEntry(s, changed(summary, { making }), { theme: TAGS }).join("\n");
		};
		expect(costing(0.94)).toContain(TAGS.fg("success", "6% cheaper"));
		expect(costing(0.96)).toContain(TAGS.fg("muted", "about the same"));
		expect(costing(1.04)).toContain(TAGS.fg("muted", "about the same"));
		expect(costing(1.06)).toContain(TAGS.fg("warning", "6% dearer"));
		expect(costing(3)).toContain(TAGS.fg("warning", "3.0 times as dear"));
	});

	it("speaks in tokens for a model without prices", async () => {
		const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
		const models = { providers: { anthropic: { modelOverrides: { "claude-opus-5-5": { cost } } } } };
		const s = await scenario({ ...ASKED, models });
		await s.work(40_000);
		await s.compact();
		expect(lastCard(s)).toMatch(/\d+k tokens against ~\d+k tokens for Pi's own/);
		const report = await run(s);
		expect(report).toMatch(/\d+k tokens in all/);
		expect(lastCard(s, { expanded: true }) + report).not.toContain("$");
	});

	it("gives a fallback's reason, and expanded its remedy and the provider's error", async () => {
		const s = await scenario(ASKED);
		await s.work(40_000);
		s.sim.inject(500);
		await s.compact();
		expect(lastCard(s)).toContain(`Pi's own compaction ran 42k tokens ${REASONS.provider_error.means}`);
		expect(lastCard(s, { expanded: true })).toMatch(/Remedy Try again later.* Error .*500/);
	});
});

describe("the estimate of Pi's own compaction", () => {
	const SESSIONS = {
		"large outputs": [{}, (s) => s.work(90_000, { tokensPerRound: 8000 })],
		"small outputs": [{}, (s) => s.work(70_000, { tokensPerRound: 800 })],
		"several prompts and long answers, with another tokenizer": [
			{ simulator: { charsPerToken: 4.2 } },
			async (s) => {
				for (let prompt = 0; prompt < 9; prompt++) {
					await s.work(9000, { tokensPerRound: 3000, text: s.filler.prose(3000), prompt: s.filler.prose(800) });
				}
			},
		],
	};
	const sentBy = (s, author) => s.sent(author).reduce((sum, { promptTokens }) => sum + promptTokens, 0);

	async function pisOwn(options, story) {
		const alone = await openScenario({ ...options, plain: true });
		await story(alone);
		await alone.compact();
		await alone.finish();
		return sentBy(alone, "pi");
	}

	it.each(Object.keys(SESSIONS))("is within 12 in 100 of what Pi sends, with %s", async (name) => {
		const [options, story] = SESSIONS[name];
		const real = await pisOwn(options, story);
		const s = await scenario({ ...options, thermos: { ...ONLY_WHEN_ASKED, nativeCheckpoint: "never" } });
		await story(s);
		await s.compact();
		const [, thousands] = /Pi's ~([\d.]+)k tokens/.exec(lastCard(s, { expanded: true }));
		expect(Math.abs((thousands * 1000) / real - 1)).toBeLessThan(0.12);
	});

	it.each(Object.keys(SESSIONS))("is as close for a summary written in a break, with %s", async (name) => {
		const [options, story] = SESSIONS[name];
		const real = await pisOwn(options, story);
		const disabledMoves = ["backgroundSummary", "fold", "refresh", "longCache"];
		const s = await scenario({ ...options, thermos: { disabledMoves, priority: "cost", nativeCheckpoint: "never" } });
		await story(s);
		await s.wait(120 * MINUTE);
		await s.prompt();
		expect(lastCard(s)).toContain("while you were away");
		const [, thousands] = /Pi's ~([\d.]+)k tokens/.exec(lastCard(s, { expanded: true }));
		expect(Math.abs((thousands * 1000) / real - 1)).toBeLessThan(0.12);
	});
});

describe("every card", () => {
	it("takes one line for folds, and expands to what was folded and why now", async () => {
		const { s, folds } = await withEveryCard();
		expect(drawEntry(s, folds, { width: 60 })).toEqual([
			expect.stringMatching(/Folded 3 outputs · 42k → 1\dk · ctrl\+o$/),
		]);
		const card = lastCard(s, { expanded: true }, FOLDS);
		expect(card).toContain("Why now You asked for it");
		for (const { label, handle } of folds.data.folds)
			expect(card).toMatch(new RegExp(`${label} [\\d.]+k tokens ${handle}`));
	});

	it("expands at a click", async () => {
		const { s, folds } = await withEveryCard();
		const view = s.session.extensionRunner.getEntryRenderer(FOLDS)(folds, { keyText: () => "" }, TAGS);
		const heights = [1, 2].map(() => view.handleMouse({ type: "click", button: "left" }) && view.render(80).length);
		expect(heights[0]).toBeGreaterThan(5);
		expect(heights[1]).toBe(1);
	});

	it("fits any width, and shows escape codes as nothing", async () => {
		const { s, summary, fallback, folds } = await withEveryCard();
		const text = `name${ESCAPES}\n終${"x".repeat(200)}`;
		const hostile = [
			changed(summary, { model: text, making: { ...summary.data.making, checkpointError: text } }),
			changed(fallback, { reason: text, error: text, mismatch: { where: text, sent: text, rebuilt: text } }),
			changed(folds, { folds: [{ ...folds.data.folds[0], label: text, handle: text }] }),
		];
		for (const entry of hostile) {
			const lines = drawEntry(s, entry, { expanded: true });
			expect(lines.join("")).toContain("name");
			expect(lines.join("")).not.toMatch(/[\p{Cc}\u202e]/u);
			for (const width of [1, 2, 3, 12, 33, 60, 140]) {
				const widths = drawEntry(s, entry, { expanded: true, width }).map(visibleWidth);
				expect(Math.max(...widths)).toBeLessThanOrEqual(width);
			}
		}
	});

	it("survives another version, and damage to any field", async () => {
		const { s, ...cards } = await withEveryCard();
		for (const entry of Object.values(cards)) {
			for (const odd of [changed(entry, { version: 2 }), { ...entry, data: null }, { ...entry, data: 0 }]) {
				expect(flat(drawEntry(s, odd).join(""))).toBe("thermos This card is damaged, or from another version");
			}
			const damage = fc.property(fc.constantFrom(...Object.keys(entry.data)), fc.jsonValue(), (key, value) => {
				const lines = drawEntry(s, changed(entry, { [key]: value }), { expanded: true });
				expect(lines.join("")).not.toMatch(/undefined|NaN/);
			});
			fc.assert(damage, { seed: 1 });
		}
		s.session.sessionManager.appendCustomEntry("thermos:compaction", { version: 1, outcome: "summary" });
		expect(await run(s)).toContain("1 compaction 1 compaction left to Pi 3 outputs folded");
	});
});
