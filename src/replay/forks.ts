/** A fork repeats its parent's entries, which were paid for once. */
import type { Source } from "./sources.ts";

/**
 * For each source, how many of its first responses another one accounts for. A fork whose parent is not among the
 * sources keeps them. A second file with a session's own id is a copy.
 */
export function inheritedResponses(sources: Source[]): Map<Source, number> {
	const forkedAt = ({ recording }: Source): string =>
		recording?.forkedAt === undefined ? "" : `@${recording.forkedAt}`;
	const seenKeys = new Set<string>();
	const seenIds = new Set<string>();
	const inherited = new Map<Source, number>();
	for (const source of sources.toSorted((a, b) => forkedAt(a).localeCompare(forkedAt(b)))) {
		const { session, recording } = source;
		if (!recording) continue;
		const keys = recording.requests.map(({ end, prompt, usage }) => `${end} ${prompt} ${usage.output}`);
		const mayRepeat = recording.forkedAt !== undefined || seenIds.has(session.id);
		inherited.set(source, mayRepeat ? keys.findLastIndex((key) => seenKeys.has(key)) + 1 : 0);
		seenIds.add(session.id);
		for (const key of keys) seenKeys.add(key);
	}
	return inherited;
}
