import { describe, expect, it } from "vitest";
import { converse, tokens, useFakeClock, wait } from "./conversation.ts";

useFakeClock();

const OPUS = "anthropic/claude-opus-5-5";
const LONG = { cacheRetention: "long" };
const edit = (change) => ({ disableContinuation: true, onPayload: (body) => void change(body) });
const headTokens = ({ request }) => {
	return request.items.filter(({ role }) => role === "system").reduce((sum, item) => sum + item.tokens, 0);
};

describe("the cache", () => {
	it("bills writes at 1.25x or 2x, and reads at the list price", async () => {
		for (const [extra, price] of [
			[{}, 5],
			[LONG, 8],
		]) {
			const chat = converse(OPUS);
			chat.user(tokens(10_000));
			await chat.send(extra);
			const { promptTokens, cost } = chat.last();
			expect(cost).toBeCloseTo((promptTokens * price + 20) / 1e6, 9);
			await chat.send(extra);
			expect(chat.last().cost).toBeCloseTo((promptTokens * 0.2 + 20) / 1e6, 9);
		}
	});

	it("bills the whole request at the long-context tier", async () => {
		const chat = converse("anthropic/claude-haiku-5-5");
		await chat.say(tokens(100_000));
		expect(chat.last().cost).toBeCloseTo((chat.last().promptTokens * 0.625 + 2.5) / 1e6, 9);
	});

	it.each([
		[19, true],
		[20, false],
	])("looks back over %i new blocks: %s", async (count, hits) => {
		const chat = converse(OPUS);
		chat.user(tokens(10_000));
		await chat.send();
		const first = chat.last();
		for (let index = 0; index < count; index++) chat.user(`Note ${index}`);
		await chat.send();
		expect(chat.last().usage.cacheRead).toBeLessThanOrEqual(first.promptTokens);
		expect(chat.last().usage.cacheRead > headTokens(first)).toBe(hits);
	});

	it("counts a run of calls, and one of results, as one position each", async () => {
		const chat = converse(OPUS);
		const toolCalls = Array.from({ length: 30 }, (_, index) => ({ id: `c${index}`, name: "read", arguments: {} }));
		await chat.say(tokens(10_000), { toolCalls });
		for (const { id } of toolCalls) chat.result(id, "output");
		await chat.step();
		expect(chat.last().usage.cacheRead).toBe(chat.sim.ledger[0].promptTokens);
	});

	it.each([
		["claude-opus-5-5", true],
		["claude-opus-4-5", false],
	])("caches 1,000 tokens on %s: %s", async (id, cached) => {
		const chat = converse(`anthropic/${id}`);
		chat.messages[0].content = tokens(1000);
		await chat.say("Hello");
		expect(chat.last().usage.cacheWrite > 0).toBe(cached);
	});

	it("rewrites a 5-minute entry for the hour, but reads an hour's entry from a 5-minute request", async () => {
		const chat = converse(OPUS);
		await chat.say("One");
		await chat.say("Two", undefined, LONG);
		expect(chat.last().usage).toMatchObject({ cacheRead: 0, cacheWriteLong: chat.last().promptTokens });
		await wait(59);
		await chat.say("Three");
		expect(chat.last().usage.cacheRead).toBe(chat.sim.ledger[1].promptTokens);
	});

	it("can read without upgrading instead", async () => {
		const chat = converse(OPUS, { tierUpgrade: "read" });
		chat.user("One");
		await chat.send();
		await chat.send(LONG);
		expect(chat.last().usage.cacheWrite).toBe(0);
		await wait(6);
		await chat.send(LONG);
		expect(chat.last().usage.cacheRead).toBe(0);
	});

	it.each([false, true])("renews inner entries: %s", async (renewsInnerEntries) => {
		const chat = converse(OPUS, { renewsInnerEntries });
		chat.options.disableContinuation = true;
		await chat.say(tokens(10_000));
		await chat.say("Two");
		await wait(4);
		await chat.say("Three");
		await wait(4);
		chat.messages.length = 2;
		await chat.send();
		expect(chat.last().usage.cacheRead > 10_000).toBe(renewsInnerEntries);
	});

	it.each([
		["tool_choice", (body) => Object.assign(body, { tool_choice: { type: "none" } }), true],
		["effort", (body) => Object.assign(body, { output_config: { effort: "high" } }), true],
		["a tool", (body) => Object.assign(body.tools[0], { description: "Changed" }), false],
	])("loses the messages when %s changes", async (_name, change, keepsSystem) => {
		const chat = converse(OPUS);
		chat.user(tokens(10_000));
		await chat.send();
		await chat.send(edit(change));
		expect(chat.last().usage.cacheRead).toBe(keepsSystem ? headTokens(chat.last()) : 0);
	});
});

describe("thinking", () => {
	it("is dropped and unbilled after an edit, while newer thinking holds", async () => {
		const chat = converse(OPUS, { rethinkShare: 1 });
		const result = await chat.work("long output");
		await chat.work("other output");
		result.content = [{ type: "text", text: "folded" }];
		const reply = await chat.say("Go on", { thinking: "fresh", text: "ok", outputTokens: 10 });
		expect(reply.diagnostics[0].details.transformations).toHaveLength(3);
		expect(chat.last()).toMatchObject({ droppedThinking: 3, usage: { output: 160 } });

		await chat.say("Again");
		const seen = chat.last().request.items.filter(({ kind }) => kind === "thinking");
		expect(seen.map(({ text }) => text)).toEqual([tokens(50, "t"), "fresh"]);
		expect(chat.last()).toMatchObject({ droppedThinking: 3, usage: { output: 1 } });
		expect(chat.last().usage.cacheRead).toBe(chat.sim.ledger.at(-2).promptTokens);
	});

	it.each([
		[2, 0],
		[4, 2],
	])("removed from message %i drops %i later blocks", async (index, dropped) => {
		const chat = converse(OPUS);
		await chat.work("one");
		await chat.work("two");
		chat.messages[index].content.shift();
		await chat.say("Go on");
		expect(chat.last()).toMatchObject({ status: 200, droppedThinking: dropped });
	});

	it("is not bound on older models", async () => {
		const chat = converse("anthropic/claude-opus-4-8");
		(await chat.work("output")).content = [{ type: "text", text: "folded" }];
		await chat.say("Go on");
		expect(chat.last()).toMatchObject({ status: 200, droppedThinking: 0 });
	});
});

describe("refusals", () => {
	const thinking = (body) => body.messages.find(({ role }) => role === "assistant").content[0];
	const mark = (body, ttl) => {
		body.messages[0].content = [{ type: "text", text: "Read it", cache_control: { type: "ephemeral", ttl } }];
	};
	it.each([
		["Invalid `signature`", (body) => Object.assign(thinking(body), { signature: `${thinking(body).signature}x` })],
		["cannot be modified", (body) => Object.assign(thinking(body), { thinking: "other" })],
		["different conversation", (body) => delete body.thinking.block_binding && body.system.pop()],
		["without `tool_result`", (body) => body.messages.splice(3, 1)],
		["maximum allowed number", (body) => Object.assign(body, { max_tokens: 9_000_000 })],
		["must not come after", (body) => mark(body, "1h")],
		["A maximum of 4", (body) => mark(Object.assign(body, { cache_control: { type: "ephemeral" } }), "5m")],
		["prefill", (body) => body.messages.push({ role: "assistant", content: "So" })],
	])("%s", async (words, change) => {
		const chat = converse(OPUS, { recentAccount: true });
		await chat.work("output");
		expect((await chat.say("Go on", undefined, edit(change))).errorMessage).toContain(words);
		expect(chat.last().refused).toBe(true);
	});
});

describe("threads", () => {
	it("are rebuilt, and billed as the full request would be", async () => {
		const [threaded, plain] = [converse(OPUS), converse(OPUS)];
		for (let turn = 0; turn < 4; turn++) {
			await threaded.work(tokens(1000));
			await plain.work(tokens(1000), { disableContinuation: true });
		}
		expect(threaded.last().request.body.thread.type).toBe("continue");
		expect(threaded.sim.ledger.map(({ usage }) => usage)).toEqual(plain.sim.ledger.map(({ usage }) => usage));
	});

	it("expire, so that Pi starts another", async () => {
		const chat = converse(OPUS);
		await chat.say("One");
		await wait(5);
		expect((await chat.say("Two")).stopReason).toBe("stop");
		expect(chat.sim.ledger).toMatchObject([{ status: 200 }, { status: 404, refused: false }, { status: 200 }]);
	});
});
