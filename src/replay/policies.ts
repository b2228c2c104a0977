/** The ways of running Pi that a replay compares. */
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { PiOptions } from "./host.ts";

/** Found through the package's own name, which works from src/ and from the bundle in dist/ alike. */
export const SOURCE_DIR = join(dirname(createRequire(import.meta.url).resolve("pi-thermos/package.json")), "src");

/** The values of the extension's `disabledMoves` setting. */
export const MOVES = [
	"refresh",
	"backgroundSummary",
	"idleSummary",
	"fold",
	"workingSet",
	"longCache",
	"cacheRepair",
] as const;
export type Move = (typeof MOVES)[number];

/** What a request costs the user: the values of the extension's `unit` setting. */
export type Unit = "money" | "quota" | "time";

export interface Policy {
	id: string;
	label: string;
	/** Pi compacts at this many tokens. */
	threshold?: number;
	/** The tail that Pi keeps. */
	keepRecentTokens?: number;
	longCache?: boolean;
	/** The extension's settings. Without them it is not loaded. */
	thermos?: { priority: string; disabledMoves: Move[] };
}

export const PLAIN_PI: Policy = { id: "pi", label: "Pi" };

export const THRESHOLD_POLICIES: Policy[] = [300, 200, 150, 100].map((thousands) => ({
	id: `pi-${thousands}k`,
	label: `Pi, threshold ${thousands}k`,
	threshold: thousands * 1000,
}));

export function thermosPolicy(priority: "context" | "balanced" | "cost", disabledMoves: Move[] = []): Policy {
	const without = disabledMoves.length > 0 ? `, without ${disabledMoves.join(", ")}` : "";
	return {
		id: `thermos-${priority}`,
		label: `pi-thermos, ${priority}${without}`,
		thermos: { priority, disabledMoves },
	};
}

export function allPolicies(disabledMoves: Move[] = []): Policy[] {
	return [
		PLAIN_PI,
		...THRESHOLD_POLICIES,
		{ id: "pi-1h", label: "Pi, 1-hour cache", longCache: true },
		...(["context", "balanced", "cost"] as const).map((priority) => thermosPolicy(priority, disabledMoves)),
	];
}

/** Whether the policy has no threshold, or one that comes before the end of the window. */
export function fitsWindow({ threshold = 0 }: Policy, contextWindow: number): boolean {
	return threshold < contextWindow;
}

export function piOptionsFor(
	policy: Policy,
	contextWindow: number,
): Pick<PiOptions, "settings" | "extensions" | "env"> {
	const { threshold, keepRecentTokens, thermos, longCache } = policy;
	const lowered = threshold !== undefined && fitsWindow(policy, contextWindow);
	return {
		settings: {
			thermos,
			compaction: lowered ? { reserveTokens: contextWindow - threshold, keepRecentTokens } : undefined,
		},
		extensions: thermos ? [join(SOURCE_DIR, "index.ts")] : [],
		env: longCache ? { PI_CACHE_RETENTION: "long" } : {},
	};
}
