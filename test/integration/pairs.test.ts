import { describe, expect, it } from "vitest";
import { expectToExtend, handlesOf, lastRequest, refusals, resultsIn, SMALL } from "../support/originals.ts";
import { CLAUDE, scenario } from "../support/scenario.ts";
import { lines } from "../support/texts.ts";

const AZURE = { providers: { azure: { baseUrl: "https://simulated.openai.azure.com/openai/v1" } } };
const APIS = [
	["anthropic-messages", { model: CLAUDE }],
	["openai-responses", { model: "openai/gpt-5.5" }],
	["azure-openai-responses", { model: "azure/gpt-5.5", models: AZURE }],
	["openai-codex-responses", { model: "openai-codex/gpt-6.2-sol" }],
	["openai-completions", { model: "deepseek/deepseek-v4-pro" }],
	["google-generative-ai", { model: "google/gemini-2.5-pro" }],
];

async function twoRounds(s) {
	s.call(lines("lost"));
	s.call(lines("kept"));
	await s.prompt();
}

/** What another extension's careless cut does: Pi stores it unchecked. */
function cutAtFirstResult(s) {
	s.session.sessionManager.appendCompaction("The work has begun.", handlesOf(s, "toolResult")[0], 0);
}

describe.each(APIS)("on %s", (api, options) => {
	it("a result that lost its call becomes text, where plain Pi's request is refused", async () => {
		const s = await scenario({ ...SMALL, ...options });
		await twoRounds(s);
		cutAtFirstResult(s);
		await s.restart();
		await s.prompt();
		const { items } = lastRequest(s);
		expect(lastRequest(s).api).toBe(api);
		expect(refusals(s)).toEqual([]);
		expect(items.find(({ text }) => text.includes(lines("lost")))).toMatchObject({ role: "user", kind: "text" });
		expect(resultsIn(lastRequest(s))).toHaveLength(1);

		await s.restart({ extensions: [] });
		await s.prompt();
		expect(refusals(s)).toHaveLength(1);
	});

	it("a sound request stays byte for byte as it was", async () => {
		const seen = { before: [], after: [] };
		const watch = (list) => (pi) =>
			pi.on("before_provider_request", ({ payload }) => void list.push(JSON.stringify(payload)));
		const s = await scenario({ ...SMALL, ...options, before: [watch(seen.before)], after: [watch(seen.after)] });
		await twoRounds(s);
		expect(seen.after).toHaveLength(3);
		expect(seen.after).toEqual(seen.before);
	});
});

describe("a repaired request", () => {
	it("is cached like any other, and can be summarized from the cache", async () => {
		const s = await scenario(SMALL);
		await twoRounds(s);
		cutAtFirstResult(s);
		await s.restart();
		await s.work(2000, { tokensPerRound: 2000 });
		expectToExtend(...s.sent("turn").slice(-2).reverse());
		await s.prompt(lines("the next task", 10));
		await s.compact();
		expectToExtend(s.sent("cached")[0], s.sent("turn").at(-1));
		expect(s.cards()).toMatchObject([{ outcome: "summary" }]);
		expect(refusals(s)).toEqual([]);
	});

	it("also follows from another extension's hook that drops a call", async () => {
		const dropsFirstReply = (pi) =>
			pi.on("context", ({ messages }) => {
				const first = messages.find(({ role }) => role === "assistant");
				return { messages: messages.filter((message) => message !== first) };
			});
		const s = await scenario({ ...SMALL, after: [dropsFirstReply] });
		await twoRounds(s);
		expect(s.sent("turn")).toHaveLength(3);
		expect(lastRequest(s).contains(lines("lost"))).toBe(true);
		expect(refusals(s)).toEqual([]);
	});
});
