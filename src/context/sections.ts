/** The tagged sections that code adds to a summary, and how to take them off again. */

const TAGS = ["user-requests", "earlier-outputs", "read-files", "modified-files", "working-set"] as const;
const OPENING = new RegExp(`^\\s*<(${TAGS.join("|")})>`);

/** A section with a blank line before it, or nothing when it has no lines. */
export function section(tag: (typeof TAGS)[number], lines: readonly string[]): string {
	return lines.length === 0 ? "" : `\n\n<${tag}>\n${lines.join("\n")}\n</${tag}>`;
}

/** A summary without the sections, whether code added them or a model copied them. */
export function narrativeOf(summary: string): string {
	const lines = summary.split("\n");
	const kept: string[] = [];
	let skipTo = 0;
	for (const [index, line] of lines.entries()) {
		if (index < skipTo) continue;
		const tag = OPENING.exec(line)?.[1];
		if (tag) skipTo = sectionEnd(lines, index, tag);
		else kept.push(line);
	}
	return kept.join("\n").trim();
}

/** The line after a section. Fenced text cannot end it; a copy that was never closed ends at the next heading. */
function sectionEnd(lines: readonly string[], start: number, tag: string): number {
	const closing = `</${tag}>`;
	if (lines[start]?.includes(closing)) return start + 1;
	let fence: string | undefined;
	for (let index = start + 1; index < lines.length; index++) {
		const line = lines[index] ?? "";
		if (fence) fence = line === fence ? undefined : fence;
		else if (line.startsWith("```")) fence = /^`+/.exec(line)?.[0];
		else if (line.trim() === closing) return index + 1;
		else if (line.startsWith("## ")) return index;
	}
	return lines.length;
}
