/**
 * The chance that the model has to fetch a call or a result again if it leaves the view now: one logistic model over
 * what the session shows. `npm run bench:need` fits its weights.
 */
import { WEIGHTS } from "./need.generated.ts";
import type { Context, Piece, Use } from "./piece.ts";

export type Features = Readonly<Record<string, number>>;
type Moment = Pick<Context, "replies" | "prompts" | "farQuotes">;

/** Against what this session has shown, the corpus counts as this many fetches. */
const PRIOR_FETCHES = 3;
/** Models also read again what they still have, so the corpus shows two second reads for each that we cause. */
const SEEN_FOR_EACH = 2;
/** What the model has fetched again, it is taken to want once more. After this many replies without it, half as much. */
const REFETCHED_REPLIES = 8;

/** Prompts and replies stay by the rule for the task, not by need. */
const RATED: Piece["kind"][] = ["call", "result", "note"];

const ln = Math.log1p;

export function featuresOf(piece: Piece, use: Use, now: Moment): Features {
	const isCall = Number(piece.kind === "call");
	const file = typeof piece.call?.arguments.path === "string" ? use.target : undefined;
	const isCommand = Number(!file && use.target !== undefined);
	const age = ln(now.replies - piece.replies);
	return {
		base: 1,
		age,
		call: isCall,
		callAge: isCall * age,
		early: 1 / (1 + piece.replies / 10),
		prompts: ln(now.prompts - piece.prompts),
		idle: ln(now.replies - use.quotedAt),
		quotes: ln(use.quotes),
		ownLines: ln(use.lines),
		manyLines: ln(use.lines) ** 2,
		ownNames: ln(use.names),
		ownsNothing: Number(use.lines + use.names === 0),
		superseded: Number((use.target?.wholeAt ?? -1) > piece.replies),
		file: Number(file !== undefined),
		fileCall: file ? isCall : 0,
		fileLooks: ln(file?.looks ?? 0),
		justEdited: file ? 1 / (1 + (now.replies - file.editedAt) / 10) : 0,
		command: isCommand,
		commandCall: isCommand * isCall,
		farQuotes: Math.log((now.farQuotes + 2) / (now.replies + 20)),
		length: ln(now.replies / 50),
	};
}

export function chanceOf(features: Features, weights: Features = WEIGHTS): number {
	let odds = 0;
	for (const name in features) odds += (weights[name] ?? 0) * (features[name] ?? 0);
	return 1 / (1 + Math.exp(-odds));
}

/** In expected fetches. A session whose model fetches more than the corpus would has every need raised to match. */
export function needOf(piece: Piece, context: Moment & Pick<Context, "fetches">): number {
	const { use } = piece;
	if (!use || piece.state !== "whole" || !RATED.includes(piece.kind)) return 0;
	const { seen, expected } = context.fetches;
	const surprise = Math.max(1, (PRIOR_FETCHES + seen) / (PRIOR_FETCHES + SEEN_FOR_EACH * expected));
	const isLatestCopy = use.marks === 0 || use.lines + use.names > 0;
	const again = use.refetched && isLatestCopy ? 1 / (1 + (context.replies - use.quotedAt) / REFETCHED_REPLIES) : 0;
	return surprise * Math.max(chanceOf(featuresOf(piece, use, context)), again);
}
