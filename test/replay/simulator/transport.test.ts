import { describe, expect, it, vi } from "vitest";
import { converse, MINUTE, tokens, useFakeClock, wait } from "./conversation.ts";

const OPUS = "anthropic/claude-opus-5-5";

describe("on a fake clock", () => {
	useFakeClock();

	it("sends headers after a second and the end after the latency, and ages the cache from the start", async () => {
		const chat = converse(OPUS);
		const start = Date.now();
		let headersAt = 0;
		const onResponse = () => {
			headersAt = Date.now();
		};
		const ended = chat.say("One", { text: "Slow", latencyMs: 4 * MINUTE }, { onResponse }).then(() => Date.now());
		await vi.waitUntil(() => chat.sim.ledger.length > 0, { interval: 1 });
		const { at } = chat.last();
		await wait(5);
		expect(at).toBeGreaterThanOrEqual(start);
		expect([headersAt - at, (await ended) - at]).toEqual([1000, 4 * MINUTE]);
		await chat.say("Two");
		expect(chat.last().usage.cacheRead).toBe(0);
	});

	it.each(["hang", "slow body", "stall"])("ends a %s on abort, and leaves no timer", async (kind) => {
		const chat = converse(OPUS);
		if (kind === "hang") chat.sim.inject("hang");
		const controller = new AbortController();
		const stall = kind === "stall" ? { afterMs: 0, forMs: Number.POSITIVE_INFINITY } : undefined;
		const pending = chat.say("One", { latencyMs: 4 * MINUTE, stall }, { signal: controller.signal });
		await vi.waitUntil(() => chat.sim.ledger.length > 0, { interval: 1 });
		await wait(1);
		controller.abort();
		expect((await pending).stopReason).toBe("aborted");
		expect(vi.getTimerCount()).toBe(0);
	});

	/** The seconds into the request at which the provider's events reached Pi. */
	async function arrivals(name, reply) {
		const chat = converse(name);
		const times = new Set();
		const onProviderStreamEvent = () => void times.add((Date.now() - chat.last().at) / 1000);
		const message = chat.say("One", reply, { onProviderStreamEvent });
		await vi.waitUntil(() => chat.sim.ledger.length > 0, { interval: 1 });
		await wait(10);
		expect((await message).content).toMatchObject([{ text: reply.text }]);
		return [...times];
	}

	it.each([OPUS, "openai/gpt-6.2-sol", "zai/glm-5.3", "google/gemini-4-argon"])(
		"streams %s in pieces",
		async (name) => {
			const text = "Steady 🙂 as\nshe goes. ".repeat(5);
			expect(await arrivals(name, { text, latencyMs: 61_000 })).toEqual([1, 16, 31, 46, 61]);
		},
	);

	it("sends its first byte late and stalls where told", async () => {
		const stall = { afterMs: 120_000, forMs: 200_000 };
		const reply = { text: tokens(100), latencyMs: 145_000, firstByteMs: 100_000, stall };
		expect(await arrivals(OPUS, reply)).toEqual([100, 115, 330, 345]);
	});

	it("takes other lifetimes", async () => {
		const chat = converse(OPUS, { lifetimes: { shortMs: MINUTE } });
		await chat.say("One");
		await wait(1);
		await chat.say("Two");
		expect(chat.last().usage.cacheRead).toBe(0);
	});
});

describe("switches and faults", () => {
	it("misses and downgrades where told", async () => {
		const chat = converse(OPUS);
		chat.sim.inject("downgrade", { times: 2 });
		chat.sim.inject("cache-miss", { when: (request) => request.lastUserText === "Four" });
		for (const text of ["One", "Two"]) await chat.say(text, undefined, { cacheRetention: "long" });
		for (const text of ["Three", "Four"]) await chat.say(text);
		expect(chat.sim.ledger.map(({ usage }) => usage.cacheWriteLong)).toEqual([0, 0, 0, 0]);
		expect(chat.sim.ledger.map(({ usage }) => usage.cacheRead > 0)).toEqual([false, true, true, false]);
	});

	it("refuses a user id only where there is one", async () => {
		const chat = converse(OPUS);
		chat.sim.inject("reject-user-id");
		await chat.say("One");
		expect((await chat.say("Two", undefined, { metadata: { user_id: "u" } })).errorMessage).toContain("user_id");
	});

	it("rotates keys within one account", async () => {
		const chat = converse(OPUS, { apiKeys: ["sk-key"] });
		chat.user("One");
		await chat.send();
		chat.sim.configure({ apiKeys: ["new"] });
		await chat.send();
		await chat.send({ apiKey: "new" });
		expect(chat.sim.ledger.map(({ status }) => status)).toEqual([200, 401, 200]);
		expect(chat.last().usage.cacheRead).toBe(chat.last().promptTokens);
	});

	it("limits the body in bytes", async () => {
		const chat = converse(OPUS, { maxBodyBytes: 40_000, keepRequests: false });
		await chat.say("é".repeat(15_000));
		expect(chat.last()).toMatchObject({ status: 413, refused: true });
		expect(chat.last().request).toBeUndefined();
	});

	it("cuts a reply at the output cap", async () => {
		const reply = await converse(OPUS).say("One", { text: tokens(500) }, { maxTokens: 100 });
		expect(reply).toMatchObject({ stopReason: "length", content: [{ text: tokens(100) }], usage: { output: 100 } });
	});

	it.each([
		["/v1/messages", "{", 400],
		["/v1/messages", '{"model":"claude-opus-5-5"}', 400],
		["/v1/messages", '{"model":"unheard-of"}', 404],
		["/v1/other", "{}", 404],
	])("answers %s with %s by %i", async (path, body, status) => {
		const response = await converse(OPUS).sim.fetch(`https://api.anthropic.com${path}`, { method: "POST", body });
		expect(response.status).toBe(status);
	});
});

describe("over loopback", () => {
	it.each([OPUS, "openai-codex/gpt-6.2-sol"])("serves %s", async (name) => {
		const chat = converse(name);
		const server = await chat.sim.listen();
		chat.model.baseUrl = server.url;
		chat.options.fetch = undefined;
		try {
			await chat.work(tokens(1000));
			expect(chat.last().usage.cacheRead).toBe(chat.sim.ledger[0].promptTokens);
		} finally {
			await server.close();
		}
	});
});
