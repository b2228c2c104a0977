/** What providers make of a history that was edited. */
import { describe, expect, it } from "vitest";
import { converse, tokens, useFakeClock, wait } from "./conversation.ts";

const GEMINI = "google/gemini-4-argon";
const FOLDED = [{ type: "text", text: "Folded" }];
const call = (id) => ({ thinking: tokens(50, "t"), toolCalls: [{ id, name: "read", arguments: { path: "a.ts" } }] });
const withoutThinking = (reply) =>
	Object.assign(reply, { content: reply.content.filter(({ type }) => type !== "thinking") });

useFakeClock();

/** A prompt and two rounds: the replies are messages 2 and 4, and their results 3 and 5. */
async function inMidRun(name, switches) {
	const chat = converse(name, switches);
	chat.user("Read them");
	for (const id of ["call1", "call2"]) chat.result((await chat.step(call(id))).content.at(-1).id, tokens(1000));
	return chat;
}

describe("Gemini", () => {
	it.each([
		[GEMINI, true, 400],
		[GEMINI, false, 200],
		["google/gemini-3.5-flash", true, 200],
	])("on %s, binding: %s, answers a fold inside a run with %i", async (name, bindsSignedCalls, status) => {
		const chat = await inMidRun(name, { bindsSignedCalls });
		expect((await chat.send()).stopReason).toBe("stop");
		chat.messages[3].content = FOLDED;
		await chat.send();
		expect(chat.last().status).toBe(status);
	});

	it("takes that fold with a user's text behind it, for as long as the text stays", async () => {
		const chat = await inMidRun(GEMINI, { bindsSignedCalls: true });
		chat.messages[3].content = FOLDED;
		await chat.say("Go on.", call("call3"));
		chat.result("call3", "output");
		expect((await chat.send()).stopReason).toBe("stop");
		chat.messages.splice(6, 1);
		expect((await chat.send()).errorMessage).toContain("INVALID_ARGUMENT");
	});

	it("takes no text beside a result for a new turn", async () => {
		const chat = await inMidRun(GEMINI, { bindsSignedCalls: true });
		chat.messages[3].content = FOLDED;
		await chat.send({ onPayload: ({ contents }) => void contents.at(-1).parts.push({ text: "Go on." }) });
		expect(chat.last().status).toBe(400);
	});

	it("takes Google's signature for skipping the check", async () => {
		const chat = await inMidRun(GEMINI, { bindsSignedCalls: true });
		chat.messages[3].content = FOLDED;
		chat.messages[4].content.at(-1).thoughtSignature = "skip_thought_signature_validator";
		expect((await chat.send()).stopReason).toBe("stop");
	});

	it.each([
		["nothing", () => []],
		["a reply", ([, prompt, reply]) => [prompt, { ...reply, content: FOLDED, stopReason: "stop" }]],
	])("refuses a call that follows %s", async (_, lead) => {
		const chat = await inMidRun(GEMINI);
		chat.messages.splice(1, 1, ...lead(chat.messages));
		expect((await chat.say("Next")).errorMessage).toContain("immediately after a user turn");
	});
});

describe("OpenAI", () => {
	it("refuses a call that keeps its id without its reasoning, and takes it without both", async () => {
		const chat = await inMidRun("openai/gpt-5.5");
		const [toolCall] = withoutThinking(chat.messages[2]).content;
		expect((await chat.send()).errorMessage).toContain("without its required 'reasoning' item");
		toolCall.id = chat.messages[3].toolCallId = "call1";
		expect((await chat.send()).stopReason).toBe("stop");
	});

	it("does the same for a message", async () => {
		const chat = converse("openai/gpt-6.2-sol");
		const [text] = withoutThinking(await chat.say("One", { thinking: "Hm.", text: "Yes." })).content;
		expect((await chat.say("Two")).errorMessage).toContain("without its required 'reasoning' item");
		text.textSignature = undefined;
		expect((await chat.send()).stopReason).toBe("stop");
	});
});

describe("Claude", () => {
	it.each([
		["anthropic/claude-sonnet-4-6", 400],
		["amazon-bedrock/us.anthropic.claude-sonnet-4-6", 400],
		["anthropic/claude-opus-5-5", 200],
	])("on %s answers an open turn without its thinking with %i, and takes an earlier one", async (name, status) => {
		const chat = await inMidRun(name);
		withoutThinking(chat.messages[4]);
		await chat.send();
		expect(chat.last().status).toBe(status);
		expect((await chat.say("Next")).stopReason).toBe("stop");
	});

	it.each([
		["claude-opus-5-5", 200],
		["claude-fable-5-2", 400],
		["claude-sonnet-5-6", 400],
	])("on an old account, %s answers stale thinking that is not to be dropped with %i", async (id, status) => {
		const chat = await inMidRun(`anthropic/${id}`, { recentAccount: false });
		chat.messages[3].content = FOLDED;
		await chat.send({ onPayload: (payload) => ({ ...payload, thinking: { type: "adaptive" } }) });
		expect(chat.last().status).toBe(status);
	});

	it("keeps the entry alive on which a thread was created", async () => {
		const chat = converse("anthropic/claude-opus-5-5");
		await chat.say(tokens(10_000));
		for (const prompt of ["Two", "Three", "Four"]) {
			await wait(4);
			await chat.say(prompt);
		}
		chat.messages.length = 2;
		expect((await chat.send()).usage.cacheRead).toBeGreaterThan(10_000);
	});

	it.each([
		["anthropic/claude-opus-5-5", 0, {}, [400, 200]],
		["anthropic/claude-opus-5-5", 20, { "x-order": 1 }, [200]],
		["anthropic/claude-sonnet-5-6", 20, { "x-order": 1 }, [400, 200]],
	])(
		"on %s with %i strict tools allowed and %j in a schema, makes Pi send %j",
		async (name, maxStrictTools, extra, statuses) => {
			const chat = converse(name, { maxStrictTools });
			const parameters = { type: "object", properties: { path: { type: "string", ...extra } }, required: ["path"] };
			const constrainedSampling = { type: "json_schema", strict: "prefer" };
			chat.messages[0].toolsAdded = [{ name: "read", description: "Reads", parameters, constrainedSampling }];
			expect((await chat.say("One")).stopReason).toBe("stop");
			expect(chat.sim.ledger.map(({ status }) => status)).toEqual(statuses);
		},
	);
});
