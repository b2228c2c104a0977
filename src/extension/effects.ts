/** Performs the effects that `reduce` returns. Only here is anything spent, appended or answered. */
import { once } from "node:events";
import {
	convertToLlm,
	type SessionBeforeCompactResult,
	type SessionBoundaryDraft,
} from "@earendil-works/pi-coding-agent";
import type { Finding } from "../check/findings.ts";
import { NO_USAGE } from "../policy/index.ts";
import type { Payload } from "../providers/index.ts";
import type { CheckPlan, Effect, Input, Preparation } from "../session/input.ts";
import type { Profile } from "../session/profile.ts";
import type { LastRequest } from "../session/state.ts";
import { detailsOf } from "../storage/stored.ts";
import { runCheck } from "./check.ts";
import { entriesAfter } from "./host.ts";
import { SummaryJob } from "./job.ts";
import type { OpenSession } from "./open-session.ts";

type CompactionAnswer = SessionBeforeCompactResult | undefined;

export class Effects {
	/** While set, a rewrite's entries are collected here, for Pi to store at the turn's end. */
	drafts: SessionBoundaryDraft[] | undefined;
	/** The last failed request is to be sent again. */
	resend = false;
	/** The running job, if the exit is to wait for it. */
	finishing: Promise<void> | undefined;
	checked: Promise<Finding[]> | undefined;

	readonly #open: OpenSession;
	readonly #asks = new Map<number, (answer: CompactionAnswer) => void>();
	/** What the user's request is waiting for: a job, or the other extensions' answer. */
	#holdUp: Promise<unknown> | undefined;
	#resume: (() => void) | undefined;
	/** The leaf before a summary of ours that the others have not been told of. */
	#unannounced: { since: string | null } | undefined;
	#job: SummaryJob | undefined;
	#checking: AbortController | undefined;
	#steps = 0;

	readonly #performers: { [Type in Effect["type"]]: (effect: Effect & { type: Type }, open: OpenSession) => unknown } =
		{
			summarize: ({ job, source, plan }, open) => {
				this.#job = new SummaryJob(open, job, source, plan);
			},
			checkpoint: () => this.#job?.addCheckpoint(),
			send: () => this.#job?.allow("cached"),
			sendPlain: () => this.#job?.allow("plain"),
			cancel: () => this.#job?.cancel(),
			wait: () => {
				this.#holdUp = new Promise<void>((resolve) => {
					this.#resume = resolve;
				});
			},
			resume: () => this.#resume?.(),
			finish: () => {
				this.finishing = this.#job?.ended;
			},
			ask: ({ preparation }) => {
				this.#holdUp = this.#ask(preparation);
			},
			rewrite: ({ drafts, announces }, { backstage }) => {
				if (announces) this.#unannounced = { since: backstage.session.sessionManager.getLeafId() };
				if (this.drafts) this.drafts.push(...drafts);
				else backstage.append(drafts);
			},
			book: ({ entries }, { backstage, parked, follower }) =>
				backstage.append([...parked.take((leaf) => follower.standsAt(leaf)), ...entries]),
			park: ({ entries }, { backstage, parked }) => {
				for (const entry of entries) parked.put(entry, backstage.session.sessionManager.getLeafId());
			},
			answer: ({ ask, result }) => this.#answer(ask, result),
			resend: () => {
				this.resend = true;
			},
			refresh: ({ profile, last }, open) => this.#refresh(profile, last).catch((error) => open.report(error)),
			probe: ({ plan }) => {
				this.checked = this.#check(plan);
			},
			giveWay: () => this.#cutOff("refresh"),
			cutOff: () => this.#cutOff(),
			step: ({ step, evidence }, { log }) => log.step(step, this.#steps++, evidence),
			note: ({ kind, evidence }, { log }) => log.note(kind, evidence),
			learn: ({ model, change }, { learned }) => learned.update(model, change),
			tell: ({ message, level, once }, open) => open.tell(message, level, once),
		};

	constructor(open: OpenSession) {
		this.#open = open;
	}

	perform(effect: Effect): void {
		const perform = this.#performers[effect.type] as (effect: Effect, open: OpenSession) => unknown;
		perform(effect, this.#open);
	}

	/** Resolves with the answer to the compaction with this id. Undefined lets Pi's own run. */
	answerTo(id: number): Promise<CompactionAnswer> {
		return new Promise((resolve) => this.#asks.set(id, resolve));
	}

	/** Waits for whatever holds up the user's request, or for Escape. True if anything did. */
	async settled(signal: AbortSignal | undefined): Promise<boolean> {
		const holdUp = this.#holdUp;
		this.#holdUp = undefined;
		if (holdUp && !signal?.aborted) await Promise.race([holdUp, ...(signal ? [once(signal, "abort")] : [])]);
		return holdUp !== undefined;
	}

	/** Tells the others of a summary of ours that Pi did not ask for, once it is stored. */
	async announce(): Promise<void> {
		const { backstage } = this.#open;
		const added = this.#unannounced && entriesAfter(backstage.session.sessionManager, this.#unannounced.since);
		this.#unannounced = undefined;
		const entry = added?.findLast(detailsOf);
		if (entry?.type === "compaction") await backstage.announce(entry);
	}

	/** An input has failed with an error of ours. Nobody may be left waiting for what it would have brought. */
	recover(input: Input, error: string): void {
		const open = this.#open;
		if (input.type === "compact") open.dispatch({ type: "broken", id: input.id, reason: input.reason, error });
		else if (input.type === "finished" && !("flaw" in input.written.verdict)) {
			open.dispatch({ ...input, written: { ...input.written, verdict: { flaw: "internal_error", detail: error } } });
		} else if (["broken", "finished", "aborted", "closing", "shutdown"].includes(input.type)) {
			for (const id of this.#asks.keys()) this.#answer(id, undefined);
			this.#resume?.();
		}
	}

	#answer(id: number, answer: CompactionAnswer): void {
		this.#asks.get(id)?.(answer);
		this.#asks.delete(id);
	}

	#cutOff(kind?: "refresh"): void {
		this.#checking?.abort();
		this.#open.side.cutOff(kind);
	}

	async #ask(preparation: Preparation): Promise<void> {
		const { backstage } = this.#open;
		const signal = backstage.session.agent.signal ?? new AbortController().signal;
		const result = await backstage.ask({ preparation, signal });
		this.#open.dispatch({ type: "verdict", veto: result?.cancel ? "cancelled" : result?.compaction && "replaced" });
	}

	async #check(plan: CheckPlan): Promise<Finding[]> {
		this.#checking = new AbortController();
		let findings: Finding[] = [];
		try {
			findings = await runCheck(this.#open, plan, this.#checking.signal);
			return findings;
		} finally {
			this.#open.dispatch({ type: "checked", profile: plan.profile, findings });
			await this.#open.learned.flush();
		}
	}

	async #refresh(profile: Profile, last: LastRequest): Promise<void> {
		const open = this.#open;
		const { messages = [], payload = {}, tier, tokens, number } = last;
		const startedAt = Date.now();
		open.dispatch({ type: "renewed", number, at: startedAt });
		const sent = await open.side.send(
			open.side.asSession({
				kind: "refresh",
				profile,
				tariff: profile.tariff,
				tier,
				context: { messages: convertToLlm(messages) },
				options: { onPayload: (rebuilt: unknown) => profile.provider.refresh(payload, rebuilt as Payload) },
				expected: { ...NO_USAGE, cacheRead: tokens, output: 1 },
			}),
		);
		open.dispatch({ type: "returned", kind: "refresh", profile, prefix: last, startedAt, ...sent });
	}
}
