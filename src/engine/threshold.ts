/** Pi's threshold. Its compaction can be put off while there is room or a fold is cheaper, and in a small window it may never come. */
import { chooseAtThreshold, isEnough, isWorthShrinking, type Outlook } from "../policy/index.ts";
import { currentSize, evidenceOf, outlookOf } from "./assess.ts";
import { expectedCached } from "./cache.ts";
import { allFolds, mayFold, planFolding, savedTokens } from "./folds.ts";
import { closedView } from "./history.ts";
import { isSmallWindow, largestRequest } from "./limits.ts";
import { measureView } from "./measure.ts";
import type { Observation } from "./observation.ts";
import { hasModel, isOn, type ModelScene, type Scene } from "./scene.ts";

/** `hasSummary` says that a held or running summary would do. */
export function putOff(scene: ModelScene, outlook: Outlook, hasSummary: boolean): Observation | undefined {
	const { position, state } = scene;
	if (!isOn(scene) || position.asked || state.preferences.overruled) return undefined;
	const { size, ceiling } = outlook.situation;
	const evidence = { ...evidenceOf(scene, size), trigger: "threshold" } as const;
	if (isSmallWindow(scene, size) && size < ceiling) return { event: { type: "threshold" }, evidence };
	if (hasSummary || !mayFold(scene) || state.foldFailed) return undefined;

	const { after } = planFolding(scene, size, measureView(closedView(scene)));
	const { move, alternatives } = chooseAtThreshold(outlook, expectedCached(scene), after);
	if (move !== "fold") return undefined;
	return { event: { type: "threshold" }, evidence: { ...evidence, alternatives }, seen: { foldWanted: "cheapest" } };
}

/**
 * Pi asks for nothing while the messages are shorter than its tail, which in a small window leaves no room for a reply.
 * There we write the summary that it should have asked for, and the next request waits as it would for Pi's.
 */
export function isCornered(scene: ModelScene): boolean {
	const { profile } = scene;
	const size = currentSize(scene);
	const next = size + profile.learned.growth;
	if (!isOn(scene) || next < largestRequest(profile) || !isSmallWindow(scene, size)) return false;
	const outlook = outlookOf(scene, { size });
	return isWorthShrinking(outlook, outlook.floor) && !isEnough(outlook, next - savedTokens(profile, allFolds(scene)));
}

export function waitsForSummary(scene: Scene): boolean {
	return scene.state.job !== undefined && hasModel(scene) && isCornered(scene);
}
