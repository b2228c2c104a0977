/** A run and its requests. shrink.ts has what comes before each, changes.ts its payload, and reply.ts its reply. */
import { recounted } from "../context/sendable.ts";
import { billedSize } from "../context/weigh.ts";
import { ceilingOf, withPause, withSamples } from "../policy/index.ts";
import { cutOffAt } from "./appraisal.ts";
import { cachedRequest, evidenceOf, fixedTokens, sizeNow, totalsOf } from "./cache.ts";
import { noteRefetches } from "./fetches.ts";
import { closeTurn } from "./history.ts";
import type { InputOf } from "./input.ts";
import { restoreHeld } from "./opening.ts";
import type { Reduction } from "./reduction.ts";
import { shapesIn, toSend } from "./shapes.ts";
import { isOn, type LastRequest, type State, type World } from "./state.ts";

const BYPASS_NOTICE =
	"making no summaries or refreshes, because they could bypass another extension that changes your requests. Pi compacts as it does alone.";

export function onBegin(r: Reduction, { parked, unrecorded }: InputOf<"begin">): void {
	const { run } = r.state;
	const { profile, now, hasUI, context, lastWord } = r.world;
	// A process without a UI is started anew for each prompt, so its pauses are those since the session's last reply.
	const since =
		run.quietSince ?? (hasUI ? undefined : context.pieces.findLast(({ kind }) => kind === "reply")?.message.timestamp);
	if (since) r.learn(profile, (old) => ({ ...old, pauses: withPause(old.pauses, (now - since) / 1000) }));
	r.set({
		run: { count: run.count + 1, requests: 0, spent: 0, unrecorded, tried: [], withdrawn: [], quietSince: now },
	});
	r.send({ type: "begin" });
	restoreHeld(r, parked);
	if (!lastWord && isOn(r.state)) r.tell(BYPASS_NOTICE, "warning", "lastWord");
}

export function onRequest(r: Reduction, input: InputOf<"request">): void {
	closeTurn(r);
	const { state, world } = r;
	const { cache, run, position } = state;
	const { profile, context, now, thinkingLevel, auth } = world;
	const tokens = sizeNow(state, world);
	const extended = position.cache === "cold" ? undefined : cachedRequest(cache, profile);
	const last: LastRequest = {
		number: context.replies,
		length: context.length,
		rewrites: context.shrinks.length,
		model: profile.key,
		account: auth.account,
		thinkingLevel,
		at: now,
		tier: profile.pi.tier ?? "short",
		reportedTier: extended?.reportedTier,
		size: billedSize(context, profile.meter) + run.unrecorded,
		tokens,
		replyTokens: 0,
		beforeReasoning: run.requests > 0 ? cachedRequest(cache, profile)?.beforeReasoning : undefined,
		used: true,
	};
	const messages = toSend(input.messages, world, run.withdrawn);
	const isStale = context.changes.length > 0 && context.rewrittenAt === context.replies;
	r.answer.messages = isStale ? recounted(messages, tokens, staleSizeAllowed(state, world, tokens)) : messages;

	// A fingerprint also fails on a changed setting, which says nothing about a request that we hold whole.
	r.patch("cache", { before: cache.last, last, unprovable: cache.last?.payload ? cache.unprovable : undefined });
	r.patch("run", { requests: run.requests + 1, spent: 0, quietSince: now });
	r.set({
		turn: { profile, startedAt: now, wasCold: extended === undefined, changes: shapesIn(world, run.withdrawn) },
	});
	r.send({ type: "request", serial: profile.believes.serial || run.goesAlone === true }, evidenceOf(state, world));
	noteRefetches(r);
}

/** Up to this size, Pi may go on fitting the output cap to the last reply's usage. A reply that was cut off needs all the room. */
function staleSizeAllowed(state: State, world: World, tokens: number): number {
	return cutOffAt(world) === undefined ? ceilingOf(world.profile, fixedTokens(state, world), tokens) : 0;
}

/** The request as other extensions' hooks have left it, and the texts that they took out. */
export function onHooked(r: Reduction, { messages, masks }: InputOf<"hooked">): void {
	const { cache, others } = r.state;
	if (messages && cache.last) r.patch("cache", { last: { ...cache.last, messages } });
	// What a context manager leaves out is no secret, and recall is there to return it.
	if (masks.length > 0 && others.length === 0) r.store("thermos:masked", { texts: [...masks] });
}

export function onEnd(r: Reduction): void {
	const { run, position } = r.state;
	if (!position.running) return;
	const { profile, now, context } = r.world;
	r.learn(profile, (old) => withSamples(old, { requestsPerRun: run.requests }, context.prompts));
	r.patch("run", { quietSince: now });
	r.send({ type: "end" }, totalsOf(r.world));
}
