// The ChatGPT Codex backend.
import { checkpointsOn } from "./checkpoints.ts";
import type { Layer } from "./types.ts";
import { hostOf } from "./wire.ts";

export const codex: Layer = (model, below) => {
	if (model.api !== "openai-codex-responses") return undefined;
	return {
		// Pi's adapter ignores `disableContinuation`. Only another transport leaves the session's socket alone.
		sideOptions: { ...below.sideOptions, transport: "sse" },
		checkpoints: checkpointsOn(model, {
			endpoint: (auth) => auth.baseUrl ?? model.baseUrl,
			isOfficial: (url) => hostOf(url) === "chatgpt.com",
			hasCompactRoute: () => false,
		}),
	};
};
