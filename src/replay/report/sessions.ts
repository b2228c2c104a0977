/** What is said of each session, in the terminal and on the page alike. */
import type { SessionResult } from "./comparison.ts";
import { missesNote, notesOn, sessionFigure } from "./notes.ts";
import { reasonFor } from "./reason.ts";
import { type Balance, balanceOf, headlineOf, type Section, standingsOver } from "./standing.ts";
import { type Sheet, sheetsOf } from "./tables.ts";

export interface SessionReport {
	session: SessionResult;
	figure: string;
	against: string;
	finding: Balance["finding"];
	reason: string | undefined;
	/** What qualifies the figure. */
	notes: string[];
	misses: string | undefined;
	sheets: [Sheet, Sheet, Sheet];
}

/** The worst first. */
export function sessionReports({ unit, sessions, standings }: Section): SessionReport[] {
	const policies = standings.map(({ policy }) => policy);
	return sessions.flatMap((session) => {
		const own = standingsOver(unit, [session], policies);
		const headline = headlineOf(own);
		if (!headline) return [];
		const [figure, against] = sessionFigure(headline);
		return {
			session,
			figure,
			against,
			finding: balanceOf(headline).finding,
			reason: reasonFor(session, headline),
			notes: notesOn(session),
			misses: missesNote(unit, [session]),
			sheets: sheetsOf(unit, own),
		};
	});
}
