/**
 * The hooks that change Pi by being there, registered only while they have something to do. A handler on a boundary
 * makes Pi rebuild its context at every turn, which takes time in a long session and silently stops Pi's own warmer.
 * One on `session_compact_failed` delays Pi's clean-up, which then breaks a `/compact` that interrupted another.
 */
import type {
	AgentBeforeSettleEvent,
	BoundaryResult,
	ExtensionAPI,
	TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import { isWithPi, onCompacted } from "./asks.ts";
import type { Engine } from "./engine.ts";
import { closeTurn } from "./turns.ts";

/** Returns the function that brings the registrations in line with an engine's state. */
export function onPiBoundaries(pi: ExtensionAPI): (engine: Engine) => void {
	const turnEnd = registration();
	const beforeSettle = registration();
	const compactFailed = registration();
	return (engine) => {
		const { work, folding, asked, turnOpen } = engine.position;
		const waits = work === "committing.staged" || folding || (asked && turnOpen);
		turnEnd(waits, () => pi.on("turn_end", (event) => engine.enter(() => storeDrafts(engine, event))));
		beforeSettle(engine.turn?.retry === true && !engine.runner.closed, () =>
			pi.on("agent_before_settle", (event) => engine.enter(() => retryTurn(engine, event))),
		);
		compactFailed(isWithPi(engine), () =>
			pi.on("session_compact_failed", () => engine.enter(() => onCompacted(engine, undefined))),
		);
	};
}

function registration(): (wanted: boolean, register: () => () => void) => void {
	let remove: (() => void) | undefined;
	return (wanted, register) => {
		if (wanted) remove ??= register();
		else {
			remove?.();
			remove = undefined;
		}
	};
}

/** What a handler returns replaces the drafts of the handlers before it. */
function storeDrafts(engine: Engine, { entries }: TurnEndEvent): BoundaryResult {
	const edited = new Set(entries.flatMap((draft) => (draft.type === "context_edit" ? draft.targetId : [])));
	// The latest edit of an entry wins, and another extension's must stand.
	const ours = closeTurn(engine, true).filter((draft) => draft.type !== "context_edit" || !edited.has(draft.targetId));
	return { entries: [...entries, ...ours] };
}

/** Takes the refused reply out of the context, as Pi does before a retry of its own, and lets the run go on. */
function retryTurn(engine: Engine, { entries, context }: AgentBeforeSettleEvent): BoundaryResult | undefined {
	if (engine.turn) engine.turn.retry = false;
	const last = context.contextEntries.findLast(({ messages }) => messages.length > 0);
	const reply = last?.messages.at(-1);
	if (!last || reply?.role !== "assistant" || reply.stopReason !== "error") return undefined;
	return {
		entries: [...entries, { type: "context_edit", targetId: last.sourceEntry.id, replacement: null }],
		continue: true,
	};
}
