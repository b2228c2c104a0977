/** The sentences that stand with a section's and a session's figures. */
import { LOCAL_SPEED } from "../local.ts";
import { type Misses, poolMisses } from "../misses.ts";
import { PLAIN_PI, type Unit } from "../policies.ts";
import type { SessionResult } from "./comparison.ts";
import { capitalized, counted, percent, whole } from "./format.ts";
import { amount, amountFor, balanceOf, burden, type Section, type Standing } from "./standing.ts";

const UNITS = {
	money: { heading: "Paid by the token", note: "Amounts are US dollars at list prices." },
	quota: {
		heading: "Not paid by the token, as on a plan",
		note: "Amounts are shares of the quota that Pi alone uses, with requests weighed at API prices.",
	},
	time: {
		heading: "On a local model",
		note: `Amounts are seconds of waiting for a server that reads ${LOCAL_SPEED.evaluated} tokens a second and writes ${LOCAL_SPEED.generated}.`,
	},
};

export function sectionHeading({ unit, sessions }: Section): string {
	return `${UNITS[unit].heading}: ${counted(sessions.length, "session")}`;
}

export function sectionNote({ unit, headline: { pi, policy } }: Section): string {
	const moves = policy.thermos?.disabledMoves ?? [];
	const without = moves.length > 0 ? ` pi-thermos ran without ${moves.join(", ")}.` : "";
	// Without Pi there is nothing for quota to be a share of.
	return UNITS[unit === "quota" && !pi ? "money" : unit].note + without;
}

export function missesOf(sessions: SessionResult[]): Misses | undefined {
	const known = sessions.flatMap(({ misses }) => misses ?? []);
	return known.length > 0 ? poolMisses(known) : undefined;
}

function lostTo(unit: Unit, { count, lost }: Misses["afterBreak"], paid: number): string {
	const share = `${percent(lost / paid)} of the recorded ${{ money: "bill", quota: "use of quota", time: "wait" }[unit]}`;
	const size = unit === "quota" ? share : `${amount(unit, lost, paid)} (${share})`;
	return `${size} to ${counted(count, "cache miss", "cache misses")}`;
}

export function missesWithoutBreak(unit: Unit, { withoutBreak, paid }: Misses): string {
	return `${lostTo(unit, withoutBreak, paid)} with no break to explain ${withoutBreak.count === 1 ? "it" : "them"}`;
}

/** Undefined if the recordings show no miss. */
export function missesNote(unit: Unit, sessions: SessionResult[]): string | undefined {
	const misses = missesOf(sessions);
	if (!misses) return undefined;
	const losses = [
		...(misses.withoutBreak.count > 0 ? [missesWithoutBreak(unit, misses)] : []),
		...(misses.afterBreak.count > 0 ? [`${lostTo(unit, misses.afterBreak, misses.paid)} after a break`] : []),
	];
	const who = sessions.length > 1 ? "these sessions" : "the session";
	return losses.length > 0 ? `As recorded, ${who} lost ${losses.join(", and ")}.` : undefined;
}

/** A session's figure, and what it is measured against. */
export function sessionFigure(standing: Standing): [figure: string, against: string] {
	const { unit, policy, totals, pi } = standing;
	if (!pi || policy.id === PLAIN_PI.id) return [capitalized(amount(unit, burden(unit, totals), undefined)), "in all"];
	const { saved, size } = balanceOf(standing);
	const base = unit === "quota" ? "the quota that Pi alone uses" : `Pi's ${amountFor(standing, burden(unit, pi))}`;
	if (saved === 0) return ["The same", `as ${base}`];
	return saved > 0 ? [`Saves ${size}`, `of ${base}`] : [`Loses ${size}`, `on top of ${base}`];
}

/** What a reader of a session's figures has to know, in sentences. */
export function notesOn({ standIn, inherited, unplayed, skipped }: SessionResult): string[] {
	return [
		standIn && `It was ${standIn}.`,
		inherited && `It is a fork: its first ${counted(inherited, "reply is", "replies are")} counted in another session.`,
		unplayed && `Its last ${whole(unplayed)} ${unplayed === 1 ? "reply was" : "replies were"} not replayed.`,
		skipped && `${skipped}.`,
	].filter((note) => typeof note === "string");
}
