import { describe, expect, it } from "vitest";
import { afterTwoTurns, compact, create, filesSeen, NOTES } from "./compaction.ts";
import { BEDROCK, providerOf } from "./conversation.ts";

const CLAUDE = "anthropic/claude-opus-5-5";
/** Each turn is a prompt, a call, its result and an answer, after the system prompt. */
const CUTS = { "a prompt": 5, "a call": 6, "an answer": 8 };

describe("Claude's checkpoint", () => {
	it.each(Object.keys(CUTS))("up to %s is made from the cache, and the kept thinking survives it", async (cut) => {
		const chat = await afterTwoTurns(CLAUDE);
		const { checkpoint, exchange } = await compact(chat, "First narrative", CUTS[cut]);
		expect(exchange.usage.cacheRead / exchange.promptTokens).toBeGreaterThan(0.99);
		expect(chat.provider.checkpoints.isIntact(checkpoint)).toBe(true);

		await chat.turn("c.ts");
		const [first, second] = chat.simulator.ledger.slice(-2);
		expect([first.droppedThinking, second.droppedThinking]).toEqual([0, 0]);
		expect(second.usage.cacheRead).toBe(first.promptTokens);
		expect(filesSeen(chat)).toEqual(["a.ts", "b.ts", "c.ts"]);
		expect([NOTES, "First narrative"].map(second.request.contains)).toEqual([true, false]);
		expect(first.request.lastUserText).toBe("Read c.ts");

		await chat.summarize();
		expect(chat.last().usage.cacheRead).toBe(second.promptTokens);
	});

	it("is built on by the next", async () => {
		const chat = await afterTwoTurns(CLAUDE);
		await compact(chat, "First narrative");
		await chat.turn("c.ts");
		await chat.turn("d.ts");
		await compact(chat, "Second narrative");
		await chat.turn("e.ts");
		expect(filesSeen(chat)).toEqual(["a.ts", "b.ts", "c.ts", "d.ts", "e.ts"]);
		const { request, droppedThinking } = chat.last();
		expect(request.items.filter(({ text }) => text.includes(NOTES))).toHaveLength(1);
		expect(droppedThinking).toBe(0);
	});

	it("has the notes right behind it when no thinking is kept", async () => {
		const chat = await afterTwoTurns("anthropic/claude-sonnet-4-6");
		await compact(chat, "Narrative", chat.messages.length);
		await chat.turn("c.ts");
		expect(chat.captured.messages.slice(0, 3)).toMatchObject([
			{ content: [{ type: "compaction" }] },
			{ content: [{ text: expect.stringContaining(NOTES) }] },
			{ content: "Read c.ts" },
		]);
	});

	it.each(["short", "long"])("is billed by its iterations, with %s writes", async (tier) => {
		const chat = await afterTwoTurns(CLAUDE, { tier });
		chat.simulator.inject("cache-miss");
		const { usage, exchange } = await compact(chat, "Narrative");
		expect(usage.cacheWrite).toBeGreaterThan(0);
		expect(usage.cost.total).toBeCloseTo(exchange.cost, 9);
		expect(chat.provider.cost(usage, tier)).toBeCloseTo(exchange.cost, 9);
	});

	it("reports an empty answer with its bill, and a refusal without one", async () => {
		const chat = await afterTwoTurns(CLAUDE);
		chat.simulator.inject("empty-checkpoint");
		const { checkpoint, error, usage } = await create(chat, chat.messages);
		expect([checkpoint, error]).toEqual([undefined, "the answer held no compaction"]);
		expect(usage.cost.total).toBeCloseTo(chat.last().cost, 9);
		chat.simulator.inject(529);
		expect(await create(chat, chat.messages)).toEqual({ error: expect.stringContaining("529") });
	});

	it("is known to be rejected", async () => {
		const chat = await afterTwoTurns(CLAUDE);
		await compact(chat, "Narrative", CUTS["a call"]);
		chat.messages.pop();
		const isRejected = async (fault) => {
			chat.simulator.inject(fault);
			const { errorMessage } = await chat.send({ messages: chat.messages }, { onPayload: chat.shape });
			return chat.provider.checkpoints.isRejection(errorMessage);
		};
		expect([await isRejected("reject-checkpoint"), await isRejected(400)]).toEqual([true, false]);
		expect(chat.provider.checkpoints.isRejection("529 compaction_unavailable")).toBe(false);
	});

	it("is offered on Anthropic's own host, from 4.6 on, to wait for a check", () => {
		for (const name of [
			CLAUDE,
			"anthropic/claude-sonnet-4-6",
			"anthropic/claude-haiku-5-5",
			"anthropic/claude-fable-5",
		]) {
			expect(providerOf(name).checkpoints.needsCheck).toBe(true);
		}
		for (const name of [
			"anthropic/claude-opus-4-5",
			"anthropic/claude-haiku-4-5",
			"github-copilot/claude-opus-5.5",
			BEDROCK,
		]) {
			expect(providerOf(name).checkpoints).toBeUndefined();
		}
		expect(providerOf(CLAUDE, { baseUrl: "https://relay.test" }).checkpoints).toBeUndefined();
		expect(providerOf("openai/gpt-6.2-sol").checkpoints.needsCheck).toBeUndefined();
	});

	it("belongs to one model and one key", () => {
		const identity = (name, auth) => providerOf(name).checkpoints.identity(auth);
		const all = [
			identity(CLAUDE, { apiKey: "one" }),
			identity(CLAUDE, { apiKey: "two" }),
			identity(CLAUDE, { headers: { "X-Api-Key": "three" } }),
			identity(CLAUDE, { headers: { "X-Api-Key": "four" } }),
			identity("anthropic/claude-sonnet-4-6", { apiKey: "one" }),
		];
		expect(new Set(all).size).toBe(all.length);
	});
});
