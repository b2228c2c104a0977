/** The data of the cards that the transcript shows for each compaction and each batch of folds. */
import type { Evidence, FallbackReason, Step } from "../machine/index.ts";
import { type CardBasics, type FallbackCard, type FoldCard, type SummaryCard, VERSION } from "../storage/stored.ts";
import type { Observation } from "./observation.ts";
import { toTokens } from "./profile.ts";
import type { Scene } from "./scene.ts";
import type { CompactionRequest, FoldPlan, Summary } from "./state.ts";

interface Occasion {
	scene: Scene;
	observation: Observation;
	step: Step;
}

/** What every card says. For a compaction that was asked for, the sizes are those at the time of asking. */
function basics({ scene, observation, step }: Occasion, asked?: Evidence): CardBasics {
	const {
		model = "",
		priced = false,
		unit,
		contextTokens = 0,
		alternatives = [],
		path,
	} = { ...observation.evidence, ...asked };
	const { cache, preferences } = scene.state;
	return {
		version: VERSION,
		model,
		priced,
		unit,
		tokensBefore: contextTokens,
		decisions: [...(path ? [path] : []), ...step.decisions],
		alternatives,
		cache: { warm: step.from.cache !== "cold", idleSeconds: cache.last && (scene.now - cache.last.at) / 1000 },
		...(preferences.quiet && { quiet: true }),
	};
}

function tokensIn({ scene: { profile } }: Occasion, chars: number): number {
	return profile ? toTokens(profile, chars) : 0;
}

function summaryCard(
	occasion: Occasion,
	summary: Summary,
	asked?: Evidence,
): Omit<SummaryCard, "trigger" | "waitedSeconds"> {
	const { making, text, checkpoint, savedChars } = summary;
	const card = basics(occasion, asked);
	const tokensAfter = card.tokensBefore - tokensIn(occasion, savedChars);
	const carried = text?.carried.length ?? 0;
	return { ...card, outcome: "summary", tokensAfter, carried, native: checkpoint !== undefined, making };
}

export function stagedCard(occasion: Occasion, summary: Summary): SummaryCard {
	const trigger = occasion.scene.state.activity.running ? "background" : "return";
	return { ...summaryCard(occasion, summary), trigger, waitedSeconds: 0 };
}

export function answeredCard(occasion: Occasion, summary: Summary, { at, evidence }: CompactionRequest): SummaryCard {
	const waitedSeconds = (occasion.scene.now - at) / 1000;
	return { ...summaryCard(occasion, summary, evidence), trigger: evidence.trigger ?? "manual", waitedSeconds };
}

export function fallbackCard(
	occasion: Occasion,
	reason: FallbackReason,
	request: CompactionRequest | undefined,
): Omit<FallbackCard, "landed"> {
	const { mismatch, error, cost } = { ...request?.evidence, ...occasion.observation.evidence };
	const trigger = request?.evidence.trigger ?? "manual";
	return { ...basics(occasion, request?.evidence), outcome: "fallback", trigger, reason, mismatch, error, cost };
}

export function foldCard(occasion: Occasion, { why, folds }: FoldPlan): FoldCard {
	const card = basics(occasion);
	const savedChars = folds.reduce((sum, fold) => sum + fold.savedChars, 0);
	return {
		...card,
		why,
		tokensAfter: card.tokensBefore - tokensIn(occasion, savedChars),
		folds: folds.map(({ handle, toolCallId, label, superseded, savedChars }) => ({
			handle,
			toolCallId,
			label,
			superseded,
			savedTokens: tokensIn(occasion, savedChars),
		})),
	};
}
