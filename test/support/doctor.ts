/** The models and the neighbours of the cache doctor's tests. */
import { AZURE, CODEX, GPT } from "./providers.ts";
import { CLAUDE } from "./scenario.ts";
import { BEDROCK, GEMINI, MISTRAL } from "./wire.ts";

export const OVER_CHAT = "openrouter/anthropic/claude-opus-5.5";
/** One on each format that has markers, and then on each other that the simulator speaks. */
export const WITH_MARKERS = [CLAUDE, OVER_CHAT, BEDROCK, GPT];
export const EVERY_FORMAT = [
	...WITH_MARKERS,
	AZURE,
	CODEX,
	"deepseek/deepseek-flash",
	MISTRAL,
	GEMINI,
	"google-vertex/gemini-4-argon",
];

/** A copy of a payload with each of its strings changed. */
export function withStrings(value, change) {
	if (typeof value === "string") return change(value);
	if (Array.isArray(value)) return value.map((inner) => withStrings(inner, change));
	if (value?.constructor !== Object) return value;
	return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withStrings(inner, change)]));
}

/** An extension that makes the replacements which are in `edits` at the time, in each payload. */
export function editing(edits) {
	const edit = (text) => [...edits].reduce((result, [old, now]) => result.replace(old, now), text);
	return (pi) => pi.on("before_provider_request", ({ payload }) => withStrings(payload, edit));
}

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const IMAGE = { type: "image", data: PIXEL, mimeType: "image/png" };
export const text = (words) => ({ type: "text", text: words });
export const said = (words) => ({ role: "user", content: [text(words)], timestamp: 0 });

/** An extension that changes the messages of each request, given the request's number. */
export function noting(change, event = "context") {
	let count = 0;
	return (pi) => pi.on(event, ({ messages }) => ({ messages: change(messages, ++count) }));
}

export const withNote = (messages, count) => [...messages, said(`Note ${count}.`)];
