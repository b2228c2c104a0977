/** The spec's words for the names in a record. A log may come from another version, so any name may be unknown. */
import type { Decision, Effect } from "../../machine/index.ts";
import type { PageRecord } from "../page-data.ts";
import { EFFECTS, EVENTS, FACTS, MOVES, REASONS, STATES, TABLES, VALUES } from "./explanations.generated.ts";
import { capitalized } from "./format.ts";

function lookUp<T>(glossary: Record<string, T>, name: string): T | undefined {
	return Object.hasOwn(glossary, name) ? glossary[name] : undefined;
}

/** Records that are no steps. */
const NOTES: Record<string, string> = {
	refresh: "Refresh answered",
	error: "Error in pi-thermos",
	reply: "Reply received",
	compaction: "Compaction",
	spent: "Other request",
};

/** Events and moves that only the first log format has. */
const RETIRED: Record<string, string> = {
	tier: "Long cache wanted",
	warmer: "Pi would refresh",
	checkpoint: "Checkpoint found",
	wait: "Go on without a summary",
	short: "The usual cache",
	long: "The long cache",
};

/** What a `toggle` is to, and the cause of an `invalidate`. */
const CHANGES: Record<string, string> = {
	on: "Switched on",
	user: "Switched off",
	paused: "Paused for another context manager",
	model_switched: "Model changed",
	history_edited: "History changed",
};

const REWRITES: Record<string, string> = {
	fold: "folded old outputs",
	summary: "used the summary",
	supplement: "kept what is still needed beside the summary",
	restore: "brought earlier context back",
};

export const state = (name: string): string => lookUp(STATES, name) ?? name;
export const move = (name: string): string => lookUp(MOVES, name) ?? lookUp(RETIRED, name) ?? name;
export const value = (name: string): string => lookUp(VALUES, name) ?? name.replaceAll("_", " ");
export const fact = (name: string): string => lookUp(FACTS, name) ?? name;
export const event = (name: string) => lookUp(EVENTS, name) ?? { title: lookUp(RETIRED, name) ?? name, doc: "" };
export const reason = (name: string) => lookUp(REASONS, name) ?? { means: name, remedy: "", intended: false };

export function effect(named: Effect): { title: string; doc: string } {
	const known = lookUp(EFFECTS, named.type) ?? { title: named.type, doc: "" };
	return { ...known, title: (named.type === "rewrite" && lookUp(REWRITES, named.what)) || known.title };
}

export function row({ table, row: name }: Decision): { question: string; answer: string } {
	const known = lookUp(TABLES, table);
	return { question: known?.doc ?? "", answer: lookUp(known?.rows ?? {}, name) ?? `${capitalized(name)}.` };
}

/** Why a step went as it did. */
export function answers(record: PageRecord): string {
	return record.kind === "step" ? record.decisions.map((decision) => row(decision).answer).join(" ") : "";
}

export function title(record: PageRecord): string {
	if (record.kind !== "step") return lookUp(NOTES, record.kind) ?? record.kind;
	const { event: sent } = record;
	const change = sent.type === "toggle" ? sent.to : sent.type === "invalidate" ? sent.cause : "";
	return lookUp(CHANGES, change) ?? event(sent.type).title;
}
