/** Random sequences, each played in Pi alone and with us. `npm run fuzz` runs many more, from a new seed. */
import * as fc from "fast-check";
import { expect, it } from "vitest";
import thermos from "../../src/index.ts";
import { HOUR, MINUTE, openScenario } from "../support/scenario.ts";

const RUNS = Number(process.env.FUZZ_RUNS ?? 6);
const SEED = Number(process.env.FUZZ_SEED ?? 1);

const RELAY = {
	baseUrl: "https://relay.example",
	api: "anthropic-messages",
	models: [
		{
			id: "claude-opus-5-5",
			contextWindow: 120_000,
			maxTokens: 32_000,
			cost: { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
		},
	],
};
const MODELS = ["anthropic/claude-opus-5-5", "relay/claude-opus-5-5", "openai/gpt-5.6-sol", "deepseek/deepseek-v4-pro"];
const NOT_COMPACTED = /^(Nothing to compact|Already compacted|Compaction cancelled)/;

const oneOf = (values) => fc.constantFrom(...values);
const step = (weight, name, ...args) => ({ weight, arbitrary: fc.tuple(fc.constant(name), ...args) });
const pause = oneOf([2000, MINUTE, 4.6 * MINUTE, 10 * MINUTE, 3 * HOUR]);
const steps = fc.oneof(
	step(8, "work", fc.nat(3), oneOf([300, 9000, 25_000])),
	step(4, "wait", pause),
	step(2, "compact"),
	step(2, "elsewhere", pause),
	step(2, "veto", fc.boolean()),
	step(3, "redact", fc.nat(12)),
	step(2, "search"),
	step(2, "gateway", fc.subarray(["ttl", "metadata", "breakpoints"]), fc.boolean()),
	step(3, "command", oneOf(["off", "on", "on", "fold", "undo --yes"])),
	step(1, "restart"),
);
const setups = fc.record({
	model: oneOf(MODELS),
	thermos: fc.record({
		cacheRetention: oneOf(["auto", "long"]),
		compactBeforeExpiry: oneOf([undefined, true]),
		maxContextTokens: oneOf([undefined, 50_000]),
		disabledMoves: oneOf([[], ["fold"]]),
	}),
	settings: fc.record({ cacheWarming: oneOf(["off", "idle"]), compaction: oneOf([{}, { keepRecentTokens: 2000 }]) }),
});

/** Long enough to count as a name, and on the line that a placeholder quotes. */
const secretOf = (result) =>
	`the_secret_of_result_${"abcdefghij"[result % 10]}${"abcdefghij"[Math.floor(result / 10)]}_ends_here`;

/** Plays the steps. Returns the prompts that were answered, the secrets that were sent, and what each resume showed. */
async function play(setup, sequence, plain) {
	const [answered, excused, hidden, resumes] = [[], [], new Map(), []];
	const count = { prompts: 0, results: 0 };
	let vetoes = false;
	const after = [(pi) => pi.on("session_before_compact", () => (vetoes ? { cancel: true } : undefined))];
	const simulator = { charsPerToken: 1, models: { "claude-opus-5-5": { contextWindow: 1_000_000 } } };
	const s = await openScenario({
		...setup,
		plain,
		after,
		simulator,
		models: { providers: { relay: RELAY } },
		extension: thermos,
	});
	const textsOf = (role) =>
		s.entries("message").flatMap(({ message }) => (message.role === role ? message.content[0]?.text : []));

	async function prompt() {
		const text = `Task ${++count.prompts}.`;
		s.replies.push({ text: `Answer to ${text}` });
		const before = s.summaries().length;
		await s.prompt(text);
		// Under a veto both windows fill up. Which does so first depends only on who compacted last.
		const isFull = vetoes && !plain && s.sent().at(-1).promptTokens > s.session.model.contextWindow - 4096;
		if (isFull) excused.push(`Answer to ${text}`);
		if (isFull || s.session.getLastAssistantText() === `Answer to ${text}`) answered.push(text);
		if (vetoes) expect(s.summaries()).toHaveLength(before);
		s.replies.length = 0;
	}
	const actions = {
		work(rounds, chars) {
			for (let round = 0; round < rounds; round++)
				s.call(`${secretOf(count.results++)}\n${s.filler.output(chars, chars / 100).text}`);
			return prompt();
		},
		wait: (ms) => s.wait(ms),
		compact: () => s.compact().catch(({ message }) => expect(message).toMatch(NOT_COMPACTED)),
		async elsewhere(ms) {
			await s.elsewhere(() => actions.work(1, 300));
			await s.wait(ms);
			await actions.restart();
		},
		veto(on) {
			vetoes = on;
		},
		async redact(result) {
			const target = s.entries("message").find(({ message }) => message.content[0]?.text?.startsWith(secretOf(result)));
			if (!target) return;
			s.session.sessionManager.appendContextEdit(target.id, { content: "(redacted)" });
			s.session.refreshContext();
			if (!hidden.has(result)) hidden.set(result, s.sim.ledger.length);
		},
		search() {
			if (!plain) s.replies.push({ toolCalls: [{ name: "recall", arguments: { grep: "secret_of_result" } }] });
			return prompt();
		},
		gateway: (fields, named) => s.sim.configure({ refuses: { fields, named } }),
		command: (text) => plain || s.prompt(`/thermos ${text}`),
		async restart() {
			await s.restart();
			resumes.push([
				...excused,
				...textsOf("user"),
				...textsOf("assistant").filter((text) => text?.startsWith("Answer")),
			]);
		},
	};

	try {
		for (const [name, ...args] of [["work", 2, 25_000], ...sequence, ["search"], ["restart"]])
			await actions[name](...args);
		const isSent = ([result, from]) =>
			s.sim.ledger.slice(from).some(({ request }) => request?.contains(secretOf(result)));
		return { answered, leaks: [...hidden].filter(isSent).map(([result]) => result), resumes };
	} finally {
		await s.finish();
	}
}

it(`answers, hides and resumes as Pi alone does, in ${RUNS} sequences from seed ${SEED}`, { timeout: 0 }, async () => {
	const sequences = fc.array(steps, { minLength: 4, maxLength: 20, size: "max" });
	const property = fc.asyncProperty(setups, sequences, async (setup, sequence) => {
		const [pi, ours] = [await play(setup, sequence, true), await play(setup, sequence, false)];
		expect(ours.answered).toEqual(expect.arrayContaining(pi.answered));
		expect(ours.leaks).toEqual([]);
		expect(ours.resumes).toEqual(pi.resumes.map((shown) => expect.arrayContaining(shown)));
	});
	await fc.assert(property, {
		numRuns: RUNS,
		seed: SEED,
		includeErrorInReport: true,
		endOnFailure: !process.env.FUZZ_SHRINK,
	});
});
