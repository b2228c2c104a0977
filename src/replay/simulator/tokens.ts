/** The simulator's tokenizer: so many characters a token, which can depend on their script. */
import type { Switches } from "./types.ts";

export function countTokens(text: string, switches: Switches): number {
	return Math.ceil(exactTokens(text, switches));
}

/** The start of a text that fits in so many tokens, if all of it is as dense. */
export function cutToTokens(text: string, tokens: number, switches: Switches): string {
	return text.slice(0, Math.max(0, Math.round((text.length * tokens) / exactTokens(text, switches))));
}

function exactTokens(text: string, { charsPerToken, charsPerTokenByScript }: Switches): number {
	let rest = text;
	let tokens = 0;
	for (const [script, ratio] of Object.entries(charsPerTokenByScript)) {
		const others = rest.replace(new RegExp(`\\p{Script=${script}}+`, "gu"), "");
		tokens += (rest.length - others.length) / ratio;
		rest = others;
	}
	return tokens + rest.length / charsPerToken;
}
