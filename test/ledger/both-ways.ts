/** Plays one story in the real Pi, alone and with the extension, and holds the estimate against the first bill. */
import { expect } from "vitest";
import { LOCAL, LOCAL_MODEL, LOCAL_SPEED, localModels } from "../../src/replay/local.ts";
import { totalCost } from "../support/providers.ts";
import { MINUTE, NARRATIVE, openScenario, scenario } from "../support/scenario.ts";

const limits = (setup) => ({ ...LOCAL, local: { ...LOCAL_SPEED, slots: "one", ...setup } });

/** The options for a local model with a 64k window. */
export const localServer = (setup, switches) => ({
	model: LOCAL_MODEL,
	models: localModels({ contextWindow: 64_000 }),
	simulator: { ...switches, models: { [LOCAL.id]: limits(setup) } },
});

/** `s.totals()` asks as another extension would. */
export async function withTotals(options = {}) {
	const apis = [];
	const s = await scenario({ ...options, before: [(pi) => void apis.push(pi), ...(options.before ?? [])] });
	s.totals = () => new Promise((reply) => apis.at(-1).events.emit("thermos:totals", { reply }));
	return s;
}

/** As in recorded sessions, Pi's summary of the start of a split turn is a fifth of a whole one. */
function writeSummaries(s, tokens = 3700) {
	s.summarize = ({ lastUserText }) => {
		const outputTokens = Math.round(lastUserText.includes("## Original Request") ? tokens / 5 : tokens);
		return { text: `${NARRATIVE}\n${s.filler.prose(outputTokens * 3)}`, outputTokens, latencyMs: 45_000 };
	};
}

/** Besides the options of a scenario it takes `summaryTokens`, and `billOf` for another unit than dollars. */
export async function bothWays({ summaryTokens, billOf = (s) => totalCost(s.sent()), ...options }, story) {
	async function play(s, withUs) {
		writeSummaries(s, summaryTokens);
		await story(s, withUs);
		// A summary is booked when it ends.
		await s.wait(MINUTE);
	}
	const alone = await openScenario({ ...options, plain: true });
	await play(alone, false).finally(() => alone.finish());
	const s = await withTotals(options);
	await play(s, true);
	return { s, ...(await s.totals()), real: billOf(s), plain: billOf(alone) };
}

export async function expectRightEstimate(options, story) {
	const { baseline, spent, real, plain } = await bothWays(options, story);
	expect(Math.abs(baseline / plain - 1), `Pi alone cost ${plain}, and was put at ${baseline}`).toBeLessThan(0.05);
	expect(Math.abs(baseline - spent - (plain - real)) / plain).toBeLessThan(0.05);
}

/** A prompt of so many tokens before each break, in minutes, and a last one. */
export async function tasks(s, tokens, breaks, rounds = {}) {
	for (const minutes of breaks) {
		await s.work(tokens, { tokensPerRound: 4000, ...rounds });
		await s.wait(minutes * MINUTE);
	}
	await s.prompt();
}
