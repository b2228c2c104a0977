/** A finished summary on its way into the session. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { getCurrentSystemMessage } from "@earendil-works/pi-ai";
import { sessionEntryToContextMessages } from "@earendil-works/pi-coding-agent";
import { isValidCut } from "../context/cut.ts";
import { type ComposedSummary, composeSummary } from "../context/summary.ts";
import { replacedChars, splitAt, turnsOf, type View } from "../context/view.ts";
import {
	type CompactionDetails,
	type HeldSummary,
	SUMMARY_USAGE,
	type SummaryCard,
	VERSION,
} from "../storage/stored.ts";
import { type Forecast, measure, workingSetOf } from "./assess.ts";
import type { Engine } from "./engine.ts";
import { type Profile, promptTokens, toTokens } from "./profile.ts";
import type { Bill } from "./side-request.ts";

export interface Summary extends HeldSummary {
	/** Requests that the session's totals do not show yet. */
	unbooked: Bill[];
	/** The narrative with our additions, as of the last time that it was about to be used. */
	text?: ComposedSummary;
	forecast?: Forecast;
	/** Which message the cut is at: how many before it have the same role and time. */
	anchor?: { role: string; timestamp: number; repeat: number };
	/** Set once it has been sent or answered. From then on it is applied whatever that costs. */
	card?: SummaryCard;
}

export function compose(
	engine: Engine,
	profile: Profile,
	cut: { view: View; firstKeptEntryId: string; narrative: string },
): { text: ComposedSummary; forecast: Forecast } {
	const tailChars = measure(turnsOf(splitAt(cut.view, cut.firstKeptEntryId).kept)).chars;
	const text = composeSummary({
		...cut,
		...workingSetOf(engine, profile, replacedChars(cut.view, cut.firstKeptEntryId) + tailChars),
		branch: engine.ctx.sessionManager.getBranch(),
		access: engine.access(),
		protectedTools: profile.settings.protectedTools,
	});
	const kept = toTokens(profile, text.summary.length - text.additionsAt + tailChars);
	return { text, forecast: { kept, lostUses: text.lostUses } };
}

/** The additions are made afresh each time, because files change and needs move on while a summary is held. */
export function composed(engine: Engine, profile: Profile, summary: Summary): Summary {
	const { narrative, firstKeptEntryId } = summary;
	const view = engine.ctx.sessionManager.buildSessionProjection().entries;
	if (!isValidCut(view, firstKeptEntryId)) throw new Error(`The context cannot be cut at entry ${firstKeptEntryId}`);
	const { text, forecast } = compose(engine, profile, { view, firstKeptEntryId, narrative });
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

export function compactionOf({ text, firstKeptEntryId, checkpoint }: Summary): Compaction {
	if (!text) throw new Error("Expected a summary with its additions");
	const { summary, additionsAt, readFiles, modifiedFiles } = text;
	const thermos = { version: VERSION, additionsAt, checkpoint } as const;
	return { summary, firstKeptEntryId, details: { readFiles, modifiedFiles, thermos } };
}

/** Moves the bills into the session's totals. */
export function book({ pi }: Engine, bills: Bill[]): void {
	for (const bill of bills.splice(0)) {
		if (promptTokens(bill.usage) > 0) pi.appendUsage({ kind: SUMMARY_USAGE, ...bill });
	}
}
