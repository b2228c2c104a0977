/** Takes a job's result to the statechart, and books what the job cost whether or not it is used. */
import type { Evidence, Facts, Source } from "../machine/index.ts";
import { rateAt, uncachedCost } from "../policy/index.ts";
import { safeError } from "../storage/decision-log.ts";
import type { Making } from "../storage/stored.ts";
import type { Engine } from "./engine.ts";
import type { SummaryJob, Written } from "./job.ts";
import { learn } from "./lessons.ts";
import { costOf, promptTokens, rateCard, tokenUsage, toTokens } from "./profile.ts";
import { type Bill, billOf, sumUsage } from "./side-request.ts";
import { book, composed, type Summary } from "./summary.ts";

export async function runJob(engine: Engine, job: SummaryJob, source: Source): Promise<void> {
	const written = await job.write(source).catch((error: unknown) => new Error(safeError(error)));
	engine.enter(() => finish(engine, job, written));
}

function finish(engine: Engine, job: SummaryJob, written: Written | Error): void {
	const { profile, trigger } = job.order;
	const checkpointUsage = written instanceof Error ? undefined : written.checkpoint?.usage;
	const bills = [...job.bills, ...(checkpointUsage ? [billOf(profile.model, checkpointUsage)] : [])];
	engine.attempt(() => engine.catchUp());
	const awaited = engine.position.job === job.id && engine.position.work.startsWith("compacting");
	if (engine.job === job) engine.job = undefined;
	if (trigger === "idle") engine.tally.breakSpent += job.cost;

	let outcome: Facts["outcome"] = "internal_error";
	const evidence: Evidence = {
		model: profile.key,
		priced: profile.provider.rates().priced,
		trigger,
		usage: tokenUsage(sumUsage(bills.map(({ usage }) => usage))),
		cost: job.cost,
		seconds: (Date.now() - job.startedAt) / 1000,
	};
	let summary: Summary | undefined;
	if (written instanceof Error) evidence.error = written.message;
	else if ("flaw" in written.verdict) {
		outcome = written.verdict.flaw;
		evidence.error = written.verdict.detail && safeError(written.verdict.detail);
	} else if (awaited) {
		const { narrative } = written.verdict;
		summary = engine.attempt(() => summaryOf(engine, job, { ...written, narrative, bills }));
		if (summary) outcome = "ok";
	} else outcome = "ok";

	if (summary) engine.summary = summary;
	else engine.attempt(() => book(engine, bills));
	engine.send({ type: "finished", job: job.id, outcome }, { ...evidence, piEstimate: summary?.making.piEstimate });
}

function summaryOf(engine: Engine, job: SummaryJob, result: Written & { narrative: string; bills: Bill[] }): Summary {
	const { profile, trigger, firstKeptEntryId, piChars, alternatives } = job.order;
	const { narrative, source, checkpoint, bills } = result;
	const usage = sumUsage(job.bills.map((bill) => bill.usage));
	const rates = rateCard(profile.provider, "short");
	const piTokens = toTokens(profile, piChars);
	const making: Making = {
		source,
		trigger,
		usage: tokenUsage(usage),
		checkpointUsage: checkpoint?.usage && tokenUsage(checkpoint.usage),
		checkpointError: checkpoint?.error && safeError(checkpoint.error),
		cost: job.cost,
		seconds: (Date.now() - job.startedAt) / 1000,
		piEstimate: { tokens: piTokens, cost: uncachedCost(rates, piTokens, usage.output) },
		alternatives,
	};

	learn(engine, profile, { summaryTokens: usage.output / job.bills.length, summarySeconds: making.seconds });
	if (checkpoint?.usage) {
		const tokens = promptTokens(checkpoint.usage);
		const uncached = rateAt(rates, tokens).input * tokens;
		learn(engine, profile, { checkpointShare: costOf(profile.provider, checkpoint.usage, "short") / uncached });
	}
	const held = { model: profile.key, narrative, firstKeptEntryId, checkpoint: checkpoint?.checkpoint, making };
	return composed(engine, profile, { ...held, savedChars: 0, unbooked: bills });
}
