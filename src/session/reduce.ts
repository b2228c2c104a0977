/**
 * The one way in which a session's state changes. Every hook, timer, command and result is an input:
 *
 *     input -> its subject (asks the policy) -> event -> statechart (permits) -> effects
 *
 * Nothing here reads a clock, a file or Pi, or sends anything. src/extension does that, before and after.
 */
import { onCharged, onRenewed, onReturned, onTimer, onWarmer } from "./breaks.ts";
import { onPayload } from "./changes.ts";
import { onCheck, onChecked } from "./check.ts";
import { onAborted, onBroken, onCompact, onCompacted } from "./compaction.ts";
import { usualPlans } from "./consequences.ts";
import { catchUp } from "./history.ts";
import type { Answer, Effect, Input, InputOf } from "./input.ts";
import { onFinished, onProof } from "./job.ts";
import { onClosing, onJumped, onOpen, onOthers, onShutdown, onSwitched } from "./opening.ts";
import { Reduction } from "./reduction.ts";
import { onRejected, onSettling } from "./refusals.ts";
import { onReply } from "./reply.ts";
import { onPrepare, onVerdict } from "./shrink.ts";
import type { State, World } from "./state.ts";
import { onPrefer, onUndo, onWish } from "./steering.ts";
import { onBegin, onEnd, onHooked, onRequest } from "./turn.ts";

const SUBJECTS: { [Type in Input["type"]]: (r: Reduction, input: InputOf<Type>) => void } = {
	open: onOpen,
	others: onOthers,
	jumped: onJumped,
	switched: onSwitched,
	closing: onClosing,
	shutdown: onShutdown,

	begin: onBegin,
	prepare: onPrepare,
	verdict: onVerdict,
	request: onRequest,
	hooked: onHooked,
	payload: onPayload,
	reply: onReply,
	settling: onSettling,
	end: onEnd,

	timer: onTimer,
	warmer: onWarmer,
	renewed: onRenewed,
	returned: onReturned,
	charged: onCharged,
	rejected: onRejected,

	compact: onCompact,
	broken: onBroken,
	aborted: onAborted,
	compacted: onCompacted,
	proof: onProof,
	finished: onFinished,

	prefer: onPrefer,
	wish: onWish,
	undo: onUndo,
	check: onCheck,
	checked: onChecked,
};

/** These bring the news of the history themselves, or must not depend on reading it. */
const UNCAUGHT: Input["type"][] = ["open", "jumped", "compacted", "broken", "shutdown"];
/** These come of the user's command, or of a compaction that Pi has just stored. */
const ATTENDED: Input["type"][] = ["prefer", "wish", "undo", "checked", "compacted"];

export function reduce(state: State, world: World, input: Input): { state: State; effects: Effect[]; answer: Answer } {
	const r = new Reduction(state, world, usualPlans);
	if (!UNCAUGHT.includes(input.type)) catchUp(r);
	SUBJECTS[input.type](r, input as never);

	const attended = ATTENDED.includes(input.type) && (input.type !== "compacted" || input.landed);
	const isNews = r.state.unwritten !== state.unwritten && r.state.unwritten.length > 0;
	if (isNews || (input.type === "begin" && input.parked.length + state.unwritten.length > 0)) {
		r.send({ type: "write", attended: attended || state.checking === true });
	}
	return { state: r.state, effects: r.effects, answer: r.answer };
}
