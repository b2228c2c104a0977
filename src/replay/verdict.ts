/** The answer to "should I keep this?", with which the command line, the page and `/thermos replay` all open. */
import { type Comparison, inView, pool, type SessionResult, type Totals } from "./comparison.ts";
import { LOCAL_SPEED } from "./local.ts";
import { PLAIN_PI, type Policy, thermosPolicy, type Unit } from "./policies.ts";

/** Replays of real sessions differ from their recorded bills by more than this, so less is no finding. */
const LITTLE_SHARE = 0.03;
/** Nor is a share of next to nothing: in dollars, which also weigh a plan's quota, and in seconds. */
const LITTLE_AMOUNT = { money: 0.05, quota: 0.05, time: 5 };
/** Another priority is advised only if it is this much better in cost or in view, and not this much worse in the other. */
const WORTH_A_SETTING = 0.02;

const DEFAULT = thermosPolicy("balanced");

/** What the user pays: dollars, which also weigh a plan's quota, or the seconds spent waiting for a local model. */
export function burden(unit: Unit, { cost, waitedMs, replyMs }: Totals): number {
	return unit === "time" ? (waitedMs + replyMs) / 1000 : cost;
}

interface Standing {
	policy: Policy;
	piPaid: number;
	saved: number;
	/** `saved` as a share of `piPaid`. */
	share: number;
	isLittle: boolean;
	/** What was lost on each session that lost. */
	losses: number[];
	inView: number;
	piInView: number;
}

/** Undefined unless every session has run under both the policy and plain Pi. */
function standing(unit: Unit, sessions: SessionResult[], policy: Policy): Standing | undefined {
	const pairs = sessions.flatMap(({ outcomes: { [policy.id]: own, [PLAIN_PI.id]: pi } }) =>
		own && pi ? { own, pi } : [],
	);
	if (pairs.length < sessions.length) return undefined;
	const [own, pi] = [pool(pairs.map(({ own }) => own)), pool(pairs.map(({ pi }) => pi))];
	const piPaid = burden(unit, pi);
	const saved = piPaid - burden(unit, own);
	const losses = pairs.map(({ own, pi }) => burden(unit, own) - burden(unit, pi)).filter((loss) => loss > 0);
	return {
		policy,
		piPaid,
		saved,
		share: piPaid > 0 ? saved / piPaid : 0,
		isLittle: Math.abs(saved) < Math.max(LITTLE_SHARE * piPaid, LITTLE_AMOUNT[unit]),
		losses,
		inView: inView(own),
		piInView: inView(pi),
	};
}

const percent = (share: number): string => (share > 0 && share < 0.005 ? "under 1%" : `${Math.round(share * 100)}%`);
/** Rounded down, so that 100% means all. */
const viewed = (share: number): string => `${Math.floor(share * 100)}%`;
const count = (number: number): string => `${number} session${number === 1 ? "" : "s"}`;

/** An amount in the user's unit. No plan publishes its allowance, so quota is a share of what Pi alone uses. */
export function amount(unit: Unit, value: number, piPaid: number): string {
	if (unit === "quota") return percent(value / piPaid);
	if (unit === "time") return `${Math.ceil(value).toLocaleString("en-US")} s`;
	return value < 0.005 ? "under $0.01" : `$${value.toFixed(2)}`;
}

function balance(unit: Unit, { saved, share, isLittle, piPaid }: Standing): string {
	const [size, whole] = [amount(unit, Math.abs(saved), piPaid), amount(unit, piPaid, piPaid)];
	const base = { money: whole, quota: "the quota that Pi alone uses", time: `${whole} of waiting` }[unit];
	const inPercent = unit === "quota" ? "" : ` (${percent(Math.abs(share))})`;
	if (!isLittle) return `${saved > 0 ? `saved ${size} of` : `lost ${size} on top of`} ${base}${inPercent}`;
	return `saved little or nothing${saved === 0 ? "" : `: ${size} ${saved > 0 ? "less" : "more"} than ${base}`}`;
}

function result(unit: Unit, sessions: SessionResult[], own: Standing): string {
	const { policy, losses, piPaid } = own;
	const who = policy.label === DEFAULT.label ? "pi-thermos" : `${policy.label},`;
	const where = { money: "", quota: " on a plan", time: " on a local model" }[unit];
	const whole = unit === "quota" ? " of the total" : "";
	const worst = losses.length > 0 ? ` (at most ${amount(unit, Math.max(...losses), piPaid)}${whole})` : "";
	const lost = sessions.length > 1 ? `lost on ${losses.length || "none"} of them${worst}, and ` : "";
	const view = `kept in view ${viewed(own.inView)} of the tool output that the model used again (Pi: ${viewed(own.piInView)})`;
	return `Over ${count(sessions.length)}${where}, ${who} would have ${balance(unit, own)}. It ${lost}${view}.`;
}

const setting = (json: string): string => `put "thermos": { ${json} } in Pi's settings.json`;

function advice(own: Standing, others: Standing[]): string {
	const gains = (other: Standing): number[] => [other.share - own.share, other.inView - own.inView];
	const figures = ({ share, inView }: Standing): string =>
		`${share < 0 ? "loses" : "saves"} ${percent(Math.abs(share))}, ${viewed(inView)} in view`;
	const choose = (other: Standing): string =>
		`(${figures(other)}), ${setting(`"priority": "${other.policy.thermos?.priority}"`)}`;
	const loses = ({ saved, isLittle }: Standing): boolean => saved < 0 && !isLittle;

	const viable = others.filter((other) => !loses(other)).sort((a, b) => b.share - a.share);
	const better = viable.find(
		(other) =>
			loses(own) || (Math.max(...gains(other)) >= WORTH_A_SETTING && Math.min(...gains(other)) > -WORTH_A_SETTING),
	);
	if (better) return `Another priority suits these sessions better: to use it ${choose(better)}.`;
	if (loses(own)) return `Such sessions are better off without it: ${setting('"enabled": false')}.`;
	const fuller = viable.find((other) => other.inView - own.inView >= WORTH_A_SETTING);
	return `Keep the priority "${own.policy.thermos?.priority}"${fuller ? `; for more in view ${choose(fuller)}` : ""}.`;
}

function caveats(unit: Unit, sessions: SessionResult[]): string {
	const notes = Map.groupBy(
		sessions.flatMap(({ standIn }) => standIn ?? []),
		(note) => note,
	);
	const [only] = notes.keys();
	const standIns = [...notes.values()].flat().length;
	const which = notes.size === 1 ? only : "replayed on the nearest models that can be simulated";
	const speed =
		unit === "time"
			? ` The times suppose a server that reads ${LOCAL_SPEED.evaluated} tokens a second and writes ${LOCAL_SPEED.generated}.`
			: "";
	return (standIns > 0 ? ` ${count(standIns)} ${standIns === 1 ? "was" : "were"} ${which}.` : "") + speed;
}

/**
 * Paragraphs of plain text: the result for each unit, since units are never added up, and then the advice for the
 * unit with the most responses. Empty unless plain Pi and pi-thermos were both replayed.
 */
export function verdictOf({ policies, sessions }: Pick<Comparison, "sessions"> & { policies: Policy[] }): string[] {
	const ours = policies
		.filter(({ thermos }) => thermos)
		.sort((a, b) => +(b.id === DEFAULT.id) - +(a.id === DEFAULT.id));
	const responses = (group: SessionResult[]): number =>
		pool(group.flatMap(({ outcomes }) => outcomes[PLAIN_PI.id] ?? [])).responses;
	const verdicts = [...Map.groupBy(sessions, ({ unit }): Unit => unit ?? "money")]
		.sort(([, a], [, b]) => responses(b) - responses(a))
		.flatMap(([unit, group]) => {
			const [own, ...others] = ours.flatMap((policy) => standing(unit, group, policy) ?? []);
			return own ? { result: result(unit, group, own) + caveats(unit, group), advice: advice(own, others) } : [];
		});
	return [...verdicts.map(({ result }) => result), ...verdicts.slice(0, 1).map(({ advice }) => advice)];
}
