/** Which view of the session a request is sent on: as it is, on the held summary, or with folds. */
import { readFileSync, statSync } from "node:fs";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { applyFolds, type Fold, planFolds, planImageFolds, planOversizeFolds } from "../context/fold.ts";
import { type Alternative, type Facts, MAX_FAILURES } from "../machine/index.ts";
import { chooseSummary, chooseView, isWorthShrinking, Outlook } from "../policy/index.ts";
import type { FoldCard } from "../storage/stored.ts";
import { heldSize, isTrusted, type Measure, workingSetOf } from "./assess.ts";
import type { Engine } from "./engine.ts";
import { allows, type Profile, tailChars, toChars, toTokens } from "./profile.ts";
import { composed, overlay } from "./summary.ts";

/** Bedrock refuses a body over 20 MB and Anthropic one over 32 MB, however few tokens it holds. */
const MAX_IMAGE_BYTES = 16_000_000;
/** In a request that is over the window, new results may keep this share of it. A summary can make that much room. */
const NEW_RESULTS_SHARE = 0.5;

export interface FoldPlan {
	why: FoldCard["why"];
	folds: Fold[];
}

export interface ViewPlan {
	move: Facts["move"];
	/** The request's messages if the move is made. */
	messages: AgentMessage[];
	alternatives: Alternative[];
	folding?: FoldPlan;
}

type Request = Measure & { messages: AgentMessage[] };

export function planView(engine: Engine, profile: Profile, outlook: Outlook, request: Request): ViewPlan {
	const { messages } = request;
	const { size } = outlook.situation;
	const cached = expectedCached(engine, profile);
	const folded = (folding: FoldPlan, alternatives: Alternative[] = []): ViewPlan => ({
		move: "fold",
		messages: applyFolds(messages, folding.folds),
		alternatives,
		folding,
	});
	const forced = forcedFolds(engine, profile, size, request);
	if (forced) return folded(forced);

	const held = heldSize(engine, profile, size);
	// A summary written for a break that was short waits until one would be due anyway.
	const isSpare = engine.summary?.making.trigger === "idle";
	const due = held !== undefined && (!isSpare || chooseSummary(outlook, held).move === "apply");
	let choice = chooseView(outlook, cached, { held: due || cached <= size / 2 ? held : undefined, due });
	if (engine.summary && held !== undefined && (choice.move === "apply" || engine.summary.card)) {
		// Bytes that were sent once stay as they were.
		if (!engine.summary.card) engine.summary = composed(engine, profile, engine.summary);
		const applied = overlay(messages, engine.summary);
		if (applied) return { move: "apply", messages: applied, alternatives: choice.alternatives };
	}

	const why = whyFold(engine, profile, outlook, cached);
	const folds = why ? foldsFor(engine, profile, request.chars - request.fixedChars, messages) : [];
	if (why && folds.length > 0) {
		const lostUses = folds.reduce((sum, { need }) => sum + need, 0);
		const withFolds = new Outlook({ ...outlook.situation, lostUses });
		choice = chooseView(withFolds, cached, { folded: size - savedTokens(profile, folds) });
		if (choice.move === "fold") return folded({ why, folds }, choice.alternatives);
	}
	return { move: "keep", messages, alternatives: choice.alternatives };
}

/** How many tokens the provider is expected to have. A lifetime that is only our guess is an even bet once it is over. */
function expectedCached(engine: Engine, profile: Profile): number {
	const sent = engine.cache.prefixFor(profile);
	const clock = engine.cache.clock(profile);
	if (!sent || !clock) return 0;
	if (Date.now() < clock.expiresAt) return sent.tokens;
	const idleSeconds = (Date.now() - sent.at) / 1000;
	const seenGone = profile.learned.sightings[sent.tier].some(({ seconds, alive }) => !alive && seconds <= idleSeconds);
	return clock.lifetime.source === "estimated" && !seenGone ? sent.tokens / 2 : 0;
}

/** Planning folds reads the whole context, so it is done only where they can pay. */
function whyFold(engine: Engine, profile: Profile, outlook: Outlook, cached: number): FoldPlan["why"] | undefined {
	const { position, tally } = engine;
	if (!allows(profile, "fold") || !isWorthShrinking(outlook, outlook.floor)) return undefined;
	// Where nothing is ever cached each request is cold, and folding at each would be no batch.
	const wasCached = engine.cache.clock(profile) !== undefined && isTrusted(profile);
	if (position.cache === "cold" && (wasCached || !tally.running)) return "cache_cold";
	const noSummary =
		position.failures >= MAX_FAILURES || !profile.autoCompaction || !allows(profile, "backgroundSummary");
	return cached > 0 && noSummary && chooseSummary(outlook).move !== "wait" ? "no_summary" : undefined;
}

/** Folds that are not weighed: the provider would refuse the request without them, or the user asked for them. */
function forcedFolds(engine: Engine, profile: Profile, size: number, request: Request): FoldPlan | undefined {
	if (size > profile.window) {
		const maxChars = toChars(profile, profile.window * NEW_RESULTS_SHARE);
		const folds = planOversizeFolds({ ...foldScope(engine, profile), maxChars });
		if (folds.length > 0) return { why: "oversize", folds };
	}
	if (request.imageBytes > MAX_IMAGE_BYTES) {
		const folds = planImageFolds({ ...foldScope(engine, profile), maxImageBytes: MAX_IMAGE_BYTES });
		if (folds.length > 0) return { why: "images", folds };
	}
	const folds = engine.foldWanted ? foldsFor(engine, profile, 0, request.messages) : [];
	engine.foldWanted = false;
	return folds.length > 0 ? { why: "asked", folds } : undefined;
}

function foldScope(engine: Engine, { settings }: Profile) {
	const { sessionManager } = engine.ctx;
	const view = sessionManager.buildSessionProjection().entries;
	return { view, branch: sessionManager.getBranch(), access: engine.access(), protectedTools: settings.protectedTools };
}

/** The working set is a share of `messageChars`, so with 0 only recent and protected results stay. */
export function foldsNow(engine: Engine, profile: Profile, messageChars: number): Fold[] {
	return foldsFor(engine, profile, messageChars, undefined);
}

function foldsFor(engine: Engine, profile: Profile, messageChars: number, request: AgentMessage[] | undefined): Fold[] {
	const sizes = { keepChars: tailChars(profile), ...workingSetOf(engine, profile, messageChars) };
	return planFolds({ ...foldScope(engine, profile), ...sizes, cwd: engine.ctx.cwd, readFile, request });
}

export function savedTokens(profile: Profile, folds: readonly Fold[]): number {
	return toTokens(
		profile,
		folds.reduce((sum, fold) => sum + fold.savedChars, 0),
	);
}

function readFile(path: string): string | undefined {
	try {
		// Reading a pipe or a device could block Pi for good.
		return statSync(path).isFile() ? readFileSync(path, "utf8") : undefined;
	} catch {
		return undefined;
	}
}
