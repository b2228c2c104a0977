/** Every change that we make to a request's payload, in its one order. */
import { observeCheckpoint } from "../engine/checkpoints.ts";
import type { Profile } from "../engine/profile.ts";
import type { Additions } from "../engine/refusals.ts";
import type { ActiveSummary } from "../engine/state.ts";
import { type Checkpoint, type Payload, repairPairs, type Tier } from "../providers/index.ts";
import type { Port } from "./port.ts";

export interface PayloadEditor extends Additions {
	edit(payload: Payload): Payload;
}

export async function editorFor(
	port: Port,
	profile: Profile,
	tier: Tier,
	summary?: ActiveSummary,
): Promise<PayloadEditor> {
	const { ctx } = port;
	const { work } = port.scene().position;
	const { provider, model, learned } = profile;
	if (work === "off.user") return { edit: (payload) => payload };
	if (work === "off.paused") return { edit: repairPairs };

	const routing = { sessionId: ctx.sessionManager.getSessionId(), oauth: ctx.modelRegistry.isUsingOAuth(model) };
	const cacheFields = { tier, cwd: ctx.cwd };
	const replayed = summary?.checkpoint === undefined ? undefined : await replayable(port, profile, summary.checkpoint);
	const changes: ((payload: Payload) => Payload)[] = [
		(payload) => (summary && replayed && provider.checkpoints?.replay(payload, replayed, summary)) ?? payload,
		repairPairs,
		(payload) => provider.withCacheFields(payload, cacheFields),
		(payload) => {
			const routed = learned.routingRefused ? payload : provider.withRoutingId(payload, routing);
			editor.routed = routed !== payload;
			return routed;
		},
	];
	const editor: PayloadEditor = {
		replayed,
		edit: (payload) => changes.reduce((edited, change) => change(edited), payload),
	};
	return editor;
}

/** Who a checkpoint made now would belong to. */
export async function identityOf({ ctx }: Port, { provider, model }: Profile): Promise<string | undefined> {
	if (!provider.checkpoints) return undefined;
	const auth = await ctx.modelRegistry.getApiKeyAndHeaders(model);
	return auth.ok ? provider.checkpoints.identity(auth) : undefined;
}

async function replayable(port: Port, profile: Profile, stored: unknown): Promise<Checkpoint | undefined> {
	const { replay } = port.take(observeCheckpoint, profile, stored, await identityOf(port, profile));
	return replay ? (stored as Checkpoint) : undefined;
}
