/**
 * The lifecycle: what we believe of the provider's cache, and what work is under way.
 * Pure, with no timers, promises or history, so that formal/ can compare it with the TLA+ model step by step.
 * An event that a state does not handle goes to the handlers of its region, at the top of `work`.
 */
import { and, not } from "xstate";
import {
	abandon,
	because,
	carriedReason,
	closeTurn,
	decides,
	emit,
	giveUp,
	note,
	openTurn,
	set,
	settle,
	stageFolds,
	startJob,
	takeRequest,
	withdraw,
} from "./moves.ts";
import { MAX_FAILURES, parts } from "./parts.ts";
import type { FallbackReason } from "./vocabulary.generated.ts";

type JobTable = "whenAsked" | "afterReply" | "beforeExpiry";

/** The four ways in which a table can start a job: from the cache or plain, with or without a checkpoint. */
function jobStarts(table: JobTable, when: ("turnOpen" | "warm")[], before: typeof takeRequest = []) {
	return (["cached", "plain"] as const).flatMap((source) => [
		{
			guard: and([...when, decides(table, source), "native"]),
			target: "#native",
			actions: [note(table), ...before, ...startJob(source, true)],
		},
		{
			guard: and([...when, decides(table, source)]),
			target: `#${source}`,
			actions: [note(table), ...before, ...startJob(source, false)],
		},
	]);
}

/** A proof that fails hands a requested compaction to Pi, and ends work of our own. */
function failedProof(reason: FallbackReason & ("prefix_differs" | "cache_expired")) {
	const failed = and(["currentJob", "proving", decides("afterProof", reason)]);
	const ending = [note("afterProof"), abandon(reason)];
	return [
		{ guard: and([failed, "asked"]), target: "#fallback", actions: [...ending, because(reason)] },
		{ guard: failed, target: "#idle", actions: [...ending, ...giveUp(reason)] },
	] as const;
}

const ownSummaries = {
	reply: jobStarts("afterReply", ["turnOpen"]),
	cool: jobStarts("beforeExpiry", ["warm"]),
};

const unfold = set({ folding: false });

/** What ends a job or a summary that is not yet in the session. */
const interruptions = {
	invalidate: [
		{ guard: "asked", target: "#fallback", actions: [unfold, abandon(carriedReason), because(carriedReason)] },
		{ target: "#idle", actions: [unfold, abandon(carriedReason)] },
	],
	compacted: { guard: "landed", target: "#idle", actions: [unfold, abandon("superseded"), ...settle("decline")] },
	escape: {
		guard: "asked",
		target: "#idle",
		// Whoever pressed Escape wants quiet, so nothing starts by itself until they come back.
		actions: [abandon("cancelled"), ...settle("decline"), set({ failures: MAX_FAILURES })],
	},
} as const;

const piIsDone = {
	compacted: [{ guard: "landed", target: "#idle", actions: unfold }, { target: "#idle" }],
} as const;

const book = emit([{ type: "book" }]);
const unshrink = emit([{ type: "unshrink" }]);

const switchOff = [unfold, abandon("switched_off"), ...settle("standAside")];

export const machine = parts.createMachine({
	id: "thermos",
	type: "parallel",
	context: {
		cache: "cold",
		work: "idle",
		asked: false,
		turnOpen: false,
		job: 0,
		proving: false,
		folding: false,
		failures: 0,
		reason: null,
	},
	states: {
		cache: {
			initial: "cold",
			on: {
				request: { guard: "turnClosed", target: ".warm" },
				warmed: ".warm",
				compacted: { guard: "landed", target: ".cold" },
				invalidate: ".cold",
				undo: { guard: decides("onUndo", "undo"), target: ".cold" },
				shutdown: ".cold",
			},
			states: {
				// Each region mirrors its state into the context, where the decision tables read it.
				cold: { entry: set({ cache: "cold" }) },
				warm: { entry: set({ cache: "warm" }), on: { cool: "cooling", expire: "cold" } },
				cooling: { entry: set({ cache: "cooling" }), on: { expire: "cold" } },
			},
		},

		work: {
			initial: "idle",
			on: {
				request: [
					{
						guard: and(["turnClosed", decides("beforeRequest", "fold")]),
						actions: [note("beforeRequest"), ...openTurn, ...stageFolds],
					},
					{ guard: "turnClosed", actions: [note("beforeRequest"), ...openTurn] },
				],
				tier: [
					{ guard: decides("cacheTier", "long"), actions: [note("cacheTier"), emit([{ type: "useLongCache" }])] },
					{ actions: note("cacheTier") },
				],
				refused: [
					{
						guard: decides("afterRefusal", "resend"),
						actions: [note("afterRefusal"), withdraw, emit([{ type: "resend" }])],
					},
					{ actions: [note("afterRefusal"), withdraw] },
				],
				reply: { guard: "turnOpen", actions: note("afterReply") },
				boundary: { guard: "turnOpen", actions: closeTurn },
				cool: [
					{
						guard: and(["warm", decides("beforeExpiry", "refresh")]),
						actions: [note("beforeExpiry"), emit([{ type: "refresh" }])],
					},
					{ guard: "warm", actions: note("beforeExpiry") },
				],
				warmer: [
					{ guard: decides("piWarmer", "stop"), actions: [note("piWarmer"), emit([{ type: "stopWarmer" }])] },
					{ actions: note("piWarmer") },
				],
				checkpoint: [
					{ guard: decides("checkpointUse", "replay"), actions: [note("checkpointUse"), emit([{ type: "replay" }])] },
					{ actions: note("checkpointUse") },
				],
				compact: [
					...jobStarts("whenAsked", [], takeRequest),
					{ guard: decides("whenAsked", "wait"), actions: [note("whenAsked"), ...takeRequest] },
					{ guard: decides("whenAsked", "decline"), actions: [note("whenAsked"), emit([{ type: "decline" }])] },
					{ guard: decides("whenAsked", "stand_aside"), actions: [note("whenAsked"), emit([{ type: "standAside" }])] },
					{
						guard: decides("whenAsked", "expired"),
						target: "#fallback",
						actions: [note("whenAsked"), ...takeRequest, abandon("superseded"), because("cache_expired")],
					},
					{
						guard: decides("whenAsked", "blocked"),
						target: "#fallback",
						actions: [note("whenAsked"), ...takeRequest, abandon("superseded"), because(carriedReason)],
					},
				],
				threshold: { actions: emit(({ context }) => [{ type: context.work === "off" ? "standAside" : "decline" }]) },
				compacted: { guard: "landed", actions: unfold },
				invalidate: { actions: unfold },
				foreign: { guard: and(["turnClosed", not("off")]), actions: emit([{ type: "supplement" }]) },
				undo: [
					{ guard: and([decides("onUndo", "undo"), "off"]), actions: [note("onUndo"), unshrink] },
					{
						guard: decides("onUndo", "undo"),
						target: "#idle",
						actions: [note("onUndo"), abandon("history_edited"), unshrink],
					},
					{ actions: note("onUndo") },
				],
				check: [
					{ guard: decides("onCheck", "probe"), actions: [note("onCheck"), emit([{ type: "probe" }])] },
					{ actions: note("onCheck") },
				],
				toggle: [
					{ guard: { type: "togglesTo", params: { to: "user" } }, target: "#user", actions: switchOff },
					{ guard: { type: "togglesTo", params: { to: "paused" } }, target: "#paused", actions: switchOff },
				],
				closing: { actions: book },
				shutdown: {
					target: "#idle",
					actions: [unfold, abandon("closed"), ...settle("decline"), set({ turnOpen: false, failures: 0 })],
				},
			},

			states: {
				idle: {
					id: "idle",
					entry: set({ work: "idle" }),
					on: { ...ownSummaries, restore: { guard: "turnClosed", target: "holding" } },
				},

				compacting: {
					entry: set({ work: "compacting" }),
					exit: set({ proving: false }),
					initial: "cached",
					states: {
						cached: {
							id: "cached",
							on: {
								proof: {
									guard: and(["currentJob", "proving", decides("afterProof", "plain")]),
									target: "plain",
									actions: [note("afterProof"), set({ proving: false }), emit([{ type: "sendPlain" }])],
								},
							},
						},
						plain: { id: "plain" },
						native: {
							id: "native",
							on: {
								proof: {
									guard: and(["currentJob", "proving", decides("afterProof", "plain")]),
									actions: [note("afterProof"), set({ proving: false }), emit([{ type: "sendPlain" }])],
								},
							},
						},
					},
					on: {
						...interruptions,
						// On a server that takes one request at a time, the user's goes first.
						request: [
							{
								guard: and(["turnClosed", "serial", "unasked", decides("beforeRequest", "fold")]),
								target: "idle",
								actions: [note("beforeRequest"), abandon("gave_way"), ...openTurn, ...stageFolds],
							},
							{
								guard: and(["turnClosed", "serial", "unasked"]),
								target: "idle",
								actions: [note("beforeRequest"), abandon("gave_way"), ...openTurn],
							},
						],
						closing: [
							{ guard: and(["finish", "unasked"]), actions: emit([{ type: "finish" }]) },
							{ target: "idle", actions: [abandon("closed"), ...settle("decline"), book] },
						],
						proof: [
							{
								guard: and(["currentJob", "proving", decides("afterProof", "send")]),
								actions: [note("afterProof"), set({ proving: false }), emit([{ type: "send" }])],
							},
							...failedProof("prefix_differs"),
							...failedProof("cache_expired"),
						],
						finished: [
							{
								guard: and(["currentJob", decides("afterJob", "answer")]),
								target: "#answered",
								actions: [note("afterJob"), ...settle("answer")],
							},
							{
								guard: and(["currentJob", decides("afterJob", "hold")]),
								target: "holding",
								actions: [note("afterJob"), emit([{ type: "hold" }])],
							},
							{
								guard: and(["currentJob", "asked"]),
								target: "fallback",
								actions: [note("afterJob"), because(carriedReason)],
							},
							{ guard: "currentJob", target: "idle", actions: [note("afterJob"), ...giveUp(carriedReason)] },
						],
					},
				},

				holding: {
					entry: set({ work: "holding" }),
					on: {
						...ownSummaries,
						...interruptions,
						request: {
							guard: and(["turnClosed", decides("beforeRequest", "apply")]),
							target: "#staged",
							actions: [note("beforeRequest"), ...openTurn, emit([{ type: "stage" }])],
						},
						compact: {
							guard: decides("whenAsked", "use_held"),
							target: "#answered",
							actions: [note("whenAsked"), ...takeRequest, ...settle("answer")],
						},
						// Another extension's run was in the way of our answer.
						boundary: {
							guard: and(["turnOpen", "asked"]),
							target: "#answered",
							actions: [...closeTurn, ...settle("answer")],
						},
					},
				},

				committing: {
					entry: set({ work: "committing" }),
					initial: "staged",
					states: {
						staged: {
							id: "staged",
							on: {
								...interruptions,
								boundary: [
									{ guard: "replied", target: "#idle", actions: [...closeTurn, emit([{ type: "commit" }])] },
									// A compaction entry after a failed reply would hide the failure from Pi's own recovery.
									{ target: "#thermos.work.holding", actions: closeTurn },
								],
							},
						},
						answered: {
							id: "answered",
							on: { ...piIsDone, overruled: { actions: [book, emit([{ type: "report" }])] } },
						},
					},
				},

				fallback: {
					id: "fallback",
					// The only place where a compaction is handed to Pi while we are on.
					entry: [
						emit(({ context }) => (context.reason ? [{ type: "delegate", reason: context.reason }] : [])),
						set({ work: "fallback", asked: false }),
					],
					exit: set({ reason: null }),
					on: piIsDone,
				},

				off: {
					entry: set({ work: "off" }),
					initial: "user",
					states: { user: { id: "user" }, paused: { id: "paused" } },
					on: { toggle: { guard: { type: "togglesTo", params: { to: "on" } }, target: "idle" } },
				},
			},
		},
	},
});
