/** All that the user sees in Pi. None of it reaches the model, and it only reads the engine, but for the commands. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { RECALL_TOOL_NAMES } from "../context/handles.ts";
import type { Engine } from "../extension/engine.ts";
import { COMPACTION_CARD, FOLD_CARD } from "../storage/stored.ts";
import { renderCard } from "./card-view.ts";
import { registerCommand } from "./command.ts";
import { FoldMarks } from "./fold-marks.ts";
import { recallRow } from "./recall-row.ts";
import { SessionUi } from "./session-ui.ts";

export interface Ui {
	open(engine: Engine, recallName: string): void;
	close(): Promise<void>;
}

/** Pi draws a resumed transcript before `session_start`, so the renderers work without an engine. */
export function installUi(pi: ExtensionAPI): Ui {
	const marks = new FoldMarks();
	let session: SessionUi | undefined;

	registerCommand(pi, () => session);
	pi.registerEntryRenderer(COMPACTION_CARD, renderCard);
	pi.registerEntryRenderer(FOLD_CARD, renderCard);
	pi.registerToolRenderer((name, next) => {
		// The recall tool is registered only when the session starts.
		const renderers = next() ?? (RECALL_TOOL_NAMES.some((ours) => ours === name) ? recallRow : undefined);
		return renderers && marks.wrap(name, renderers);
	});
	pi.on("session_tree", (_event, ctx) => marks.load(ctx.sessionManager.getBranch()));

	return {
		open(engine, recallName) {
			session = new SessionUi(engine, recallName);
			if (engine.ctx.mode !== "tui") return;
			marks.load(engine.ctx.sessionManager.getBranch());
			engine.journal.subscribe((record) => {
				const folded = record.kind === "step" && record.effects.some(({ type }) => type === "commitFolds");
				if (folded) marks.add(engine.turn?.foldCard?.folds ?? []);
			});
		},
		async close() {
			const closing = session;
			session = undefined;
			await closing?.close();
		},
	};
}
