/** What a check tries, and what it can find. */
import type { TokenUsage } from "../machine/index.ts";
import type { Verdicts } from "../storage/learned.ts";

export type Probe = keyof Verdicts;
export const PROBES: readonly Probe[] = ["cache", "summary", "refresh", "fold", "checkpoint"];

export interface Outcome {
	/** `untested` is no verdict: the provider was busy or out of reach, or the check was ended. */
	result: "works" | "fails" | "not offered" | "untested";
	/** Our own words and figures, never the provider's or the model's. */
	note: string;
	/** The provider's own words, which can hold anything. */
	error?: string;
}

export interface Finding extends Outcome {
	probe: Probe;
	requests: TokenUsage[];
	cost: number;
}

/** A check changes only what it has a verdict on. */
export function verdictsIn(findings: readonly Finding[]): Verdicts {
	const judged = findings.filter(({ result }) => result === "works" || result === "fails");
	return Object.fromEntries(judged.map(({ probe, result }) => [probe, result === "works"]));
}
