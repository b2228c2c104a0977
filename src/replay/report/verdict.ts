/** The answer to "should I keep it?", with which the command line, the page and `/thermos replay` all open. */
import type { Policy } from "../policies.ts";
import { fetchRate, type SessionResult } from "./comparison.ts";
import { capitalized, counted, whole } from "./format.ts";
import { missesOf, missesWithoutBreak } from "./notes.ts";
import {
	amountFor,
	balanceOf,
	burden,
	isLittle,
	LITTLE_SHARE,
	lossesOf,
	type Section,
	type Standing,
	sectionsOf,
} from "./standing.ts";
import { fetchFigure } from "./tables.ts";

/** A setting is worth a change for this share of Pi's bill, or for this many fetches in 100 replies. */
const WORTH_A_SETTING = { share: 0.02, fetches: 0.5 };

const WHERE = { money: " paid by the token", quota: " not paid by the token", time: " on a local model" };
const ANSWERS = { gain: "Yes, keep it", loss: "No, it does not pay", little: "It makes no difference" };

function over({ unit, sessions }: Section, isAlone: boolean): string {
	return `over ${counted(sessions.length, "session")}${isAlone && unit === "money" ? "" : WHERE[unit]}`;
}

function result({ unit, headline }: Section): string {
	const { saved, size, share, finding } = balanceOf(headline);
	const bill = amountFor(headline, burden(unit, headline.pi ?? headline.totals));
	const base = {
		money: `the ${bill} that Pi alone costs`,
		quota: "the quota that Pi alone uses",
		time: `the ${bill} that you wait with Pi alone`,
	}[unit];
	if (saved === 0) return `would have saved nothing of ${base}.`;
	// A share of quota does not show that it is a share of next to nothing.
	const isTiny = unit === "quota" && finding === "little" && Math.abs(share) >= LITTLE_SHARE;
	return `would have ${saved > 0 ? `saved ${size} of` : `lost ${size} on top of`} ${base}${isTiny ? ", which is next to nothing" : ""}.`;
}

function details({ sessions, headline }: Section): string {
	const { policy, totals, pi = totals } = headline;
	const losses = lossesOf(headline);
	const worst = losses.length > 0 ? `, the worst by ${amountFor(headline, Math.max(...losses))}` : "";
	const lost =
		sessions.length > 1
			? `it lost on ${losses.length || "none"} of the ${whole(sessions.length)} sessions${worst}. The`
			: "the";
	return `With "${policy.thermos?.priority}", ${lost} model would have had to fetch something again in ${fetchFigure(totals)} of 100 replies (Pi alone: ${fetchFigure(pi)}).`;
}

/** The other priorities that beat Pi alone here and lose in no other unit, the cheapest first. */
function alternatives([lead, ...rest]: [Section, ...Section[]]): Standing[] {
	const losesElsewhere = ({ id }: Policy): boolean =>
		rest.some(({ standings }) =>
			standings.some((other) => other.policy.id === id && balanceOf(other).finding === "loss"),
		);
	return lead.standings
		.filter((other) => other.policy.thermos && other !== lead.headline)
		.filter((other) => balanceOf(other).finding === "gain" && !losesElsewhere(other.policy))
		.sort((a, b) => balanceOf(b).saved - balanceOf(a).saved);
}

const setting = (json: string): string => `put "thermos": { ${json} } in Pi's settings.json`;
const TURN_OFF = "Type /thermos off in such sessions.";

function advice(sections: [Section, ...Section[]]): string {
	const [{ headline: own }] = sections;
	/** In steps that are worth a setting: how much cheaper, and how many fewer fetches. */
	const gains = (other: Standing): [cost: number, fetches: number] => [
		(balanceOf(other).share - balanceOf(own).share) / WORTH_A_SETTING.share,
		(fetchRate(own.totals) - fetchRate(other.totals)) / WORTH_A_SETTING.fetches,
	];
	const offer = (other: Standing): string =>
		`${setting(`"priority": "${other.policy.thermos?.priority}"`)}. That saves ${balanceOf(other).size}, ` +
		`at ${fetchFigure(other.totals)} fetches in 100 replies.`;

	const others = alternatives(sections);
	const loses = balanceOf(own).finding === "loss";
	const better = others.find((other) => loses || (Math.max(...gains(other)) >= 1 && Math.min(...gains(other)) > -1));
	if (better) return `Another does better here: ${offer(better)}`;
	if (loses) return sections.length > 1 ? TURN_OFF : `To turn it off, ${setting('"enabled": false')}.`;
	const fuller = others.find((other) => gains(other)[1] >= 1);
	return fuller ? `For fewer fetches, ${offer(fuller)}` : "";
}

function priorityUsed({ policy: { thermos } }: Standing): string {
	const without = thermos?.disabledMoves.length ? ` and without ${thermos.disabledMoves.join(", ")}` : "";
	return `That is with the priority "${thermos?.priority}"${without}. A priority weighs cost against what the model keeps in view.`;
}

function otherUnit(section: Section): string[] {
	const { finding } = balanceOf(section.headline);
	const answer = { gain: "it pays", loss: "it does not pay", little: "it makes no difference" }[finding];
	return [`${capitalized(over(section, false))}, ${answer}: it ${result(section)}`, finding === "loss" ? TURN_OFF : ""];
}

function caveats(sessions: SessionResult[]): string[] {
	const some = (count: number, what: string): string[] =>
		count > 0 ? [`${counted(count, "session was", "sessions were")} replayed ${what}.`] : [];
	return [
		...some(sessions.filter(({ standIn }) => standIn).length, "on a stand-in for the model"),
		...some(sessions.filter(({ unplayed }) => unplayed).length, "only in part"),
	];
}

function notableMisses({ unit, sessions }: Section): string[] {
	const misses = missesOf(sessions);
	if (!misses || isLittle(unit, misses.withoutBreak.lost, misses.paid)) return [];
	return [
		`Apart from that, when first run ${sessions.length > 1 ? "the sessions" : "the session"} lost ${missesWithoutBreak(unit, misses)}.`,
	];
}

/**
 * Paragraphs of plain text. The answer and the advice are for the unit with the most responses, and each other unit has
 * a paragraph of its own. Empty unless Pi alone and pi-thermos were both replayed.
 */
export function verdictOf(comparison: Parameters<typeof sectionsOf>[0]): string[] {
	const [lead, ...rest] = sectionsOf(comparison).filter(({ headline }) => headline.pi && headline.policy.thermos);
	if (!lead) return [];
	return [
		[`${ANSWERS[balanceOf(lead.headline).finding]}: ${over(lead, rest.length === 0)}, pi-thermos ${result(lead)}`],
		[priorityUsed(lead.headline), advice([lead, ...rest])],
		[details(lead), ...notableMisses(lead)],
		...rest.map(otherUnit),
		caveats(comparison.sessions),
	].flatMap((sentences) => sentences.join(" ").trim() || []);
}
