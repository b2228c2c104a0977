import { describe, expect, it } from "vitest";
import { lastTurn, readShare, setCredential } from "../support/providers.ts";
import { HOUR, MINUTE } from "../support/scenario.ts";
import { NO_PROOF } from "../support/stand-ins.ts";
import { dropResults, expectText, on, task } from "../support/wire.ts";

const COST = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const SUMMARIES = { maxContextTokens: 25_000, disabledMoves: ["fold"] };
const UNSUPPORTED = { outcome: "fallback", reason: "unsupported_api", landed: true };

function queueRecall(s) {
	const [{ handle }] = s.entries("thermos:folds")[0].data.folds;
	s.replies.push({ text: "Recalling.", toolCalls: [{ name: "recall", arguments: { handle } }] });
	return s.session.sessionManager.getEntry(handle).message.content[0].text;
}

describe.each([
	["Nova on Bedrock, whose cache is too small", { model: "amazon-bedrock/us.amazon.nova-pro-v1:0" }],
	["an API that an extension brings", NO_PROOF],
])("%s", (_, options) => {
	it("folds, and recalls the original", async () => {
		const s = await on(undefined, options);
		await task(s, "one");
		await dropResults(s);
		await s.prompt();
		const folded = lastTurn(s).request;
		const original = queueRecall(s);
		await s.prompt();
		expect([folded.contains(original), lastTurn(s).request.contains(original)]).toEqual([false, true]);
	});

	it("gets plain summaries from the engine", async () => {
		const s = await on(undefined, { ...options, thermos: SUMMARIES });
		await s.work(32_000, { tokensPerRound: 4000, ms: 20_000 });
		expect(s.cards()).toMatchObject([{ making: { source: "plain" } }]);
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
		const simulator = { apiKeys: ["first"], lifetimes: { shortMs: HOUR }, models: { [model.id]: { cost: COST } } };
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
		expect(readShare(summary)).toBeGreaterThan(0.85);
	});
});
