/** A summary job: what it is to send, its proof, and its end. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { masked, rewritten } from "../context/masks.ts";
import { bytesOf, contentOf, sizeOf, sum, textOf } from "../context/messages.ts";
import { type Piece, sentFor, textIn } from "../context/piece.ts";
import { namedIn, pathsAfterKeep } from "../context/pins.ts";
import { replyAfterResult, standInReply } from "../context/stand-in.ts";
import { summaryInstruction } from "../context/summary/instruction.ts";
import { narrativeOf } from "../context/summary/sections.ts";
import { tokensOf } from "../context/weigh.ts";
import { serializedSize } from "../ledger/plain-pi.ts";
import type { Decision, Evidence, Source } from "../machine/index.ts";
import {
	checkpointCost,
	freesEnough,
	NO_USAGE,
	offerOf,
	promptTokens,
	tokenUsage,
	uncachedCost,
	withSamples,
} from "../policy/index.ts";
import { safeError } from "../storage/decision-log.ts";
import type { HeldSummary, SummaryOrigin } from "../storage/stored.ts";
import { type Appraisal, grantFor, heldCover, type newSummary, pisCompaction } from "./appraisal.ts";
import { cachedRequest, fixedTokens, stableTokens } from "./cache.ts";
import { lastAmendments } from "./changes.ts";
import type { InputOf, JobPlan, Written } from "./input.ts";
import { isUnseen } from "./plans.ts";
import { checkpointWish } from "./profile.ts";
import type { Plans, Reduction } from "./reduction.ts";
import { toSend } from "./shapes.ts";
import type { Job, State, World } from "./state.ts";

/** A summary of our own that the policy wants, with the facts that its event carries. */
export interface Proposal {
	source: Source;
	native: boolean;
	usable: boolean;
	grant: Decision<"maySpend">;
	plans: Plans;
}

type Order = Pick<Job, "trigger" | "cut" | "quote" | "plain" | "focus" | "alternatives"> & { piTokens?: number };

const SPENDING_NOTICE =
	"sends requests of its own where they save more than they cost.\n/thermos shows what it has spent and saved, and how to stop it.";
/** Below this a result costs little more than the note that would replace it. */
const WORTH_LEAVING_OUT = 2000;
const LEFT_OUT = [{ type: "text" as const, text: "[Left out of this request.]" }];

export function propose(
	r: Reduction,
	appraisal: Appraisal,
	wanted: Pick<Order, "trigger" | "alternatives"> & {
		summary: NonNullable<ReturnType<typeof newSummary>>;
		source: Source;
		stake: number;
		budget?: number;
	},
): Proposal {
	const { state, world } = r;
	const { pieces, economy } = appraisal;
	const { summary, source, stake, budget = Infinity, ...order } = wanted;
	const extra = checkpointCost(economy);
	// Pi alone buys no checkpoint, so `auto` adds one only in place of Pi's compaction, and that is a stake too.
	const wish = checkpointWish(world.profile);
	const grantWith = (more: number) =>
		grantFor(state, world, stake + (wish === "auto" ? more : 0), { inBudget: summary.work + more <= budget });
	const native = (wish === "always" || (wish === "auto" && stake <= 0)) && grantWith(extra).outcome === "granted";
	const cover = state.held && heldCover(state.held, appraisal, world);
	const afterHeld = cover && offerOf(pieces, economy, 1, cover).after;
	const usable =
		afterHeld !== undefined &&
		!freesEnough({ ...economy, size: afterHeld }, offerOf(pieces, economy, 1, summary.cover).after);
	const quote = summary.work + (native ? extra : 0);
	return {
		source,
		native,
		usable,
		grant: grantWith(0),
		plans: startingJob(r, { ...order, cut: summary.cut, quote, plain: true }),
	};
}

/** The plan for the statechart's `summarize`. */
export function startingJob(r: Reduction, order: Order): Plans {
	return {
		summarize({ source }, step) {
			const { state, world } = r;
			const plan = planOf(state, world, order);
			const piSize = pisCompaction(world)?.inputSize ?? serializedSize(plan.history);
			const piTokens = order.piTokens ?? tokensOf(piSize, world.profile.meter);
			r.set({ job: { ...order, id: step.to.job, profile: world.profile, startedAt: world.now, piTokens } });
			r.patch("run", { spent: state.run.spent + order.quote });
			if (!state.position.turnOpen) r.amend(() => true, { summarized: world.context.length });
			r.do({ type: "summarize", job: step.to.job, source, plan });
			if (!step.to.asked) explainSpending(r);
		},
	};
}

export function explainSpending(r: Reduction): void {
	if (r.state.preferences.spendingExplained) return;
	r.tell(SPENDING_NOTICE, "info");
	r.prefer({ spendingExplained: true });
}

function planOf(state: State, world: World, { cut, focus }: Order): JobPlan {
	const { profile, writer, context, access, now } = world;
	const { model, provider, meter, settings, learned } = profile;
	const last = cachedRequest(state.cache, profile);
	// A request may not hold a call that has no result.
	const end = state.position.turnOpen ? (state.cache.last?.length ?? 0) : Infinity;
	const ended = context.shown.filter(({ kind, at }) => kind !== "call" && (at < end || kind === "summary"));
	const cutAt = ended.find(({ entryId }) => entryId === cut)?.at ?? Infinity;
	const closed = ended.filter((piece) => piece.at < cutAt || !isUnseen(piece, world));
	const covered = closed.filter(({ kind, at }) => kind === "summary" || at < cutAt);
	const summary = covered.find(({ kind }) => kind === "summary");
	const previous = (summary && narrativeOf(textIn(summary, context.masks))) || undefined;

	// The messages as they were sent have the changes of other extensions' hooks, which the session lacks.
	const sent = last?.messages;
	const later = sent
		? closed.filter(({ kind, at }) => kind !== "summary" && at >= last.length).map((piece) => unsent(piece, world))
		: [];
	const between = sent && provider.defersSystemMessages ? standInReply(model, sent, later) : [];
	const messages = sent ? [...sent, ...between, ...later] : requestOf(closed, world);
	const conversation = provider.needsReplyAfterResult ? [...messages, ...replyAfterResult(model, messages)] : messages;

	const size = sum(context.shown, (piece) => piece.size);
	const brief = {
		size,
		hasPrevious: previous !== undefined,
		standing: settings.summaryInstructions,
		focus,
		canRecall: access.via !== "none",
	};
	const notes = conversation.flatMap((message) => (message.role === "custom" ? textOf(contentOf(message)) : []));
	const instruction = summaryInstruction(brief, notes);
	const cacheRead = last ? stableTokens(last, profile, fixedTokens(state, world), now) : 0;
	const input = (last?.tokens ?? 0) - cacheRead + tokensOf(sum(later, sizeOf) + bytesOf(instruction), meter);
	return {
		profile,
		writer,
		brief,
		amendments: lastAmendments(state, world, last),
		last,
		conversation,
		instruction,
		expected: { ...NO_USAGE, cacheRead, input, output: Math.round(learned.summaryTokens) },
		covered: requestOf(covered, world),
		history: covered.filter((piece) => piece !== summary).map((piece) => asShown(piece, world)),
		previous,
	};
}

/** These pieces as a request would hold them, with the system prompt and its updates in their places. */
function requestOf(pieces: readonly Piece[], world: World): AgentMessage[] {
	const placed = pieces.map((piece) => ({
		at: piece.kind === "summary" ? -0.5 : piece.at,
		message: asShown(piece, world),
	}));
	const end = placed.at(-1)?.at ?? Infinity;
	const all = [...world.context.system.filter(({ at }) => at < end), ...placed].sort((a, b) => a.at - b.at);
	return toSend(
		all.map(({ message }) => message),
		world,
	);
}

/** A piece's message as requests hold it. Other extensions' hooks on the context do not run on requests of ours. */
function asShown(piece: Piece, world: World): AgentMessage {
	return isUnseen(piece, world) && piece.state !== "folded"
		? rewritten(piece.message, () => "[Not shown here.]")
		: masked(sentFor(piece), world.context.masks);
}

/** A result that is not cached yet would be paid for in full, and a burst of them can leave no room for the summary. It stays in view anyway. */
function unsent(piece: Piece, world: World): AgentMessage {
	const message = asShown(piece, world);
	return message.role === "toolResult" && piece.size >= WORTH_LEAVING_OUT ? { ...message, content: LEFT_OUT } : message;
}

export function onProof(r: Reduction, { job: id, mismatch }: InputOf<"proof">): void {
	const { job } = r.state;
	if (job?.id === id) r.patch("cache", { unprovable: mismatch && job.profile.key });
	r.send({ type: "proof", job: id, same: !mismatch, plain: job?.plain ?? false }, { mismatch });
}

export function onFinished(r: Reduction, { job: id, written }: InputOf<"finished">): void {
	const { verdict, source, usages, cost } = written;
	const job = r.state.job?.id === id ? r.state.job : undefined;
	const outcome = "flaw" in verdict ? verdict.flaw : "ok";
	const usage = { ...NO_USAGE };
	for (const field of ["input", "output", "cacheRead", "cacheWrite"] as const)
		usage[field] = sum(usages, (one) => one[field]);
	const error = "flaw" in verdict && verdict.detail ? safeError(verdict.detail) : undefined;
	const evidence: Evidence = {
		model: job?.profile.key,
		unit: r.world.profile.tariff.unit,
		usage,
		cost,
		error,
		...(written.isEstimated && { estimated: true }),
	};

	if (job) {
		const seconds = (r.world.now - job.startedAt) / 1000;
		const held =
			"flaw" in verdict ? undefined : heldOf(job, verdict, originOf(job, written, usage, seconds), written, r.world);
		Object.assign(evidence, { trigger: job.trigger, seconds, piEstimate: held?.making.piEstimate });
		r.set({ job: undefined, held, looked: undefined });
		if (held) learnFrom(r, job, written, held.making);
		const isNoSummary = ["summary_empty", "summary_refused", "summary_tool_call"].includes(outcome);
		if (source === "cached" && (isNoSummary || job.profile.learned.evidence.ignoresSummaries))
			r.observe(job.profile, "ignoresSummaries", isNoSummary);
	}
	r.send({ type: "finished", job: id, outcome }, evidence);
}

function heldOf(
	job: Job,
	verdict: { narrative: string; keepFiles?: string[] },
	making: SummaryOrigin,
	{ checkpoint }: Written,
	world: World,
): HeldSummary {
	const { profile, cut, focus } = job;
	const kept = keptBy(verdict.keepFiles, focus, world);
	return {
		model: profile.key,
		narrative: verdict.narrative,
		firstKeptEntryId: cut,
		kept,
		checkpoint: checkpoint?.checkpoint,
		making,
	};
}

/** The summary's writer says which files the user meant. If it has not, the forms that the manual names still work. */
export function keptBy(
	files: readonly string[] | undefined,
	focus: string | undefined,
	{ context, cwd, profile }: World,
): string[] {
	const words = files?.join("\n") ?? `${profile.settings.summaryInstructions ?? ""}\n${pathsAfterKeep(focus ?? "")}`;
	return namedIn(context.pieces, words, cwd).map(({ id }) => id);
}

function originOf(
	job: Job,
	{ source, checkpoint, cost }: Written,
	usage: SummaryOrigin["usage"],
	seconds: number,
): SummaryOrigin {
	const { profile, trigger, piTokens, alternatives = [] } = job;
	return {
		source,
		trigger,
		usage,
		checkpointUsage: checkpoint?.usage && tokenUsage(checkpoint.usage),
		checkpointError: checkpoint?.error && safeError(checkpoint.error),
		cost,
		seconds,
		piEstimate: {
			tokens: piTokens,
			cost: profile.tariff.cost({ ...NO_USAGE, input: piTokens, output: usage.output }, "short"),
		},
		alternatives,
	};
}

function learnFrom(
	r: Reduction,
	{ profile }: Job,
	{ usages, checkpoint }: Written,
	{ usage, seconds }: SummaryOrigin,
): void {
	const { tariff } = profile;
	const uncached = checkpoint?.usage && uncachedCost(tariff.rates("short"), promptTokens(checkpoint.usage), 0);
	const checkpointShare = checkpoint?.usage && uncached ? tariff.cost(checkpoint.usage, "short") / uncached : 0;
	r.learn(profile, (old) =>
		withSamples(old, { summaryTokens: usage.output / usages.length, summarySeconds: seconds, checkpointShare }),
	);
}
