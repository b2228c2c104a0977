// Finds where two requests part, and quotes them without giving away opaque data or credentials.
import { isRecord } from "./json.ts";
import { HIDDEN, redact } from "./quote.ts";
import type { Mismatch } from "./types.ts";

/** An excerpt is two lines of a card: a little of what is shared, then the difference. */
const EXCERPT = { before: 40, after: 160 };

/** The first difference between two JSON values, whatever the order of their keys. `opaque` keys are never quoted. */
export function findMismatch(
	sent: unknown,
	rebuilt: unknown,
	where: string,
	opaque: readonly string[],
): Mismatch | undefined {
	if (sent === rebuilt) return undefined;
	if (Array.isArray(sent) && Array.isArray(rebuilt)) {
		for (let index = 0; index < Math.max(sent.length, rebuilt.length); index++) {
			const mismatch = findMismatch(sent[index], rebuilt[index], `${where}[${index}]`, opaque);
			if (mismatch) return mismatch;
		}
		return undefined;
	}
	if (isRecord(sent) && isRecord(rebuilt) && sent.type === rebuilt.type && sent.role === rebuilt.role) {
		for (const key of Object.keys({ ...sent, ...rebuilt })) {
			const mismatch = findMismatch(sent[key], rebuilt[key], `${where}.${key}`, opaque);
			if (!mismatch) continue;
			return opaque.includes(key) ? { where: mismatch.where, sent: HIDDEN, rebuilt: HIDDEN } : mismatch;
		}
		return undefined;
	}
	return { where, ...excerpts(printable(sent, opaque), printable(rebuilt, opaque)) };
}

function printable(value: unknown, opaque: readonly string[]): string {
	if (value === undefined) return "(nothing)";
	if (typeof value === "string") return redact(value);
	return redact(JSON.stringify(value, (key, inner) => (opaque.includes(key) ? HIDDEN : inner)));
}

/** What only the earlier request had may be what another extension has begun to hide, so it is counted and not quoted. */
function excerpts(sent: string, rebuilt: string): { sent: string; rebuilt: string } {
	let shared = 0;
	while (shared < sent.length && sent[shared] === rebuilt[shared]) shared++;
	const cut = (more: number): string =>
		rebuilt.slice(Math.max(0, shared - EXCERPT.before), shared + more).toWellFormed();
	return { sent: `${cut(0)}[${sent.length - shared} more characters]`, rebuilt: cut(EXCERPT.after) };
}
