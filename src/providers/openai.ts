// OpenAI's own API.
import { checkpointsOn } from "./checkpoints.ts";
import { isChatGptSignIn } from "./responses.ts";
import type { Extension, Layer } from "./types.ts";
import { hostOf } from "./wire.ts";

export const openAi: Layer = (model, below) => {
	if (model.provider !== "openai" || model.api !== "openai-responses") return undefined;
	return {
		extend: (captured, rebuilt) => withoutToolCalls(below.extend(captured, rebuilt)),
		extendFrom: (fingerprint, rebuilt) => withoutToolCalls(below.extendFrom(fingerprint, rebuilt)),
		checkpoints: checkpointsOn(model, {
			endpoint: (auth) => auth.baseUrl ?? model.baseUrl,
			isOfficial: (url) => hostOf(url) === "api.openai.com",
			hasCompactRoute: (payload) => !isChatGptSignIn(model, payload),
		}),
	};
};

/** Only OpenAI keeps `tool_choice` out of the cached prefix. Elsewhere the instruction has to forbid tool calls. */
function withoutToolCalls(extension: Extension): Extension {
	return "payload" in extension ? { payload: { ...extension.payload, tool_choice: "none" } } : extension;
}
