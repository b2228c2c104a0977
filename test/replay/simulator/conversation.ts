/** A conversation with the simulator through Pi's real adapters. */
import { streamSimple } from "@earendil-works/pi-ai/compat";
import { getBuiltinModel } from "@earendil-works/pi-ai/providers/all";
import { afterEach, beforeEach, onTestFinished, vi } from "vitest";
import { SIMULATED_AWS } from "../../../src/replay/agent-dir.ts";
import { createSimulator, takeOverAgents } from "../../../src/replay/simulator/index.ts";

export const MINUTE = 60_000;

const READ_TOOL = {
	name: "read",
	description: "Read a file",
	parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

export function useFakeClock() {
	beforeEach(() => vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"] }));
	afterEach(() => vi.useRealTimers());
}

export function wait(minutes) {
	return vi.advanceTimersByTimeAsync(minutes * MINUTE);
}

/** Text of so many tokens, at the default 3.2 characters each. */
export function tokens(count, letter = "x") {
	return letter.repeat(count * 3.2);
}

export function codexToken(account) {
	return `e30.${btoa(JSON.stringify({ "https://api.openai.com/auth": { chatgpt_account_id: account } }))}.x`;
}

export function converse(name, switches = {}) {
	const [provider, ...id] = name.split("/");
	const listed = getBuiltinModel(provider, id.join("/"));
	const model = { ...listed, baseUrl: listed.baseUrl || "https://example.openai.azure.com/openai/v1" };
	const script = [];
	const sim = createSimulator({ respond: () => script.shift() ?? { text: "ok" }, checkpointLatencyMs: 0, ...switches });
	const messages = [{ role: "system", content: tokens(5000, "s"), toolsAdded: [READ_TOOL], timestamp: 0 }];
	const options = {
		// Pi takes an OpenAI key without "sk-" for a ChatGPT sign-in, and leaves out the cache fields.
		apiKey: provider === "openai-codex" ? codexToken("one") : "sk-key",
		sessionId: crypto.randomUUID(),
		reasoning: "medium",
		// Codex's default, a WebSocket, would not go through `fetch`.
		transport: "sse",
		maxRetries: 0,
		fetch: sim.fetch,
	};
	if (model.api === "bedrock-converse-stream") {
		options.fetch = undefined;
		const env = { ...SIMULATED_AWS, AWS_PROFILE: undefined, AWS_MAX_ATTEMPTS: "1", NO_PROXY: "*", no_proxy: "*" };
		for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
		onTestFinished(takeOverAgents(sim.fetch));
		onTestFinished(() => vi.unstubAllEnvs());
	}

	/** Sends the conversation as it stands, and keeps nothing. */
	const send = (extra = {}) => streamSimple(model, { messages: [...messages] }, { ...options, ...extra }).result();
	const step = async (reply, extra) => {
		if (reply) script.push(reply);
		const message = await send(extra);
		if (message.stopReason !== "error") messages.push(message);
		return message;
	};
	const user = (content) => messages.push({ role: "user", content, timestamp: Date.now() });
	const say = (text, reply, extra) => {
		user(text);
		return step(reply, extra);
	};
	const result = (toolCallId, text) => {
		const content = [{ type: "text", text }];
		messages.push({ role: "toolResult", toolCallId, toolName: "read", content, isError: false, timestamp: Date.now() });
		return messages.at(-1);
	};
	/** A prompt, a call, its result and an answer, with thinking in both replies. Returns the result. */
	const work = async (output, extra) => {
		const toolCalls = [{ name: "read", arguments: { path: "a.ts" } }];
		const call = await say("Read it", { thinking: tokens(50, "t"), toolCalls }, extra);
		const message = result(call.content.find((part) => part.type === "toolCall").id, output);
		await step({ thinking: tokens(50, "u"), text: "Done" }, extra);
		return message;
	};
	return { sim, model, script, messages, options, send, step, user, say, result, work, last: () => sim.ledger.at(-1) };
}
