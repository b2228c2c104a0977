// Session files hold fingerprints and identities. The digests here are those that version 0.1.0 stored.
import { expect, it } from "vitest";
import { providerOf } from "./conversation.ts";

/** Requests with everything that a fingerprint leaves out: markers, lone text blocks, caps and a last effort marker. */
const HOUR = { cache_control: { type: "ephemeral", ttl: "1h" } };
const BREAKPOINT = { prompt_cache_breakpoint: { mode: "explicit", ttl: "12h" } };

const AUTH = { apiKey: "sk-1", headers: { "OpenAI-Project": "p" } };
const SAMPLES = {
	"anthropic/claude-opus-5-5": {
		model: "claude-opus-5-5",
		max_tokens: 100,
		system: [{ type: "text", text: "System", ...HOUR }],
		tools: [{ name: "read", input_schema: {}, ...HOUR }],
		betas: ["one"],
		messages: [
			{ role: "user", content: "Go" },
			{ role: "assistant", content: [{ type: "tool_use", id: "1", name: "read", input: {} }] },
			{
				role: "user",
				content: [{ type: "tool_result", tool_use_id: "1", content: [{ type: "text", text: "A" }], ...HOUR }],
			},
			{ role: "system", content: [], output_config: { effort: "high" } },
		],
	},
	"openai/gpt-6.2-sol": {
		model: "gpt-6.2-sol",
		max_output_tokens: 100,
		prompt_cache_retention: undefined,
		input: [
			{ type: "additional_tools", role: "developer", tools: [{ name: "read" }] },
			{ role: "developer", content: [{ type: "input_text", text: "System", ...BREAKPOINT }] },
			{ role: "user", content: [{ type: "input_text", text: "Go" }] },
			{ type: "function_call", call_id: "1", name: "read", arguments: "{}" },
			{ type: "function_call_output", call_id: "1", output: [{ type: "input_text", text: "A" }] },
			{ type: "configuration_update", reasoning: { effort: "high" } },
		],
	},
	"deepseek/deepseek-flash": {
		model: "deepseek-flash",
		max_completion_tokens: 100,
		stream_options: { include_usage: true },
		messages: [
			{ role: "system", content: "System" },
			{ role: "user", content: [{ type: "text", text: "Go", ...HOUR }] },
		],
	},
};

it.each([
	["anthropic/claude-opus-5-5", 3, "0b79ef384c69d45656fbc1990f32be05a8f4b8aa72fd2d082f8f71e9d9bbc200"],
	["openai/gpt-6.2-sol", 3, "bf9f633a625a4bbaf26e6caebcb87dd58ef96b62b24919e478744654474539be"],
	["deepseek/deepseek-flash", 1, "e37fbf9a19ba41909d8ac2eb20dbd59c305c6b112816c388f68fd2d38fad7ae3"],
])("keeps the fingerprint of a request to %s", (name, items, digest) => {
	expect(providerOf(name).fingerprint(SAMPLES[name])).toMatchObject({ items, digest });
});

it("keeps a checkpoint's identity", () => {
	const identity = providerOf("openai/gpt-6.2-sol").checkpoints.identity(AUTH);
	expect(identity).toBe("40b12dd9bb989ecc6cb792cbf90671ece9f48239844e02ab2de6af6c36466fd9");
});
