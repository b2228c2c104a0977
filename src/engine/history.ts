/** Follows the branch as it grows. It reads only the new entries, so its cost does not grow with the session. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { isPlaceholder } from "../context/placeholder.ts";
import { textOf, type View } from "../context/view.ts";
import { cardIn, wasStaged } from "../storage/card-data.ts";
import { detailsOf, storedIn } from "../storage/stored.ts";
import { markEdited } from "./cache.ts";
import type { Observation } from "./observation.ts";
import type { Scene } from "./scene.ts";
import { type History, NEW_STATE } from "./state.ts";

/** Tells the statechart when someone else has changed what was already sent. */
export function observeHistory(scene: Scene): Observation | undefined {
	const { host, state } = scene;
	if (host.leafId() === state.history.leafId) return undefined;
	const added = host.after(state.history.leafId);
	const history = caughtUp(scene, added);
	if (added?.every((entry) => !isForeignChange(entry) || editsUnsent(scene, entry))) return { seen: { history } };
	return { event: { type: "invalidate", cause: "history_edited" }, seen: { history, cache: markEdited(state.cache) } };
}

export function caughtUp({ host, state }: Scene, added = host.after(state.history.leafId)): History {
	const start = added ? state.history : { ...NEW_STATE.history, requestLeaf: state.history.requestLeaf };
	return { ...(added ?? host.branch()).reduce(withEntry, start), leafId: host.leafId() };
}

function withEntry(history: History, entry: SessionEntry): History {
	const { lastReplyAt } = history;
	if (entry.type === "message") {
		return entry.message.role === "assistant" ? { ...history, lastReplyAt: entry.message.timestamp } : history;
	}
	if (entry.type === "compaction")
		return { ...history, compaction: entry, supplement: undefined, rewrittenAt: lastReplyAt + 1, restored: undefined };
	const undo = storedIn(entry, "thermos:undo");
	if (undo) return { ...history, rewrittenAt: lastReplyAt + 1, restored: undo.tokensAfter };
	const supplement = storedIn(entry, "thermos:supplement")?.text;
	if (supplement !== undefined) return { ...history, supplement };
	if (storedIn(entry, "thermos:unbound")) return { ...history, rewrittenAt: lastReplyAt + 1, unbound: true };
	// The last reply was already written on what such a card stands for.
	const card = cardIn(entry);
	return card && wasStaged(card) ? { ...history, rewrittenAt: lastReplyAt, restored: undefined } : history;
}

/** Pi itself removes a failed reply with an edit before it retries. */
function editsUnsent({ host, state }: Scene, entry: SessionEntry): boolean {
	const unsent = entry.type === "context_edit" ? host.after(state.history.requestLeaf) : [];
	return entry.type === "context_edit" && (unsent ?? []).some(({ id }) => id === entry.targetId);
}

export function isForeignChange(entry: SessionEntry): boolean {
	if (entry.type === "compaction") return detailsOf(entry) === undefined;
	return entry.type === "context_edit" && !isPlaceholder(textOf(entry.replacement?.content));
}

/** The context without a turn that is still open: a request may not hold a call that has no result. */
export function closedView({ host, position, state }: Scene): View {
	const open = new Set(position.turnOpen ? host.after(state.history.requestLeaf)?.map(({ id }) => id) : []);
	return host.view().filter(({ sourceEntry }) => !open.has(sourceEntry.id));
}
