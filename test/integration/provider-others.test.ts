import { setTimeout as reallyWait } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { expectText, lastTurn, on, readShare, setCredential, task } from "../support/providers.ts";
import { HOUR, MINUTE, NARRATIVE } from "../support/scenario.ts";
import { customApi, serveBedrock } from "../support/stand-ins.ts";

const COST = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const FOLDS_ONLY = { disabledMoves: ["backgroundSummary", "idleSummary", "refresh"] };
const SUMMARIES = { maxContextTokens: 40_000, disabledMoves: ["fold"] };
const UNSUPPORTED = { outcome: "fallback", reason: "unsupported_api", landed: true };

function queueRecall(s) {
	const [{ handle }] = s.entries("thermos:folds")[0].data.folds;
	s.replies.push({ text: "Recalling.", toolCalls: [{ name: "recall", arguments: { handle } }] });
	return s.session.sessionManager.getEntry(handle).message.content[0].text;
}

describe.each([
	["Google", { model: "google/gemini-3.8-flash" }],
	["an API that an extension brings", customApi("acme", { cost: COST })],
])("%s", (_, options) => {
	it("folds after a break, and recalls the original", async () => {
		const s = await on(undefined, { ...options, thermos: FOLDS_ONLY });
		await s.work(150_000);
		await s.wait(2 * HOUR);
		await s.prompt();
		const folded = lastTurn(s).request;
		const original = queueRecall(s);
		await s.prompt();
		expect([folded.contains(original), lastTurn(s).request.contains(original)]).toEqual([false, true]);
	});

	it("gets plain summaries from the engine", async () => {
		const s = await on(undefined, { ...options, thermos: SUMMARIES });
		await s.work(56_000, { tokensPerRound: 4000, ms: 20_000 });
		expect(s.cards()).toMatchObject([{ trigger: "background", making: { source: "plain" } }]);
		expect([...s.sent("cached"), ...s.sent("pi"), ...s.sent("refresh")]).toEqual([]);
		expectText(s);
	});

	it("leaves a requested compaction to Pi, with the reason", async () => {
		const s = await on(undefined, options);
		await task(s, "one");
		await s.compact();
		await s.prompt();
		expect(s.cards()).toMatchObject([UNSUPPORTED]);
		expectText(s);
	});
});

describe("Bedrock", () => {
	/** The clock cannot tell that a socket is busy, so here it stands still while requests are out. */
	async function onBedrock(thermos) {
		const isSummary = (body) => body.toolConfig === undefined;
		const { bodies, options } = await serveBedrock((body) =>
			isSummary(body) ? { text: NARRATIVE } : (s.replies.shift() ?? { text: "Done." }),
		);
		const s = await on(undefined, { ...options, thermos });
		const sent = (text) => JSON.stringify(bodies.at(-1)).includes(JSON.stringify(text).slice(1, -1));
		const work = (tokens) => {
			s.queueWork(tokens, { tokensPerRound: 4000 });
			return s.session.prompt("Go on.");
		};
		return { s, sent, work, summaries: () => bodies.filter(isSummary).map((body) => JSON.stringify(body)) };
	}

	it("folds after a break, and recalls the original", async () => {
		const { s, sent, work } = await onBedrock(FOLDS_ONLY);
		await work(60_000);
		await s.wait(2 * HOUR);
		await work(0);
		const original = queueRecall(s);
		expect([sent("[folded"), sent(original)]).toEqual([true, false]);
		await work(0);
		expect(sent(original)).toBe(true);
	});

	it("gets plain summaries from the engine", async () => {
		const { s, sent, work, summaries } = await onBedrock(SUMMARIES);
		await work(44_000);
		while (s.entries("thermos:held").length === 0) await reallyWait(10);
		await work(0);
		expect(summaries()).toEqual([expect.stringContaining("<transcript>")]);
		expect(s.cards()).toMatchObject([{ making: { source: "plain", trigger: "background" } }]);
		expect(sent(NARRATIVE)).toBe(true);
	});

	it("leaves a requested compaction to Pi, with the reason", async () => {
		const { s, sent, work } = await onBedrock();
		await work(32_000);
		await s.session.compact();
		await work(0);
		expect(s.cards()).toMatchObject([UNSUPPORTED]);
		expect(sent(NARRATIVE)).toBe(true);
	});
});

describe("a provider that an extension registers", () => {
	it("gets the summary request, with the token that is valid by then", async () => {
		const oauth = {
			name: "Acme",
			login: () => Promise.reject(new Error("Already signed in")),
			refreshToken: async (old) => ({ ...old, access: "second", expires: Date.now() + HOUR }),
			getApiKey: ({ access }) => access,
		};
		const model = {
			id: "glm-5.3",
			name: "GLM",
			input: ["text"],
			cost: COST,
			contextWindow: 200_000,
			maxTokens: 64_000,
		};
		const models = [{ ...model, reasoning: false, promptCache: { short: 3600 } }];
		const acme = (pi) =>
			pi.registerProvider("acme", { api: "openai-completions", baseUrl: "https://acme.example/v1", oauth, models });
		const simulator = { apiKeys: ["first"], lifetimes: { shortMs: HOUR } };
		const s = await on("acme/glm-5.3", { before: [acme], simulator });
		setCredential(s, "acme", { type: "oauth", access: "first", refresh: "r", expires: Date.now() + 30 * MINUTE });
		await s.restart();
		await task(s, "one");

		await s.wait(40 * MINUTE);
		s.sim.configure({ apiKeys: ["second"] });
		await s.compact();
		const [summary] = s.sent("cached");
		expect(summary.request).toMatchObject({
			url: "https://acme.example/v1/chat/completions",
			headers: { authorization: "Bearer second" },
		});
		expect(readShare(summary)).toBeGreaterThan(0.95);
	});
});
