import { streamSimple } from "@earendil-works/pi-ai/compat";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { providerFor } from "../../src/providers/index.ts";
import { SIMULATED_AWS } from "../../src/replay/agent-dir.ts";
import { codexToken } from "../replay/simulator/conversation.ts";
import { BEDROCK, CATALOG, frozen, providerOf, user } from "./conversation.ts";

/** A model on each wire format, and the key that its thinking level goes by. */
const FORMATS = {
	"anthropic/claude-sonnet-4-6": "output_config.effort",
	"openai/gpt-5.5": "reasoning.effort",
	"azure/gpt-5.5": "reasoning.effort",
	"openai-codex/gpt-5.6-sol": "reasoning.effort",
	"openrouter/google/gemini-4-neon": "reasoning.effort",
	"google/gemini-4-argon": "config.thinkingConfig.thinkingLevel",
	"google-vertex/gemini-4-argon": "config.thinkingConfig.thinkingLevel",
	"google-ai-ultra/gemini-4-neon": "generation_config.thinking_level",
	"radius/claude-opus-5-5": "options.reasoning",
	[BEDROCK]: "additionalModelRequestFields.output_config.effort",
	// These keep the level out of the prefix, or have only one.
	"anthropic/claude-opus-5-5": undefined,
	"openai/gpt-6.2-sol": undefined,
	"mistral/mistral-medium-latest": undefined,
	"deepseek/deepseek-flash": undefined,
};
const KEY = "sk-live-4f9a8b7c6d5e4f3a2b1c0d9e";
const text = (words) => ({ type: "text", text: words });
const image = (seed) => ({ type: "image", mimeType: "image/png", data: btoa(seed.repeat(300)) });
const tool = (name, description = "Does a job") => ({
	name,
	description,
	parameters: { type: "object", properties: {} },
});
const TOOLS = [tool("read"), tool("bash")];

beforeAll(() => {
	for (const [name, value] of Object.entries({ ...SIMULATED_AWS, AWS_PROFILE: undefined })) vi.stubEnv(name, value);
});
afterAll(() => vi.unstubAllEnvs());

/** Builds the requests of one conversation with Pi's own adapter. None is sent. */
function requestsTo(name) {
	const listed = CATALOG.find(({ provider, id }) => `${provider}/${id}` === name);
	const model = { ...listed, baseUrl: "https://unused.invalid/v1", input: ["text", "image"] };
	const { api, provider } = model;
	const apiKey = provider === "openai-codex" ? codexToken("one") : "sk-unused";
	const reply = (content, stopReason = "stop") => {
		const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0 };
		return { role: "assistant", content, api, provider, model: model.id, usage, stopReason, timestamp: 0 };
	};
	const round = (id, output, command = "ls") => [
		reply([{ type: "toolCall", id, name: "bash", arguments: { command } }], "toolUse"),
		{ role: "toolResult", toolCallId: id, toolName: "bash", content: [text(output)], isError: false, timestamp: 0 },
	];

	/** `rounds` more of them follow the two turns. */
	async function build(changes = {}, rounds = 1) {
		const { system = "It is minute 1. Be brief.", tools = TOOLS, prompt = "List the files.", command } = changes;
		const { output = "a.ts b.ts", answer = "There are two.", id = model.id, reasoning = "high" } = changes;
		const { edit = (messages) => messages } = changes;
		const messages = edit([
			{ role: "system", content: system, toolsAdded: tools, timestamp: 0 },
			user(prompt),
			...round("first0001", output, command),
			reply([text(answer)]),
			user("Run the tests."),
			...Array.from({ length: rounds }, (_, index) => round(`later${1000 + index}`, `Passed ${index}`)).flat(),
		]);
		let payload: unknown;
		const onPayload = (built) => {
			payload = frozen(built);
			throw new Error("Captured");
		};
		const options = {
			apiKey,
			headers: { authorization: "unused" },
			sessionId: "one",
			reasoning,
			maxTokens: 5000 + rounds,
			onPayload,
		};
		const { errorMessage } = await streamSimple({ ...model, id }, { messages }, options).result();
		expect(errorMessage).toContain("Captured");
		return payload;
	}

	const { differenceOf, vanishedTail } = providerFor(model);
	const compare = async (old, now) => {
		const [before, after] = [await build(old), await build(now, 2)];
		return [differenceOf(before, after), vanishedTail(before, after)];
	};
	return { build, compare, differenceOf, vanishedTail, model };
}

const noted = (note) => ({ edit: (messages) => [...messages, user(note)] });
const inLast = (change) => ({
	edit: (messages) => messages.with(-1, { ...messages.at(-1), ...change(messages.at(-1)) }),
});
const appended = (note) => inLast(({ content }) => ({ content: [text(`${content[0].text} ${note}`)] }));

describe.each(Object.entries(FORMATS))("on %s", (name, levelKey) => {
	const { build, compare, differenceOf, vanishedTail, model } = requestsTo(name);

	it("a request that only grows has no difference", async () => {
		const requests = await Promise.all([0, 1, 2, 9].map((rounds) => build({}, rounds)));
		for (const [index, before] of requests.entries()) {
			for (const after of requests.slice(index)) {
				expect([differenceOf(before, after), vanishedTail(before, after)]).toEqual([undefined, 0]);
			}
		}
	});

	it.each([
		["the model", { id: "other" }, ["model", undefined, model.id, "other"]],
		["an added tool", { tools: [...TOOLS, tool("grep")] }, ["tools", "grep", "", "grep"]],
		["a removed tool", { tools: TOOLS.slice(1) }, ["tools", "read", "read", ""]],
		["the order of tools", { tools: TOOLS.toReversed() }, ["tools", "read", "read", "bash"]],
		[
			"a tool's description",
			{ tools: [TOOLS[0], tool("bash", "Does 7 jobs")] },
			["tools", "bash", expect.stringContaining("a job"), expect.stringContaining("7 jobs")],
		],
		[
			"the system prompt",
			{ system: "It is minute 2. Be brief." },
			["system", undefined, "It is minute 1. Be brief.", "It is minute 2. Be brief."],
		],
		["a prompt", { prompt: "List the tests." }, ["message", "a user message", "List the files.", "List the tests."]],
		["a call", { command: "pwd" }, ["message", "a call of bash", '{"command":"ls"}', '{"command":"pwd"}']],
		["a result", { output: "[pruned]" }, ["message", "the result of bash", "a.ts b.ts", "[pruned]"]],
		["a reply", { answer: "Two." }, ["message", "a reply", "There are two.", "Two."]],
		[
			"an inserted message",
			{ edit: (messages) => messages.toSpliced(1, 0, user("Remember this.")) },
			["message", "a user message", "", "Remember this."],
		],
		[
			"a removed round",
			{ edit: (messages) => messages.toSpliced(2, 2) },
			["message", "a call of bash", '{"command":"ls"}', "There are two."],
		],
	])("names %s", async (_, changes, [part, name, before, after]) => {
		expect(await compare({}, changes)).toEqual([{ part, name, before, after }, 0]);
	});

	it.runIf(levelKey)("names the thinking level", async () => {
		const [before, after] = [/^high$/i, /^low$/i].map((level) => expect.stringMatching(level));
		expect(await compare({}, { reasoning: "low" })).toEqual([{ part: "setting", name: levelKey, before, after }, 0]);
	});

	it.each([
		["a message", noted("Note 1"), noted("Note 2"), "a user message", "Note 1", ""],
		["always the same", noted("Note"), noted("Note"), "a user message", "Note", ""],
		["added text", appended("Note 1"), appended("Note 2"), "the result of bash", "Passed 0 Note 1", "Passed 0"],
	])("knows a note that is %s for a tail", async (_, old, now, name, before, after) => {
		expect(await compare(old, now)).toEqual([{ part: "tail", name, before, after }, 1]);
	});

	it("counts the blocks of a tail, in a prompt and behind it", async () => {
		const inPrompt = inLast(({ content }) => ({ content: [text(content), text("Note 1")] }));
		const both = { edit: (messages) => noted("Note 2").edit(inPrompt.edit(messages)) };
		const [before, after] = [await build(both, 0), await build(noted("Note 3"))];
		expect(vanishedTail(before, after)).toBe(2);
		expect(differenceOf(before, after)).toMatchObject({ part: "tail", before: "Note 1" });
	});

	it("names an earlier change before a tail, and takes a summary for no tail", async () => {
		const [difference] = await compare(noted("Note 1"), { ...noted("Note 2"), output: "[pruned]" });
		expect(difference).toMatchObject({ part: "message", name: "the result of bash" });
		const summarized = { edit: (messages) => messages.toSpliced(1, 5, user("A summary.")) };
		expect(await compare({}, summarized)).toMatchObject([{ part: "message", after: "A summary." }, 0]);
	});

	it("quotes no image and no key", async () => {
		const [pictured] = await compare({ prompt: [text("See"), image("a")] }, { prompt: [text("See"), image("b")] });
		expect(pictured).toEqual({ part: "message", name: "a user message", before: "", after: "" });
		const [keyed] = await compare({ output: `key: ${KEY}1` }, { output: `key: ${KEY}2` });
		expect(keyed).toMatchObject({ before: "key: [hidden]", after: "key: [hidden]" });
	});
});

describe("a difference", () => {
	const { differenceOf, vanishedTail } = providerOf("anthropic/claude-opus-5-5");
	const request = (fields) => ({ model: "m", messages: [{ role: "user", content: "Go" }], ...fields });

	it("is the one that the provider's cache meets first", async () => {
		const changes = { system: "Other", tools: TOOLS.slice(1), reasoning: "low" };
		const names = ["anthropic/claude-sonnet-4-6", "openai/gpt-5.5", "google/gemini-4-argon"];
		const found = await Promise.all(names.map((name) => requestsTo(name).compare({}, changes)));
		expect(found.map(([{ part }]) => part)).toEqual(["tools", "setting", "system"]);
	});

	it("is none in markers, the form of a text, or what no cache is keyed on", () => {
		const marked = [{ ...text("Be brief."), cache_control: { type: "ephemeral", ttl: "1h" } }];
		const before = request({ system: "Be brief.", temperature: 0, stream: true });
		expect(differenceOf(before, request({ system: marked, temperature: 1, thread: {} }))).toBeUndefined();
	});

	it("is one short line from just before the change", () => {
		const system = (words) => request({ system: `${"Be brief. ".repeat(500)}${words}\n${"And so on. ".repeat(500)}` });
		expect(differenceOf(system("Time: 9:41"), system("Time: 9:\u001b[2J\u202e42"))).toEqual({
			part: "system",
			before: "…Be brief. Time: 9:41 And so on. And so on. And so on. And …",
			after: "…Be brief. Time: 9: [2J 42 And so on. And so on. And so on.…",
		});
	});

	it("shows no signature and no secret setting", () => {
		const thought = (signature) => {
			const content = [{ type: "thinking", thinking: "Hm.", signature }, text("Done.")];
			return request({ messages: [user("Go"), { role: "assistant", content }, user("More")] });
		};
		const name = "the model's thinking";
		expect(differenceOf(thought("one"), thought("two"))).toEqual({ part: "message", name, before: "", after: "" });
		const server = (authorization_token) => request({ mcp_servers: [{ authorization_token }] });
		expect(differenceOf(server("one"), server("two"))).toMatchObject({ before: "[hidden]", after: "[hidden]" });
	});

	it.each(Object.keys(FORMATS))("survives on %s whatever an extension made of a request", (name) => {
		const provider = providerOf(name);
		const junk = [null, 7, "text", [], { content: 7, parts: [null], tool_calls: [null] }, { content: [null, 7] }];
		const shapes = [...junk, junk].map((value) => {
			const lists = { messages: value, input: value, contents: value, tools: value, system: value };
			return frozen({ ...lists, context: lists, config: lists });
		});
		for (const before of shapes) {
			for (const after of shapes) expect(provider.differenceOf(before, after)?.part).not.toBe("model");
			expect([provider.withMarkerBefore(before, 1), provider.isLawful(before)]).toEqual([before, true]);
		}
	});

	it("at the end is found without reading the rest", () => {
		const reads = (length) => {
			let count = 0;
			const history = Array.from({ length }, (_, index) => user(`Prompt ${index}`));
			const counted = (messages) =>
				request({ messages: new Proxy(messages, { get: (list, key) => ++count && list[key] }) });
			expect(vanishedTail(counted([...history, user("Note")]), counted([...history, user("Next")]))).toBe(1);
			return count;
		};
		expect(reads(5000)).toBe(reads(10));
	});
});
