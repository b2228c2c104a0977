/** Random sessions of work, summaries, folds, pins and undos, against providers that check all that they can. */
import * as fc from "fast-check";
import { expect } from "vitest";
import { handlesOf, openProject, png, refusals } from "./originals.ts";
import { HOUR } from "./scenario.ts";

const AZURE = { providers: { azure: { baseUrl: "https://simulated.openai.azure.com/openai/v1" } } };
const STRICT = { recentAccount: true, bindsSignedCalls: true };

const one = (items, seed) => items[seed % items.length];
const CALLS = [
	(n, text) => ["read", { path: `${n}.ts` }, text],
	(n, text) => ["bash", { command: `make ${n}` }, text],
	(n) => ["todo", { add: `Item ${n}` }, "Added"],
	(n) => ["read", { path: `${n}.png` }, [png(n % 256)]],
];

async function work(s, seed) {
	for (let round = 0; round <= seed % 3; round++) {
		const calls = Array.from({ length: 1 + ((seed >> round) % 2) }, (_, n) =>
			one(CALLS, (seed >> (2 * round + 2)) + n)(seed + 10 * round + n, s.filler.prose(4000)),
		);
		s.queue(calls, { thinking: "Hm.", text: seed % 5 === 0 ? undefined : "Looking." });
	}
	s.replies.push({ thinking: "So.", text: s.filler.prose(seed % 2 ? 4000 : 40) });
	await s.prompt(seed % 4 === 0 ? "Go on." : s.filler.prose(300));
}

const compact = (s) =>
	s.compact().catch((error) => expect(error.message).toMatch(/Already compacted|Nothing to compact/));
const anyHandle = (s, seed) =>
	one(
		["user", "assistant", "toolResult"].flatMap((role) => handlesOf(s, role)),
		seed,
	);

const STEPS = {
	work,
	compact,
	compactCold: (s) => s.wait(30 * HOUR).then(() => compact(s)),
	pin: (s, seed) => s.prompt(`/thermos pin ${anyHandle(s, seed)}`),
	drop: (s, seed) => s.prompt(`/thermos drop ${one(handlesOf(s, "toolResult"), seed)}`),
	undo: (s) => s.prompt("/thermos undo --yes"),
	note: (s) => s.session.sendCustomMessage({ customType: "note", content: "Built.", display: true }),
	shell: (s, seed) =>
		s.session.recordBashResult(
			"ls",
			{ output: s.filler.prose(2000), exitCode: 0 },
			{ excludeFromContext: seed % 2 === 0 },
		),
	async escape(s) {
		const running = s.session.prompt("Never mind.");
		await s.wait(1000);
		await s.clock.run(Promise.all([s.session.abort(), running]));
	},
};

const step = fc.tuple(
	fc.constantFrom(...Object.keys(STEPS), "work", "work", "compact", "pin"),
	fc.noBias(fc.nat(2 ** 12)),
);
const steps = fc.array(step, { minLength: 12, maxLength: 12 });

/** No request is refused, and none needs its pairs repaired. */
export function expectLawful(model, seed, numRuns) {
	const property = fc.asyncProperty(steps, async (some) => {
		const s = await openProject({
			model,
			simulator: STRICT,
			thermos: { nativeCheckpoint: "never" },
			...(model.startsWith("azure") && { models: AZURE }),
		});
		try {
			for (const [name, seed] of [["work", 5], ["work", 62], ...some, ["work", 7], ["compact"]])
				await STEPS[name](s, seed);
			await s.prompt();
			expect(refusals(s)).toEqual([]);
			expect(s.entries("compaction")).not.toEqual([]);
			expect(
				s
					.sent()
					.filter(({ request }) =>
						/no longer in the conversation|No result provided/.test(JSON.stringify(request?.body)),
					),
			).toEqual([]);
		} finally {
			await s.finish();
		}
	});
	return fc.assert(property, { seed, numRuns, endOnFailure: true });
}
