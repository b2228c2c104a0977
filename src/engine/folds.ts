/** Which tool results a request could go without. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { type Fold, type FoldScope, planFolds, planImageFolds, planOversizeFolds } from "../context/fold.ts";
import { isReply, turnsOf, type View } from "../context/view.ts";
import { piTail } from "../ledger/plain-pi.ts";
import { asShown } from "./hooked.ts";
import { keepRules } from "./keeping.ts";
import { keptByFold } from "./kept.ts";
import { isSmallWindow, largestRequest } from "./limits.ts";
import { measure } from "./measure.ts";
import { allows, type Profile, toChars, toTokens } from "./profile.ts";
import type { ModelScene } from "./scene.ts";
import type { FoldPlan, Forecast, Measure } from "./state.ts";

/** Bedrock refuses a body over 20 MB and Anthropic one over 32 MB, however few tokens it holds. */
export const MAX_IMAGE_BYTES = 16_000_000;
/** In a request that is over the window, new results may keep this share of it. A summary can make that much room. */
const NEW_RESULTS_SHARE = 0.5;

function scopeOf(scene: ModelScene): FoldScope {
	const { host, profile } = scene;
	return {
		...keepRules(scene),
		view: host.view(),
		branch: asShown(host.branch()),
		access: host.access(),
		protectedTools: profile.settings.protectedTools,
	};
}

/** What came after the last reply. */
function unanswered(view: View): Measure {
	const turns = turnsOf(view);
	return measure(turns.slice(turns.findLastIndex(isReply) + 1));
}

/** The working set is a share of `messageChars`, so with 0 only recent and protected results stay. */
export function foldsFor(scene: ModelScene, messageChars: number, request?: AgentMessage[]): Fold[] {
	const { readFile } = scene.host;
	const scope = scopeOf(scene);
	const turns = turnsOf(scope.view);
	const recent = unanswered(scope.view).chars;
	const { chars, foldableChars } = measure(turns);
	const parts = { messages: messageChars, recent, other: chars - foldableChars };
	const sizes = keptByFold(scene, parts, measure(piTail(turns, scene.profile.pi.keptChars)).chars);
	return planFolds({ ...scope, ...sizes, readFile, request });
}

export function mayFold({ profile }: ModelScene): boolean {
	return allows(profile, "fold");
}

/** The folds for a context of this size, what they leave of it, and how much of its foldable results that is. */
export function planFolding(
	scene: ModelScene,
	tokens: number,
	{ chars, fixedChars, foldableChars }: Measure,
	request?: AgentMessage[],
): { folds: Fold[]; after: number; forecast: Forecast } {
	const folds = foldsFor(scene, chars - fixedChars, request);
	const saved = savedTokens(scene.profile, folds);
	const lostUses = folds.reduce((sum, { need }) => sum + need, 0);
	return { folds, after: tokens - saved, forecast: { kept: toTokens(scene.profile, foldableChars) - saved, lostUses } };
}

/** Every result that the model has seen, however recent. */
export function allFolds(scene: ModelScene, request?: AgentMessage[]): Fold[] {
	const keeping = { keepChars: 0, workingSetChars: 0, readFile: scene.host.readFile, request };
	return mayFold(scene) ? planFolds({ ...scopeOf(scene), ...keeping }) : [];
}

/** Those, and of the new results whatever would still leave no room for a reply. */
function lastResort(scene: ModelScene, excess: number, request: AgentMessage[]): Fold[] {
	const { profile } = scene;
	const scope = scopeOf(scene);
	const seen = allFolds(scene, request);
	const left = excess - savedTokens(profile, seen);
	const maxChars = unanswered(scope.view).foldableChars - toChars(profile, left);
	return left > 0 ? [...seen, ...planOversizeFolds({ ...scope, maxChars })] : seen;
}

function oversizeFolds(scene: ModelScene, tokens: number, request: AgentMessage[]): Fold[] {
	const { profile } = scene;
	const excess = tokens - largestRequest(profile);
	if (excess > 0 && isSmallWindow(scene, tokens)) return lastResort(scene, excess, request);
	if (tokens <= profile.window) return [];
	return planOversizeFolds({ ...scopeOf(scene), maxChars: toChars(profile, profile.window * NEW_RESULTS_SHARE) });
}

/** Folds that are not weighed, because the provider would refuse the request without them, or could not answer it. */
export function neededFolds(
	scene: ModelScene,
	tokens: number,
	{ imageBytes }: Measure,
	request: AgentMessage[],
): FoldPlan | undefined {
	const oversize = oversizeFolds(scene, tokens, request);
	if (oversize.length > 0) return { why: "oversize", folds: oversize };
	const folds =
		imageBytes > MAX_IMAGE_BYTES ? planImageFolds({ ...scopeOf(scene), maxImageBytes: MAX_IMAGE_BYTES }) : [];
	return folds.length > 0 ? { why: "images", folds } : undefined;
}

export function savedTokens(profile: Profile, folds: readonly Fold[]): number {
	return toTokens(
		profile,
		folds.reduce((sum, fold) => sum + fold.savedChars, 0),
	);
}
