import { describe, expect, it } from "vitest";
import { reply } from "../support/texts.ts";
import { BEDROCK, CLAUDE_OVER_CHAT, filler, openConversation, payloadOf, providerOf, user } from "./conversation.ts";

const MODELS = [
	"anthropic/claude-opus-5-5",
	"opencode-go/claude-haiku-5-5",
	"openrouter/anthropic/claude-opus-5.5",
	"openai/gpt-5.6-luna",
	"openai/gpt-6.2-sol",
	"opencode-go/gpt-6-luna",
	"azure/gpt-6.2-sol",
	"openai-codex/gpt-6.2-sol",
	"moonshotai/kimi-k3",
	"deepseek/deepseek-flash",
	"zai/glm-5.3",
	"google/gemini-4-argon",
	"google-vertex/gemini-4-argon",
	"mistral/mistral-medium-latest",
	BEDROCK,
];

/** Automatic caches store whole blocks, so a few tokens at the end can be left over. */
function expectRead(chat, before) {
	const { api } = chat.model;
	const inBlocks = api === "openai-completions" || api === "mistral-conversations" ? 256 : 0;
	// Gemini reads only most of what it could.
	const leftOver = api.startsWith("google") ? before.promptTokens * 0.2 : inBlocks;
	expect(chat.last().usage.cacheRead).toBeGreaterThanOrEqual(before.promptTokens - leftOver);
}

const markers = (payload) => JSON.stringify(payload).match(/"cache_control"|"cachePoint"/g)?.length ?? 0;

describe.each(MODELS)("%s", (name) => {
	it.each(["short", "long"])("reads the %s cache for a summary, after a restart and for a refresh", async (tier) => {
		const chat = await openConversation(name, { tier });
		await chat.turn("a.ts");
		await chat.turn("b.ts");
		const before = chat.last();

		const { payload } = await chat.summarize();
		expectRead(chat, before);
		expect(chat.last().request.lastUserText).toBe("Summarize.");
		expect(chat.last().request.maxTokens).toBe(4000);
		expect(payload.tool_choice === "none").toBe(name.startsWith("openai/"));

		const stored = JSON.parse(JSON.stringify(chat.provider.fingerprint(chat.captured)));
		await chat.summarize((rebuilt) => chat.provider.extendFrom(stored, rebuilt));
		expectRead(chat, before);

		const onPayload = () => chat.provider.refresh(chat.captured);
		await chat.send({ messages: chat.messages }, { ...chat.provider.sideOptions, onPayload });
		expect(chat.last().kind).toBe("refresh");
		expectRead(chat, before);
	});
});

it.each(["openai/gpt-5.5", "anthropic/claude-haiku-4-5"])(
	"%s forgets its reasoning at the instruction, so only the turns before the last are read",
	async (name) => {
		const chat = await openConversation(name);
		await chat.turn("a.ts");
		await chat.turn("b.ts");
		const [, , lastTurnStart, lastTurnEnd] = chat.simulator.ledger;
		await chat.summarize();
		expect(chat.last().usage.cacheRead).toBe(lastTurnEnd.usage.cacheRead);
		expect(chat.last().usage.cacheRead).toBeGreaterThan(lastTurnStart.promptTokens - 2048);
	},
);

describe("extend and extendFrom", () => {
	const proofs = {
		extend: (chat) => (rebuilt) => chat.provider.extend(chat.captured, rebuilt),
		extendFrom: (chat) => (rebuilt) => chat.provider.extendFrom(chat.provider.fingerprint(chat.captured), rebuilt),
	};

	describe.each(Object.keys(proofs))("%s", (proof) => {
		it.each(["anthropic/claude-opus-5-5", "openai/gpt-6.2-sol", BEDROCK])(
			"hits past the lookback on %s",
			async (name) => {
				const chat = await openConversation(name);
				await chat.turn("a.ts");
				const before = chat.last();
				for (let note = 0; note < 30; note++) chat.messages.push(user(`Note ${note}`));
				const { payload } = await chat.summarize(proofs[proof](chat));
				expect(chat.last().usage.cacheRead).toBe(before.promptTokens);
				expect(markers(payload)).toBe(markers(chat.captured));
			},
		);

		it("stays at four markers under OAuth", async () => {
			const chat = await openConversation("anthropic/claude-opus-5-5");
			chat.options.apiKey = "sk-ant-oat-simulated";
			await chat.turn("a.ts");
			const before = chat.last();
			expect(markers((await chat.summarize(proofs[proof](chat))).payload)).toBe(4);
			expect(chat.last().usage).toMatchObject({ cacheRead: before.promptTokens, cacheWrite: 0 });
		});

		it("keeps the marker of a gateway to Claude on the last cached message", async () => {
			const chat = await openConversation("gateway/claude-sonnet-4-6", { models: CLAUDE_OVER_CHAT, tier: "long" });
			await chat.turn("a.ts");
			const { payload } = await chat.summarize(proofs[proof](chat));
			expect(payload.messages.slice(0, -2)).toEqual(chat.captured.messages);
			expect(markers(payload)).toBe(3);
			expect(chat.provider.requestedTier(payload)).toBe("long");
			expect(chat.provider.refresh(chat.captured)).toBeUndefined();
		});

		it.each([
			"anthropic/claude-opus-5-5",
			"openai/gpt-6.2-sol",
			"zai/glm-5.3",
			"google/gemini-4-argon",
			"mistral/mistral-medium-latest",
			BEDROCK,
		])("refuses an edit on %s", async (name) => {
			const chat = await openConversation(name);
			await chat.turn("a.ts");
			chat.messages[3] = { ...chat.messages[3], content: [{ type: "text", text: "folded" }] };
			expect(await chat.summarize(proofs[proof](chat))).toHaveProperty("mismatch");
			expect(chat.simulator.ledger).toHaveLength(2);
		});
	});

	it("sends the captured system prompt and foreign fields, which a fingerprint can only refuse", async () => {
		const chat = await openConversation("openai/gpt-6.2-sol");
		chat.replay = (payload) => ({
			...payload,
			service_tier: "priority",
			input: payload.input.with(1, { role: "developer", content: filler("another extension") }),
		});
		await chat.turn("a.ts");
		const before = chat.last();
		chat.replay = (payload) => payload;
		expect((await chat.summarize()).payload.service_tier).toBe("priority");
		expect(chat.last().usage.cacheRead).toBe(before.promptTokens);
		expect((await chat.summarize(proofs.extendFrom(chat))).mismatch.where).toBe("fingerprint");
	});

	it("keeps a thinking budget, with room for the answer, and offers no refresh", async () => {
		const chat = await openConversation("anthropic/claude-haiku-4-5");
		await chat.turn("a.ts");
		const { payload } = await chat.summarize(undefined, { reasoning: "low" });
		expect(payload.thinking).toEqual(chat.captured.thinking);
		expect(payload.max_tokens).toBe(payload.thinking.budget_tokens + 4000);
		expect(chat.provider.refresh(chat.captured)).toBeUndefined();
	});

	it("does the same on Bedrock", async () => {
		const chat = await openConversation("amazon-bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0");
		await chat.turn("a.ts");
		const { thinking } = chat.captured.additionalModelRequestFields;
		const { payload } = await chat.summarize(undefined, { reasoning: "low" });
		expect(payload.additionalModelRequestFields.thinking).toEqual(thinking);
		expect(payload.inferenceConfig.maxTokens).toBe(thinking.budget_tokens + 4000);
		expect(chat.provider.refresh(chat.captured)).toBeUndefined();
	});

	it("compares Bedrock's images by their bytes, and never quotes them", async () => {
		const chat = await openConversation(BEDROCK);
		const image = (text) => user([{ type: "image", mimeType: "image/png", data: btoa(text) }]);
		chat.messages.push(image("one"));
		await chat.turn("a.ts");
		for (const proof of Object.values(proofs)) expect(await chat.summarize(proof(chat))).toHaveProperty("payload");
		chat.messages[1] = image("two");
		expect((await chat.summarize()).mismatch).toEqual({
			where: "messages[0].content[0].image.source.bytes",
			sent: "[hidden]",
			rebuilt: "[hidden]",
		});
		expect(await chat.summarize(proofs.extendFrom(chat))).toHaveProperty("mismatch");
	});

	it("gives a request to Gemini its own signal, never the turn's", async () => {
		const chat = await openConversation("google/gemini-4-argon");
		const turn = new AbortController();
		chat.options.signal = turn.signal;
		await chat.turn("a.ts");
		turn.abort();
		const { signal } = new AbortController();
		for (const proof of Object.values(proofs)) {
			const { payload } = await chat.summarize(proof(chat), { signal });
			expect(payload.config.abortSignal.aborted).toBe(false);
			expect(chat.provider.refresh(chat.captured, payload).config.abortSignal).toBe(payload.config.abortSignal);
		}
		expect(chat.provider.refresh(chat.captured).config).not.toHaveProperty("abortSignal");
	});

	it("adds no effort marker to a request that had thinking off", async () => {
		const chat = await openConversation("opencode-go/claude-haiku-5-5");
		chat.options.reasoning = undefined;
		await chat.turn("a.ts");
		const { payload } = await chat.summarize(undefined, { reasoning: "high" });
		expect(payload.thinking).toEqual({ type: "disabled" });
		expect(payload.messages.at(-1).role).toBe("user");
	});

	it("leaves the session's thread to the next real request", async () => {
		const chat = await openConversation("anthropic/claude-opus-5-5");
		await chat.turn("a.ts");
		await chat.summarize();
		chat.messages.push(user("Go on"));
		let sent: unknown;
		await chat.request({
			fetch(url, init) {
				sent = JSON.parse(init.body);
				return chat.simulator.fetch(url, init);
			},
		});
		expect(sent.thread.type).toBe("continue");
	});
});

describe.each([
	[
		"google-interactions",
		"google-ai-ultra/gemini-4-neon",
		({ generation_config }) => generation_config.max_output_tokens,
	],
	["pi-messages", "radius/claude-opus-5-5", ({ options }) => options.maxTokens],
])("%s, which the simulator does not speak", (api, name, capOf) => {
	const system = (content) => ({ role: "system", content, timestamp: 0 });
	const later = [reply("Done."), user("Summarize.")];

	it("has a proof of what Pi's adapter builds", async () => {
		const { extend, extendFrom, fingerprint, refresh } = providerOf(name);
		const captured = await payloadOf(api, [system("Be brief."), user("Go.")], { maxTokens: 9000 });
		const rebuild = (...start) => payloadOf(api, [...start, ...later], { maxTokens: 4000 });
		const same = await rebuild(system("Be brief."), user("Go."));
		expect(capOf(same)).toBe(4000);
		expect(extend(captured, await rebuild(system("Other."), user("Go.")))).toEqual({ payload: same });
		expect(extendFrom(fingerprint(captured), same)).toEqual({ payload: same });
		expect(capOf(refresh(captured))).toBeLessThanOrEqual(16);

		const restamped = await rebuild(system("Be brief."), { ...user("Go."), timestamp: 1 });
		expect(extendFrom(fingerprint(captured), restamped)).toHaveProperty("payload");
		const edited = await rebuild(system("Be brief."), user("Stop."));
		expect(extend(captured, edited).mismatch).toMatchObject({ sent: "[3 more characters]", rebuilt: "Stop." });
		expect(extendFrom(fingerprint(captured), edited)).toHaveProperty("mismatch");
	});
});

describe("a mismatch", () => {
	const compare = async (sent, rebuilt, model = "m") => {
		const { provider } = await openConversation("openai/gpt-6.2-sol");
		return provider.extend({ model: "m", input: sent }, { model, input: rebuilt }).mismatch;
	};
	const said = (content) => ({ role: "user", content });

	it("says where, with a short excerpt, and none of the old words: they may be hidden now", async () => {
		const text = (word) => `${filler("x")}${word} ${filler("y")}`;
		const mismatch = await compare([said("a"), said(text("old"))], [said("a"), said(text("new")), said("c")]);
		expect(mismatch).toEqual({
			where: "input[1].content",
			sent: expect.stringMatching(/of text\n\[\d+ more characters]$/),
			rebuilt: expect.stringContaining("new"),
		});
		expect(mismatch.rebuilt).toHaveLength(200);
	});

	it("hides opaque data and keys", async () => {
		const checkpoint = (encrypted_content) => ({ type: "compaction", encrypted_content });
		const key = said("KEY=sk-proj-SECRET0123456789abcdefghij");
		for (const [sent, rebuilt] of [
			[checkpoint("SECRET"), checkpoint("SECRETs")],
			[checkpoint("SECRET"), said("summary")],
			[key, said("KEY=")],
		]) {
			const mismatch = await compare([sent], [rebuilt, said("next")]);
			expect(mismatch.where).toMatch(/^input\[0]/);
			expect(JSON.stringify(mismatch)).not.toContain("SECRET");
		}
	});

	it("covers another model, nothing new, a shorter history and a marker's name in tool arguments", async () => {
		const effort = { type: "configuration_update", reasoning: { effort: "low" } };
		const call = (cache_control) => ({ role: "assistant", content: [{ type: "tool_use", input: { cache_control } }] });
		expect((await compare([said("a")], [said("a"), said("b")], "n")).where).toBe("model");
		expect((await compare([said("a")], [said("a"), effort])).where).toBe("input.length");
		expect((await compare([said("a"), said("b")], [said("a")])).rebuilt).toBe("(nothing)");
		expect((await compare([call(1)], [call(2), said("b")])).where).toBe("input[0].content[0].input.cache_control");
	});
});
