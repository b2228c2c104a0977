/** What the user would see, without a terminal: reports, the footer, and entries and tool calls as Pi draws them. */
import { stripVTControlCharacters } from "node:util";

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
