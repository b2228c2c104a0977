/** Brings back the context from before the last summary or batch of folds, by appending entries. */
import {
	buildSessionProjection,
	type CompactionEntry,
	type ContextEditEntry,
	type SessionEntry,
} from "@earendil-works/pi-coding-agent";
import { isPlaceholder } from "../context/placeholder.ts";
import { type Branch, latestEdits, textOf } from "../context/view.ts";
import { onUndo } from "../machine/index.ts";
import { foldsIn } from "../storage/card-data.ts";
import { detailsOf, storedIn, supplementTo, VERSION } from "../storage/stored.ts";
import { evidenceOf } from "./assess.ts";
import { estimate } from "./cache.ts";
import { MAX_IMAGE_BYTES } from "./folds.ts";
import { observeHistory } from "./history.ts";
import { measureView } from "./measure.ts";
import type { Observation, Undo } from "./observation.ts";
import { toTokens } from "./profile.ts";
import { hasModel, type ModelScene, type Scene, stateFacts } from "./scene.ts";

/** Pi has no entry that ends a compaction, so one that keeps every message stands for none. */
const NO_SUMMARY = "Nothing is left out: the whole conversation follows.";

type Shrink = { id: string } & (
	| { what: "summary"; before: CompactionEntry | undefined }
	| { what: "folds"; handles: string[] }
);

export interface UndoPlan extends Undo {
	/** The most tokens that Pi leaves alone. */
	limit: number;
	fits: boolean;
}

/** Undefined when nothing is left to undo. */
export function planUndo(scene: ModelScene): UndoPlan | undefined {
	const { host, profile } = scene;
	const branch = host.branch();
	const now = measureView(host.view());
	const tokensBefore = estimate(scene, now.chars);
	for (const shrink of shrinksOn(branch).reverse()) {
		const drafts =
			shrink.what === "summary"
				? [earlierCompaction(branch, shrink.before, tokensBefore)]
				: unfolded(branch, shrink.handles);
		if (drafts.length === 0) continue;
		const then = measureView(buildSessionProjection([...branch, ...asEntries(drafts, host.leafId())]).entries);
		// A drafted compaction lacks the system prompt, which Pi copies into the stored one.
		const added = then.chars - then.fixedChars - (now.chars - now.fixedChars);
		const tokensAfter = tokensBefore + toTokens(profile, added);
		const limit = Math.min(profile.pi.threshold || Infinity, profile.window);
		const fits = tokensAfter <= limit && then.imageBytes <= MAX_IMAGE_BYTES;
		return { drafts, record: { undone: shrink.id, what: shrink.what, tokensBefore, tokensAfter }, limit, fits };
	}
	return undefined;
}

export function undoOutcome(scene: Scene, { fits }: UndoPlan): ReturnType<typeof onUndo>["outcome"] {
	return onUndo({ ...stateFacts(scene), fits }).outcome;
}

export function observeUndo(scene: Scene, plan: UndoPlan): Observation | undefined {
	if (!hasModel(scene)) return undefined;
	return {
		event: { type: "undo", fits: plan.fits },
		evidence: evidenceOf(scene, plan.record.tokensAfter),
		plan: { unshrink: plan },
		next: [observeHistory],
	};
}

/** Those that have not been undone, oldest first. */
function shrinksOn(branch: Branch): Shrink[] {
	const undone = new Set(branch.map((entry) => storedIn(entry, "thermos:undo")?.undone));
	const shrinks: Shrink[] = [];
	let inForce: CompactionEntry | undefined;
	for (const entry of branch) {
		const { id } = entry;
		const folds = foldsIn(entry)?.folds;
		if (folds) shrinks.push({ id, what: "folds", handles: folds.map(({ handle }) => handle) });
		if (entry.type !== "compaction") continue;
		// One with the same cut only adds to the summary before it.
		const cuts = !detailsOf(entry)?.restored && entry.firstKeptEntryId !== inForce?.firstKeptEntryId;
		if (cuts) shrinks.push({ id, what: "summary", before: inForce });
		inForce = entry;
	}
	return shrinks.filter(({ id }) => !undone.has(id));
}

function earlierCompaction(
	branch: Branch,
	before: CompactionEntry | undefined,
	tokensBefore: number,
): Undo["drafts"][number] {
	const { summary = NO_SUMMARY, firstKeptEntryId = branch[0]?.id ?? "", details } = before ?? {};
	const ours = (before && detailsOf(before)) ?? { version: VERSION, additionsAt: summary.length };
	const thermos = { ...ours, restored: true };
	const whole = summary + ((before && supplementTo(before.id, branch)) ?? "");
	return {
		type: "compaction",
		summary: whole,
		firstKeptEntryId,
		tokensBefore,
		details: { ...Object(details), thermos },
	};
}

/** An edit that another extension has made since then stands. */
function unfolded(branch: Branch, handles: readonly string[]): Undo["drafts"] {
	const edits = latestEdits(branch);
	const isFolded = (edit: ContextEditEntry | undefined): boolean => isPlaceholder(textOf(edit?.replacement?.content));
	return branch.flatMap((entry) => {
		if (entry.type !== "message" || entry.message.role !== "toolResult") return [];
		if (!handles.includes(entry.id) || !isFolded(edits.get(entry.id))) return [];
		return { type: "context_edit", targetId: entry.id, replacement: { content: entry.message.content } };
	});
}

/** The branch's next entries, for Pi to project before they are stored. */
function asEntries(drafts: Undo["drafts"], leafId: string | null): SessionEntry[] {
	return drafts.map((draft, index) => {
		const parentId = index === 0 ? leafId : `draft ${index - 1}`;
		return { ...draft, id: `draft ${index}`, parentId, timestamp: "" };
	});
}
