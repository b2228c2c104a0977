/** Whether a request that is built on a summary may have the provider's own checkpoint in its place. */
import type { Facts } from "../machine/index.ts";
import type { Observation } from "./observation.ts";
import { failedCheck, type Profile } from "./profile.ts";
import type { Scene } from "./scene.ts";

/** `identity` is whose a checkpoint made now would be. */
export function observeCheckpoint({ state }: Scene, profile: Profile, stored: unknown, identity?: string): Observation {
	const { provider } = profile;
	const intact = provider.checkpoints?.isIntact(stored) ? stored : undefined;
	let found: Facts["found"] = "foreign";
	if (provider.checkpoints && !intact) found = "damaged";
	else if (intact && state.retired.includes(intact.digest)) found = "retired";
	else if (intact && intact.identity === identity && !failedCheck(profile, "checkpoint")) found = "own";
	return { event: { type: "checkpoint", found } };
}
