/** A summary's text with our additions, and the context that it leaves. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentSystemMessage } from "@earendil-works/pi-ai";
import { sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import { isValidCut } from "../context/cut.ts";
import type { Fold } from "../context/fold.ts";
import { type Additions, type ComposedSummary, composeSummary } from "../context/summary.ts";
import { lastSignature } from "../context/thinking.ts";
import { replacedChars, splitAt, turnsOf, type View } from "../context/view.ts";
import { type CompactionDetails, VERSION } from "../storage/stored.ts";
import { asShown } from "./hooked.ts";
import { keepRules } from "./keeping.ts";
import { workingSetOf } from "./kept.ts";
import { ceilingOf, fixedTokens } from "./limits.ts";
import { measure } from "./measure.ts";
import { toChars, toTokens } from "./profile.ts";
import type { ModelScene } from "./scene.ts";
import type { Forecast, Summary } from "./state.ts";

/** Of the room below the ceiling. With more, the next summary would be due after a few turns. */
const SUMMARY_SHARE = 0.5;
const KEPT_SHARE = 0.25;

/** What the additions are made from, for a summary of `replaced` characters that `kept` more follow. */
export function additionsFor(
	scene: ModelScene,
	{ replaced, kept }: { replaced: number; kept: number },
	focus: string | undefined,
): Additions {
	const { host, profile } = scene;
	const fixed = fixedTokens(scene);
	const room = toChars(profile, ceilingOf(profile, fixed, toTokens(profile, replaced + kept)) - fixed);
	return {
		...workingSetOf(scene, {
			messages: replaced + kept,
			recent: kept,
			other: toChars(profile, profile.learned.summaryTokens),
		}),
		...keepRules(scene, focus),
		branch: asShown(host.branch()),
		access: host.access(),
		readFile: host.readFile,
		protectedTools: profile.settings.protectedTools,
		maxChars: (room - kept) * SUMMARY_SHARE,
		maxKeptChars: room * KEPT_SHARE,
	};
}

export function compose(
	scene: ModelScene,
	cut: { view: View; firstKeptEntryId: string; narrative: string; focus?: string },
): { text: ComposedSummary; forecast: Forecast } {
	const { profile } = scene;
	const tailChars = measure(turnsOf(splitAt(cut.view, cut.firstKeptEntryId).kept)).chars;
	const sizes = { replaced: replacedChars(cut.view, cut.firstKeptEntryId), kept: tailChars };
	const text = composeSummary({ ...cut, ...additionsFor(scene, sizes, cut.focus) });
	const kept = toTokens(profile, text.summary.length - text.additionsAt + tailChars);
	return { text, forecast: { kept, lostUses: text.lostUses } };
}

/** The additions are made afresh each time, because files change and needs move on while a summary is held. */
export function composed(scene: ModelScene, summary: Summary): Summary {
	const { narrative, firstKeptEntryId, focus } = summary;
	const view = scene.host.view();
	if (!isValidCut(view, firstKeptEntryId)) throw new Error(`The context cannot be cut at entry ${firstKeptEntryId}`);
	const { text, forecast } = compose(scene, { view, firstKeptEntryId, narrative, focus });
	const { replaced, kept } = splitAt(view, firstKeptEntryId);
	const first = kept.flatMap((entry) => entry.messages).find(({ role }) => role !== "system");
	const anchor = first && {
		role: first.role,
		timestamp: first.timestamp,
		repeat: replaced.flatMap((entry) => entry.messages).filter((message) => isAt(message, first)).length,
	};
	return {
		...summary,
		text,
		forecast,
		anchor,
		keptThinking: summary.checkpoint === undefined ? undefined : lastSignature(turnsOf(kept)),
		savedChars: replacedChars(view, firstKeptEntryId) - text.summary.length,
	};
}

/** What a fold has taken out before the cut, the summary cannot take out again. */
export function afterFolds(summary: Summary, view: View, folds: readonly Fold[]): Summary {
	const replaced = new Set(splitAt(view, summary.firstKeptEntryId).replaced.map(({ sourceEntry }) => sourceEntry.id));
	const taken = folds.reduce((sum, fold) => sum + (replaced.has(fold.targetId) ? fold.savedChars : 0), 0);
	return { ...summary, savedChars: summary.savedChars - taken };
}

function isAt(message: AgentMessage, place: { role: string; timestamp: number }): boolean {
	return message.role === place.role && message.timestamp === place.timestamp;
}

/**
 * A request's messages as Pi will project them once the summary is stored, so that the next request extends this one.
 * Undefined if another extension took the first kept message out.
 */
export function overlay(
	messages: AgentMessage[],
	{ text, anchor, firstKeptEntryId }: Summary,
): AgentMessage[] | undefined {
	const first = anchor && messages.filter((message) => isAt(message, anchor))[anchor.repeat];
	if (!text || !first) return undefined;
	const head = sessionEntryToContextMessages({
		type: "compaction",
		id: "",
		parentId: null,
		timestamp: new Date().toISOString(),
		summary: text.summary,
		firstKeptEntryId,
		tokensBefore: 0,
		systemMessage: getCurrentSystemMessage(messages),
	});
	return [...head, ...messages.slice(messages.indexOf(first)).filter(({ role }) => role !== "system")];
}

export interface Compaction {
	summary: string;
	firstKeptEntryId: string;
	details: CompactionDetails;
}

export function compactionOf(held: Summary | undefined): Compaction {
	if (!held?.text) throw new Error("Expected a summary with its additions");
	const { text, firstKeptEntryId, checkpoint, keptThinking } = held;
	const { summary, additionsAt, readFiles, modifiedFiles } = text;
	const thermos = { version: VERSION, additionsAt, checkpoint, keptThinking } as const;
	return { summary, firstKeptEntryId, details: { readFiles, modifiedFiles, thermos } };
}
