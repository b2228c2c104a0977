/** Turns each of Pi's hooks into inputs for the loop of the session that is open. */
import { once } from "node:events";
import { statSync } from "node:fs";
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import {
	type ExtensionAPI,
	type ExtensionContext,
	getAgentDir,
	type SessionBeforeCompactEvent,
	type SessionBeforeCompactResult,
	type SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { observeWarmer } from "../engine/breaks.ts";
import { observeAbort, observeCompacted, observeCompaction, observeOverruling } from "../engine/compaction.ts";
import { observeForeign } from "../engine/foreign.ts";
import { observeHookedMessages, observeLastWord } from "../engine/hooked.ts";
import { warn } from "../engine/observation.ts";
import { observeOthers } from "../engine/preferences.ts";
import { observeHeldSummary, observeLastRequest } from "../engine/recovery.ts";
import { observeResponse } from "../engine/reply.ts";
import { observeBoundary, observeRequest, observeTurnLeft } from "../engine/request.ts";
import * as session from "../engine/session.ts";
import { waitsForSummary } from "../engine/threshold.ts";
import type { Payload } from "../providers/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { loadSettings } from "../storage/settings.ts";
import { installUi } from "../ui/index.ts";
import { notify } from "../ui/notify.ts";
import { recallRow } from "../ui/recall-row.ts";
import { Loop } from "./loop.ts";
import { Neighbours, type Surround } from "./neighbours.ts";
import { findOtherManagers } from "./other-managers.ts";
import { purgeRecallFiles, serveRecallFiles } from "./recall-files.ts";
import { freeRecallName, registerRecall } from "./recall-tool.ts";
import { TurnWire } from "./turn-wire.ts";

// For `npm run bench:overhead`, which times its steps.
export { Neighbours };

export function install(pi: ExtensionAPI): void {
	const ui = installUi(pi);
	let loop: Loop | undefined;
	let wire: TurnWire | undefined;
	let compactions = 0;
	let recallName = "";
	let removeHook: (() => void) | undefined;
	const guarded = <T>(work: Promise<T> | undefined): Promise<T | undefined> | undefined =>
		work?.catch((error) => void loop?.report(error));

	const close = async (exits: boolean): Promise<void> => {
		const closing = loop;
		loop = wire = undefined;
		removeHook?.();
		await Promise.all([closing && closeSession(closing, exits), ui.close()]);
		closing?.neighbours.close();
	};
	/** Returns the messages that the request goes out on: Pi's, or those with a summary or folds laid over them. */
	const beginTurn = (messages: AgentMessage[]): AgentMessage[] => {
		if (!loop) return messages;
		loop.dispatch(observeBoundary);
		loop.take(observeTurnLeft);
		loop.take(observeForeign);
		loop.take(observeLastWord);
		loop.take(observeRequest, messages);
		const { turn, cache } = loop.scene().state;
		wire = turn && cache.last && new TurnWire(loop, turn, cache.last.tier);
		return (wire && cache.last?.transcript?.messages) ?? messages;
	};
	const steps: Surround = {
		beforeMessages: beginTurn,
		afterMessages: (messages) => loop?.take(observeHookedMessages, messages),
		afterPayload: (payload, before) => wire?.onHooked(payload as Payload, before),
		report: (error) => loop?.report(error),
	};

	pi.on("session_start", async (event, ctx) => {
		await close(false);
		try {
			recallName = freeRecallName(pi);
			loop = openSession(pi, ctx, event, () => recallName);
			if (!loop.neighbours.surround(steps)) {
				removeHook = pi.on("context_with_system", ({ messages }) => ({ messages: beginTurn(messages) }));
			}
			ui.open(loop);
			void guarded(purgeRecallFiles());
		} catch (error) {
			notify(ctx, `pi-thermos could not start, so Pi works as it does without it: ${safeError(error)}`, "warning");
		}
	});
	// The first hook after everyone's `session_start`.
	pi.on("resources_discover", () => {
		recallName = registerRecall(pi, recallRow);
	});
	pi.on("session_shutdown", ({ reason }) => close(reason === "quit"));
	pi.on("model_select", () => void loop?.take(session.observeModelSwitch));
	// The ledger follows one branch, so it reads this one to its end before that is left.
	pi.on("session_before_tree", () => void loop?.ledger.totals(Date.now()));
	pi.on("session_tree", () => void loop?.take(session.observeTreeJump));

	// One turn, in the order in which Pi calls its hooks. `beginTurn` runs after `turn_start`, and boundaries.ts
	// has `turn_end`.
	pi.on("before_agent_start", async () => {
		// An extension that loads after us may register its tools and commands only when the session starts.
		if (!wire) loop?.take((scene) => observeOthers(scene, findOtherManagers(pi)));
		await guarded(loop?.host.lookAtKey());
	});
	pi.on("turn_start", async (_, { signal }) => {
		await guarded(loop?.announcer.announceStored());
		await guarded(loop && makeRoom(loop, signal));
	});
	pi.on("before_provider_headers", ({ headers }, { model }) =>
		guarded(model && loop?.side.headers.keep(model, headers)),
	);
	pi.on("before_provider_request", ({ payload }) =>
		loop?.neighbours.isHookingOurs() ? undefined : guarded(wire?.edit(payload as Payload)),
	);
	pi.on("after_provider_response", ({ status }) => wire?.onResponse(status));
	pi.on("provider_stream_event", ({ data }) => wire?.onStreamEvent(data));
	pi.on("message_end", async ({ message: reply }) => {
		if (reply.role !== "assistant" || !wire) return;
		loop?.take(observeResponse, { reply, metering: wire.metering, additions: wire.editor ?? {} });
		await guarded(loop?.announcer.announceStaged(reply));
	});
	pi.on("tool_call", (event, ctx) => guarded(serveRecallFiles(event, ctx).then(() => undefined)));
	pi.on("agent_end", async () => {
		loop?.dispatch(observeBoundary);
		await guarded(loop?.announcer.announceStored());
	});
	pi.on("agent_settled", () => {
		loop?.dispatch(observeBoundary);
		loop?.take(session.observeRunEnd);
		ui.update();
		if (loop) void save(loop);
	});
	pi.on("cache_warming_decision", () => (loop?.take(observeWarmer).stopWarmer ? { action: "stop" } : undefined));

	pi.on("session_before_compact", (event) => loop && askForCompaction(loop, ++compactions, event));
	pi.on("session_compact", (event) => {
		if (!loop || loop.neighbours.isOurAnnouncement(event)) return;
		loop.take(observeOverruling, event.compactionEntry);
		loop.take(observeCompacted, event.compactionEntry);
		loop.take(observeForeign);
	});

	// For other extensions and scripts: the figures of `/thermos`, in the selected model's unit.
	pi.events.on("thermos:totals", (request) => {
		const tariff = loop?.scene().profile?.tariff;
		if (!loop || !tariff) return;
		const { spent, baseline, allowance } = loop.ledger.standing(tariff, Date.now());
		Object(request).reply?.({ unit: tariff.unit, spent, baseline, allowance });
	});
}

function openSession(
	pi: ExtensionAPI,
	ctx: ExtensionContext,
	{ reason, previousSessionFile }: SessionStartEvent,
	recallName: () => string,
): Loop {
	const agentDir = getAgentDir();
	const { settings, problems } = loadSettings(agentDir, { cwd: ctx.cwd, trusted: ctx.isProjectTrusted() });
	const loop = new Loop({ pi, ctx, agentDir, settings, recallName, neighbours: new Neighbours(ctx) });
	// A fork shares its parent's prefix, which the parent's last request renewed.
	const parent = reason === "fork" && previousSessionFile && statSync(previousSessionFile, { throwIfNoEntry: false });
	loop.take(() => ({ chores: problems.map((problem) => warn(problem)) }));
	loop.take(session.observeOpening, ctx.sessionManager.getEntries());
	loop.take((scene) => observeOthers(scene, findOtherManagers(pi)));
	loop.take(observeLastRequest, parent ? Math.min(parent.mtimeMs, Date.now()) : undefined);
	loop.take(observeHeldSummary);
	return loop;
}

async function closeSession(loop: Loop, exits: boolean): Promise<void> {
	const { finishing } = loop.dispatch(session.observeClosing, exits);
	if (finishing) {
		// Our timers never keep the process alive, and this wait has to.
		const alive = setInterval(() => {}, 1000);
		await finishing.finally(() => clearInterval(alive));
		loop.take(session.observeClosing, false);
	}
	loop.take(session.observeLeaving);
	loop.take(session.observeShutdown);
	await save(loop);
	await loop.log.file.flush();
}

async function makeRoom(loop: Loop, signal: AbortSignal | undefined): Promise<void> {
	if (signal?.aborted || !waitsForSummary(loop.scene())) return;
	await Promise.race([loop.effects.jobEnded(), ...(signal ? [once(signal, "abort")] : [])]);
}

async function save(loop: Loop): Promise<void> {
	await Promise.all([loop.learned.flush(), loop.allSessions.save(Date.now()).catch((error) => loop.report(error))]);
}

/** The effect `answer`, `decline`, `delegate` or `standAside` resolves this, at once or when a job has ended. */
function askForCompaction(
	loop: Loop,
	id: number,
	event: SessionBeforeCompactEvent,
): Promise<SessionBeforeCompactResult | undefined> {
	const answer = loop.effects.nextAnswer();
	// Pi compacts by itself only between turns. A manual compaction can overlap another extension's run.
	if (event.reason !== "manual") loop.dispatch(observeBoundary);
	loop.dispatch(observeCompaction, id, event);
	const abort = (): void => void loop.take(observeAbort, id, event.branchEntries.at(-1)?.id ?? null);
	if (event.signal.aborted) abort();
	else event.signal.addEventListener("abort", abort, { once: true });
	return answer;
}
