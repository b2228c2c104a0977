/** What a job reports: its proof, the reply to its cached request, and its end. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { Verdict } from "../context/verdict.ts";
import { costOf, type Grant, reportedUsage } from "../ledger/ledger.ts";
import type { Evidence, Facts, Mismatch, Source } from "../machine/index.ts";
import { NO_USAGE, promptTokens, tokenUsage, uncachedCost, withSamples } from "../policy/index.ts";
import type { CheckpointResult } from "../providers/index.ts";
import { safeError } from "../storage/decision-log.ts";
import type { SummaryOrigin } from "../storage/stored.ts";
import { unlessLost } from "./cache.ts";
import { cacheLessons } from "./lessons.ts";
import { type Chore, learn, type Observation } from "./observation.ts";
import { toTokens } from "./profile.ts";
import { costsOf, type Scene } from "./scene.ts";
import type { LastRequest, Summary, SummaryPlan } from "./state.ts";
import { composed } from "./summary.ts";

export interface JobRecord {
	id: number;
	plan: SummaryPlan;
	grant: Grant;
	startedAt: number;
}

export interface Written {
	verdict: Verdict;
	/** Plain, if the proof failed. */
	source: Source;
	/** Of the requests for the summary, without the checkpoint's. */
	replies: AssistantMessage[];
	checkpoint?: CheckpointResult;
}

export function observeProof({ state }: Scene, { id, plan }: JobRecord, mismatch: Mismatch | undefined): Observation {
	return {
		event: { type: "proof", job: id, same: !mismatch, plain: plan.plain },
		evidence: { mismatch },
		seen: { cache: { ...state.cache, unprovable: mismatch && plan.profile.key } },
	};
}

export function observeCachedReply(
	scene: Scene,
	{ profile }: SummaryPlan,
	{ prefix, startedAt, usage }: { prefix: LastRequest; startedAt: number; usage: AssistantMessage["usage"] },
): Observation {
	return {
		seen: { cache: unlessLost(scene.state.cache, prefix, startedAt, usage) },
		chores: cacheLessons({ ...scene, profile }, { kind: "summary", prefix, startedAt, usage }),
	};
}

/** The job's charges are booked whether or not its summary is used. */
export function observeJobEnd(scene: Scene, job: JobRecord, written: Written | Error): Observation {
	const { state, position, now } = scene;
	const { id, plan, grant, startedAt } = job;
	const awaited = position.job === id && position.work.startsWith("compacting");
	const { outcome, error, summary, chores = [] } = judged(scene, job, written, awaited);
	const evidence: Evidence = {
		...costsOf(plan.profile),
		trigger: plan.trigger,
		usage: tokenUsage(reportedUsage(grant) ?? NO_USAGE),
		cost: costOf(grant),
		seconds: (now - startedAt) / 1000,
		error: error && safeError(error),
		piEstimate: summary?.making.piEstimate,
	};
	const wasAnswered = !(written instanceof Error) && written.source === "cached" && outcome !== "provider_error";
	const before = state.cache.unanswered?.model === plan.profile.key ? state.cache.unanswered.count : 0;
	const isNoSummary = ["summary_empty", "summary_refused", "summary_tool_call"].includes(outcome);
	const unanswered = isNoSummary ? { model: plan.profile.key, count: before + 1 } : undefined;
	return {
		event: { type: "finished", job: id, outcome },
		evidence,
		seen: {
			...(awaited && { job: undefined }),
			...(summary && { summary }),
			...(wasAnswered && { cache: { ...state.cache, unanswered } }),
		},
		chores: summary ? chores : [...chores, { type: "book", grant }],
	};
}

function judged(
	scene: Scene,
	job: JobRecord,
	written: Written | Error,
	awaited: boolean,
): { outcome: Facts["outcome"]; error?: string; summary?: Summary; chores?: Chore[] } {
	if (written instanceof Error) return { outcome: "internal_error", error: written.message };
	const { verdict, checkpoint } = written;
	if ("flaw" in verdict) return { outcome: verdict.flaw, error: verdict.detail };
	if (!awaited) return { outcome: "ok" };
	try {
		const { profile, firstKeptEntryId, focus } = job.plan;
		const making = originOf(job, written, scene.now);
		const held = { model: profile.key, ...verdict, firstKeptEntryId, checkpoint: checkpoint?.checkpoint, making };
		const summary = composed({ ...scene, profile }, { ...held, focus, savedChars: 0, grant: job.grant });
		return { outcome: "ok", summary, chores: [lessonOf(job.plan, written, making)] };
	} catch (error) {
		return { outcome: "internal_error", chores: [{ type: "error", error }] };
	}
}

function originOf(
	{ plan, grant, startedAt }: JobRecord,
	{ source, replies, checkpoint }: Written,
	now: number,
): SummaryOrigin {
	const { profile, trigger, piChars, alternatives } = plan;
	const sum = (field: keyof typeof NO_USAGE): number => replies.reduce((total, { usage }) => total + usage[field], 0);
	const usage = {
		input: sum("input"),
		output: sum("output"),
		cacheRead: sum("cacheRead"),
		cacheWrite: sum("cacheWrite"),
	};
	const piTokens = toTokens(profile, piChars);
	return {
		source,
		trigger,
		usage,
		checkpointUsage: checkpoint?.usage && tokenUsage(checkpoint.usage),
		checkpointError: checkpoint?.error && safeError(checkpoint.error),
		cost: costOf(grant),
		seconds: (now - startedAt) / 1000,
		piEstimate: {
			tokens: piTokens,
			cost: profile.tariff.cost({ ...NO_USAGE, input: piTokens, output: usage.output }, "short"),
		},
		alternatives,
	};
}

function lessonOf(
	{ profile }: SummaryPlan,
	{ replies, checkpoint }: Written,
	{ usage, seconds }: SummaryOrigin,
): Chore {
	const { tariff } = profile;
	const uncached = checkpoint?.usage && uncachedCost(tariff.rates("short"), promptTokens(checkpoint.usage), 0);
	const checkpointShare = checkpoint?.usage && uncached ? tariff.cost(checkpoint.usage, "short") / uncached : 0;
	const samples = { summaryTokens: usage.output / replies.length, summarySeconds: seconds, checkpointShare };
	return learn(profile, (old) => withSamples(old, samples));
}
