/** Follows the branch as it grows. It reads only the new entries, so its cost does not grow with the session. */
import type { CompactionEntry, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { isPlaceholder } from "../context/placeholder.ts";
import { textOf } from "../context/view.ts";
import { detailsOf } from "../storage/stored.ts";

type Sessions = ExtensionContext["sessionManager"];

export class HistoryWatch {
	/** The newest compaction on the branch. */
	compaction: CompactionEntry | undefined;
	/** The leaf when the latest request was built. What comes after it has not been sent. */
	requestLeaf: string | null = null;
	readonly #sessions: Sessions;
	#leaf: string | null = null;

	constructor(sessions: Sessions) {
		this.#sessions = sessions;
		this.catchUp();
		this.requestLeaf = this.#leaf;
	}

	/** The entries after `id`, oldest first; undefined when `id` is not on the branch. */
	after(id: string | null): SessionEntry[] | undefined {
		const entries: SessionEntry[] = [];
		for (let next = this.#sessions.getLeafId(); next !== id; ) {
			const entry = next === null ? undefined : this.#sessions.getEntry(next);
			if (!entry) return undefined;
			entries.push(entry);
			next = entry.parentId;
		}
		return entries.reverse();
	}

	/** Whether someone else changed what was already sent, since the last call. */
	catchUp(): boolean {
		const added = this.after(this.#leaf);
		this.#leaf = this.#sessions.getLeafId();
		if (!added) this.compaction = undefined;
		this.compaction =
			(added ?? this.#sessions.getBranch()).findLast((entry) => entry.type === "compaction") ?? this.compaction;
		return !added || added.some((entry) => isForeignChange(entry) && !this.#editsUnsent(entry));
	}

	/** Pi itself removes a failed reply with an edit before it retries. */
	#editsUnsent(entry: SessionEntry): boolean {
		return (
			entry.type === "context_edit" && (this.after(this.requestLeaf) ?? []).some(({ id }) => id === entry.targetId)
		);
	}
}

export function isForeignChange(entry: SessionEntry): boolean {
	if (entry.type === "compaction") return detailsOf(entry) === undefined;
	return entry.type === "context_edit" && !isPlaceholder(textOf(entry.replacement?.content));
}
