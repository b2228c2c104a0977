/** The spec's words for the names in a record. A log may come from another version, so any name may be unknown. */
import type { Decision } from "../../machine/index.ts";
import type { PageRecord } from "../page-data.ts";
import { EFFECTS, EVENTS, FACTS, MOVES, REASONS, STATES, TABLES, VALUES } from "./explanations.generated.ts";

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

export const state = (name: string): string => lookUp(STATES, name) ?? name;
export const move = (name: string): string => lookUp(MOVES, name) ?? name;
export const value = (name: string): string => lookUp(VALUES, name) ?? name.replaceAll("_", " ");
export const fact = (name: string): string => lookUp(FACTS, name) ?? name;
export const event = (name: string) => lookUp(EVENTS, name) ?? { title: name, doc: "" };
export const effect = (name: string) => lookUp(EFFECTS, name) ?? { title: name, doc: "" };
export const reason = (name: string) => lookUp(REASONS, name) ?? { means: name, remedy: "", intended: false };

export function row({ table, row: name }: Decision): { question: string; answer: string } {
	const known = lookUp(TABLES, table);
	return { question: known?.doc ?? table, answer: lookUp(known?.rows ?? {}, name) ?? name };
}

export function title(record: PageRecord): string {
	return record.kind === "step" ? event(record.event.type).title : (lookUp(NOTES, record.kind) ?? record.kind);
}
