/** `/thermos check` as an input: what it may cost, and what is remembered of it. */
import { type Finding, verdictsIn } from "../check/findings.ts";
import { limitsOf } from "../check/limits.ts";
import type { Quote } from "../ledger/ledger.ts";
import type { ThermosEvent } from "../machine/index.ts";
import { grantFor } from "./assess.ts";
import { type CheckPlan, learn, type Observation } from "./observation.ts";
import type { Profile } from "./profile.ts";
import { costsOf, type ModelScene, type Scene } from "./scene.ts";

export function planCheck(profile: Profile): CheckPlan {
	const { tariff, window, provider } = profile;
	const limits = limitsOf(tariff, window, provider.hitChance);
	const quote: Quote = { kind: "check", tariff, cost: limits.most };
	return { profile, limits, quote };
}

export function checkEvent(
	scene: Scene,
	plan: CheckPlan,
	permitted: boolean,
): Extract<ThermosEvent, { type: "check" }> {
	const own: ModelScene = { ...scene, profile: plan.profile };
	const affordable = !scene.state.checking && grantFor(own, plan.quote).outcome === "granted";
	return { type: "check", permitted, affordable };
}

/** `plan` is the one whose price the user was told. */
export function observeCheck(scene: Scene, plan: CheckPlan, permitted: boolean): Observation {
	return { event: checkEvent(scene, plan, permitted), evidence: costsOf(plan.profile), plan: { probe: plan } };
}

export function observeCheckEnd({ now }: Scene, profile: Profile, findings: readonly Finding[]): Observation {
	const verdicts = verdictsIn(findings);
	const lesson = learn(profile, (old) => ({
		...old,
		check: { version: 1, at: now, works: { ...old.check?.works, ...verdicts } },
		refreshRefusedUntil: verdicts.refresh ? undefined : old.refreshRefusedUntil,
	}));
	return { seen: { checking: undefined }, chores: Object.keys(verdicts).length > 0 ? [lesson] : [] };
}
