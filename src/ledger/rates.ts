/** The tokens in a byte of each kind of text, as this session has shown them. They differ sixfold, from Hindi to base64. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { contentOf, imagesOf, sizeOf, sum, textOf } from "../context/messages.ts";
import { PRIORS } from "../policy/index.ts";

const KINDS = {
	/** Cyrillic, Greek, Arabic and Hebrew. */
	alphabets: /[\u0370-\u07ff]+/g,
	indic: /[\u0900-\u0eff]+/g,
	eastAsian: /[\u3000-\ud7a3]+/g,
	emoji: /[\ud800-\udfff]+/g,
	/** Base64 and hex. */
	encoded: /(?<![\w+/=])[\w+/=]{60,}/g,
};
/** A text is of the first kind that has this share of so many characters from its middle. */
const SAMPLE = { share: 0.25, chars: 400 };
/** Until a kind has been counted it is taken to be like plain text, which counts as this many bytes of it. */
const PRIOR_SIZE = 200;
/** Each message halves the weight of the earlier ones of its kind. */
const FADE = 0.5;

export type Rates = Readonly<Record<string, { tokens: number; size: number }>>;

export function rateOf(rates: Rates, message: AgentMessage): number {
	const { plain = { tokens: PRIORS.tokensPerChar, size: 1 }, [kindOf(message)]: own = { tokens: 0, size: 0 } } = rates;
	return (own.tokens + (PRIOR_SIZE * plain.tokens) / plain.size) / (own.size + PRIOR_SIZE);
}

export function guessed(rates: Rates, message: AgentMessage): number {
	return sizeOf(message) * rateOf(rates, message);
}

export function withCount(rates: Rates, message: AgentMessage, tokens: number): Rates {
	const [kind, size] = [kindOf(message), sizeOf(message)];
	const old = rates[kind] ?? { tokens: 0, size: 0 };
	return size > 0 ? { ...rates, [kind]: { tokens: old.tokens * FADE + tokens, size: old.size * FADE + size } } : rates;
}

function kindOf(message: AgentMessage): string {
	const content = contentOf(message);
	if (imagesOf(content).length > 0) return "picture";
	const text = textOf(content);
	const start = Math.max(text.length - SAMPLE.chars, 0) / 2;
	const sample = text.slice(start, start + SAMPLE.chars);
	const covers = (pattern: RegExp): boolean =>
		sum(sample.match(pattern) ?? [], ({ length }) => length) > SAMPLE.share * sample.length;
	return Object.entries(KINDS).find(([, pattern]) => covers(pattern))?.[0] ?? "plain";
}
