/** Whether a request read the cache: by its usage, or by its speed on a server that reports none. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { promptTokens } from "../policy/index.ts";
import type { Outcome } from "./findings.ts";
import type { Trial } from "./trial.ts";

/** Gemini reads no more than most of a prefix that it holds. The system prompt alone is far below this. */
const HIT_SHARE = 0.5;
/** A shorter wait can be the network or a queue, and not the reading of a prompt. */
const TELLING_WAIT_MS = 3000;
const REPORT_FLAGS = "vLLM reports them with --enable-prompt-tokens-details, SGLang with --enable-cache-report";

/** `byChance` says that another try may fare better. */
export type Reading = Outcome & { byChance?: true };

export function figure(tokens: number): string {
	return tokens.toLocaleString("en-US");
}

/** Of the trial's last request, which extends the one that `extended` answered. */
export function reading(trial: Trial, { usage }: AssistantMessage, extended: AssistantMessage): Reading {
	if (!trial.reportsCache) return byWait(trial);
	const note = `read ${figure(usage.cacheRead)} of ${figure(promptTokens(usage))} tokens from the cache`;
	const isHit = usage.cacheRead >= promptTokens(extended.usage) * HIT_SHARE;
	return isHit ? { result: "works", note } : { result: "fails", note, byChance: true };
}

/** Only on a user's own server is the wait all the model's work. Elsewhere silence is no verdict. */
function byWait({ waits, rig }: Trial): Reading {
	const [cold = 0, warm = 0] = [waits[0], waits.at(-1)];
	const silent = "reported no cached tokens";
	if (rig.tariff.unit !== "seconds") return { result: "untested", note: silent, byChance: true };
	const note = `${silent} (${REPORT_FLAGS}), and began to answer in ${seconds(warm)} against ${seconds(cold)} at first`;
	if (cold < TELLING_WAIT_MS) return { result: "untested", note };
	return warm <= cold * (1 - HIT_SHARE) ? { result: "works", note } : { result: "fails", note, byChance: true };
}

function seconds(ms: number): string {
	return `${(ms / 1000).toFixed(1)} s`;
}
