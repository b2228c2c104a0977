/** Tool calls as text. */
import { crc32 } from "node:zlib";
import type { ToolCall } from "@earendil-works/pi-ai";
import { isRecord } from "./messages.ts";
import { escapeTags } from "./summary/sections.ts";
import { bothEnds, unicodeEscape } from "./text.ts";

export type Call = Pick<ToolCall, "name" | "arguments">;

/** Room for a path or the start of a command. Labels are read again with every request. */
const LABEL_CHARS = 80;

/** The folder that a command starts in, up to its last name. */
const CD_PREFIX = /^((?:\w+ )?cd ["']?)[^\n;&|]*\/(?=[^\n;&|/]+\/?["']?\s*(?:&&|;|\n))/;
/** Of these tools, the other arguments are content or limits. */
const NAMED_BY_TARGET = ["bash", "powershell", "read", "edit", "write"];

/** The tool and what it was aimed at, on one line. */
export function labelOf(call: Call): string {
	const { command, pattern, path, ...rest } = call.arguments;
	const main = [command, pattern, path].filter((value) => typeof value === "string");
	const isComplete = main.length > 0 && NAMED_BY_TARGET.includes(call.name);
	const others = isComplete
		? []
		: Object.values(rest)
				.flat()
				.filter((value) => !isRecord(value));
	const from = call.name === "read" && typeof rest.offset === "number" ? [`from line ${rest.offset}`] : [];
	return shortened([call.name, ...main, ...others, ...from].join(" "));
}

/** A name or command as one short line of plain text. What was cut ends in a checksum, so that no two read the same. */
export function shortened(text: string): string {
	const checksum = ` #${(crc32(text) & 0xffff).toString(16)}`;
	const line =
		text.length <= LABEL_CHARS
			? bothEnds(text, LABEL_CHARS)
			: bothEnds(text.replace(CD_PREFIX, "$1…/"), LABEL_CHARS - checksum.length) + checksum;
	// The dot parts the fields of a placeholder and of a recalled page.
	return escapeTags(line).replace(/(?<= )·/g, unicodeEscape);
}

/** Arguments with their strings unescaped, so that a written file reads, and is searched, line by line. */
export function argumentsText(call: Call): string {
	return Object.entries(call.arguments)
		.flatMap(([name, value]) => fields(name, value))
		.join("\n");
}

function fields(name: string, value: unknown): string[] {
	if (typeof value === "string") return [`${name}:${value.includes("\n") ? "\n" : " "}${value}`];
	const children = isRecord(value) ? Object.entries(value) : [];
	if (children.length === 0) return [`${name}: ${JSON.stringify(value)}`];
	return children.flatMap(([key, child]) => fields(`${name}.${key}`, child));
}
