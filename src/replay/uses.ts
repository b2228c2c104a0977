/** Finds the tool results that each response of a recorded session relied on. It misses paraphrase. */

/** Shorter text repeats by chance. */
export const MIN_QUOTE_CHARS = 24;
const LONG_NAME = new RegExp(`[\\w./@-]{${MIN_QUOTE_CHARS},}`, "g");

/** The whole lines, identifiers and paths in `text` that are long enough to tell where they came from. */
function fragments(text: string): string[] {
	const lines = text.split("\n").map((line) => line.trim());
	return [...lines.filter((line) => line.length >= MIN_QUOTE_CHARS), ...(text.match(LONG_NAME) ?? [])];
}

/** Fed a session in order. A use is a fragment that nobody has said before, from the latest result to hold it. */
export class UseFinder<Result> {
	readonly #source = new Map<string, Result>();
	readonly #said = new Set<string>();

	addResult(text: string, result: Result): void {
		for (const fragment of fragments(text)) this.#source.set(fragment, result);
	}

	/** Notes what the user or the model said, and returns the results that it drew on. */
	addSpeech(text: string): Set<Result> {
		const used = new Set<Result>();
		for (const fragment of fragments(text)) {
			const result = this.#source.get(fragment);
			if (result !== undefined && !this.#said.has(fragment)) used.add(result);
			this.#said.add(fragment);
		}
		return used;
	}
}
