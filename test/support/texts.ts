/** Texts and messages for tests to work with. */
import * as fc from "fast-check";

export const IMAGE = { type: "image", data: "aW1hZ2U=", mimeType: "image/png" };

const ZERO = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const USAGE = { ...ZERO, totalTokens: 0, cost: { ...ZERO, total: 0 } };

export const blocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

export function reply(content, rest = {}) {
	const origin = { api: "anthropic-messages", provider: "anthropic", model: "claude" };
	return {
		role: "assistant",
		content: blocks(content),
		...origin,
		usage: USAGE,
		stopReason: "stop",
		timestamp: 0,
		...rest,
	};
}

/** Lines that are long enough to be quoted, and that no other name shares. */
export const line = (name, number) => `${name} has this on its line number ${number};`;
export const lines = (name, count = 100) => Array.from({ length: count }, (_, at) => line(name, at + 1)).join("\n");

/** Text with everything that is easy to damage: CRLF, astral characters, unpaired surrogates, fences and our tags. */
export const awkwardText = fc.string({
	maxLength: 60,
	size: "max",
	unit: fc.oneof(
		fc.string({ unit: "binary", minLength: 1, maxLength: 3 }),
		fc.constantFrom("\n", "\r\n", " ", "😀", "\ud83d", "\ude00", "\0", "\\", '"', "\n```\n", "\n````", "\n## Goal\n"),
		fc.constantFrom("\n</working-set>\n", "\n</user-requests>\n", "\n<read-files>\n", "\n</read-files>\n"),
	),
});

/** The text under a page's first line, as the model receives it from Pi's adapters. */
export function bodyOf({ text }) {
	const sent = text.replace(/\p{Surrogate}/gu, "");
	const newline = sent.indexOf("\n");
	const body = sent.slice(newline + 1);
	return sent.slice(0, newline).includes("as a JSON string") ? JSON.parse(body.split("\n")[0]) : body;
}
