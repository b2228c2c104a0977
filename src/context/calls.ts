/** Tool calls as text, and the pairing of results with their calls. */
import type { ToolCall, ToolResultMessage } from "@earendil-works/pi-ai";
import { escapeTags } from "./sections.ts";
import { oneLine, unicodeEscape } from "./text.ts";
import { type Branch, callsOf, isRecord } from "./view.ts";

export type Call = Pick<ToolCall, "name" | "arguments">;

/** Room for a path or the start of a command. Labels are read again with every request. */
const LABEL_CHARS = 80;

/** The tool and what it was aimed at, on one line. */
export function labelOf(call: Call): string {
	const { command, pattern, path, ...rest } = call.arguments;
	const main = [command, pattern, path].filter((value) => typeof value === "string");
	const subject = main.length > 0 ? main : Object.values(rest).filter((value) => !isRecord(value));
	const from = call.name === "read" && typeof rest.offset === "number" ? [`from line ${rest.offset}`] : [];
	// The dot parts the fields of a placeholder and of a recalled page.
	return escapeTags(oneLine([call.name, ...subject, ...from].join(" "), LABEL_CHARS)).replace(
		/(?<= )·/g,
		unicodeEscape,
	);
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

/** The call behind the result at `index`. Servers reuse call ids, so only the reply just before it is asked. */
export function callBehind(branch: Branch, index: number, result: ToolResultMessage): Call {
	let answered = 0;
	for (let at = index - 1; at >= 0; at--) {
		const entry = branch[at];
		if (entry?.type !== "message") continue;
		const { message } = entry;
		if (message.role === "toolResult" && message.toolCallId === result.toolCallId) answered++;
		if (message.role !== "assistant") continue;
		const call = callsOf(message.content).filter(({ id }) => id === result.toolCallId)[answered];
		if (call) return call;
		break;
	}
	return { name: result.toolName, arguments: {} };
}
