/** A replay as text for the terminal. */
import type { Comparison } from "./comparison.ts";
import { plainText, printable } from "./format.ts";
import { missesNote, sectionHeading, sectionNote } from "./notes.ts";
import { type SessionReport, sessionReports } from "./sessions.ts";
import { type Section, sectionsOf } from "./standing.ts";
import { policyTerms, sheetsOf, shortLabel, uniqueTerms } from "./tables.ts";
import { verdictOf } from "./verdict.ts";

const lines = (...texts: (string | undefined)[]): string =>
	texts.flatMap((text) => (text ? printable(text) : [])).join("\n");

function sessionText({ session, figure, against, reason, notes, sheets }: SessionReport, isAlone: boolean): string {
	const words = lines(
		`${session.title}: ${figure} ${against}`,
		reason,
		...notes,
		`${session.name} on ${session.model}`,
	);
	return isAlone ? words : `${words}\n${plainText(sheets[0].table)}`;
}

function sectionText(section: Section): string[] {
	const { unit, sessions, standings, headline } = section;
	return [
		lines(`== ${sectionHeading(section)} ==`, sectionNote(section), missesNote(unit, sessions)),
		...sheetsOf(unit, standings).map(({ heading, table }) => `${heading}\n${plainText(table)}`),
		`Each session under "${shortLabel(headline.policy)}", the worst first`,
		...sessionReports(section).map((report) => sessionText(report, sessions.length === 1)),
	];
}

export function textReport(comparison: Comparison): string {
	const sections = sectionsOf(comparison);
	const columns = sections.flatMap(({ unit, standings }) => sheetsOf(unit, standings)).flatMap(({ terms }) => terms);
	const terms = [...policyTerms(comparison.policies), ...uniqueTerms(columns)];
	return [
		...verdictOf(comparison).map(printable),
		...sections.flatMap(sectionText),
		lines("== What the words mean ==", ...terms.map(({ title, means }) => `${title}: ${means}.`)),
	].join("\n\n");
}
