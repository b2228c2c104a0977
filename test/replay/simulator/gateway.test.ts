import { describe, expect, it, vi } from "vitest";
import { converse, MINUTE, tokens, useFakeClock, wait } from "./conversation.ts";

const OPUS = "anthropic/claude-opus-5-5";

useFakeClock();

describe("a gateway that takes one request at a time", () => {
	async function busy() {
		const chat = converse(OPUS, { maxConcurrent: 1 });
		const controller = new AbortController();
		const first = chat.say("One", { text: "Slow", latencyMs: MINUTE }, { signal: controller.signal });
		await vi.waitUntil(() => chat.sim.ledger.length > 0, { interval: 1 });
		return { chat, controller, first };
	}

	it("answers 429 until the first has ended", async () => {
		const { chat } = await busy();
		await wait(0.9);
		await chat.send();
		await wait(0.1);
		await chat.say("Two");
		expect(chat.sim.ledger.map(({ status }) => status)).toEqual([200, 429, 200]);
		const [{ at, endedAt, aborted }] = chat.sim.ledger;
		expect([endedAt - at, aborted]).toEqual([MINUTE, false]);
	});

	it.each([0, 0.5])("is free as soon as the first is aborted after %f minutes", async (minutes) => {
		const { chat, controller, first } = await busy();
		await wait(minutes);
		controller.abort();
		expect(chat.sim.ledger[0]).toMatchObject({ aborted: true, endedAt: Date.now() });
		await chat.send();
		expect(chat.last().status).toBe(200);
		expect((await first).stopReason).toBe("aborted");
	});
});

describe("headers", () => {
	it("wants a required header with its value", async () => {
		const chat = converse(OPUS, { requiredHeaders: { "X-Team": "blue" } });
		chat.user("One");
		for (const headers of [{}, { "x-team": "red" }, { "x-team": "blue" }]) await chat.send({ headers });
		expect(chat.sim.ledger.map(({ status }) => status)).toEqual([403, 403, 200]);
	});

	it("wants a session on opencode-go", async () => {
		const chat = converse("opencode-go/glm-5.3");
		expect((await chat.say("One", undefined, { sessionId: undefined })).errorMessage).toContain("MissingSessionID");
		expect((await chat.send()).stopReason).toBe("stop");
	});

	it("counts on Copilot the requests that are not marked as the agent's", async () => {
		const chat = converse("github-copilot/claude-opus-5.5");
		await chat.work("output");
		await chat.say("Summarize", undefined, { headers: { "X-Initiator": "agent" } });
		expect(chat.sim.ledger.map(({ premiumRequests }) => premiumRequests)).toEqual([1, 0, 0]);
	});
});

describe("limits", () => {
	it.each([
		["openai/gpt-6.2-sol", "subscription_sharing_usage_limit_exceeded"],
		["openai-codex/gpt-6.2-sol", "usage limit"],
		["opencode-go/claude-haiku-5-5", "GoUsageLimitError"],
		[OPUS, "insufficient_quota"],
	])("stops %s once its quota is spent", async (name, words) => {
		const chat = converse(name, { quota: 0.0001 });
		expect((await chat.say("One")).stopReason).toBe("stop");
		expect((await chat.say("Two")).errorMessage).toContain(words);
		expect(chat.last()).toMatchObject({ status: 429, cost: 0, refused: false });
		chat.sim.configure({ quota: 1 });
		expect((await chat.send()).stopReason).toBe("stop");
	});

	it("refuses a refresh and nothing else", async () => {
		const chat = converse(OPUS);
		chat.sim.inject("reject-refresh");
		chat.user("One");
		await chat.send();
		await chat.send({ maxTokens: 1 });
		expect(chat.sim.ledger.map(({ status }) => status)).toEqual([200, 400]);
	});

	it("refuses Claude's thinking after an edit on Chat Completions, until it is removed", async () => {
		const chat = converse("openrouter/anthropic/claude-opus-5.5:batch", { recentAccount: true });
		const result = await chat.work(tokens(1000));
		expect((await chat.say("Next", { text: "Fine" })).stopReason).toBe("stop");
		result.content = [{ type: "text", text: "Folded" }];
		expect((await chat.say("Again")).errorMessage).toContain("bound to a different conversation");
		for (const message of chat.messages.filter(({ role }) => role === "assistant")) {
			message.content = message.content.filter(({ type }) => type !== "thinking");
		}
		expect((await chat.send()).stopReason).toBe("stop");
	});
});
