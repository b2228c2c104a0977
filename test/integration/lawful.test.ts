import { describe, it } from "vitest";
import { expectLawful } from "../support/lawful.ts";

const MODELS = [
	"anthropic/claude-opus-5-5",
	"openai/gpt-5.5",
	"mistral/mistral-medium-latest",
	"google-vertex/gemini-4-argon",
];

describe("what outlasts a summary, a fold, a pin or an undo", () => {
	it.each(MODELS)("is a lawful request on %s", (model) => expectLawful(model, MODELS.indexOf(model), 1));
});
