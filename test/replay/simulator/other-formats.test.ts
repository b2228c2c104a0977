import { describe, expect, it, vi } from "vitest";
import { converse, MINUTE, tokens, useFakeClock, wait } from "./conversation.ts";

const BEDROCK = "amazon-bedrock/us.anthropic.claude-opus-5-5";
const CALL = { toolCalls: [{ id: "call1", name: "read", arguments: { path: "a.ts" } }] };

useFakeClock();

/** A conversation that ends with a tool result. */
async function inMidRun(name, switches) {
	const chat = converse(name, switches);
	await chat.say("Read it", CALL);
	chat.result("call1", "output");
	return chat;
}

describe("Bedrock", () => {
	it("writes the long tier, and reports it", async () => {
		const chat = converse(BEDROCK);
		const { usage } = await chat.say("One", undefined, { cacheRetention: "long" });
		expect(usage.cacheWrite1h).toBe(chat.last().promptTokens);
		await wait(59);
		expect((await chat.say("Two", undefined, { cacheRetention: "long" })).usage.cacheRead).toBe(usage.cacheWrite1h);
	});

	it("drops thinking after an edit", async () => {
		const chat = converse(BEDROCK);
		(await chat.work(tokens(1000))).content = [{ type: "text", text: "Folded" }];
		await chat.say("Next");
		expect(chat.last()).toMatchObject({ status: 200, droppedThinking: 1 });
	});

	it("refuses tool blocks without their configuration", async () => {
		const chat = await inMidRun(BEDROCK);
		expect((await chat.send({ toolChoice: "none" })).errorMessage).toContain("toolConfig");
	});

	it("caches at most 20,000 tokens for Nova", async () => {
		const chat = converse("amazon-bedrock/us.amazon.nova-pro-v1:0");
		await chat.say(tokens(50_000));
		expect((await chat.say("Two")).usage.cacheRead).toBe(20_000);
	});

	it("sees the SDK abort a stream", async () => {
		const chat = converse(BEDROCK);
		const controller = new AbortController();
		const pending = chat.say("One", { text: tokens(100), latencyMs: 4 * MINUTE }, { signal: controller.signal });
		await vi.waitUntil(() => chat.sim.ledger.length > 0, { interval: 1 });
		await wait(1);
		controller.abort();
		expect((await pending).stopReason).toBe("aborted");
		await vi.waitUntil(() => chat.last().aborted, { interval: 1 });
	});
});

describe("a user's text after a tool result", () => {
	it.each([
		["mistral/mistral-medium-latest", true, 400],
		["mistral/mistral-medium-latest", false, 200],
		["openrouter/mistralai/mistral-large-2512", true, 400],
		["amazon-bedrock/us.meta.llama3-3-70b-instruct-v1:0", true, 400],
		[BEDROCK, true, 200],
	])("on %s, strict: %s, gets %i", async (name, strictRoleOrder, status) => {
		const chat = await inMidRun(name, { strictRoleOrder });
		await chat.say("Summarize", undefined, { maxTokens: 4000 });
		expect(chat.last().status).toBe(status);
	});
});

it("keeps Mistral's cache by session", async () => {
	const chat = converse("mistral/mistral-medium-latest");
	await chat.say("One");
	expect((await chat.say("Two", undefined, { sessionId: "another" })).usage.cacheRead).toBe(0);
	expect((await chat.say("Three")).usage.cacheRead).toBeGreaterThan(5000);
});

it("wants the signature of a Gemini call in the current turn only", async () => {
	const chat = await inMidRun("google/gemini-4-argon");
	chat.messages.at(-2).content[0].thoughtSignature = undefined;
	expect((await chat.send()).errorMessage).toContain("thought_signature");
	expect((await chat.say("Next")).stopReason).toBe("stop");
});
