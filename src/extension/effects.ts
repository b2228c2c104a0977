/** Carries out the statechart's effects. Nothing else changes a session or spends money. */
import type { SessionBeforeCompactResult } from "@earendil-works/pi-coding-agent";
import { type Effect, type FallbackReason, REASONS, type Reason, type Source, type Step } from "../machine/index.ts";
import { COMPACTION_CARD, FOLD_CARD, store } from "../storage/stored.ts";
import { refresh } from "./breaks.ts";
import { cardBasics, summaryCard } from "./cards.ts";
import type { Engine } from "./engine.ts";
import { SummaryJob } from "./job.ts";
import { runJob } from "./job-result.ts";
import { toTokens } from "./profile.ts";
import { sumUsage } from "./side-request.ts";
import { book, compactionOf } from "./summary.ts";
import { savedTokens } from "./views.ts";

const SPENDING_NOTICE =
	"making paid requests by itself, where they are expected to save more than they cost. " +
	'To stop that while you are away, set "thermos": { "compactBeforeExpiry": false } and "cacheWarming": "off" in Pi\'s settings. ' +
	'To stop summaries during work, set "thermos": { "disabledMoves": ["backgroundSummary"] }.';

type Handlers = {
	[Type in Effect["type"]]: ((engine: Engine, step: Step, effect: Extract<Effect, { type: Type }>) => void) | undefined;
};

const handlers: Handlers = {
	summarize: (engine, _, { source }) => startJob(engine, source),
	checkpoint: (engine) => required(engine.job, "job").addCheckpoint(),
	refresh: startRefresh,
	warn: (engine, _, { reason }) =>
		engine.tell(`a summary failed, and the session is as it was. ${REASONS[reason].means}`, "warning"),
	hold,
	drop: (engine, _, { reason }) => drop(engine, reason),
	stage,
	commit,
	stageFolds,
	commitFolds,
	answer: (engine, step) => answer(engine, () => answerWithSummary(engine, step)),
	decline: (engine) => answer(engine, () => ({ cancel: true })),
	delegate: (engine, step, { reason }) => answer(engine, () => noteFallback(engine, step, reason as FallbackReason)),
	standAside: (engine) => answer(engine, () => undefined),
	// The runner aborts a cancelled job, and the log has the reason.
	cancel: undefined,
	giveUp: undefined,
	// These answer the code that sent the event, which acts on them itself.
	send: undefined,
	sendPlain: undefined,
	stopWarmer: undefined,
	replay: undefined,
};

export function perform(engine: Engine, effect: Effect, step: Step): void {
	handlers[effect.type]?.(engine, step, effect as never);
}

function required<T>(value: T | undefined, name: string): T {
	if (value === undefined) throw new Error(`The statechart expects a ${name}, and there is none`);
	return value;
}

function startJob(engine: Engine, source: Source): void {
	const job = new SummaryJob(engine, required(engine.order, "planned summary"), engine.runner.job);
	engine.order = undefined;
	engine.job = job;
	void runJob(engine, job, source);
	if (!engine.position.asked) explainSpending(engine);
}

function startRefresh(engine: Engine): void {
	refresh(engine).catch((error) => engine.report(error));
	explainSpending(engine);
}

function explainSpending(engine: Engine): void {
	if (engine.preferences.spendingExplained) return;
	engine.tell(SPENDING_NOTICE);
	engine.prefer({ spendingExplained: true });
}

function hold(engine: Engine): void {
	const { model, narrative, firstKeptEntryId, savedChars, checkpoint, making, unbooked } = required(
		engine.summary,
		"summary",
	);
	book(engine, unbooked);
	store(engine.pi, "thermos:held", { summary: { model, narrative, firstKeptEntryId, savedChars, checkpoint, making } });
}

function drop(engine: Engine, reason: Reason): void {
	engine.summary = undefined;
	// A closed session may restore it, and after a tree jump it lies on another branch.
	if (reason !== "closed" && reason !== "history_edited") store(engine.pi, "thermos:held", {});
}

function stage(engine: Engine, step: Step): void {
	const summary = required(engine.summary, "summary");
	const { profile, returning } = required(engine.turn, "turn");
	const basics = cardBasics(engine, step);
	const tokensAfter = basics.tokensBefore - toTokens(profile, summary.savedChars);
	summary.card ??= summaryCard(basics, summary, {
		trigger: returning ? "return" : "background",
		waitedSeconds: 0,
		tokensAfter,
	});
}

function commit(engine: Engine): void {
	const summary = required(engine.summary, "summary");
	engine.summary = undefined;
	required(engine.turn, "turn").drafts.push(
		{ type: "compaction", ...compactionOf(summary) },
		{ type: "custom", customType: COMPACTION_CARD, data: summary.card },
	);
}

function stageFolds(engine: Engine, step: Step): void {
	const turn = required(engine.turn, "turn");
	const { why, folds } = required(turn.plan.folding, "fold plan");
	const basics = cardBasics(engine, step);
	turn.foldCard = {
		...basics,
		why,
		tokensAfter: basics.tokensBefore - savedTokens(turn.profile, folds),
		folds: folds.map((fold) => {
			const { handle, toolCallId, label, superseded } = fold;
			return { handle, toolCallId, label, superseded, savedTokens: savedTokens(turn.profile, [fold]) };
		}),
	};
}

function commitFolds(engine: Engine): void {
	const { plan, drafts, foldCard } = required(engine.turn, "turn");
	for (const { targetId, placeholder } of required(plan.folding, "fold plan").folds) {
		drafts.push({ type: "context_edit", targetId, replacement: { content: placeholder } });
	}
	drafts.push({ type: "custom", customType: FOLD_CARD, data: foldCard });
}

/** Pi must never be left waiting, and must not compact without a reason, so an error here cancels. */
function answer(engine: Engine, result: () => SessionBeforeCompactResult | undefined): void {
	let given: SessionBeforeCompactResult | undefined = { cancel: true };
	try {
		given = result();
	} finally {
		engine.order = engine.asks.length > 1 ? engine.order : undefined;
		engine.asks.shift()?.answer(given);
	}
}

function answerWithSummary(engine: Engine, step: Step): SessionBeforeCompactResult {
	const summary = required(engine.summary, "summary");
	const { at, evidence, tokensBefore } = required(engine.asks[0], "request");
	const basics = cardBasics(engine, step);
	summary.card = summaryCard(basics, summary, {
		trigger: evidence.trigger ?? "manual",
		waitedSeconds: (Date.now() - at) / 1000,
		tokensAfter: basics.tokensBefore - toTokens(required(engine.profile(), "model"), summary.savedChars),
	});
	const usage = summary.unbooked.length > 0 ? sumUsage(summary.unbooked.map((bill) => bill.usage)) : undefined;
	return { compaction: { ...compactionOf(summary), tokensBefore, usage } };
}

function noteFallback(engine: Engine, step: Step, reason: FallbackReason): undefined {
	engine.attempt(() => {
		const { trigger = "manual", ...asked } = required(engine.asks[0], "request").evidence;
		const { mismatch, error, cost } = { ...asked, ...engine.evidence };
		engine.fallback = { ...cardBasics(engine, step), outcome: "fallback", trigger, reason, mismatch, error, cost };
	});
}
