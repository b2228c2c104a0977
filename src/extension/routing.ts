/** Finds out from its errors whether a relay refuses the `metadata.user_id` that we add. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { Engine } from "./engine.ts";
import { keyOf, type Profile } from "./profile.ts";

/**
 * Takes a request's error, and returns whether to try again. `routed` says that the request had our id.
 * Many relays do not say what they dislike. Then two refusals in a row withdraw the id, and a third without it clears it.
 */
export function reviewRoutingId(engine: Engine, profile: Profile, routed: boolean, error: string): boolean {
	const { provider, learned, key } = profile;
	const refusal = provider.routingRefusal(error);
	if (!refusal) return false;
	const previous = lastReply(engine);
	const isRepeat = provider.routingRefusal(previous?.errorMessage ?? "") !== undefined;
	const setRefused = (routingRefused: boolean, message: string): void => {
		engine.learned.update(key, (old) => ({ ...old, routingRefused }));
		engine.tellOnce(message, message);
		// The last request has the id, or lacks it, so it cannot be sent again as it is.
		engine.cache.markEdited();
	};

	if (!routed) {
		if (isRepeat && learned.routingRefused) {
			setRefused(false, `${key} gives the error without metadata.user_id too, so that is sent again.`);
		}
		return false;
	}
	if (refusal === "named" || isRepeat) {
		setRefused(true, `${key} refused a request with metadata.user_id, so that is no longer sent.`);
		return true;
	}
	// The user should not have to send a first prompt twice because of us.
	return !previous || keyOf({ provider: previous.provider, id: previous.model }) !== key;
}

/** Pi stores a reply only after its hooks have run, so this is the one before the error in hand. */
function lastReply({ ctx }: Engine): AssistantMessage | undefined {
	return ctx.sessionManager
		.getBranch()
		.flatMap((entry) => (entry.type === "message" && entry.message.role === "assistant" ? [entry.message] : []))
		.at(-1);
}
