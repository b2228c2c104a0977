/** A session in which nothing is wrong gets no notice and no repair, whatever happens in it. */
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { EVERY_FORMAT, IMAGE, noting } from "../support/doctor.ts";
import { AZURE } from "../support/providers.ts";
import { MINUTE, openScenario } from "../support/scenario.ts";
import { dropResults, missesOf, notices } from "../support/wire.ts";

const HEALTHY_CAUSES = ["break", "rewrite", "compaction", "jump", "setting"];
const work = (s, size, options) => s.work(size * 500, { tokensPerRound: 1000, ...options });

/** While a tool runs. */
async function during(s, size, act) {
	s.queueWork(size * 500, { tokensPerRound: 1000, ms: 10_000, thinking: "Next." });
	const running = s.session.prompt("Go on.");
	await s.wait(8000);
	await s.clock.run(Promise.all([act(), running]));
	s.replies.length = 0;
}

const STEPS = {
	work,
	think: (s, size) => work(s, size, { thinking: "Let me see." }),
	chat: (s) => s.prompt(),
	image(s) {
		s.call([IMAGE]);
		return s.prompt();
	},
	steer: (s, size) => during(s, size, () => s.session.steer("And the docs.")),
	escape: (s, size) => during(s, size, () => s.session.abort()),
	retry(s, size) {
		s.sim.inject(size % 2 ? 500 : "stream-error");
		return work(s, size);
	},
	pause: (s, size) => s.wait(size * size * 2 * MINUTE),
	resume: (s) => s.restart(),
	fold: dropResults,
	compact: (s) => s.compact().catch((error) => expect(error.message).toMatch(/Nothing to compact|Already compacted/)),
	undo: (s) => s.prompt("/thermos undo"),
	level: (s, size) => s.session.setThinkingLevel(size % 2 ? "low" : "high"),
};

/** Each extension hears of every request and changes none. */
const bystanders = () => [noting((messages) => messages), (pi) => pi.on("before_provider_request", () => {})];

it.each(EVERY_FORMAT.filter((model) => model !== AZURE).concat("anthropic/claude-haiku-4-5", "openai/gpt-5.5"))(
	"on %s",
	async (model) => {
		const step = fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.integer({ min: 1, max: 6 }));
		const property = fc.asyncProperty(fc.array(step, { minLength: 12, maxLength: 12 }), async (steps) => {
			const settings = { compaction: { keepRecentTokens: 1000 }, images: { autoResize: false } };
			// An older Mistral server refuses Pi's own steering.
			const simulator = { charsPerToken: 1, strictRoleOrder: false };
			const s = await openScenario({ model, settings, simulator, after: bystanders() });
			try {
				const told = [];
				await work(s, 8);
				for (const [name, size] of [...steps, ["chat"]]) {
					await STEPS[name](s, size);
					told.push(...notices(s));
				}
				expect(told.filter((notice) => /sent anew|refused/.test(notice))).toEqual([]);
				expect(missesOf(s).filter(({ cause }) => !HEALTHY_CAUSES.includes(cause))).toEqual([]);
				expect(s.entries("thermos:repair")).toEqual([]);
				const marked = (await s.log()).filter(({ changes }) => changes?.marker);
				// GPT's marker on the system prompt is in every request.
				if (model !== "openai/gpt-6.2-sol") expect(marked).toEqual([]);
			} finally {
				await s.finish();
			}
		});
		await fc.assert(property, {
			seed: model.length,
			numRuns: Number(process.env.HEALTHY_RUNS ?? 2),
			endOnFailure: true,
		});
	},
);
