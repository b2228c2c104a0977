/** Cutting and quoting text without splitting a character or letting it escape its place. */

/** `index`, or the one before when it falls inside a surrogate pair. */
export function boundaryAt(text: string, index: number): number {
	return (text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index;
}

export function head(text: string, chars: number): string {
	return text.slice(0, boundaryAt(text, chars));
}

/** The start and the end of a long text: commands state their subject first and their outcome last. */
export function headAndTail(text: string, chars: number): string {
	if (text.length <= chars) return text;
	const start = head(text, Math.ceil(chars / 2));
	const end = text.slice(boundaryAt(text, text.length - Math.floor(chars / 2)));
	return `${start}\n[… ${text.length - start.length - end.length} characters left out …]\n${end}`;
}

/** The start of a text on a single line, free of control characters. */
export function oneLine(text: string, chars: number): string {
	const trimmed = text.trim();
	// Twice the room, because runs of white space shrink.
	const line = head(trimmed, 2 * chars)
		.replace(/[\s\p{Cc}]+/gu, " ")
		.toWellFormed();
	return line.length > chars || trimmed.length > 2 * chars ? `${head(line, chars - 1)}…` : line;
}

/** The two ends of a text on a single line, free of control characters. Long names differ at their end. */
export function bothEnds(text: string, chars: number): string {
	// Twice the room, because runs of white space shrink.
	const line = withoutMiddle(text.trim(), 2 * chars).replace(/[\s\p{Cc}]+/gu, " ");
	return withoutMiddle(line, chars).toWellFormed();
}

export function withoutMiddle(text: string, chars: number): string {
	if (text.length <= chars) return text;
	const half = Math.floor((chars - 1) / 2);
	return `${head(text, half)}…${text.slice(boundaryAt(text, text.length - half + 1))}`;
}

export function unicodeEscape(char: string): string {
	return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

export function countNewlines(text: string, from = 0, to: number = text.length): number {
	let count = 0;
	for (let at = text.indexOf("\n", from); at >= 0 && at < to; at = text.indexOf("\n", at + 1)) count++;
	return count;
}

/** A final newline ends the last line; it does not start another. */
export function countLines(text: string): number {
	return text === "" ? 0 : countNewlines(text, 0, text.length - 1) + 1;
}

/** The end of the line that holds `index`, before its newline. */
export function lineEnd(text: string, index: number): number {
	const newline = text.indexOf("\n", index);
	return newline < 0 ? text.length : newline;
}

export function lineStart(text: string, index: number): number {
	return index === 0 ? 0 : text.lastIndexOf("\n", index - 1) + 1;
}

export function plural(count: number, noun: string): string {
	return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** The items that fit a budget, in order. One that is too large is passed over for smaller ones after it. */
export function fitting<T>(items: Iterable<T>, budget: number, cost: (item: T) => number): T[] {
	const taken: T[] = [];
	let left = budget;
	for (const item of items) {
		const size = cost(item);
		if (size > left) continue;
		taken.push(item);
		left -= size;
	}
	return taken;
}
