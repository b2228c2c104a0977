/** Compactions that Pi or the user asks for. */
import type {
	CompactionEntry,
	SessionBeforeCompactEvent,
	SessionBeforeCompactResult,
} from "@earendil-works/pi-coding-agent";
import { findCut } from "../context/cut.ts";
import { replacedChars } from "../context/view.ts";
import { cachedPath, type Evidence, type Facts, type ThermosEvent } from "../machine/index.ts";
import { isEnough } from "../policy/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { COMPACTION_CARD } from "../storage/stored.ts";
import { evidenceOf, measure, outlookOf, pathOf } from "./assess.ts";
import type { Engine } from "./engine.ts";
import { closedView, orderFor } from "./order.ts";
import { type Profile, tailChars, toTokens } from "./profile.ts";
import { book, composed } from "./summary.ts";
import { closeTurn } from "./turns.ts";

export interface Ask {
	at: number;
	evidence: Evidence;
	/** Pi's own count, which the compaction entry records. */
	tokensBefore: number;
	/** Undefined lets Pi's compaction run. */
	answer(result: SessionBeforeCompactResult | undefined): void;
}

type Asking = { event: ThermosEvent; evidence: Evidence };

/** The answer comes from an effect. This never rejects: a throw would start Pi's compaction with no reason recorded. */
export function onCompact(
	engine: Engine,
	request: SessionBeforeCompactEvent,
): Promise<SessionBeforeCompactResult | undefined> {
	const { promise, resolve } = Promise.withResolvers<SessionBeforeCompactResult | undefined>();
	if (engine.runner.closed) return Promise.resolve(undefined);
	engine.enter(() => {
		const { event, evidence } = observe(engine, request);
		const ask = { at: Date.now(), evidence, tokensBefore: request.preparation.tokensBefore, answer: resolve };
		const leafId = request.branchEntries.at(-1)?.id ?? null;
		const cancel = (): void => engine.enter(() => onAbort(engine, ask, leafId));
		engine.asks.push(ask);
		engine.send(event, evidence);
		if (request.signal.aborted) cancel();
		else request.signal.addEventListener("abort", cancel, { once: true });
	});
	return promise;
}

/** Pi writes no compaction once its signal has fired, so there is no need to wait for its word. */
function onAbort(engine: Engine, ask: Ask, leafId: string | null): void {
	const landed = (): boolean => engine.history.after(leafId)?.some(({ type }) => type === "compaction") ?? false;
	if (engine.asks.includes(ask)) engine.send({ type: "escape" });
	else if (isWithPi(engine) && !landed()) onCompacted(engine, undefined);
}

/** We have answered, and Pi is finishing the compaction. */
export function isWithPi({ position: { work } }: Engine): boolean {
	return work === "fallback" || work === "committing.answered";
}

function observe(engine: Engine, request: SessionBeforeCompactEvent): Asking {
	const closed = { type: "compact", instructions: false, enough: false, plain: false, native: false } as const;
	try {
		// Pi compacts by itself only between turns. A manual compaction can overlap another extension's run.
		if (request.reason !== "manual") closeTurn(engine);
		const profile = engine.profile();
		if (!profile) throw new Error("No model is selected");
		engine.catchUp(profile);
		return assessAsk(engine, profile, request);
	} catch (error) {
		const path = cachedPath({ observed: false } as Facts);
		return {
			event: { ...closed, path: path.outcome },
			evidence: { trigger: request.reason, path, error: safeError(error) },
		};
	}
}

function assessAsk(engine: Engine, profile: Profile, request: SessionBeforeCompactEvent): Asking {
	const { preparation, reason: trigger } = request;
	const { settings, provider, window } = profile;
	const view = closedView(engine);
	const { chars, fixedChars } = measure(view.flatMap((entry) => entry.messages));
	const size = engine.cache.estimate(profile, chars);
	const ourCut = profile.tailIsUsers ? undefined : findCut(view, tailChars(profile));
	const focus = request.customInstructions?.trim() || undefined;
	const firstKeptEntryId = ourCut ?? preparation.firstKeptEntryId;
	const order = orderFor(engine, { profile, trigger, view, firstKeptEntryId, focus, plain: false }, preparation);

	const native = provider.checkpoints !== undefined && settings.nativeCheckpoint !== "never";
	// Pi sends its summary request in one piece, which cannot work after a switch to a much smaller window.
	const plain = settings.summaryModel !== undefined || toTokens(profile, order.piChars) > window;
	engine.order = { ...order, plain: plain || native };

	const outlook = outlookOf(engine, profile, { size, fixedChars });
	const saved = savedByWorkInHand(engine, profile, outlook.floor - outlook.situation.fixed - profile.tailTokens);
	// After an overflow the provider's limit may be lower than the catalog's window, so only a deep cut will do.
	const enough = isEnough(outlook, size - saved) && (trigger !== "overflow" || saved > size / 2);
	const known = { overflowed: trigger === "overflow", quotable: order.instruction !== undefined };
	const path = pathOf(engine, profile, size, known);
	return {
		event: { type: "compact", path: path.outcome, instructions: focus !== undefined, enough, plain, native },
		evidence: { ...evidenceOf(engine, profile, size), trigger, path },
	};
}

/** The tokens that the held summary, or the one being written, would take out of the context. */
function savedByWorkInHand(engine: Engine, profile: Profile, usualSummaryTokens: number): number {
	const { summary, job, position } = engine;
	if (summary && position.work === "holding") {
		engine.summary = composed(engine, profile, summary);
		return toTokens(profile, engine.summary.savedChars);
	}
	if (!job || !position.work.startsWith("compacting")) return 0;
	return toTokens(profile, replacedChars(job.order.view, job.order.firstKeptEntryId)) - usualSummaryTokens;
}

/** Pi finished a compaction. `entry` is undefined if it failed or was cancelled. */
export function onCompacted(engine: Engine, entry: CompactionEntry | undefined): void {
	const { summary, fallback, position, pi } = engine;
	if (entry) {
		engine.history.catchUp();
		engine.cache.markEdited();
	}
	if (summary && position.work === "committing.answered") {
		engine.summary = undefined;
		// With several handlers the last answer wins, and it may not be ours.
		if (entry && entry.summary === summary.text?.summary) pi.appendEntry(COMPACTION_CARD, summary.card);
		else book(engine, summary.unbooked);
	}
	if (fallback) {
		engine.fallback = undefined;
		pi.appendEntry(COMPACTION_CARD, { ...fallback, landed: entry !== undefined });
	}
	engine.send({ type: "compacted", landed: entry !== undefined });
}
