import { describe, expect, it } from "vitest";
import { converse, tokens, useFakeClock, wait } from "./conversation.ts";

const BETA = "compact-2026-09-04";

useFakeClock();

const withBeta = (payload) => ({ ...payload, betas: [...(payload.betas ?? []), BETA] });

/** Two rounds of work, of which a compaction covers the first and the prompt of the second. */
async function compacted({ name = "anthropic/claude-opus-5-5", change = {}, fault } = {}) {
	const chat = converse(name);
	chat.options.disableContinuation = true;
	await chat.work(tokens(20_000));
	await chat.work(tokens(1000));
	const { messages } = chat.sim.ledger[2].request.body;
	const events = [];
	if (fault) chat.sim.inject(fault);
	const reply = await chat.send({
		onPayload: (payload) => ({ ...withBeta(payload), messages, compaction: { type: "summarize" }, ...change }),
		onProviderStreamEvent: (event) => void events.push(event),
	});
	const block = events.find(({ type }) => type === "content_block_start")?.content_block;
	const replay = (arrange = (head, tail) => [head, ...tail], extra = {}) => {
		const onPayload = (payload) => {
			const head = { role: "assistant", content: [block] };
			return { ...withBeta(payload), messages: arrange(head, payload.messages.slice(messages.length)), ...extra };
		};
		return chat.say("Next", undefined, { onPayload });
	};
	return { chat, reply, events, block, replay };
}

describe("a request for Claude's compaction", () => {
	it("reads the session's cache, and is billed in its iteration alone", async () => {
		const { chat, reply, events, block } = await compacted();
		expect(reply).toMatchObject({ rawStopReason: "compaction", usage: { totalTokens: 0 } });
		const { kind, usage, promptTokens } = chat.last();
		expect([kind, usage.cacheRead]).toEqual(["checkpoint", promptTokens]);
		expect(events.find(({ type }) => type === "message_delta").usage.iterations).toMatchObject([
			{ type: "compaction", cache_read_input_tokens: promptTokens, output_tokens: 3700 },
		]);
		expect(chat.sim.openCheckpoint(block.encrypted_content).map(({ text }) => text)).toContain(tokens(20_000));
	});

	it("shows Pi nothing between its start and the whole block", async () => {
		const chat = converse("anthropic/claude-opus-5-5", { checkpointLatencyMs: 90_000 });
		const start = Date.now();
		const seconds = new Set();
		const pending = chat.say(tokens(1000), undefined, {
			disableContinuation: true,
			onPayload: (payload) => ({ ...withBeta(payload), compaction: { type: "summarize" } }),
			onProviderStreamEvent: () => void seconds.add((Date.now() - start) / 1000),
		});
		await Promise.all([pending, wait(2)]);
		expect([...seconds]).toEqual([1, 90]);
	});

	it("makes a block that no thread takes, so that Pi gives threads up after one free refusal", async () => {
		const { chat, replay } = await compacted();
		chat.options.disableContinuation = false;
		await replay();
		await replay();
		const sent = chat.sim.ledger.slice(-3).map(({ status, cost, request }) => [status, cost > 0, request.body.thread]);
		expect(sent).toEqual([
			[400, false, { type: "create" }],
			[200, true, undefined],
			[200, true, undefined],
		]);
	});

	it.each([{ fault: "empty-checkpoint" }, { change: { max_tokens: 1000 } }])("can fail at a price: %j", async (how) => {
		const { chat, block } = await compacted(how);
		expect(block.content).toBeNull();
		expect(chat.last().cost).toBeGreaterThan(0);
	});

	it.each([
		[{ change: { betas: [] } }, BETA],
		[{ change: { stop_sequences: ["x"] } }, "stop_sequences"],
		[{ change: { tool_choice: { type: "any" } } }, "tool_choice"],
		[{ change: { thread: { type: "create" } } }, "thread"],
		[{ name: "anthropic/claude-haiku-4-5" }, "does not support"],
	])("is refused with %j", async (how, words) => {
		expect((await compacted(how)).reply.errorMessage).toContain(words);
	});
});

describe("its replay", () => {
	const effort = { role: "system", content: [], output_config: { effort: "medium" } };
	const note = { role: "user", content: "A note" };

	it.each([
		["directly after the block", undefined, {}, 0],
		["after a note", (head, tail) => [head, note, ...tail], {}, 2],
		["after an effort message", (head, tail) => [head, effort, ...tail], {}, 2],
		["under another system prompt", undefined, { system: "Changed" }, 2],
	])("of a tail %s", async (_, arrange, extra, droppedThinking) => {
		const { chat, replay } = await compacted();
		await replay(arrange, extra);
		expect(chat.last()).toMatchObject({ status: 200, kind: "reply", droppedThinking });
		expect(chat.last().promptTokens).toBeLessThan(10_000);
	});

	it.each([
		["compaction_block_misplaced", {}, (head, tail) => [note, head, ...tail]],
		["compaction_signature_invalid", { signature: "other" }],
		["compaction_content_mismatch", { content: "Edited" }],
	])("is refused with %s", async (code, damage, arrange) => {
		const { block, replay } = await compacted();
		Object.assign(block, damage);
		expect((await replay(arrange)).errorMessage).toContain(code);
	});

	it("is taken by another model, but not by another account", async () => {
		const { chat, replay } = await compacted();
		await replay(undefined, { model: "claude-sonnet-5-5" });
		chat.options.apiKey = "sk-other";
		await replay();
		expect(chat.sim.ledger.slice(-2).map(({ status }) => status)).toEqual([200, 400]);
	});
});
