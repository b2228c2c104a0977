/** The headings that a summary is asked for, and those that a reply has, in any language and however they are marked. */

export const HEADINGS = `## Goal
## Constraints & Preferences
## Progress
### Done
### In Progress
### Blocked
## Key Decisions
## Next Steps
## Critical Context`;

export interface Outline {
	/** What comes before the first heading. */
	preamble: string;
	parts: { heading: string; body: string }[];
	/** The headings are only `Name:` labels, which any status line has too. */
	byLabels: boolean;
}

const HASHES = /^ {0,3}#{1,6}[ \t]*([^\s#].*)$|^(\S.*)\n(?:={3,}|-{3,})[ \t]*$/gm;
const EMPHASIS = /^(?:[-*] |\d+\. )?(?:\*\*|__|【)([^\n*】]{1,60})(?:\*\*|__|】)[:：]?/gm;
const LABELS = /^(?:\d+\. )?(\p{L}[\p{L}\p{M} &/'’-]{0,40})(?::(?=\s|$)|：)|^(\p{Lu}[\p{Lu} &]{2,40})$/gmu;

export const CODE_BLOCK = /^(`{3,})[^`\n]*\n[\s\S]*?^\1$/gm;
const ALL_FENCED = /^```\w*\n([\s\S]*)\n```$/;

/** The word that tells each heading from the others. */
const KEYWORDS = ["goal", "constraint", "progress", "done", "blocked", "decision", "next step", "context"];

/** By the strongest marking that the text uses more than once. */
export function outlineOf(narrative: string): Outline {
	// A comment in a block of code is no heading.
	const text = narrative.replace(ALL_FENCED, "$1").replace(CODE_BLOCK, (code) => code.replace(/\s+/g, " "));
	const marking = [HASHES, EMPHASIS, LABELS].find((style) => (text.match(style)?.length ?? 0) > 1) ?? HASHES;
	const marks = [...text.matchAll(marking)];
	const parts = marks.map((mark, at) => ({
		heading: mark[1] ?? mark[2] ?? "",
		body: text.slice(mark.index + mark[0].length, marks[at + 1]?.index).trim(),
	}));
	return { preamble: text.slice(0, marks[0]?.index).trim(), parts, byLabels: marking === LABELS };
}

/** Whether the headings are ours, untranslated. Ordinary answers often end in "Next steps", so one is not enough. */
export function hasAskedHeadings({ parts }: Outline): boolean {
	const asked = parts.map(({ heading }) => KEYWORDS.findIndex((word) => heading.toLowerCase().includes(word)));
	return asked[0] === 0 || new Set(asked.filter((index) => index >= 0)).size > 1;
}
