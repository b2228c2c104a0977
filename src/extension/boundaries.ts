/**
 * The hooks that change Pi by being there, registered only while they have something to do. A handler on a boundary
 * makes Pi rebuild its context at every turn, which takes time in a long session and silently stops Pi's own warmer.
 * One on `session_compact_failed` delays Pi's clean-up, which then breaks a `/compact` that interrupted another.
 */
import type { AgentBeforeSettleEvent, BoundaryResult, TurnEndEvent } from "@earendil-works/pi-coding-agent";
import { observeCompacted } from "../engine/compaction.ts";
import { observeBoundary, observeTurnLeft } from "../engine/request.ts";
import { isWithPi } from "../engine/scene.ts";
import type { Port } from "./port.ts";

/** Returns the function that brings the registrations in line with the session's state. */
export function onPiBoundaries(port: Port): () => void {
	const { pi } = port;
	const turnEnd = registration(() => pi.on("turn_end", (event) => storeDrafts(port, event)));
	const beforeSettle = registration(() => pi.on("agent_before_settle", (event) => resend(port, event)));
	const compactFailed = registration(() =>
		pi.on("session_compact_failed", () => void port.take(observeCompacted, undefined)),
	);
	return () => {
		const scene = port.scene();
		const { work, folding, asked, turnOpen } = scene.position;
		turnEnd(work === "committing.staged" || folding || (asked && turnOpen));
		beforeSettle(scene.state.turn?.resend === true);
		compactFailed(isWithPi(scene));
	};
}

function registration(register: () => () => void): (wanted: boolean) => void {
	let remove: (() => void) | undefined;
	return (wanted) => {
		if (wanted) remove ??= register();
		else {
			remove?.();
			remove = undefined;
		}
	};
}

/** What a handler returns replaces the drafts of the handlers before it. */
function storeDrafts(port: Port, { entries }: TurnEndEvent): BoundaryResult {
	const edited = new Set(entries.flatMap((draft) => (draft.type === "context_edit" ? draft.targetId : [])));
	const { drafts } = port.dispatch(observeBoundary, true);
	port.announcer.expectDrafts();
	// The latest edit of an entry wins, and another extension's must stand.
	return {
		entries: [...entries, ...drafts.filter((draft) => draft.type !== "context_edit" || !edited.has(draft.targetId))],
	};
}

/** Takes the refused reply out of the context, as Pi does before a retry of its own, and lets the run go on. */
function resend(port: Port, { entries, context }: AgentBeforeSettleEvent): BoundaryResult | undefined {
	port.take(observeTurnLeft);
	const last = context.contextEntries.findLast(({ messages }) => messages.length > 0);
	const reply = last?.messages.at(-1);
	if (!last || reply?.role !== "assistant" || reply.stopReason !== "error") return undefined;
	return {
		entries: [...entries, { type: "context_edit", targetId: last.sourceEntry.id, replacement: null }],
		continue: true,
	};
}
