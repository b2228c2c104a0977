/** Every change that we make to a request's payload, in its one order. */
import type { CompactionEntry } from "@earendil-works/pi-coding-agent";
import type { Facts } from "../machine/index.ts";
import { type Checkpoint, type Payload, repairPairs, type Tier } from "../providers/index.ts";
import { detailsOf, store } from "../storage/stored.ts";
import type { Engine } from "./engine.ts";
import type { Profile } from "./profile.ts";
import { reviewRoutingId } from "./routing.ts";

/** The summary that a request is built on. */
export interface Basis {
	narrative: string;
	checkpoint?: unknown;
}

export interface Shaper {
	shape(payload: Payload): Payload;
	/** The checkpoint that `shape` puts in. */
	replayed?: Checkpoint;
	/** Whether `shape` has added a routing id of ours. */
	routed?: boolean;
}

export function basisOf(entry: CompactionEntry | undefined): Basis | undefined {
	const details = entry && detailsOf(entry);
	return details && { narrative: entry.summary.slice(0, details.additionsAt), checkpoint: details.checkpoint };
}

export async function shaperFor(
	engine: Engine,
	profile: Profile,
	tier: Tier,
	basis: Basis | undefined,
): Promise<Shaper> {
	const { ctx, position } = engine;
	const { provider, model, learned } = profile;
	if (position.work === "off.user") return { shape: (payload) => payload };
	if (position.work === "off.paused") return { shape: repairPairs };

	const routing = { sessionId: ctx.sessionManager.getSessionId(), oauth: ctx.modelRegistry.isUsingOAuth(model) };
	const cacheFields = { tier, cwd: ctx.cwd };
	const replayed = basis?.checkpoint === undefined ? undefined : await replayable(engine, profile, basis.checkpoint);
	const changes: ((payload: Payload) => Payload)[] = [
		(payload) => (basis && replayed && provider.checkpoints?.replay(payload, replayed, basis)) ?? payload,
		repairPairs,
		(payload) => provider.withCacheFields(payload, cacheFields),
		(payload) => {
			const routed = learned.routingRefused ? payload : provider.withRoutingId(payload, routing);
			shaper.routed = routed !== payload;
			return routed;
		},
	];
	const shaper: Shaper = { replayed, shape: (payload) => changes.reduce((shaped, change) => change(shaped), payload) };
	return shaper;
}

/** Who a checkpoint made now would belong to. */
export async function identityOf({ ctx }: Engine, { provider, model }: Profile): Promise<string | undefined> {
	if (!provider.checkpoints) return undefined;
	const auth = await ctx.modelRegistry.getApiKeyAndHeaders(model);
	return auth.ok ? provider.checkpoints.identity(auth) : undefined;
}

async function replayable(engine: Engine, profile: Profile, stored: unknown): Promise<Checkpoint | undefined> {
	const { checkpoints } = profile.provider;
	const intact = checkpoints?.isIntact(stored) ? stored : undefined;
	let found: Facts["found"] = "foreign";
	if (checkpoints && !intact) found = "damaged";
	else if (intact && engine.retired.has(intact.digest)) found = "retired";
	else if (intact && intact.identity === (await identityOf(engine, profile))) found = "own";
	return engine.send({ type: "checkpoint", found }).includes("replay") ? intact : undefined;
}

/** If the provider refused something that we added, withdraws it and says so. Returns whether to try again. */
export function withdrawRefused(engine: Engine, profile: Profile, shaper: Shaper | undefined, error: string): boolean {
	if (!shaper?.replayed || !profile.provider.checkpoints?.isRejection(error)) {
		return engine.isOn && reviewRoutingId(engine, profile, shaper?.routed === true, error);
	}
	engine.retired.add(shaper.replayed.digest);
	store(engine.pi, "thermos:retired", { digest: shaper.replayed.digest });
	engine.tell("the provider rejected the native checkpoint. The text summary takes its place.", "warning");
	engine.cache.markEdited();
	return true;
}
