/** Pi asks for a compaction at its threshold. That can be put off, if there is room yet or a fold makes it more cheaply. */
import { chooseAtThreshold, type Outlook } from "../policy/index.ts";
import { evidenceOf } from "./assess.ts";
import { expectedCached } from "./cache.ts";
import { mayFold, planFolding } from "./folds.ts";
import { closedView } from "./history.ts";
import { measureView } from "./measure.ts";
import type { Observation } from "./observation.ts";
import { isOn, type ModelScene } from "./scene.ts";

/** `hasSummary` says that a held or running summary would do. */
export function putOff(scene: ModelScene, outlook: Outlook, hasSummary: boolean): Observation | undefined {
	const { profile, position, state } = scene;
	if (!isOn(scene) || position.asked || state.preferences.overruled) return undefined;
	const { size, ceiling } = outlook.situation;
	const evidence = { ...evidenceOf(scene, size), trigger: "threshold" } as const;
	if (ceiling > profile.ceiling && size < ceiling) return { event: { type: "threshold" }, evidence };
	if (hasSummary || !mayFold(scene) || state.foldFailed) return undefined;

	const { after } = planFolding(scene, size, measureView(closedView(scene)));
	const { move, alternatives } = chooseAtThreshold(outlook, expectedCached(scene), after);
	if (move !== "fold") return undefined;
	return { event: { type: "threshold" }, evidence: { ...evidence, alternatives }, seen: { foldWanted: "cheapest" } };
}
