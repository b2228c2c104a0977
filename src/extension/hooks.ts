/** Connects Pi's hooks to the engine of the session that is open. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Payload } from "../providers/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { installUi } from "../ui/index.ts";
import { recallRow } from "../ui/recall-row.ts";
import { onCompact, onCompacted } from "./asks.ts";
import { onPiRefresh, onWarmer } from "./breaks.ts";
import type { Engine } from "./engine.ts";
import { notify } from "./notify.ts";
import { purgeRecallFiles, serveRecallFiles } from "./recall-files.ts";
import { registerRecall } from "./recall-tool.ts";
import { closeSession, lookForRivals, onModelSwitch, onRunEnd, onTreeJump, openSession } from "./session.ts";
import { closeTurn, onPayload, onReply, onRequest } from "./turns.ts";

export function install(pi: ExtensionAPI): void {
	let engine: Engine | undefined;
	const enter = <T>(work: (engine: Engine) => T): T | undefined => {
		const open = engine;
		return open?.enter(() => work(open));
	};
	const enterAsync = <T>(work: (engine: Engine) => Promise<T>): Promise<T | undefined> | undefined =>
		enter((open) => work(open).catch((error) => void open.report(error)));

	const ui = installUi(pi);
	const close = async (): Promise<void> => {
		const closing = engine;
		engine = undefined;
		await Promise.all([closing && closeSession(closing), ui.close()]);
	};

	pi.on("session_start", async (_event, ctx) => {
		await close();
		try {
			const recallName = registerRecall(pi, recallRow);
			engine = openSession(pi, ctx, recallName);
			ui.open(engine, recallName);
			void enterAsync(purgeRecallFiles);
		} catch (error) {
			notify(ctx, `pi-thermos could not start, so Pi works as it does without it: ${safeError(error)}`, "warning");
		}
	});
	pi.on("session_shutdown", close);

	// An extension that loads after us may register its tools and commands only when the session starts.
	pi.on("before_agent_start", () => enter((open) => void (open.turn ?? lookForRivals(open))));
	pi.on("context_with_system", (event) => ({ messages: enter((open) => onRequest(open, event.messages)) }));
	pi.on("before_provider_request", (event) => enterAsync((open) => onPayload(open, event.payload as Payload)));
	pi.on("provider_stream_event", ({ data }) => {
		const turn = engine?.turn;
		if (turn) turn.longWrites = turn.profile.provider.longWritesIn(data) ?? turn.longWrites;
	});
	pi.on("message_end", ({ message }) => {
		if (message.role === "assistant") enter((open) => onReply(open, message));
	});
	pi.on("tool_call", async (event, ctx) => {
		await serveRecallFiles(event, ctx).catch((error) => engine?.report(error));
	});
	pi.on("agent_end", () => void enter(closeTurn));
	pi.on("agent_settled", () => enter(onRunEnd));

	pi.on("cache_warming_decision", () => (enter(onWarmer) ? { action: "stop" } : undefined));
	pi.on("after_provider_response", ({ status }) => {
		const turn = engine?.turn;
		const startedAt = turn?.piRefreshAt;
		if (!turn || startedAt === undefined) return;
		turn.piRefreshAt = undefined;
		if (status < 400) enter((open) => onPiRefresh(open, startedAt));
	});

	pi.on("session_before_compact", (event) => engine && onCompact(engine, event));
	pi.on("session_compact", (event) => enter((open) => onCompacted(open, event.compactionEntry)));
	pi.on("model_select", () => enter(onModelSwitch));
	pi.on("session_tree", () => enter(onTreeJump));
}
