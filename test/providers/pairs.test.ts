import { describe, expect, it } from "vitest";
import { repairPairs } from "../../src/providers/index.ts";
import { blocks, IMAGE, reply } from "../support/texts.ts";
import { payloadOf } from "./conversation.ts";

const APIS = [
	"anthropic-messages",
	"openai-completions",
	"mistral-conversations",
	"openai-responses",
	"google-generative-ai",
	"google-interactions",
	"bedrock-converse-stream",
	"pi-messages",
];

const user = { role: "user", content: "Go.", timestamp: 0 };
const call = (name) =>
	reply([{ type: "toolCall", id: `${name}12345`, name, arguments: {} }], { stopReason: "toolUse" });
const result = (toolName, content) => ({
	role: "toolResult",
	toolCallId: `${toolName}12345`,
	toolName,
	content: blocks(content),
	isError: false,
	timestamp: 0,
});

const RESULT = /"tool_result"|"role":"tool"|"function_call_output"|"functionResponse"|"function_result"|"toolResult"/g;

describe.each(APIS)("repairPairs on %s", (api) => {
	it("returns a sound request itself, also when call ids repeat", async () => {
		const round = [call("read"), result("read", [...blocks("text"), IMAGE])];
		const payload = await payloadOf(api, [user, ...round, ...round, user]);
		expect(repairPairs(payload)).toBe(payload);
	});

	it("turns a result that lost its call into text, after the real results", async () => {
		const payload = await payloadOf(api, [user, call("read"), result("bash", "LOST"), result("read", "REAL")]);
		const repaired = repairPairs(payload);
		const text = JSON.stringify(repaired);
		expect(JSON.stringify(payload).match(RESULT)).toHaveLength(2);
		expect(text.match(RESULT)).toHaveLength(1);
		expect(text).toMatch(/REAL.*no longer in the conversation.*LOST/);
		expect(repairPairs(repaired)).toBe(repaired);
	});

	it("does not take an earlier call with the same id for the lost one", async () => {
		const payload = await payloadOf(api, [user, call("read"), result("read", "REAL"), result("read", "LOST")]);
		const text = JSON.stringify(repairPairs(payload));
		expect(text.match(RESULT)).toHaveLength(1);
		expect(text).toMatch(/REAL.*no longer in the conversation.*LOST/);
	});
});

describe("repairPairs", () => {
	it("keeps an orphan's image and cache marker", async () => {
		const payload = await payloadOf("anthropic-messages", [
			user,
			reply("Hm."),
			result("bash", [...blocks("LOST"), IMAGE]),
		]);
		expect(repairPairs(payload).messages.at(-1).content.at(-1)).toMatchObject({
			type: "image",
			cache_control: { type: "ephemeral" },
		});
	});

	it.each([
		{ previous_response_id: "resp_1", input: [{ type: "function_call_output", call_id: "1", output: "x" }] },
		{ input: "text" },
		{ messages: [null, 3] },
		{ prompt: "unknown" },
	])("leaves alone what it cannot judge (%#)", (payload) => {
		expect(repairPairs(payload)).toBe(payload);
	});
});
