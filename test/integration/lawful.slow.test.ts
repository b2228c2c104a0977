import { describe, it } from "vitest";
import { expectLawful } from "../support/lawful.ts";

const MODELS = [
	"anthropic/claude-opus-4-5",
	"amazon-bedrock/us.anthropic.claude-opus-5-5",
	"azure/gpt-6.2-sol",
	"openai-codex/gpt-6.2-sol",
	"deepseek/deepseek-v4-pro",
	"openrouter/openai/gpt-6.2-sol",
	"google/gemini-3.1-pro-preview",
];

describe("on the other wire formats, what outlasts a rewrite", () => {
	it.each(MODELS)("is a lawful request on %s", (model) => expectLawful(model, 100 + MODELS.indexOf(model), 1));
});
