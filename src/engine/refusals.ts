/** Finds out from a request's error whether we caused it, and what to stop doing. */
import { type AssistantMessage, isContextOverflow } from "@earendil-works/pi-ai";
import type { Quote } from "../ledger/ledger.ts";
import type { Facts } from "../machine/index.ts";
import type { Checkpoint } from "../providers/index.ts";
import { type Changes, type Chore, learn, type Observation, store, warn } from "./observation.ts";
import { keyOf, type Profile } from "./profile.ts";
import { isOn, type Scene } from "./scene.ts";

/** One to find out what a relay dislikes, and one without it. */
const RESENDS_A_PROMPT = 2;
/** How servers say that they are busy with another request. The last is llama.cpp's, whose slots share one buffer. */
const BUSY = /\b(409|429|503)\b|rate.?limit|too many|concurren|\bbusy\b|context size has been exceeded/i;
const STALE_THINKING = /bound to a different conversation|prefix_binding_mismatch/i;

/** What we added to a request's payload. */
export interface Additions {
	replayed?: Checkpoint;
	/** It has a routing id of ours. */
	routed?: boolean;
}

export interface Refusal extends Additions {
	profile: Profile;
	error: string;
}

interface Finding {
	what: Required<Facts>["what"];
	changes?: Changes;
	chores?: Chore[];
}

/** Only the session's own request is sent again. One of ours just fails. */
export function observeRefusal(scene: Scene, refusal: Refusal, whose: "turn" | "side"): Observation | undefined {
	const { profile, error } = refusal;
	const { state, ledger, now } = scene;
	if (profile.provider.isQuotaError(error)) {
		const isNews = isOn(scene) && state.exhausted !== profile.key;
		const message = `${profile.key} is out of quota. pi-thermos sends nothing by itself until a request of yours succeeds.`;
		return { seen: { exhausted: profile.key }, chores: isNews ? [warn(message)] : [] };
	}
	const finding =
		checkpoint(scene, refusal) ?? thinking(scene, refusal) ?? overlap(scene, refusal, whose) ?? routing(scene, refusal);
	if (!finding) return { chores: routingCleared(scene, refusal) };

	const { what, changes = {}, chores = [] } = finding;
	const budget = { id: `prompt ${state.activity.runs}`, grants: RESENDS_A_PROMPT };
	// A refused request is not billed, and the user would have to send it again anyway.
	const quote: Quote = { kind: "resend", tariff: profile.tariff, cost: 0, budget };
	return {
		event: { type: "refused", what, affordable: whose === "turn" && ledger.affords(quote, now).inBudget },
		plan: { withdraw: { changes, chores }, resend: quote },
	};
}

function checkpoint({ state }: Scene, { profile, error, replayed }: Refusal): Finding | undefined {
	if (!replayed || !profile.provider.checkpoints?.isRejection(error)) return undefined;
	const { digest } = replayed;
	const notice = warn("the provider rejected the native checkpoint. The text summary takes its place.");
	return {
		what: "checkpoint",
		changes: { retired: [...state.retired, digest] },
		chores: [store("thermos:retired", { digest }), notice],
	};
}

/** The route was not known to refuse it, or a request went out on a view that was never stored. */
function thinking({ state }: Scene, { error }: Refusal): Finding | undefined {
	const wasRewritten =
		state.history.rewrittenAt > 0 || state.turn?.folding || state.summary?.card || state.cache.last?.edited;
	return wasRewritten && STALE_THINKING.test(error)
		? { what: "thinking", chores: [store("thermos:unbound", {})] }
		: undefined;
}

function overlap(
	{ state, host, position }: Scene,
	{ profile, error }: Refusal,
	whose: "turn" | "side",
): Finding | undefined {
	const overlapped = whose === "turn" ? host.sideRequests().length > 0 : position.turnOpen && !state.turn?.ended;
	if (
		!overlapped ||
		!BUSY.test(error) ||
		isContextOverflow({ stopReason: "error", errorMessage: error } as AssistantMessage)
	) {
		return undefined;
	}
	const message = `${profile.key} takes one request at a time, so pi-thermos no longer sends one beside yours.`;
	const chores = [learn(profile, (old) => ({ ...old, serial: true })), warn(message, message)];
	// Nothing in the request was at fault, so its cache still holds.
	return { what: "overlap", changes: { cache: state.cache }, chores };
}

/** Many relays do not say what they dislike. Then two refusals in a row withdraw the id. */
function routing(scene: Scene, { profile, error, routed }: Refusal): Finding | undefined {
	const refusal = routed && isOn(scene) ? profile.provider.routingRefusal(error) : undefined;
	if (!refusal) return undefined;
	const previous = lastReply(scene);
	if (refusal === "named" || profile.provider.routingRefusal(previous?.errorMessage ?? "")) {
		const message = `${profile.key} refused a request with metadata.user_id, so that is no longer sent.`;
		return { what: "routing", chores: routingLesson(profile, true, message) };
	}
	// The user should not have to send a first prompt twice because of us.
	const isFirst = !previous || keyOf({ provider: previous.provider, id: previous.model }) !== profile.key;
	return isFirst ? { what: "unknown" } : undefined;
}

/** A third refusal, without the id, shows that it was not the cause. */
function routingCleared(scene: Scene, { profile, error, routed }: Refusal): Chore[] {
	const { provider, learned, key } = profile;
	if (routed || !learned.routingRefused || !isOn(scene) || !provider.routingRefusal(error)) return [];
	if (!provider.routingRefusal(lastReply(scene)?.errorMessage ?? "")) return [];
	return routingLesson(profile, false, `${key} gives the error without metadata.user_id too, so that is sent again.`);
}

function routingLesson(profile: Profile, routingRefused: boolean, message: string): Chore[] {
	return [learn(profile, (old) => ({ ...old, routingRefused })), { type: "tell", message, once: message }];
}

/** Pi stores a reply only after its hooks have run, so this is the one before the error in hand. */
function lastReply({ host }: Scene): AssistantMessage | undefined {
	const entry = host.branch().findLast((entry) => entry.type === "message" && entry.message.role === "assistant");
	return entry?.type === "message" && entry.message.role === "assistant" ? entry.message : undefined;
}
