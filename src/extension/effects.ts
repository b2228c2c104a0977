/**
 * Carries out the statechart's effects, after src/engine/update.ts has changed the state for each. Only effects spend,
 * change the history or answer a compaction.
 */
import { convertToLlm, type SessionBeforeCompactResult, type SessionManager } from "@earendil-works/pi-coding-agent";
import type { Finding } from "../check/findings.ts";
import { observeRefreshed } from "../engine/breaks.ts";
import { observeRenewal } from "../engine/cache.ts";
import { observeCheckEnd } from "../engine/check.ts";
import { type CheckPlan, type Observation, planFor, type RefreshPlan } from "../engine/observation.ts";
import type { SessionState } from "../engine/state.ts";
import { compactionOf } from "../engine/summary.ts";
import type { StateEffect } from "../engine/update.ts";
import { type Charge, type Quote, reportedUsage } from "../ledger/ledger.ts";
import type { Effect, Job } from "../machine/index.ts";
import { NO_USAGE } from "../policy/index.ts";
import type { Payload } from "../providers/index.ts";
import { CHECK_USAGE, COMPACTION_CARD, FOLD_CARD, REFRESH_NOTE, SUMMARY_USAGE, store } from "../storage/stored.ts";
import { runCheck } from "./check.ts";
import { SummaryJob } from "./job.ts";
import type { HookAnswer, Port } from "./port.ts";

export interface Performance {
	observation: Observation;
	/** The state before this effect. */
	before: SessionState;
	answer: HookAnswer;
	/** The statechart's newest job. */
	job: Job;
}

/** The runner aborts a cancelled job, and logs why one was given up. */
type RunnersEffect = "cancel" | "giveUp";
type OwnEffect = Exclude<Effect["type"], StateEffect | RunnersEffect>;
type Handler<Type> = (performance: Performance, effect: Extract<Effect, { type: Type }>) => void;
type CompactionAnswer = SessionBeforeCompactResult | undefined;

const BOOKED_AS = {
	summary: { kind: SUMMARY_USAGE },
	refresh: { kind: "cache_warm", note: REFRESH_NOTE },
	check: { kind: CHECK_USAGE },
};

export class Effects {
	readonly #port: Port;
	/** For each compaction that waits, oldest first. Undefined lets Pi's own run. */
	readonly #waiting: ((answer: CompactionAnswer) => void)[] = [];
	#job: SummaryJob | undefined;
	#checking: AbortController | undefined;

	readonly #handlers: { [Type in OwnEffect]: Handler<Type> } = {
		summarize: ({ observation, job: { id, signal } }, { source }) => {
			const plan = planFor("summarize", observation);
			const record = { id, plan, grant: this.#port.ledger.grant(plan.quote), startedAt: Date.now() };
			this.#job = new SummaryJob(this.#port, record, source, signal);
		},
		checkpoint: () => this.#job?.addCheckpoint(),
		send: () => this.#job?.allow("cached"),
		sendPlain: () => this.#job?.allow("plain"),
		finish: ({ answer }) => {
			answer.finishing = this.#job?.ended;
		},

		refresh: ({ observation }) =>
			void this.#refresh(planFor("refresh", observation)).catch((error) => this.#port.report(error)),
		probe: ({ observation, answer }) => {
			answer.checked = this.#check(planFor("probe", observation));
		},
		giveWay: () => {
			this.#checking?.abort();
			this.#port.side.cutOff("refresh");
		},
		stopWarmer: ({ answer }) => {
			answer.stopWarmer = true;
		},
		useLongCache: ({ observation }) => this.#grantToPi(planFor("useLongCache", observation)),
		resend: ({ observation }) => this.#grantToPi(planFor("resend", observation)),
		replay: ({ answer }) => {
			answer.replay = true;
		},
		book: () => {
			this.#checking?.abort();
			this.#port.side.cutOff();
			this.book(this.#port.ledger.takeUnbooked());
		},

		commit: ({ before: { summary }, answer }) => {
			const card = { type: "custom", customType: COMPACTION_CARD, data: summary?.card } as const;
			answer.drafts.push({ type: "compaction", ...compactionOf(summary) }, card);
		},
		commitFolds: ({ before: { turn }, answer }) => {
			for (const { targetId, placeholder } of turn?.folding?.folds ?? []) {
				answer.drafts.push({ type: "context_edit", targetId, replacement: { content: placeholder } });
			}
			answer.drafts.push({ type: "custom", customType: FOLD_CARD, data: turn?.foldCard });
		},
		unshrink: ({ observation }) => {
			const { drafts, record } = planFor("unshrink", observation);
			// Pi takes drafts only at the end of a turn, which would be one request too late. It builds each request from the
			// session manager, which is read-only by type alone.
			const sessions = this.#port.ctx.sessionManager as SessionManager;
			for (const draft of drafts) {
				if (draft.type === "context_edit") sessions.appendContextEdit(draft.targetId, draft.replacement);
				else sessions.appendCompaction(draft.summary, draft.firstKeptEntryId, draft.tokensBefore, draft.details, true);
			}
			store(this.#port.pi, "thermos:undo", record);
		},

		answer: ({ before: { summary, requests } }) =>
			this.#answer(() => {
				const usage =
					summary?.grant && this.#port.ledger.isUnbooked(summary.grant) ? reportedUsage(summary.grant) : undefined;
				// Pi prints this figure just above our card.
				const tokensBefore = Math.round(summary?.card?.tokensBefore || (requests[0]?.tokensBefore ?? 0));
				return { compaction: { ...compactionOf(summary), tokensBefore, usage } };
			}),
		decline: () => this.#answer(() => ({ cancel: true })),
		delegate: () => this.#answer(() => undefined),
		standAside: () => this.#answer(() => undefined),
	};

	constructor(port: Port) {
		this.#port = port;
	}

	perform(effect: Effect, performance: Performance): void {
		if (effect.type in this.#handlers) this.#handlers[effect.type as OwnEffect](performance, effect as never);
	}

	/** Resolves with the answer to the compaction that is about to be asked for. */
	nextAnswer(): Promise<CompactionAnswer> {
		return new Promise((resolve) => this.#waiting.push(resolve));
	}

	async jobEnded(): Promise<void> {
		await this.#job?.ended;
	}

	/** Writes charges into the session. `carried` says that a compaction entry has their reported usage already. */
	book(charges: Charge[], carried = false): void {
		const { pi } = this.#port;
		for (const { kind, terms, reported, estimated } of charges) {
			const purpose = kind === "refresh" || kind === "check" ? kind : "summary";
			if (reported && !carried)
				pi.appendUsage({
					...BOOKED_AS[purpose],
					provider: terms.model.provider,
					model: terms.model.id,
					usage: reported,
				});
			const charge = { estimated: true, kind: purpose, model: terms.key } as const;
			if (estimated) store(pi, "thermos:charge", { ...charge, ...estimated });
		}
	}

	/** Pi must never be left waiting, and must not compact without a reason, so an error here cancels. */
	#answer(make: () => CompactionAnswer): void {
		let answer: CompactionAnswer = { cancel: true };
		try {
			answer = make();
		} finally {
			this.#waiting.shift()?.(answer);
		}
	}

	/** Pi sends and books these requests itself. */
	#grantToPi(quote: Quote): void {
		this.#port.ledger.release(this.#port.ledger.grant(quote));
	}

	async #check(plan: CheckPlan): Promise<Finding[]> {
		const port = this.#port;
		const grant = port.ledger.grant(plan.quote);
		this.#checking = new AbortController();
		const { signal } = this.#checking;
		let findings: Finding[] = [];
		try {
			findings = await runCheck(port, plan, grant, signal);
			return findings;
		} finally {
			port.ledger.release(grant);
			port.take(observeCheckEnd, plan.profile, findings);
			await port.learned.flush();
		}
	}

	async #refresh(plan: RefreshPlan): Promise<void> {
		const port = this.#port;
		const { profile, last, messages, quote } = plan;
		const grant = port.ledger.grant(quote);
		const startedAt = Date.now();
		port.take(observeRenewal, last, startedAt);
		const request = {
			profile,
			context: { messages: convertToLlm(messages) },
			options: { onPayload: (rebuilt: unknown) => profile.provider.refresh(plan.payload, rebuilt as Payload) },
			tier: last.tier,
			expected: { ...NO_USAGE, cacheRead: last.tokens, output: 1 },
		};
		const reply = await port.side.send(grant, port.side.asSession(request)).finally(() => port.ledger.release(grant));
		port.dispatch(observeRefreshed, { plan, grant, startedAt, reply });
	}
}
