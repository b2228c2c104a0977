/** A piece of work as one thing: why, what else was weighed, what it cost and what it left. */
import { type Child, element } from "./dom.ts";
import * as explain from "./explain.ts";
import { faint, fieldList, line, prose, reasonLines, usageText, weighedLines } from "./fields.ts";
import * as format from "./format.ts";
import { isStep, type Moment, reasonOf } from "./moments.ts";
import type { Work, WorkKind, WorkStatus } from "./work.ts";

const TITLES: Record<WorkKind, string> = {
	summary: "Summary",
	fold: "Folding",
	refresh: "Cache refresh",
	fallback: "Pi's own compaction",
};

const STATUSES: Record<WorkStatus, string> = {
	running: "not finished",
	waiting: "written, not used yet",
	done: "done",
	ended: "not used",
};

const TRIGGERS = new Map([
	["manual", "You or an extension asked for a compaction."],
	["threshold", "The context reached Pi's threshold."],
	["overflow", "The provider refused the context as too long."],
	["idle", "The cache was about to expire."],
]);

function why({ kind, start }: Work): Child[] {
	if (!start || !isStep(start.record)) return [faint("It began before the first step shown here.")];
	const { trigger = "", decisions } = start.record;
	const reason = kind === "fallback" && reasonOf(start.record);
	const occasion = TRIGGERS.get(trigger);
	if (reason) return [occasion && line(occasion), ...reasonLines(reason)];
	return prose([occasion, ...decisions.map((decision) => explain.row(decision).answer)].filter(Boolean).join(" "));
}

/** A step that ends Pi's own compaction may have only the new total. */
function billOf({ kind, start, billed }: Work): number | undefined {
	if (!billed || billed.record.cost !== undefined) return billed?.record.cost;
	const before = kind === "fallback" && start?.fromLedger ? start.spent[billed.unit] : undefined;
	return before === undefined || billed.record.spent === undefined ? undefined : billed.record.spent - before;
}

const price = (cost: number, { unit }: Moment): HTMLElement => element("b", "", format.amount(cost, unit));

function cost(work: Work): Child[] {
	const { kind, billed, nextReply } = work;
	if (kind === "fold") {
		const next = nextReply?.record.cost;
		return [
			"No request of its own.",
			...(nextReply && next ? [" The next reply cost ", price(next, nextReply), "."] : []),
		];
	}
	const bill = billOf(work);
	if (!billed || bill === undefined) return [faint(work.status === "running" ? "Not known yet." : "Not in the log.")];
	const { seconds, piEstimate } = billed.record;
	return [
		price(bill, billed),
		seconds !== undefined && ` in ${format.duration(seconds)}`,
		piEstimate && `. Pi's own would have cost about ${format.amount(piEstimate.cost, billed.unit)}`,
		line(faint(usageText(billed))),
	];
}

function sentTokens({ record: { usage }, contextTokens }: Moment): number | undefined {
	return (usage && usage.input + usage.cacheRead + usage.cacheWrite) || contextTokens;
}

function left({ kind, status, reason, applied, nextReply, billed }: Work): Child[] {
	if (status === "ended") return [line("The context as it was."), ...(reason ? reasonLines(reason) : [])];
	if (status === "waiting") return ["The context as it was, until using the summary pays."];
	const expiresAt = billed?.record.expiresAt;
	if (kind === "refresh") return [expiresAt !== undefined && `The cache alive until ${format.clock(expiresAt)}.`];
	const [before, after] = [applied?.contextTokens, nextReply && sentTokens(nextReply)];
	if (after === undefined) return [status === "done" && faint("The next reply will show the new size.")];
	return [
		element("b", "", format.tokens(after)),
		" in the next request",
		before !== undefined && `, from ${format.count(before)}`,
	];
}

export function workCard(work: Work, selected: Moment, choose: (moment: Moment) => void): HTMLElement {
	const links = work.steps.map((step) => {
		const link = element("button", "link", String(step.place));
		link.addEventListener("click", () => choose(step));
		return Object.assign(link, { title: explain.title(step.record), ariaCurrent: step === selected ? "step" : null });
	});
	const hasCheckpoint = work.start?.lastStep?.effects.some(({ type }) => type === "checkpoint");
	const heading = line(
		element("b", "", hasCheckpoint ? "Summary and checkpoint" : TITLES[work.kind]),
		faint(` · ${STATUSES[work.status]}`),
	);
	return element(
		"section",
		`card ${work.kind}`,
		element("h2", "pair", heading, faint("steps ", ...links)),
		fieldList([
			["Why", ...why(work)],
			["Weighed", ...weighedLines(work.start)],
			["It cost", ...cost(work)],
			["It left", ...left(work)],
		]),
	);
}
