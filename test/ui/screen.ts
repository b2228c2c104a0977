/** What the user would see, without a terminal: reports, the footer, and entries and tool calls as Pi draws them. */
import { stripVTControlCharacters } from "node:util";
import { onTestFinished, vi } from "vitest";
import { ONLY_WHEN_ASKED } from "../support/scenario.ts";

export const ESCAPES = "\x1b[2J\x1b]0;owned\x07\x1b]8;;x\x1b\\\x9b31m\r\u202e";

/** Colours as tags, so that a test can tell them apart from codes that came with the text. */
export const TAGS = { fg: (color, text) => `\x1b_${color}\x07${text}`, bold: (text) => text };
const PLAIN = { fg: (_color, text) => text, bold: (text) => text };

export const uncoloured = (text) => text && stripVTControlCharacters(text);
export const footer = (s) => uncoloured(s.host.status.get("thermos"));

/** A panel as one line, so that a test does not depend on where it wraps. */
export const flat = (text) =>
	uncoloured(text)
		.replace(/[▎·\s]+/g, " ")
		.trim();

export async function run(s, command = "") {
	const before = s.host.notifications.length;
	await s.prompt(`/thermos ${command}`.trim());
	return flat(
		s.host.notifications
			.slice(before)
			.map(({ message }) => message)
			.join("\n"),
	);
}

export function drawEntry(s, entry, { expanded = false, width = 100, theme = PLAIN } = {}) {
	const render = s.session.extensionRunner.getEntryRenderer(entry.customType);
	return render(entry, { expanded, keyText: () => "ctrl+o" }, theme)?.render(width);
}

export function lastCard(s, options = {}, kind = "thermos:compaction") {
	return flat(drawEntry(s, s.entries(kind).at(-1), options).join("\n"));
}

/** What Pi would offer after `/thermos` and this text. */
export async function complete(s, typed) {
	const items = await s.session.extensionRunner.getCommand("thermos").getArgumentCompletions(typed);
	return items.map(({ value }) => value);
}

/** Leaves the context and the cache alone, so that a test sees only what its commands do. */
export const ASKED = { thermos: ONLY_WHEN_ASKED, settings: { cacheWarming: "off" } };
/** Enough replies for a summary to cover more than the prompt. */
export const SMALL = { tokensPerRound: 4000 };

export const windowOf = (contextWindow) => ({
	providers: { anthropic: { modelOverrides: { "claude-opus-5-5": { contextWindow } } } },
});

/** Sends a prompt, and says of each text, or list of texts, whether the model got all of it. */
export async function sees(s, ...lists) {
	await s.prompt();
	const { request } = s.sent("turn").at(-1);
	return lists.map((texts) => [texts].flat().every((text) => request.contains(text)));
}

/** Returns a function that gives all that has been written to the stream. */
export function capture(stream) {
	const write = vi.spyOn(stream, "write").mockReturnValue(true);
	onTestFinished(() => write.mockRestore());
	return () => write.mock.calls.map(([text]) => text);
}
