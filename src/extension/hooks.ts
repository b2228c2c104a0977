/** Turns each of Pi's hooks into an input of the session that it is called for. Sessions may share one extension. */
import type {
	ExtensionAPI,
	ExtensionContext,
	SessionBeforeCompactEvent,
	SessionBeforeCompactResult,
} from "@earendil-works/pi-coding-agent";
import { recall } from "../context/recall/recall.ts";
import { historyAsShown } from "../context/sendable.ts";
import { packageFile } from "../files/package.ts";
import { roomForRecall } from "../session/preview.ts";
import { isWithPi, type State } from "../session/state.ts";
import { safeError } from "../storage/decision-log.ts";
import { installUi } from "../ui/index.ts";
import { notify } from "../ui/notify.ts";
import { recallRow } from "../ui/recall-row.ts";
import { isOurEvent } from "./backstage.ts";
import { Follower } from "./host.ts";
import { branchOf, type Opened, openSession } from "./lifetime.ts";
import { serveRecallFiles } from "./recall-files.ts";
import { registerRecall } from "./recall-tool.ts";

export function install(pi: ExtensionAPI): void {
	if (isSecondCopy(pi)) return;
	const sessions = new Map<ExtensionContext["sessionManager"], Opened>();
	const of = (ctx: ExtensionContext): Opened | undefined => sessions.get(ctx.sessionManager);
	const ui = installUi(pi, (ctx) => of(ctx)?.open);
	const nameRecall = registerRecall(pi, (args, ctx) => answerRecall(args, ctx, of(ctx)), recallRow);
	const syncHooks = onDemandHooks(pi, sessions);
	let asks = 0;

	const close = async (ctx: ExtensionContext, exits: boolean): Promise<void> => {
		const opened = of(ctx);
		sessions.delete(ctx.sessionManager);
		if (opened) await Promise.all([opened.close(exits), ui.close(opened.open)]);
	};
	pi.on("session_start", async (event, ctx) => {
		await close(ctx, false);
		const { sessionManager } = ctx;
		try {
			const opened = openSession(ctx, event, () => void (sessions.delete(sessionManager) && ui.close(opened.open)));
			sessions.set(sessionManager, opened);
			opened.open.watchers.add(syncHooks);
			ui.open(opened.open);
		} catch (error) {
			notify(ctx, `pi-thermos could not start, so Pi works as it does without it: ${safeError(error)}`, "warning");
		}
	});
	// The first hook after everyone's `session_start`.
	pi.on("resources_discover", (_, ctx) => {
		nameRecall({ getAllTools: () => pi.getAllTools(), getActiveToolNames: () => pi.getActiveTools() });
		of(ctx)?.run.lookAround();
	});
	pi.on("session_shutdown", ({ reason }, ctx) => close(ctx, reason === "quit"));
	pi.on("model_select", (_, ctx) => withBranch(of(ctx), "switched"));
	// The ledger follows one branch, so it reads this one to its end before that is left.
	pi.on("session_before_tree", (_, ctx) => void of(ctx)?.open.ledger.totals(Date.now()));
	pi.on("session_tree", (_, ctx) => withBranch(of(ctx), "jumped"));

	// A request itself reaches `Run` through `Backstage`, before and after every other extension's hooks.
	pi.on(
		"before_provider_headers",
		({ headers }, ctx) => ctx.model && of(ctx)?.open.side.headers.keep(ctx.model, headers),
	);
	// Pi runs payload hooks only if there is one.
	pi.on("before_provider_request", () => {});
	pi.on("after_provider_response", ({ status, headers }, ctx) => of(ctx)?.run.onResponse(status, headers));
	pi.on("provider_stream_event", ({ data }, ctx) => of(ctx)?.run.onStreamEvent(data));
	pi.on("message_end", ({ message }, ctx) =>
		message.role === "assistant" ? of(ctx)?.run.onReply(message) : undefined,
	);
	pi.on("tool_call", async (event, ctx) => {
		const open = ctx.sessionManager.getSessionFile() ? of(ctx)?.open : undefined;
		if (open) await serveRecallFiles(event, () => open.follower.context()).catch((error) => open.report(error));
	});
	pi.on("agent_settled", (_, ctx) => of(ctx)?.run.onEnd());
	pi.on("cache_warming_decision", ({ action }, ctx) =>
		of(ctx)?.run.onWarmer(action === "warm") ? { action: "stop" } : undefined,
	);

	pi.on("session_before_compact", (event, ctx) =>
		isOurEvent(event) ? undefined : askForCompaction(of(ctx), ++asks, event),
	);
	pi.on(
		"session_compact",
		(event, ctx) => void (isOurEvent(event) || of(ctx)?.open.dispatch({ type: "compacted", landed: true })),
	);

	// For other extensions and scripts: the figures of `/thermos` for the newest session, in its model's unit.
	pi.events.on("thermos:totals", (request) => {
		const open = [...sessions.values()].at(-1)?.open;
		if (!open) return;
		const { tariff } = open.models.selected();
		const { spent, baseline, allowance } = open.ledger.standing(tariff, Date.now());
		Object(request).reply?.({ unit: tariff.unit, spent, baseline, allowance });
	});
}

/** Two copies would each refresh and summarize, and Pi would number their commands. So the second does nothing but say so. */
function isSecondCopy(pi: ExtensionAPI): boolean {
	const here = packageFile("");
	let first: string | undefined;
	pi.events.emit("thermos:loaded", (place: string) => {
		first ??= place;
	});
	if (first === undefined) pi.events.on("thermos:loaded", (reply) => (reply as (place: string) => void)(here));
	else
		pi.on("session_start", (_, ctx) =>
			notify(ctx, `pi-thermos is installed twice. The copy in ${first} runs; remove the one in ${here}.`, "warning"),
		);
	return first !== undefined;
}

function withBranch(opened: Opened | undefined, type: "switched" | "jumped"): void {
	if (type === "jumped") opened?.run.forgetMasks();
	opened?.open.dispatch({ type, branch: branchOf(opened.open) });
}

function answerRecall(
	args: Parameters<typeof recall>[1],
	ctx: ExtensionContext,
	opened: Opened | undefined,
): ReturnType<typeof recall> {
	if (!opened)
		return recall(new Follower(ctx.sessionManager).context(false), args, { room: Infinity, hasChanged: () => false });
	const { open } = opened;
	const world = open.look();
	return recall(world.context, args, {
		room: roomForRecall(open.state, world),
		hasChanged: (piece) => open.files.hasChanged(piece),
	});
}

/** One of the statechart's answers resolves this, at once or when a job has ended. */
async function askForCompaction(
	opened: Opened | undefined,
	id: number,
	event: SessionBeforeCompactEvent,
): Promise<SessionBeforeCompactResult | undefined> {
	const { open } = opened ?? {};
	const { reason, preparation, signal, customInstructions } = event;
	await open?.models.lookAtIdentity(open.follower.context()).catch((error) => open.report(error));
	if (!open || open.closed) return undefined;
	// Should Pi write the summary, even while we are off, it is to read what the model was shown.
	open.guarded(() => Object.assign(preparation, historyAsShown(preparation, open.follower.context())));
	const answer = open.effects.answerTo(id);
	open.dispatch({ type: "compact", id, reason, preparation, focus: customInstructions?.trim() || undefined });
	const abort = (): void => void open.dispatch({ type: "aborted", id });
	if (signal.aborted) abort();
	else signal.addEventListener("abort", abort, { once: true });
	return answer;
}

/**
 * The hooks that change Pi by being there, registered only while a session has something for them to do. A handler on a
 * boundary makes Pi rebuild its context at every turn, which takes time and silently stops its own warmer. One on
 * `session_compact_failed` delays Pi's clean-up, which then breaks a `/compact` that interrupted another.
 */
function onDemandHooks(
	pi: ExtensionAPI,
	sessions: ReadonlyMap<ExtensionContext["sessionManager"], Opened>,
): () => void {
	const of = (ctx: ExtensionContext): Opened | undefined => sessions.get(ctx.sessionManager);
	const hooks: { isWanted(state: State): boolean; register(): () => void; remove?: () => void }[] = [
		{
			isWanted: ({ turn, position }) => position.turnOpen && turn?.wantsBoundary === true,
			register: () => pi.on("turn_end", (event, ctx) => of(ctx)?.run.onTurnEnd(event)),
		},
		{
			isWanted: ({ turn, position }) => position.running && turn?.failure !== undefined,
			register: () => pi.on("agent_before_settle", (event, ctx) => of(ctx)?.run.onSettling(event)),
		},
		{
			isWanted: isWithPi,
			register: () =>
				pi.on("session_compact_failed", (_, ctx) => void of(ctx)?.open.dispatch({ type: "compacted", landed: false })),
		},
	];
	return () => {
		for (const hook of hooks) {
			const isWanted = sessions.values().some(({ open }) => hook.isWanted(open.state));
			if (!isWanted) hook.remove?.();
			hook.remove = isWanted ? (hook.remove ?? hook.register()) : undefined;
		}
	};
}
