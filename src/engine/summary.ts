/** A summary's text with our additions, and the context that it leaves. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentSystemMessage } from "@earendil-works/pi-ai";
import { sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import { isValidCut } from "../context/cut.ts";
import { type ComposedSummary, composeSummary } from "../context/summary.ts";
import { lastSignature } from "../context/thinking.ts";
import { replacedChars, splitAt, turnsOf, type View } from "../context/view.ts";
import { type CompactionDetails, VERSION } from "../storage/stored.ts";
import { workingSetOf } from "./assess.ts";
import { measure } from "./measure.ts";
import { toTokens } from "./profile.ts";
import type { ModelScene } from "./scene.ts";
import type { Forecast, Summary } from "./state.ts";

export function compose(
	scene: ModelScene,
	cut: { view: View; firstKeptEntryId: string; narrative: string },
): { text: ComposedSummary; forecast: Forecast } {
	const { host, profile } = scene;
	const tailChars = measure(turnsOf(splitAt(cut.view, cut.firstKeptEntryId).kept)).chars;
	const text = composeSummary({
		...cut,
		...workingSetOf(scene, replacedChars(cut.view, cut.firstKeptEntryId) + tailChars),
		branch: host.branch(),
		access: host.access(),
		protectedTools: profile.settings.protectedTools,
	});
	const kept = toTokens(profile, text.summary.length - text.additionsAt + tailChars);
	return { text, forecast: { kept, lostUses: text.lostUses } };
}

/** The additions are made afresh each time, because files change and needs move on while a summary is held. */
export function composed(scene: ModelScene, summary: Summary): Summary {
	const { narrative, firstKeptEntryId } = summary;
	const view = scene.host.view();
	if (!isValidCut(view, firstKeptEntryId)) throw new Error(`The context cannot be cut at entry ${firstKeptEntryId}`);
	const { text, forecast } = compose(scene, { view, firstKeptEntryId, narrative });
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
