import { describe, expect, it } from "vitest";
import { createSimulator } from "../../../src/replay/simulator/index.ts";
import { converse, tokens, useFakeClock, wait } from "./conversation.ts";

useFakeClock();

describe("a best-effort cache", () => {
	const TURNS = 400;

	/** The turns that read nothing, when `aside` is sent after each. */
	async function missedTurns({ missSeed, aside, history = "History" }) {
		const sim = createSimulator({ respond: () => ({ text: "ok" }), missSeed });
		const send = (content, max_tokens = 100) => {
			const messages = [tokens(200), history, content].map((text) => ({ role: "user", content: text }));
			const body = JSON.stringify({ model: "glm-5.3", messages, max_tokens });
			return sim.fetch("https://api.z.ai/chat/completions", { method: "POST", body });
		};
		await send("Warm");
		const missed = [];
		for (let turn = 0; turn < TURNS; turn++) {
			const prompt = turn % 2 ? "Go on" : `Turn ${turn}`;
			await send(prompt);
			if (sim.ledger.at(-1).usage.cacheRead === 0) missed.push(turn);
			await aside?.(send, prompt);
		}
		return missed;
	}

	it("misses at about the recorded rate, on the same turns whatever else is sent", async () => {
		const missed = await missedTurns({ missSeed: "a" });
		expect(missed.length / TURNS).toBeGreaterThan(0.02);
		expect(missed.length / TURNS).toBeLessThan(0.06);
		const aside = (send, prompt) => send(prompt, 1).then(() => send("Summarize"));
		expect(await missedTurns({ missSeed: "a", aside, history: "Folded" })).toEqual(missed);
		expect(await missedTurns({ missSeed: "b" })).not.toEqual(missed);
	});

	it("always hits without a seed", async () => {
		expect(await missedTurns({})).toEqual([]);
	});

	it("on Gemini reads 80% to 94% of a repeat", async () => {
		const chat = converse("google/gemini-4-argon");
		await chat.say("One");
		await chat.say("Two");
		const { usage, promptTokens } = chat.last();
		expect(usage.cacheRead / promptTokens).toBeGreaterThan(0.8);
		expect(usage.cacheRead / promptTokens).toBeLessThan(0.94);
	});
});

describe("a warm prefix", () => {
	it.each([
		["claude-sonnet-4.5", false],
		["claude-sonnet-4.6", true],
	])("on %s keeps its thinking at a new prompt: %s", async (id, keeps) => {
		const chat = converse(`openrouter/anthropic/${id}`);
		await chat.work(tokens(10_000));
		await chat.say("Summarize");
		expect(chat.last().usage.cacheRead > 15_000).toBe(keeps);
	});

	it("on OpenRouter is lost after ten minutes, also in the long tier", async () => {
		const chat = converse("openrouter/anthropic/claude-opus-5.5");
		chat.options.cacheRetention = "long";
		for (const minutes of [0, 9, 10]) {
			await wait(minutes);
			await chat.say("Next");
		}
		expect(chat.sim.ledger.map(({ usage }) => usage.cacheRead > 0)).toEqual([false, true, false]);
	});

	it.each([
		["gpt-5.4", false, "24h"],
		["gpt-5.4", true, "in_memory"],
		["gpt-5.5", true, "24h"],
		["gpt-4o", false, "in_memory"],
	])("on %s, with zero data retention %s, follows the echoed %s", async (id, zeroDataRetention, retention) => {
		const chat = converse(`openai/${id}`, { zeroDataRetention });
		const events = [];
		await chat.say("One", undefined, { onProviderStreamEvent: (event) => void events.push(event) });
		expect(events.at(-1).response.prompt_cache_retention).toBe(retention);
		await wait(20);
		expect((await chat.say("Two")).usage.cacheRead > 0).toBe(retention === "24h");
	});
});
