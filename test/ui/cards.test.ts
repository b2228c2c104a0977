import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { visibleWidth } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { REASONS } from "../../src/machine/index.ts";
import { MINUTE, scenario } from "../support/scenario.ts";
import { ASKED, drawEntry, ESCAPES, flat, lastCard, run, SMALL, TAGS } from "./screen.ts";

const FOLDS = "thermos:folds";
const SMALL_OUTPUTS = { tokensPerRound: 1500 };

const RELEASED = globSync(join(import.meta.dirname, "../released/3962f8a/*.jsonl"))
	.flatMap((file) => parseSessionEntries(readFileSync(file, "utf8")))
	.filter(({ customType, data }) => /^thermos:(compaction|folds|undo)$/.test(customType) && !data.quiet);

/** A session to draw in, and a stored card of each kind. */
async function withEveryCard() {
	const [summary, fallback] = ["summary", "fallback"].map((kind) => RELEASED.find(({ data }) => data.outcome === kind));
	return { s: await scenario(ASKED), summary, fallback, folds: RELEASED.find(({ data }) => data.folds) };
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
		await s.work(40_000, SMALL);
		await s.wait(MINUTE);
		await s.prompt();
		expect(lastCard(s)).toContain("Written in the background");
		expect(lastCard(s)).not.toContain("Why");
		const card = lastCard(s, { expanded: true });
		expect(card).toContain("Why The context was near its size limit");
		expect(card).toMatch(/Request \d+k read from the cache .* 3\.7k out 45s/);
		expect(card).toMatch(/Applied .* the context was cached .* Rules \w+: /);

		const [entry] = s.entries("thermos:compaction");
		const alternatives = [
			{ move: "summarize", cost: 1 },
			{ move: "keep", cost: 1.5 },
		];
		const chosen = changed(entry, { making: { ...entry.data.making, alternatives } });
		expect(flat(drawEntry(s, chosen, { expanded: true }).join(" "))).toMatch(
			/Why Sending the old messages .* Write a summary now \(cheapest\) Send the context as it is \(\+\$0\.50\)/,
		);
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
		await s.work(40_000, SMALL);
		await s.compact();
		expect(lastCard(s)).toMatch(/\d+k tokens against ~\d+k tokens for Pi's own/);
		const report = await run(s);
		expect(report).toMatch(/\d+k tokens in all/);
		expect(lastCard(s, { expanded: true }) + report).not.toContain("$");
	});

	it("gives a fallback's reason, and expanded its remedy and the provider's error", async () => {
		const s = await scenario(ASKED);
		await s.work(40_000, SMALL);
		s.sim.inject(500);
		await s.compact();
		expect(lastCard(s)).toContain(`Pi's own compaction ran 42k tokens ${REASONS.provider_error.means}`);
		expect(lastCard(s, { expanded: true })).toMatch(/Remedy Try again later.* Error .*500/);
	});
});

describe("every card", () => {
	it("takes one line for folds, and expands to what was folded and why now", async () => {
		const s = await scenario(ASKED);
		await s.work(12_000, SMALL);
		await run(s, "fold");
		const [folds] = s.entries(FOLDS);
		expect(drawEntry(s, folds, { width: 60 })).toEqual([
			expect.stringMatching(/Folded 3 outputs · 14k → [\d.]+k · ctrl\+o$/),
		]);
		const card = lastCard(s, { expanded: true }, FOLDS);
		expect(card).toContain("Why You asked for it");
		for (const { label, handle } of folds.data.folds)
			expect(card).toMatch(new RegExp(`${label} [\\d.]+k tokens ${handle}`));
	});

	it("is drawn as the last release stored it", async () => {
		const s = await scenario(ASKED);
		const drawn = RELEASED.map((card) => flat(drawEntry(s, card, { expanded: true }).join(" ")));
		expect(new Set(drawn.map((text) => text.split(" ")[1]))).toEqual(
			new Set(["Compacted", "Folded", "Brought", "Pi's"]),
		);
		expect(drawn.join()).not.toMatch(/undefined|NaN/);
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
		for (const { customType, data } of Object.values(cards))
			s.session.sessionManager.appendCustomEntry(customType, data);
		s.session.sessionManager.appendCustomEntry("thermos:compaction", { version: 1, outcome: "summary" });
		expect(await run(s)).toMatch(/ 1 compaction 1 compaction left to Pi \d+ outputs? folded/);
	});
});
