/** The only writer of a session's state: what an observation saw, and then what each effect means for it. */
import { type Effect, type FallbackReason, REASONS, type Step } from "../machine/index.ts";
import { markEdited } from "./cache.ts";
import { answeredCard, fallbackCard, foldCard, stagedCard } from "./cards.ts";
import { type Changes, type Chore, type Observation, planFor, store, warn } from "./observation.ts";
import { preferring, spendingNotice } from "./preferences.ts";
import type { Scene } from "./scene.ts";
import type { SessionState, Summary } from "./state.ts";
import { afterFolds } from "./summary.ts";

/** One step of the statechart, with the scene as it was observed. */
export interface Cause {
	scene: Scene;
	observation: Observation;
	step: Step;
}

export interface Update {
	changes?: Changes;
	chores?: Chore[];
}

type Updater<Type> = (state: SessionState, cause: Cause, effect: Extract<Effect, { type: Type }>) => Update;

const answered = ({ requests }: SessionState): Changes => ({ requests: requests.slice(1) });

function storeHeld({ model, narrative, firstKeptEntryId, savedChars, checkpoint, making }: Summary): Chore {
	return store("thermos:held", { summary: { model, narrative, firstKeptEntryId, savedChars, checkpoint, making } });
}

const updaters: { [Type in Effect["type"]]?: Updater<Type> } = {
	summarize(state, { observation, scene, step }) {
		const notice = step.to.asked ? {} : spendingNotice(state);
		const job = { plan: planFor("summarize", observation), startedAt: scene.now };
		return { ...notice, changes: { ...notice.changes, job } };
	},
	refresh: spendingNotice,
	probe: () => ({ changes: { checking: true } }),
	warn: (_state, _cause, { reason }) => ({
		chores: [warn(`a summary failed, and the session is as it was. ${REASONS[reason].means}`)],
	}),
	cancel: () => ({ changes: { job: undefined } }),
	hold({ summary }) {
		if (!summary) return {};
		const { grant } = summary;
		return { chores: grant ? [{ type: "book", grant }, storeHeld(summary)] : [storeHeld(summary)] };
	},
	drop: (_state, _cause, { reason }) => ({
		changes: { summary: undefined },
		// It may be found again: when the session is opened, on its own branch, or back on its own model.
		chores: ["closed", "history_edited", "model_switched"].includes(reason) ? [] : [store("thermos:held", {})],
	}),
	stage(_state, cause) {
		const { summary, ...changes } = planFor("stage", cause.observation);
		return {
			changes: { ...changes, summary: summary && { ...summary, card: summary.card ?? stagedCard(cause, summary) } },
		};
	},
	commit: () => ({ changes: { summary: undefined } }),
	stageFolds(_state, cause) {
		const { turn, ...changes } = planFor("stageFolds", cause.observation);
		return { changes: { ...changes, turn: turn?.folding && { ...turn, foldCard: foldCard(cause, turn.folding) } } };
	},
	commitFolds({ summary, turn }, { scene }) {
		if (!summary || !turn?.folding || scene.position.work !== "holding") return {};
		const held = afterFolds(summary, scene.host.view(), turn.folding.folds);
		return { changes: { summary: held }, chores: [storeHeld(held)] };
	},
	supplement({ history }, { observation }) {
		const supplement = planFor("supplement", observation);
		const changes = { history: { ...history, supplement: supplement.text } };
		return { changes, chores: [store("thermos:supplement", supplement)] };
	},
	useLongCache: ({ cache }) => ({
		changes: { cache: { ...cache, last: cache.last && { ...cache.last, tier: "long" } } },
	}),
	withdraw(state, { observation }) {
		const { changes, chores } = planFor("withdraw", observation);
		// The last request has what is withdrawn, so it cannot be sent again as it is.
		return { changes: { cache: markEdited(state.cache), ...changes }, chores };
	},
	unshrink: ({ cache }) => ({ changes: { cache: markEdited(cache), forecasts: {}, foldWanted: undefined } }),
	resend: ({ turn }) => ({ changes: { turn: turn && { ...turn, resend: true } } }),
	answer(state, cause) {
		const { summary, requests } = state;
		const card = summary && requests[0] && answeredCard(cause, summary, requests[0]);
		return { changes: { ...answered(state), summary: summary && { ...summary, card } } };
	},
	decline: (state) => ({ changes: answered(state) }),
	standAside: (state) => ({ changes: answered(state) }),
	delegate: (state, cause, { reason }) => ({
		changes: { ...answered(state), fallback: fallbackCard(cause, reason as FallbackReason, state.requests[0]) },
	}),
	report(state, { step: { event } }) {
		const other = "by" in event && event.by === "pi" ? "Pi wrote a second one" : "stored its own";
		const { changes, chores } = preferring(state, { overruled: true });
		const message = `another extension set our summary aside and ${other}. So that you do not pay twice again, compactions that you or Pi ask for are left to Pi in this session.`;
		return { changes, chores: [...chores, warn(message)] };
	},
};

/** The effects that change nothing but the state. Each of the others has a handler in src/extension/effects.ts. */
export type StateEffect = "warn" | "hold" | "drop" | "stage" | "stageFolds" | "supplement" | "withdraw" | "report";

export function update(state: SessionState, effect: Effect, cause: Cause): { state: SessionState; chores: Chore[] } {
	const { changes, chores = [] } = updaters[effect.type]?.(state, cause, effect as never) ?? {};
	return { state: { ...state, ...changes }, chores };
}

export function withSeen(state: SessionState, { seen }: Observation): SessionState {
	return seen ? { ...state, ...seen } : state;
}
