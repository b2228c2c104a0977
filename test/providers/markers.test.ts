import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { BEDROCK, CLAUDE_OVER_CHAT, filler, frozen, openConversation, user } from "./conversation.ts";

const OPUS = "anthropic/claude-opus-5-5";
const GPT = "openai/gpt-6.2-sol";
const OVER_CHAT = "gateway/claude-sonnet-4-6";
const WITH_MARKERS = [OPUS, "anthropic/claude-sonnet-4-6", OVER_CHAT, BEDROCK, GPT];
const text = (words) => ({ type: "text", text: words });
const partsOf = ({ content }) => (typeof content === "string" ? [text(content)] : content);
const inLast = (change) => (messages, note) =>
	messages.with(-1, { ...messages.at(-1), content: change(partsOf(messages.at(-1)), note) });

/** The ways in which another extension ends each request with a note that it never stores. */
const NOTES = {
	"a message": (messages, note) => [...messages, user(note)],
	"a block": inLast((parts, note) => [...parts, text(note)]),
	"added text": inLast((parts, note) => parts.with(-1, text(`${parts.at(-1).text}\n${note}`))),
};

/** A run with such a note. If `repairs`, each request has its marker before as many blocks as the last one lost. */
async function notedChat(name, way, { repairs = true, tier } = {}) {
	const chat = await openConversation(name, { models: CLAUDE_OVER_CHAT, tier });
	const { send, shape, provider } = chat;
	chat.send = ({ messages }, options) =>
		send({ messages: NOTES[way](messages, `Read note ${chat.simulator.ledger.length}`) }, options);
	chat.shape = (payload) => {
		const blocks = repairs && chat.captured ? provider.vanishedTail(chat.captured, payload) : 0;
		return provider.withMarkerBefore(shape(payload), blocks);
	};
	// The note makes the scripted model call a tool each time.
	chat.messages.push(user("Start."));
	for (let round = 0; round < 5; round++) {
		const { id } = (await chat.request()).content.at(-1);
		const content = [text(filler(`file ${round}`, 200))];
		chat.messages.push({ role: "toolResult", toolCallId: id, toolName: "read", content, isError: false, timestamp: 0 });
	}
	return Object.assign(chat, { send, shape });
}

const seen = ({ simulator }) =>
	simulator.ledger.map(({ request }) =>
		request.items.filter(({ kind }) => kind !== "thinking").map((item) => item.text),
	);

describe.each(WITH_MARKERS)("a marker before a note, on %s", (name) => {
	it.each(Object.keys(NOTES))("has the conversation read, where the note is %s", async (way) => {
		const broken = await notedChat(name, way, { repairs: false });
		const chat = await notedChat(name, way);
		const { ledger } = chat.simulator;
		const last = chat.last();
		expect(broken.last().usage.cacheRead).toBeLessThan(ledger[0].promptTokens);
		// A note inside a result keeps that result out of the cache for one more request.
		const readUpTo = ledger.at(way === "a message" ? -2 : -3);
		expect(last.usage.cacheRead).toBeGreaterThan(readUpTo.promptTokens - 100);
		expect(seen(chat)).toEqual(seen(broken));

		const { captured, provider } = chat;
		expect(provider.isLawful(captured)).toBe(true);
		expect(provider.withMarkerBefore(captured, 1)).toBe(captured);
		const written = last.usage.cacheRead + (name === GPT ? 1000 : last.usage.cacheWrite);
		const stored = provider.fingerprint(captured, 1);
		for (const prove of [undefined, (rebuilt) => provider.extendFrom(stored, rebuilt)]) {
			expect(await chat.summarize(prove)).toHaveProperty("payload");
			expect(chat.last().usage.cacheRead).toBeGreaterThanOrEqual(written);
			expect([chat.last().request.contains("Read note"), chat.last().request.contains("file 4")]).toEqual([
				false,
				true,
			]);
		}
		if (name === OVER_CHAT) return;
		await chat.send(
			{ messages: chat.messages },
			{ ...provider.sideOptions, onPayload: () => provider.refresh(captured) },
		);
		expect(chat.last().kind).toBe("refresh");
		expect(chat.last().usage.cacheRead).toBeGreaterThanOrEqual(written);
	});

	it("lets a summary follow a note inside a prompt", async () => {
		const chat = await openConversation(name, { models: CLAUDE_OVER_CHAT });
		await chat.turn("a.ts");
		const { shape, provider } = chat;
		chat.shape = (payload) => provider.withMarkerBefore(payload, 1);
		const before = chat.last().promptTokens;
		chat.messages.push(user([text(filler("prompt")), text("Note")]));
		await chat.request();
		chat.messages.splice(-2, 1, user(filler("prompt")));
		chat.shape = shape;
		expect(await chat.summarize()).toHaveProperty("payload");
		expect(chat.last().usage.cacheRead).toBeGreaterThanOrEqual(before + (name === GPT ? 0 : 3000));
	});

	it("is what lets a summary leave the note out", async () => {
		const chat = await notedChat(name, "a message", { repairs: false });
		expect(await chat.summarize()).toHaveProperty("mismatch");
	});

	it.runIf(name !== GPT)("keeps its lifetime", async () => {
		const chat = await notedChat(name, "a message", { tier: "long" });
		const { cacheWrite, cacheWriteLong } = chat.last().usage;
		expect([cacheWriteLong, chat.provider.requestedTier(chat.captured)]).toEqual([cacheWrite, "long"]);
	});
});

it.each([
	["deepseek/deepseek-flash"],
	["google/gemini-4-argon"],
	["mistral/mistral-medium-latest"],
	["openai/gpt-5.5"],
	["azure/gpt-6.2-sol"],
	["openai-codex/gpt-6.2-sol"],
	[GPT, { apiKey: "signed-in" }],
	[GPT, { cacheRetention: "none" }],
	[OPUS, { cacheRetention: "none" }],
])("adds no marker on %s %j", async (name, options) => {
	const chat = await openConversation(name);
	Object.assign(chat.options, options);
	await chat.turn("a.ts");
	expect(chat.provider.withMarkerBefore(chat.captured, 1)).toBe(chat.captured);
	expect(chat.provider.withHeadMarker(chat.captured)).toBe(chat.captured);
});

it.each([true, false])("keeps GPT's system prompt cached across a summary with a marker on it: %s", async (marks) => {
	const chat = await openConversation(GPT);
	if (marks) chat.shape = chat.provider.withHeadMarker;
	await chat.turn("a.ts");
	const [first] = chat.simulator.ledger;
	expect([first.usage.cacheWrite, first.usage.cacheWriteLong]).toEqual([first.promptTokens, 0]);
	expect(await chat.summarize()).toHaveProperty("payload");
	chat.messages.splice(1, Infinity, user("A summary."));
	await chat.request();
	expect(chat.last().usage.cacheRead > first.promptTokens - 100).toBe(marks);
	expect(chat.provider.requestedTier(chat.captured)).toBe("short");
});

describe.each(WITH_MARKERS)("whatever markers other extensions set on %s", (name) => {
	/** A copy with a marker on each chosen block, and with Pi's own only if `keeps`. */
	function marked(payload, choices, keeps) {
		const copy = JSON.parse(JSON.stringify(payload), (key, value) => {
			if (keeps) return value;
			if (Array.isArray(value)) return value.filter((block) => !block.cachePoint);
			return key === "cache_control" ? undefined : value;
		});
		const owners = (copy.messages ?? copy.input).filter((item) => (item.output ?? item.content)?.length > 0);
		for (const [choice, isLong] of choices) {
			const owner = owners[choice % owners.length];
			const field = owner.output ? "output" : "content";
			if (typeof owner[field] === "string")
				owner[field] = [{ ...text(owner[field]), ...(name === GPT && { type: "input_text" }) }];
			const index = Math.floor(choice / owners.length) % owner[field].length;
			const ttl = isLong ? { ttl: name === GPT ? "12h" : "1h" } : {};
			if (name === BEDROCK) owner.content.splice(index + 1, 0, { cachePoint: { type: "default", ...ttl } });
			else if (name === GPT) owner[field][index].prompt_cache_breakpoint = { mode: "explicit", ...ttl };
			else owner[field][index].cache_control = { type: "ephemeral", ...ttl };
		}
		return frozen(copy);
	}

	it("the provider takes what is called lawful, and no change of ours breaks that or what the model reads", async () => {
		const chat = await openConversation(name, { models: CLAUDE_OVER_CHAT });
		await chat.turn("a.ts");
		await chat.turn("b.ts");
		const { provider, captured } = chat;
		const { items } = chat.last().request;
		const isTaken = async (payload) => {
			await chat.send({ messages: chat.messages.slice(0, -1) }, { ...provider.sideOptions, onPayload: () => payload });
			return chat.last().status === 200;
		};
		const verdicts = new Set();
		const choices = fc.array(fc.tuple(fc.nat(100), fc.boolean()), { maxLength: 5 });
		const property = fc.asyncProperty(
			choices,
			fc.boolean(),
			fc.nat(6),
			fc.boolean(),
			async (chosen, keeps, blocks, isLong) => {
				const payload = marked(captured, chosen, keeps);
				const isLawful = provider.isLawful(payload);
				verdicts.add(isLawful);
				// OpenAI takes a breakpoint too many, and only does not write it.
				if (isLawful || name !== GPT) expect(await isTaken(payload)).toBe(isLawful);
				if (!isLawful) return;
				const changes = [
					(given) => provider.withMarkerBefore(given, blocks),
					provider.withHeadMarker,
					(given) => (isLong ? provider.withLongCache(given, "/") : given),
					(given) => provider.withRoutingId(given, { sessionId: "one", oauth: false }),
				];
				const changed = changes.reduce((given, change) => frozen(change(given)), payload);
				for (const change of changes) expect(provider.isLawful(change(payload))).toBe(true);
				expect([provider.isLawful(changed), await isTaken(changed)]).toEqual([true, true]);
				expect(chat.last().request.items).toEqual(items);
			},
		);
		await fc.assert(property, { seed: 1, numRuns: 30 });
		expect(verdicts.size).toBe(2);
	});
});

it("takes Anthropic's marker on the request itself for the conversation's", async () => {
	const { provider } = await openConversation(OPUS);
	const cache_control = { type: "ephemeral", ttl: "1h" };
	const messages = [
		{ role: "user", content: "Go" },
		{ role: "assistant", content: [{ type: "thinking", thinking: "Hm.", signature: "s" }, text("")] },
		{ role: "user", content: "Note" },
	];
	expect(provider.withMarkerBefore(frozen({ messages, cache_control }), 1)).toEqual({
		messages: messages.with(0, { role: "user", content: [{ ...text("Go"), cache_control }] }),
	});
	expect(provider.isLawful({ messages: [{ role: "user", content: [{ ...text(""), cache_control }] }] })).toBe(false);
});
