/** All that the user sees in Pi. None of it reaches the model, and it only reads the engine, but for the commands. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { RECALL_TOOL_NAMES } from "../context/handles.ts";
import { COMPACTION_CARD, FOLD_CARD } from "../storage/stored.ts";
import { renderCard, renderUndo } from "./card-view.ts";
import { registerCommand } from "./command.ts";
import { FoldMarks } from "./fold-marks.ts";
import { recallRow } from "./recall-row.ts";
import type { Session } from "./session.ts";
import { SessionUi } from "./session-ui.ts";

export interface Ui {
	open(session: Session): void;
	/** For what changes the footer without a record in the log. */
	update(): void;
	close(): Promise<void>;
}

/** Pi draws a resumed transcript before `session_start`, so the renderers work without a session. */
export function installUi(pi: ExtensionAPI): Ui {
	const marks = new FoldMarks();
	let open: SessionUi | undefined;

	registerCommand(pi, () => open);
	pi.registerEntryRenderer(COMPACTION_CARD, renderCard);
	pi.registerEntryRenderer(FOLD_CARD, renderCard);
	pi.registerEntryRenderer("thermos:undo", renderUndo);
	pi.registerToolRenderer((name, next) => {
		// The recall tool is registered only when the session starts.
		const renderers = next() ?? (RECALL_TOOL_NAMES.some((ours) => ours === name) ? recallRow : undefined);
		return renderers && marks.wrap(name, renderers);
	});
	pi.on("session_tree", (_event, ctx) => marks.load(ctx.sessionManager.getBranch()));

	return {
		open(session) {
			open = new SessionUi(session);
			if (session.ctx.mode !== "tui") return;
			marks.load(session.ctx.sessionManager.getBranch());
			session.log.subscribe((record) => {
				const did = (effect: string): boolean =>
					record.kind === "step" && record.effects.some(({ type }) => type === effect);
				if (did("commitFolds")) marks.add(session.scene().state.turn?.foldCard?.folds ?? []);
				// A step is logged before it is carried out.
				if (did("unshrink")) queueMicrotask(() => marks.load(session.ctx.sessionManager.getBranch()));
			});
		},
		update: () => open?.footer.updateSoon(),
		async close() {
			const closing = open;
			open = undefined;
			await closing?.close();
		},
	};
}
