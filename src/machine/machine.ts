/**
 * The lifecycle: what we believe of the provider's cache, and what work is under way.
 * Pure, with no timers, promises or history, so that formal/ can compare it with the TLA+ model step by step.
 * An event that a state does not handle goes to the handlers of its region, at the top of `work`.
 */
import { and, not, stateIn } from "xstate";
import {
	abandon,
	because,
	carriedReason,
	decides,
	emit,
	giveUp,
	holdUp,
	note,
	openTurn,
	release,
	rewrite,
	set,
	settle,
	takeRequest,
	tire,
} from "./moves.ts";
import { parts } from "./parts.ts";
import { failedProof, interruptions, jobStarts, ownSummaries, whenFull } from "./transitions.ts";

const rewrites = decides("mayRewrite", "rewrite");
const closeTurn = set({ turnOpen: false });
const endRun = set({ running: false, turnOpen: false });
const switchOff = [abandon("switched_off"), ...settle("standAside")];
const cutOff = emit([{ type: "cutOff" }]);

export const machine = parts.createMachine({
	id: "thermos",
	type: "parallel",
	context: {
		cache: "cold",
		work: "idle",
		asked: false,
		running: false,
		turnOpen: false,
		job: 0,
		proving: false,
		waiting: false,
		failures: 0,
		reason: null,
	},
	states: {
		cache: {
			initial: "cold",
			on: {
				request: { guard: "betweenTurns", target: ".warm" },
				warmed: ".warm",
				offer: { guard: rewrites, target: ".cold" },
				verdict: { guard: and([stateIn("#asking"), decides("afterAsking", "rewrite")]), target: ".cold" },
				compacted: { guard: "landed", target: ".cold" },
				invalidate: ".cold",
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
				begin: { guard: not("running"), actions: set({ running: true, failures: 0 }) },
				request: { guard: "betweenTurns", actions: [...release, ...openTurn] },
				reply: { guard: "turnOpen", actions: note("afterReply") },
				boundary: { guard: "turnOpen", actions: closeTurn },
				refused: [
					{
						guard: and(["betweenTurns", decides("afterRefusal", "resend")]),
						actions: [note("afterRefusal"), emit([{ type: "withdraw" }, { type: "resend" }])],
					},
					{ guard: "betweenTurns", actions: note("afterRefusal") },
				],
				end: { guard: "running", actions: [...release, endRun] },

				offer: [
					// What comes back changes the history that a job or a held summary was based on.
					{
						guard: and([rewrites, "restores", not("off")]),
						target: "#idle",
						actions: [note("mayRewrite"), abandon("history_edited"), rewrite],
					},
					{ guard: rewrites, actions: [note("mayRewrite"), rewrite] },
					{
						guard: decides("mayRewrite", "ask"),
						target: "#asking",
						actions: [note("mayRewrite"), emit([{ type: "ask" }])],
					},
					{ actions: note("mayRewrite") },
				],
				full: [
					...whenFull,
					{ guard: and(["betweenTurns", decides("whenFull", "wait")]), actions: [note("whenFull"), ...holdUp] },
					{ guard: "betweenTurns", actions: note("whenFull") },
				],
				cool: [
					{
						guard: and(["warm", decides("beforeExpiry", "refresh")]),
						actions: [note("beforeExpiry"), emit([{ type: "refresh" }])],
					},
					{ guard: "warm", actions: note("beforeExpiry") },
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

				write: [
					{ guard: decides("whereToWrite", "session"), actions: [note("whereToWrite"), emit([{ type: "book" }])] },
					{ actions: [note("whereToWrite"), emit([{ type: "park" }])] },
				],
				check: [
					{ guard: decides("onCheck", "probe"), actions: [note("onCheck"), emit([{ type: "probe" }])] },
					{ actions: note("onCheck") },
				],
				toggle: [
					{ guard: { type: "togglesTo", params: { to: "user" } }, target: "#user", actions: switchOff },
					{ guard: { type: "togglesTo", params: { to: "paused" } }, target: "#paused", actions: switchOff },
				],
				closing: { actions: cutOff },
				shutdown: {
					target: "#idle",
					actions: [abandon("closed"), ...settle("decline"), endRun, set({ failures: 0 })],
				},
			},
			states: {
				idle: {
					id: "idle",
					entry: set({ work: "idle" }),
					on: { ...ownSummaries, restore: { guard: not("turnOpen"), target: "holding" } },
				},

				compacting: {
					entry: set({ work: "compacting" }),
					exit: [...release, set({ proving: false })],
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
						request: {
							guard: and(["betweenTurns", "serial", "unasked"]),
							target: "idle",
							actions: [abandon("gave_way"), ...openTurn],
						},
						closing: [
							{ guard: and(["finish", "unasked"]), actions: emit([{ type: "finish" }]) },
							{ target: "idle", actions: [abandon("closed"), ...settle("decline"), cutOff] },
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
					id: "holding",
					entry: set({ work: "holding" }),
					on: {
						...ownSummaries,
						...interruptions,
						compact: {
							guard: decides("whenAsked", "use_held"),
							target: "#answered",
							actions: [note("whenAsked"), ...takeRequest, ...settle("answer")],
						},
						// Another extension's run was in the way of our answer.
						boundary: {
							guard: and(["turnOpen", "asked"]),
							target: "#answered",
							actions: [closeTurn, ...settle("answer")],
						},
						end: { guard: and(["running", "asked"]), target: "#answered", actions: [endRun, ...settle("answer")] },
					},
				},

				committing: {
					entry: set({ work: "committing" }),
					initial: "asking",
					states: {
						asking: {
							id: "asking",
							on: {
								...interruptions,
								verdict: [
									{
										guard: decides("afterAsking", "rewrite"),
										target: "#idle",
										actions: [note("afterAsking"), rewrite],
									},
									{
										guard: decides("afterAsking", "veto"),
										target: "#holding",
										actions: [note("afterAsking"), emit([{ type: "report" }]), tire],
									},
									{ target: "#holding", actions: note("afterAsking") },
								],
								// Escape ended the wait for their answer.
								request: { guard: "betweenTurns", target: "#holding", actions: openTurn },
								end: { target: "#holding", actions: endRun },
							},
						},
						answered: {
							id: "answered",
							on: {
								overruled: { actions: emit([{ type: "report" }]) },
								compacted: [
									{ guard: "landed", target: "#idle" },
									// It is paid for, so it stays in hand for the next time that Pi asks.
									{ target: "#holding", actions: [emit([{ type: "hold" }]), tire] },
								],
								invalidate: { target: "#idle", actions: abandon(carriedReason) },
							},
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
					on: { compacted: "idle" },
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
