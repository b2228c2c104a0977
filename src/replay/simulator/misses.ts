/** The misses of best-effort caches, on a prefix that is warm. */
import { digest } from "./prefix.ts";
import type { SimRequest } from "./types.ts";

/** Full misses among the recorded follow-ups to a warm prefix, in published Pi sessions and other projects' traffic. */
export const MISS_RATES = {
	/** The request says where its cache is, by a key or by Bedrock's cache points. Nearly all of these are GPT's. */
	keyed: 9 / 2038,
	/** GPT and Mistral without a key, Gemini and DeepSeek. */
	unkeyed: 2 / 52,
};

export function missRateOf(key: string | undefined): number {
	return key ? MISS_RATES.keyed : MISS_RATES.unkeyed;
}

export class Misses {
	#seen = new Map<string, number>();

	/**
	 * A request's luck depends only on its newest block, and on how often that was sent before. So the same turns of a
	 * session miss whatever was folded, summarized or refreshed around them, and policies can be compared.
	 */
	strikes({ kind, items }: SimRequest, rate: number, seed: string): boolean {
		const name = digest(`${kind} ${items.findLast(({ role }) => role !== "system")?.text}`);
		const times = this.#seen.get(name) ?? 0;
		this.#seen.set(name, times + 1);
		const draw = Buffer.from(digest(`${seed} ${name} ${times}`), "base64url").readUInt32BE() / 2 ** 32;
		return draw < rate;
	}
}
