/** How long a request of ours may be silent. One that keeps streaming may take as long as it likes. */
import type { TokenUsage } from "../machine/index.ts";
import type { Learned } from "./learning.ts";
import { rateAt } from "./prices.ts";
import { promptTokens, type Tariff } from "./tariff.ts";

/** Seconds before the first piece of the reply, and between two pieces. */
interface Silence {
	first: number;
	between: number;
}

export interface Patience {
	/** After this, somebody who is waiting is better served by a new request. */
	stalled: Silence;
	dead: Silence;
}

/** Hosted models start within seconds. Those that think unseen then pause, for a minute or more. */
const STALLED: Silence = { first: 10, between: 60 };
const DEAD: Silence = { first: 90, between: 180 };
/** A checkpoint arrives whole, after as long as a summary takes on a slow day. */
const SILENT: Silence = { first: 300, between: 300 };
/** A server may be busy with others, or slower on a longer prompt. */
const SLOWER = 3;

export function patienceWith(learned: Learned, tariff: Tariff, expected: TokenUsage, isSilent = false): Patience {
	if (isSilent) return { stalled: SILENT, dead: SILENT };
	const inputSeconds = tariff.unit === "seconds" ? rateAt(tariff.rates("short"), 0).input : (learned.inputSeconds ?? 0);
	const reading = (tokens: number): number => SLOWER * inputSeconds * tokens;
	return {
		stalled: { ...STALLED, first: STALLED.first + reading(expected.input) },
		// The cache may have missed, and a gateway may hold back the whole reply.
		dead: { ...DEAD, first: Math.max(DEAD.first, 2 * learned.summarySeconds) + reading(promptTokens(expected)) },
	};
}
