/** What the next request would be if the user sent a message now. It asks the loop's own observers, and changes nothing. */
import type { Facts } from "../machine/index.ts";
import { promptCost } from "../policy/index.ts";
import { cachedRequest, isAlive } from "./cache.ts";
import { observeRequest } from "./request.ts";
import { observeTier } from "./retention.ts";
import type { ModelScene } from "./scene.ts";

export interface NextRequest {
	move: Facts["move"];
	tokens: number;
	/** Of the prompt alone, in the model's unit. */
	cost: number;
}

export function nextRequest(scene: ModelScene): NextRequest {
	const messages = scene.host.view().flatMap((entry) => entry.messages);
	// Unlike the messages that Pi hands over, the view has the supplement already.
	const history = { ...scene.state.history, supplement: undefined };
	const { event, seen, plan } = observeRequest({ ...scene, state: { ...scene.state, history } }, messages) ?? {};
	const move = event?.type === "request" ? event.move : "keep";
	const state = { ...scene.state, ...seen, ...plan?.stage };
	const { tokens = 0, tier = "short" } = state.cache.last ?? {};
	const isLong = observeTier({ ...scene, state }, !isAlive(scene)) !== undefined;
	const cached = move === "keep" && isAlive(scene) ? (cachedRequest(scene)?.tokens ?? 0) : 0;
	return { move, tokens, cost: promptCost(scene.profile.tariff.rates(isLong ? "long" : tier), tokens, cached) };
}
