/** All that the user sees in Pi. None of it reaches the model, and a session changes only through its own `dispatch`. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { RECALL_TOOL_NAMES } from "../context/recall/details.ts";
import type { OpenSession } from "../extension/open-session.ts";
import { COMPACTION_CARD, FOLD_CARD } from "../storage/stored.ts";
import { renderCard, renderUndo } from "./card-view.ts";
import { complete, runCommand } from "./command.ts";
import { FoldMarks } from "./fold-marks.ts";
import { recallRow } from "./recall-row.ts";
import { Session } from "./session.ts";

export interface Ui {
	open(open: OpenSession): void;
	close(open: OpenSession): Promise<void>;
}

/** Pi draws a resumed transcript before `session_start`, so the renderers work without a session. */
export function installUi(pi: ExtensionAPI, of: (ctx: ExtensionContext) => OpenSession | undefined): Ui {
	const sessions = new Map<OpenSession | undefined, Session>();
	const marks = new FoldMarks();
	// Pi names no session to a completion or a renderer. Both belong to the one in the terminal.
	const onScreen = (): Session | undefined => {
		const all = [...sessions.values()];
		return all.findLast(({ mode }) => mode === "tui") ?? all.at(-1);
	};

	pi.registerCommand("thermos", {
		description: "What fills the context, what happens next, and what was saved",
		getArgumentCompletions: (typed) => complete(typed, onScreen()),
		handler: (typed, ctx) => runCommand(typed, ctx, sessions.get(of(ctx))),
	});
	pi.registerEntryRenderer(COMPACTION_CARD, renderCard);
	pi.registerEntryRenderer(FOLD_CARD, renderCard);
	pi.registerEntryRenderer("thermos:undo", renderUndo);
	pi.registerToolRenderer((name, next) => {
		// The recall tool is registered only when the session starts.
		const renderers = next() ?? (RECALL_TOOL_NAMES.some((ours) => ours === name) ? recallRow : undefined);
		return renderers && marks.wrap(name, renderers);
	});

	return {
		open(open) {
			const session = new Session(pi, open);
			sessions.set(open, session);
			if (session.mode !== "tui") return;
			const mark = (): void => void (open.closed || marks.follow(open.follower.context(false)));
			open.watchers.add(mark);
			mark();
		},
		async close(open) {
			const session = sessions.get(open);
			sessions.delete(open);
			await session?.close();
		},
	};
}
