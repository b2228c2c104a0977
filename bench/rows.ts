/** The benchmark's rows of recorded sessions, each with its bars. */
import { LOCAL_MODEL } from "../src/replay/local.ts";
import { allPolicies, MOVES, PLAIN_PI, type Policy, thermosPolicy } from "../src/replay/policies.ts";
import { fetchRate } from "../src/replay/report/comparison.ts";
import { seconds } from "../src/replay/report/format.ts";
import type { SetName } from "./corpus.ts";
import { type Figures, RIVALS } from "./figures.ts";
import { MODELS } from "./grid.ts";
import { fine, times } from "./tables.ts";

/** A figure of the extension's, and the most that it may be. */
export interface Bar {
	what: string;
	value(figures: Figures): number;
	limit(figures: Figures): number;
	format(value: number): string;
}

export interface Row {
	name: string;
	set: SetName;
	model: string;
	/** Default: the model's own. */
	contextWindow?: number;
	policies: Policy[];
	/** Pi exits after each answer. */
	exits?: boolean;
	/** How many of a session's replies are played. Default: all. */
	replies?(id: string): number;
	/** The share of dropped thinking that the model is billed for again. Default: none, as in the recordings. */
	rethinkShare?: number;
	bars?: Bar[];
}

function bar(what: string, value: Bar["value"], format: Bar["format"]): (limit: number | Bar["limit"]) => Bar {
	return (limit) => ({ what, value, format, limit: typeof limit === "number" ? () => limit : limit });
}

const cost = bar("Cost to Pi", ({ total }) => total, times);
const median = bar("Median session", (figures) => figures.median, times);
const worst = bar("Worst session", (figures) => figures.worst.ratio, times);
const fetches = bar(
	"Fetches in 100 replies",
	(figures) => figures.fetches,
	(rate) => rate.toFixed(2),
);
const blind = bar("Blind edits", (figures) => figures.blind, fine);
const waited = bar("Waited", ({ totals }) => totals.waitedMs, seconds);
const BEATS_THRESHOLD = bar("To the best threshold at no more fetches", ({ toThreshold }) => toThreshold, times)(0.92);

const BALANCED = thermosPolicy("balanced");
const USUAL = [...RIVALS, BALANCED];
const ABLATIONS = MOVES.map((move) => ({ ...thermosPolicy("balanced", [move]), id: `without-${move}` }));
const PEOPLE = { set: "people", model: "claude-opus-5-5", policies: USUAL } as const;
const TERMINAL = { ...PEOPLE, set: "terminal" } as const;

/** From 3 to 35, as over half of all sessions have, spread evenly by the number in the session's name. */
function fewReplies(id: string): number {
	return 3 + ((7 * Number(/\d+/.exec(id)?.[0] ?? 0)) % 33);
}

/** Pi's default reserve and tail take up most of a small window, so an able user sets these. */
function tunedPi(contextWindow: number): Policy {
	const threshold = contextWindow - Math.min(contextWindow / 4, 16_384);
	return { id: "pi-tuned", label: "Pi, tuned for the window", threshold, keepRecentTokens: 5000 };
}

function localRow(name: string, contextWindow: number, others: Policy[]): Row {
	const policies = [...others, tunedPi(contextWindow), BALANCED];
	return { name, ...TERMINAL, model: LOCAL_MODEL, contextWindow, policies };
}

export const ROWS: Row[] = [
	{ name: "people", ...PEOPLE, bars: [cost(0.67), fetches(1.35), blind(0.029), worst(1.1)] },
	{ name: "context", ...PEOPLE, policies: [...RIVALS, thermosPolicy("context")], bars: [cost(0.79), fetches(0.4)] },
	// Providers say that a model whose thinking is dropped may think again, and give no figure. This is a harsh guess.
	{ name: "rethink", ...PEOPLE, policies: [PLAIN_PI, BALANCED], rethinkShare: 0.5, bars: [worst(1.1)] },
	{ name: "cost", ...PEOPLE, policies: [...RIVALS, thermosPolicy("cost")] },
	{
		name: "200k",
		...PEOPLE,
		model: "claude-opus-4-5",
		bars: [cost(0.9), fetches(({ pi }) => fetchRate(pi)), waited(({ pi }) => pi.waitedMs / 5)],
	},
	{ name: "sonnet", ...PEOPLE, model: "claude-sonnet-4-6", bars: [BEATS_THRESHOLD] },
	{ name: "gpt", ...PEOPLE, model: MODELS.gpt, bars: [BEATS_THRESHOLD] },
	{ name: "gemini", ...PEOPLE, model: MODELS.gemini, bars: [BEATS_THRESHOLD] },
	{
		name: "short",
		...PEOPLE,
		policies: [PLAIN_PI, BALANCED],
		replies: fewReplies,
		bars: [cost(1), median(1.02), worst(1.08)],
	},
	{ name: "bot", ...PEOPLE, set: "bot", exits: true, bars: [BEATS_THRESHOLD] },
	{ name: "autonomous", ...PEOPLE, set: "autonomous", exits: true },
	{ name: "terminal", ...TERMINAL },
	{ name: "bedrock", ...TERMINAL, model: MODELS.bedrock },
	localRow("local", 65_536, [PLAIN_PI]),
	// With its defaults, Pi cannot finish a session in this window.
	localRow("local-32k", 32_768, []),
	{ name: "1h", ...TERMINAL, policies: [PLAIN_PI, ...allPolicies().filter((policy) => policy.longCache)] },
	{ name: "moves", ...TERMINAL, policies: [...USUAL, ...ABLATIONS] },
];

export interface Judged {
	what: string;
	measured: string;
	limit: string;
	holds: boolean;
}

export function judge({ what, value, limit, format }: Bar, figures: Figures): Judged {
	const [measured, most] = [value(figures), limit(figures)];
	return { what, measured: format(measured), limit: format(most), holds: measured <= most };
}
