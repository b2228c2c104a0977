import { isContextOverflow } from "@earendil-works/pi-ai";
import { describe, expect, it } from "vitest";
import { converse, tokens, useFakeClock, wait } from "./conversation.ts";

useFakeClock();

describe.each([
	["anthropic/claude-opus-5-5", 5],
	["anthropic/claude-opus-4-5", 5],
	["openai/gpt-5.5", 30],
	["openai/gpt-5.4", 30],
	["openai/gpt-6.2-sol", 30],
	["azure/gpt-6.2-sol", 30],
	["openai-codex/gpt-6.2-sol", 7],
	["openrouter/openai/gpt-6.2-sol", 10],
	["moonshotai/kimi-k3", 5],
	["deepseek/deepseek-flash", 360],
	["zai/glm-5.3", 10],
	["google/gemini-3.1-pro-preview", 5],
	["google-vertex/gemini-4-argon", 5],
	["amazon-bedrock/us.anthropic.claude-opus-5-5", 5],
	["mistral/mistral-medium-latest", 5],
])("%s", (name, lifetime) => {
	it("carries thinking, calls and text, and reports the usage that it bills", async () => {
		const chat = converse(name);
		await chat.work(tokens(20_000));
		expect(chat.messages[2]).toMatchObject({
			stopReason: "toolUse",
			content: [{ thinking: tokens(50, "t") }, { name: "read", arguments: { path: "a.ts" } }],
		});
		const reply = await chat.say("Thanks", { text: "Welcome", outputTokens: 77 });
		expect(reply).toMatchObject({ stopReason: "stop", content: [{ text: "Welcome" }] });

		const { api, usage, cost, promptTokens, request, droppedThinking } = chat.last();
		const { cacheWriteLong: _, ...reported } = usage;
		expect(api).toBe(chat.model.api);
		expect(reply.usage).toMatchObject({ ...reported, output: 77 });
		expect(usage.input + usage.cacheRead + usage.cacheWrite).toBe(promptTokens);
		// Pi prices Kimi's writes at nothing.
		if (!name.includes("kimi")) expect(cost).toBeCloseTo(reply.usage.cost.total, 8);
		expect(droppedThinking).toBe(0);
		expect(request).toMatchObject({ lastUserText: "Thanks", toolNames: ["read"] });
		expect([request.contains(tokens(20_000)), request.contains("absent")]).toEqual([true, false]);
	});

	it("caches for its lifetime, which a refresh renews", async () => {
		const chat = converse(name);
		await chat.say(tokens(100_000));
		expect(chat.last().usage.cacheRead).toBe(0);
		await wait(lifetime - 0.1);
		chat.user("Next");
		chat.script.push({ text: "Unspent" });
		await chat.send({ maxTokens: 1, reasoning: name.endsWith("4-5") ? undefined : "medium" });
		expect(chat.last()).toMatchObject({ kind: "refresh", status: 200 });
		expect(chat.script).toHaveLength(1);
		// A thinking budget does not fit under a refresh's cap, so this model needs a real request.
		if (name.endsWith("4-5")) await chat.send();
		await wait(lifetime - 0.1);
		await chat.send();
		expect(chat.last().usage.cacheRead).toBeGreaterThan(name.includes("gemini") ? 91_000 : 103_000);
		await wait(lifetime);
		await chat.send();
		expect(chat.last().usage.cacheRead).toBe(0);
	});

	it("refuses an overflow in words that Pi knows", async () => {
		const chat = converse(name);
		const reply = await chat.say(tokens(Math.ceil(chat.model.contextWindow / 5) * 5));
		expect(isContextOverflow(reply)).toBe(true);
		expect(chat.last()).toMatchObject({ status: 400, refused: true, cost: 0 });
	});

	it("refuses a result without its call", async () => {
		const chat = converse(name);
		await chat.say("Hello");
		chat.result("call_lost", "output");
		expect((await chat.send()).stopReason).toBe("error");
		expect(chat.last()).toMatchObject({ status: 400, refused: true, error: expect.stringMatching(/tool|function/) });
	});

	it("stops for length and for a refusal", async () => {
		const chat = converse(name);
		expect((await chat.say("One", { text: "Half", stop: "length" })).stopReason).toBe("length");
		expect((await chat.say("Two", { stop: "refusal" })).stopReason).toBe("error");
	});

	it.each([400, 401, 413, 429, 500, 529, "cut", "stream-error"])("fails once on an injected %s", async (fault) => {
		const chat = converse(name);
		chat.sim.inject(fault);
		const failed = await chat.say("Hello", { text: "Scripted" });
		expect(failed.stopReason).toBe("error");
		expect(isContextOverflow(failed)).toBe(fault === 413);
		expect(chat.last()).toMatchObject({ fault, refused: false });
		expect((await chat.send()).content).toMatchObject([{ text: "Scripted" }]);
	});
});
