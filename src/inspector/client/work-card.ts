/** A piece of work as one thing: why, what else was weighed, what it cost and what it left. */
import { type Child, element } from "./dom.ts";
import * as explain from "./explain.ts";
import { faint, fieldList, line, price, prose, reasonLines, usageText, weighedLines } from "./fields.ts";
import * as format from "./format.ts";
import { isStep, type Moment, reasonOf } from "./moments.ts";
import type { Work, WorkKind, WorkStatus } from "./work.ts";

const TITLES: Record<WorkKind, string> = {
	summary: "Summary",
	fold: "Folding",
	restore: "Bringing back",
	refresh: "Cache refresh",
	fallback: "Pi's own compaction",
	compaction: "Compaction",
};

const STATUSES: Record<WorkStatus, string> = {
	running: "not finished",
	waiting: "written, not used yet",
	done: "done",
	ended: "not used",
};

/** By a record's `trigger` or `purpose`. */
const OCCASIONS = new Map([
	["manual", "You or an extension asked for a compaction."],
	["threshold", "The context reached Pi's threshold."],
	["overflow", "The provider refused the context as too long."],
	["idle", "The cache was about to expire."],
	["images", "The request held more images than the provider takes."],
	["oversize", "The request would not have fitted the window."],
	["cache_cold", "Little was cached, so the context had to be sent anew anyway."],
]);

/** By an offer's `why`. */
const WANTS = new Map([
	["pays", "It was expected to save more than it costs."],
	["needed", "The request could not go as it was."],
	["typed", "You asked for it."],
]);

function why({ kind, start }: Work): Child[] {
	if (!start || !isStep(start.record)) {
		return [faint(kind === "compaction" ? "No decision of pi-thermos about it is recorded." : "It began earlier.")];
	}
	const { trigger = "", purpose = "", event } = start.record;
	const occasions = [trigger, purpose].map((name) => OCCASIONS.get(name));
	const reason = kind === "fallback" && reasonOf(start.record);
	const answer = !reason && (("why" in event && WANTS.get(event.why)) || explain.answers(start.record));
	return [...prose([...occasions, answer].filter(Boolean).join(" ")), ...(reason ? reasonLines(reason) : [])];
}

function cost({ kind, status, billed, estimated, nextReply }: Work): Child[] {
	if (kind === "fold" || kind === "restore") {
		const { miss, cost } = nextReply?.record ?? {};
		if (!nextReply || !cost) return ["No request of its own."];
		const share = miss ? [", of which the cache miss was ", price(miss.cost, nextReply)] : [];
		return ["No request of its own. The next reply cost ", price(cost, nextReply), ...share, "."];
	}
	if (billed?.record.cost === undefined) return [status === "running" && faint("Not known yet.")];
	const { cost, seconds, piEstimate } = billed.record;
	if (cost > 0 && (estimated || billed.record.estimated)) {
		return ["Not known, as it was cut off. The total counts ", price(cost, billed), ", as if it had run to its end."];
	}
	return [
		price(cost, billed),
		seconds !== undefined && ` in ${format.duration(seconds)}`,
		piEstimate && `. Pi's own would have cost about ${format.amount(piEstimate.cost, billed.unit)}`,
		usageText(billed),
	];
}

function sentTokens({ record: { usage }, contextTokens }: Moment): number | undefined {
	return (usage && usage.input + usage.cacheRead + usage.cacheWrite) || contextTokens;
}

function left({ kind, status, reason, applied, nextReply, billed }: Work): Child[] {
	if (status === "ended" && kind !== "refresh")
		return [line("The context as it was."), ...(reason ? reasonLines(reason) : [])];
	if (status === "waiting") return ["The context as it was, until the summary is used."];
	const expiresAt = billed?.record.expiresAt;
	if (kind === "refresh")
		return [status === "done" && expiresAt !== undefined && `The cache alive until ${format.clock(expiresAt)}.`];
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
		element("h2", "pair", heading, links.length > 1 && faint("steps ", ...links)),
		fieldList([
			["Why", ...why(work)],
			["Weighed", ...weighedLines(work.start)],
			["It cost", ...cost(work)],
			["It left", ...left(work)],
		]),
	);
}
