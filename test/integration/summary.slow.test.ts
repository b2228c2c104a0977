import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { refusals } from "../support/originals.ts";
import { openScenario } from "../support/scenario.ts";

describe("the cut", () => {
	const round = fc.record({
		sizes: fc.array(fc.integer({ min: 0, max: 12_000 }), { minLength: 1, maxLength: 3 }),
		aside: fc.constantFrom("none", "none", "steer", "note", "shell", "failure"),
		silent: fc.boolean(),
	});
	const rounds = fc.array(round, { minLength: 25, maxLength: 25 });

	it("is valid inside any long run, wastes no summary and needs no help from the guard", () => {
		const keep = fc.option(fc.integer({ min: 1, max: 6000 }), { nil: undefined, freq: 2 });
		const property = fc.asyncProperty(rounds, keep, async (run, keepRecentTokens) => {
			const s = await openScenario({
				thermos: { maxContextTokens: 20_000, disabledMoves: ["fold"] },
				settings: { compaction: { keepRecentTokens } },
			});
			try {
				const asides = {
					steer: () => s.session.steer("Mind the tests."),
					note: () => s.session.sendCustomMessage({ customType: "note", content: "Built.", display: true }),
					shell: () => s.session.recordBashResult("ls", { output: "a.ts", exitCode: 0 }, { excludeFromContext: true }),
					failure: () => s.sim.inject(529, { when: (request) => !request.contains("Pause the task") }),
				};
				const waiting = run.map(({ aside }) => aside);
				s.session.subscribe(({ type, message }) => {
					if (type === "message_end" && message.stopReason === "toolUse") asides[waiting.shift()]?.();
				});
				for (const { sizes, silent } of run) {
					for (const size of sizes) s.call(s.filler.prose(size), { ms: 20_000 });
					const toolCalls = s.replies.splice(-sizes.length).flatMap((reply) => reply.toolCalls);
					s.replies.push({ text: silent ? undefined : "Looking.", toolCalls });
				}
				await s.prompt();
				expect(s.replies).toEqual([]);
				expect(s.cards().length).toBeGreaterThan(1);
				expect(refusals(s)).toEqual([]);
				expect((await s.effects()).filter(({ type }) => type === "drop" || type === "cancel")).toEqual([]);
				expect(s.sent().some(({ request }) => request.contains("no longer in the conversation"))).toBe(false);
			} finally {
				await s.finish();
			}
		});
		return fc.assert(property, { seed: 1, numRuns: 5, endOnFailure: true });
	});
});
