import { describe, expect, it, vi } from "vitest";
import { codexToken, converse, tokens, useFakeClock, wait } from "./conversation.ts";

useFakeClock();

const SOL = "openai/gpt-6.2-sol";
const edit = (change) => ({ onPayload: (body) => void change(body) });
const set = (fields) => edit((body) => Object.assign(body, fields));

describe("the cache", () => {
	it("has whole intervals and free writes before GPT-5.6", async () => {
		const chat = converse("openai/gpt-5.5");
		await chat.say(tokens(10_000));
		await chat.say("Next");
		expect(chat.sim.ledger.map(({ usage }) => [usage.cacheRead, usage.cacheWrite])).toEqual([
			[0, 0],
			[7 * 2048, 0],
		]);
	});

	it.each([{ prompt_cache_key: "other" }, { reasoning: { effort: "max" } }])("misses with %j", async (fields) => {
		const chat = converse(SOL);
		await chat.say("One");
		await chat.say("Two", undefined, set({ tool_choice: "none" }));
		expect(chat.last().usage.cacheRead).toBe(chat.sim.ledger[0].promptTokens);
		await chat.say("Three", undefined, set(fields));
		expect(chat.last().usage.cacheRead).toBe(0);
	});

	it("caches nothing in explicit mode without a breakpoint", async () => {
		const chat = converse(SOL);
		await chat.say("One", undefined, { cacheRetention: "none" });
		expect(chat.last().usage.input).toBe(chat.last().promptTokens);
	});

	it("keeps a 12-hour breakpoint at 2.5x", async () => {
		const chat = converse(SOL);
		const marked = edit(({ input }) => {
			const system = input.find(({ content }) => typeof content === "string");
			const prompt_cache_breakpoint = { mode: "explicit", ttl: "12h" };
			system.content = [{ type: "input_text", text: system.content, prompt_cache_breakpoint }];
		});
		await chat.say(tokens(1000), undefined, marked);
		const { usage, cost } = chat.last();
		expect(usage.cacheWrite - usage.cacheWriteLong).toBe(1000);
		expect(cost).toBeCloseTo((usage.cacheWriteLong * 5 + 1000 * 2.5 + 10) / 1e6, 9);
		await wait(11 * 60);
		await chat.say("Later", undefined, marked);
		expect(chat.last().usage.cacheRead).toBe(usage.cacheWriteLong);
	});

	it("takes no options on Codex", async () => {
		const chat = converse("openai-codex/gpt-6.2-sol");
		await chat.say("One", undefined, set({ prompt_cache_options: { ttl: "30m" } }));
		expect(chat.last()).toMatchObject({ refused: true, error: "Unsupported parameter: prompt_cache_options" });
	});

	it("keeps Kimi's first tier for all that extends it, and bills its writes", async () => {
		const chat = converse("moonshotai/kimi-k3");
		await chat.say("One", undefined, set({ prompt_cache_options: { ttl: "1h" } }));
		const { usage, cost } = chat.last();
		expect(cost).toBeCloseTo((usage.cacheWriteLong * 6 + usage.input * 3 + 15) / 1e6, 9);
		await wait(59);
		const onResponse = vi.fn();
		await chat.say(tokens(2560), undefined, { onResponse });
		expect(chat.last().usage).toMatchObject({ cacheRead: usage.cacheWrite, cacheWriteLong: 2560 });
		expect(onResponse.mock.lastCall[0].headers["msh-usage-cache-write-tokens-1h"]).toBe("2560");
	});
});

describe("reasoning", () => {
	it.each([
		["gpt-6.2-sol", 1],
		["gpt-6.1-sol", 0],
	])("after an edit on %s loses %i items", async (id, dropped) => {
		const chat = converse(`openai/${id}`);
		(await chat.work("output")).content = [{ type: "text", text: "folded" }];
		const reply = await chat.say("Go on");
		expect(chat.last().droppedThinking).toBe(dropped);
		expect(reply.diagnostics?.[0].details.transformations ?? []).toHaveLength(dropped);
	});
});

describe("checkpoints", () => {
	const trigger = async (chat, change = () => {}) => {
		let checkpoint: unknown;
		await chat.send({
			...edit((body) => {
				change(body);
				body.input.push({ type: "compaction_trigger" });
			}),
			onProviderStreamEvent: (event) => {
				if (event.type === "response.output_item.done") checkpoint = event.item;
			},
		});
		return checkpoint;
	};
	const replay = (checkpoint) => (body) => {
		body.input = [checkpoint, { role: "user", content: "After" }];
	};
	const compact = (chat, input) => {
		const body = JSON.stringify({ model: chat.model.id, input });
		return chat.sim.fetch("https://api.openai.com/v1/responses/compact", { method: "POST", body });
	};

	it("are made from the warm prefix, and build on each other", async () => {
		const chat = converse(SOL);
		await chat.say("Before");
		const first = await trigger(chat);
		expect(chat.last()).toMatchObject({ kind: "checkpoint", usage: { cacheRead: chat.sim.ledger[0].promptTokens } });
		const second = await trigger(chat, replay(first));
		expect(chat.sim.openCheckpoint(second.encrypted_content).map(({ text }) => text)).toEqual([
			"Before",
			"ok",
			"After",
		]);
	});

	it("hold for their account and model alone", async () => {
		const chat = converse("openai-codex/gpt-6.2-sol");
		await chat.say("Before");
		const checkpoint = await trigger(chat);
		await chat.send(edit(replay(checkpoint)));
		await chat.send({ ...edit(replay(checkpoint)), apiKey: codexToken("two") });
		await chat.send(edit((body) => replay(checkpoint)(Object.assign(body, { model: "gpt-6-sol" }))));
		await chat.send(edit(replay({ ...checkpoint, encrypted_content: "damaged" })));
		expect(chat.sim.ledger.slice(2).map(({ refused }) => refused)).toEqual([false, true, true, true]);
	});

	it("are rejected on demand", async () => {
		const chat = converse(SOL);
		chat.sim.inject("reject-checkpoint");
		await chat.say("Before");
		const reply = await chat.send(edit(replay(await trigger(chat))));
		expect(reply.errorMessage).toContain("encrypted content");
		expect(chat.sim.ledger.map(({ status }) => status)).toEqual([200, 200, 400]);
	});

	it.each([
		[19_999, 400],
		[20_000, 200],
		[undefined, 200],
	])("with an output cap of %s get %i", async (max_output_tokens, status) => {
		const chat = converse(SOL);
		await chat.say("Before");
		await trigger(chat, (body) => Object.assign(body, { max_output_tokens }));
		expect(chat.last().status).toBe(status);
	});

	it("from /responses/compact read the cache only with the session's tools and settings", async () => {
		const chat = converse("openai/gpt-5.4");
		await chat.say("Before");
		const { stream: _, ...body } = chat.last().request.body;
		for (const sent of [{ ...body, tools: undefined }, body]) {
			const init = { method: "POST", headers: { authorization: "Bearer sk-key" }, body: JSON.stringify(sent) };
			await chat.sim.fetch("https://api.openai.com/v1/responses/compact", init);
		}
		expect(chat.sim.ledger.map(({ usage }) => usage.cacheRead)).toEqual([0, 0, 4992]);
	});

	it("come from /responses/compact unless the history has an effort marker", async () => {
		const chat = converse(SOL);
		await chat.say("Before");
		const { input } = chat.last().request.body;
		expect((await (await compact(chat, input)).json()).error.message).toContain("configuration_update");
		const plain = input.filter(({ type }) => type !== "configuration_update");
		const { output } = await (await compact(chat, plain)).json();
		expect(output).toMatchObject([{ role: "user" }, { type: "compaction" }]);
	});
});
