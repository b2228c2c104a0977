import type { Api, Model } from "@earendil-works/pi-ai";
import { anthropicMessages } from "./anthropic-messages.ts";
import { azure } from "./azure.ts";
import { chatCompletions } from "./chat-completions.ts";
import { claude } from "./claude.ts";
import { claudeBridge } from "./claude-bridge.ts";
import { codex } from "./codex.ts";
import { kimi } from "./kimi.ts";
import { openAi } from "./openai.ts";
import { openRouter } from "./openrouter.ts";
import { relay } from "./relay.ts";
import { responses } from "./responses.ts";
import type { Layer, Provider } from "./types.ts";
import { unknownProvider } from "./unknown.ts";

export type * from "./types.ts";

/** A lifetime in Pi's catalog or the user's models.json goes before anything that we know. */
const declaredLifetime: Layer = (model, below) => ({
	lifetime(tier, reported) {
		const seconds = model.promptCache?.[tier];
		return seconds === undefined ? below.lifetime(tier, reported) : { seconds, source: "declared" };
	},
});

/** Wire dialects, then the providers that speak them. A later layer overrides an earlier one. */
const LAYERS: Layer[] = [
	anthropicMessages,
	responses,
	chatCompletions,
	claude,
	claudeBridge,
	relay,
	openAi,
	azure,
	codex,
	kimi,
	openRouter,
	declaredLifetime,
];

export function providerFor(model: Model<Api>): Provider {
	const provider = unknownProvider(model);
	for (const layer of LAYERS) Object.assign(provider, layer(model, { ...provider }));
	return provider;
}
