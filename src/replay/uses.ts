/** Finds the tool results that each response of a recorded session relied on. It misses paraphrase. */

/** Shorter text repeats by chance. */
export const MIN_QUOTE_CHARS = 24;
const LONG_NAME = new RegExp(`[\\w./@-]{${MIN_QUOTE_CHARS},}`, "g");

/** The whole lines, identifiers and paths in `text` that are long enough to tell where they came from. */
function fragments(text: string): string[] {
	const lines = text.split("\n").map((line) => line.trim());
	return [...lines.filter((line) => line.length >= MIN_QUOTE_CHARS), ...(text.match(LONG_NAME) ?? [])];
}

/** Several times the largest window. What is older is forgotten, so that a session of any size fits in memory. */
const REMEMBERED_CHARS = 16_000_000;

/** Fed a session in order. A use is a fragment that nobody has said before, from the latest result to hold it. */
export class UseFinder<Result> {
	/** The result that a fragment came from, or null once it has been said. */
	#recent = new Map<string, Result | null>();
	#older = new Map<string, Result | null>();
	#recentChars = 0;

	addResult(text: string, result: Result): void {
		for (const fragment of this.#take(text))
			this.#recent.set(fragment, this.#sourceOf(fragment) === null ? null : result);
	}

	/** Notes what the user or the model said, and returns the results that it drew on. */
	addSpeech(text: string): Set<Result> {
		const used = new Set<Result>();
		for (const fragment of this.#take(text)) {
			const result = this.#sourceOf(fragment);
			if (result !== undefined && result !== null) used.add(result);
			this.#recent.set(fragment, null);
		}
		return used;
	}

	#sourceOf(fragment: string): Result | null | undefined {
		const recent = this.#recent.get(fragment);
		return recent === undefined ? this.#older.get(fragment) : recent;
	}

	#take(text: string): string[] {
		if (this.#recentChars > REMEMBERED_CHARS)
			[this.#older, this.#recent, this.#recentChars] = [this.#recent, new Map(), 0];
		this.#recentChars += text.length;
		return fragments(text);
	}
}
