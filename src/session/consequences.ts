/** What the statechart's effects mean, for those that many events can bring about. The others have their plan where their event is sent. */
import { type Evidence, REASONS } from "../machine/index.ts";
import { fallbackCard } from "./cards.ts";
import { answerWithSummary } from "./compaction.ts";
import type { Effect } from "./input.ts";
import type { Plans, Reduction } from "./reduction.ts";

/** A summary that is dropped for these may be found again: on opening, on its own branch, or back on its own model. */
const FOUND_AGAIN = ["closed", "history_edited", "model_switched"];

export function usualPlans(r: Reduction, evidence: Evidence): Plans {
	const pass = ({
		type,
	}: {
		type: "checkpoint" | "send" | "sendPlain" | "wait" | "resume" | "finish" | "giveWay" | "cutOff";
	}) => r.do({ type });
	const answer = (result: Extract<Effect, { type: "answer" }>["result"]): void => {
		const [ask, ...asks] = r.state.asks;
		r.set({ asks });
		if (ask) r.do({ type: "answer", ask: ask.id, result });
	};
	return {
		checkpoint: pass,
		send: pass,
		sendPlain: pass,
		wait: pass,
		resume: pass,
		finish: pass,
		giveWay: pass,
		cutOff: pass,

		cancel() {
			r.set({ job: undefined });
			r.do({ type: "cancel" });
		},
		// The step in the log is all that it takes.
		giveUp() {},
		warn: ({ reason }) => r.tell(`a summary failed, and the session is as it was. ${REASONS[reason].means}`),
		hold: () => r.store("thermos:held", { summary: r.state.held }),
		drop({ reason }) {
			r.set({ held: undefined });
			if (!FOUND_AGAIN.includes(reason)) r.store("thermos:held", {});
		},

		answer: (_, step) => answer(answerWithSummary(r, step)),
		decline: () => answer({ cancel: true }),
		standAside: () => answer(undefined),
		delegate({ reason }, step) {
			const [ask] = r.state.asks;
			r.set({
				fallback: {
					card: fallbackCard(r.state, r.world, step, reason, { ...ask?.evidence, ...evidence }),
					focus: ask?.focus,
				},
			});
			answer(undefined);
		},

		book() {
			r.do({ type: "book", entries: r.state.unwritten });
			r.set({ unwritten: [] });
		},
		park() {
			// The user may choose anew in another process, so our choices and cards wait only in this one.
			const waits = Map.groupBy(
				r.state.unwritten,
				(entry) => entry.type === "custom" && !/:(cache|held|charge)$/.test(entry.customType),
			);
			r.do({ type: "park", entries: waits.get(false) ?? [] });
			r.set({ unwritten: waits.get(true) ?? [] });
		},
	};
}
