/** How each policy stands against Pi alone, over sessions of one unit. Units are never added up. */
import { PLAIN_PI, type Policy, thermosPolicy, type Unit } from "../policies.ts";
import { pool, type SessionResult, type Totals } from "./comparison.ts";
import { dollars, percent, seconds } from "./format.ts";

/** Replays of real sessions differ from their recorded bills by more than this, so less is no finding. */
export const LITTLE_SHARE = 0.03;
/** Nor is a share of next to nothing: in dollars, which also weigh a plan's quota, and in seconds. */
const LITTLE_AMOUNT = { money: 0.05, quota: 0.05, time: 5 };

export const DEFAULT_POLICY = thermosPolicy("balanced");

export interface Standing {
	unit: Unit;
	policy: Policy;
	totals: Totals;
	/** Absent if Pi alone was not replayed. */
	pi?: Totals;
	/** By session, what was paid on top of Pi's bill. */
	extras: number[];
}

/** The sessions of one unit. */
export interface Section {
	unit: Unit;
	/** The worst first. */
	sessions: SessionResult[];
	/** Of the policies that every one of them has run under. */
	standings: Standing[];
	/** The user's own policy's, or else the nearest to it. */
	headline: Standing;
}

/** What the user pays: dollars, which also weigh a plan's quota, or the seconds spent waiting for a local model. */
export function burden(unit: Unit, { cost, waitedMs, replyMs }: Totals): number {
	return unit === "time" ? (waitedMs + replyMs) / 1000 : cost;
}

/** An amount in the user's unit. No plan publishes its allowance, so quota is a share of `base`, if there is one. */
export function amount(unit: Unit, value: number, base: number | undefined): string {
	if (unit === "time") return seconds(value * 1000);
	return unit === "quota" && base ? percent(value / base) : dollars(value);
}

export function amountFor({ unit, pi }: Standing, value: number): string {
	return amount(unit, value, pi && burden(unit, pi));
}

export function isLittle(unit: Unit, value: number, base: number): boolean {
	return Math.abs(value) < Math.max(LITTLE_SHARE * base, LITTLE_AMOUNT[unit]);
}

export interface Balance {
	saved: number;
	/** `saved` as a share of Pi's bill. */
	share: number;
	finding: "gain" | "loss" | "little";
	/** How much was saved or lost, in words. */
	size: string;
}

export function balanceOf(standing: Standing): Balance {
	const { unit, totals, pi = totals } = standing;
	const piPaid = burden(unit, pi);
	const saved = piPaid - burden(unit, totals);
	const share = piPaid > 0 ? saved / piPaid : 0;
	const size = amountFor(standing, Math.abs(saved)) + (unit === "quota" ? "" : ` (${percent(Math.abs(share))})`);
	const direction = saved > 0 ? "gain" : "loss";
	return { saved, share, size, finding: isLittle(unit, saved, piPaid) ? "little" : direction };
}

export function lossesOf({ extras }: Standing): number[] {
	return extras.filter((extra) => extra > 0);
}

export function standingsOver(unit: Unit, sessions: SessionResult[], policies: Policy[]): Standing[] {
	const outcomesOf = ({ id }: Policy): Totals[] | undefined => {
		const outcomes = sessions.flatMap((session) => session.outcomes[id] ?? []);
		return outcomes.length === sessions.length ? outcomes : undefined;
	};
	const alone = outcomesOf(PLAIN_PI);
	return policies.flatMap((policy) => {
		const own = outcomesOf(policy);
		if (!own) return [];
		const extras = own.map((outcome, index) => burden(unit, outcome) - burden(unit, alone?.[index] ?? outcome));
		return { unit, policy, totals: pool(own), pi: alone && pool(alone), extras };
	});
}

export function headlineOf(standings: Standing[], own: Policy = DEFAULT_POLICY): Standing | undefined {
	const ours = standings.filter(({ policy }) => policy.thermos);
	return ours.find(({ policy }) => policy.id === own.id) ?? ours[0] ?? standings.at(-1);
}

/** The unit with the most responses comes first. `own` is the policy that the user has, if not the default. */
export function sectionsOf({
	policies,
	sessions,
	own,
}: {
	policies: Policy[];
	sessions: SessionResult[];
	own?: Policy;
}): Section[] {
	const sections = [...Map.groupBy(sessions, ({ unit }) => unit)].flatMap(([unit, group]) => {
		const standings = standingsOver(unit, group, policies);
		const headline = headlineOf(standings, own);
		if (!headline) return [];
		const extraOf = (session: SessionResult): number => headline.extras[group.indexOf(session)] ?? 0;
		return { unit, standings, headline, sessions: group.toSorted((a, b) => extraOf(b) - extraOf(a)) };
	});
	return sections.sort((a, b) => b.headline.totals.responses - a.headline.totals.responses);
}
