/** `/thermos check` as an input: what it may cost, and what is remembered of it. */
import { verdictsIn } from "../check/findings.ts";
import { limitsOf } from "../check/limits.ts";
import type { ThermosEvent } from "../machine/index.ts";
import { grantFor } from "./appraisal.ts";
import type { CheckPlan, InputOf } from "./input.ts";
import type { Profile } from "./profile.ts";
import type { Reduction } from "./reduction.ts";
import type { State, World } from "./state.ts";

export function planCheck(profile: Profile): CheckPlan {
	return { profile, limits: limitsOf(profile.tariff, profile.window, profile.provider.hitChance) };
}

export function checkEvent(state: State, world: World, permitted: boolean): Extract<ThermosEvent, { type: "check" }> {
	return { type: "check", permitted, affordable: !state.checking && grantFor(state, world, 0).outcome === "granted" };
}

/** `plan` is the one whose price the user was told. */
export function onCheck(r: Reduction, { plan, permitted }: InputOf<"check">): void {
	const { key: model, tariff } = plan.profile;
	const probe = (): void => {
		r.set({ checking: true });
		r.do({ type: "probe", plan });
	};
	r.send(checkEvent(r.state, r.world, permitted), { model, unit: tariff.unit }, { probe });
}

export function onChecked(r: Reduction, { profile, findings }: InputOf<"checked">): void {
	const verdicts = verdictsIn(findings);
	const at = r.world.now;
	r.set({ checking: undefined });
	if (Object.keys(verdicts).length > 0)
		r.learn(profile, (old) => ({ ...old, check: { version: 1, at, works: { ...profile.works, ...verdicts } } }));
	if (verdicts.refresh) r.observe(profile, "refusesRefresh", false);
}
