/** The recall tool as Pi knows it, and which way back the model has right now. */
import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import type { Access } from "../context/access.ts";
import { RECALL_TOOL_NAMES, type RecallDetails } from "../context/handles.ts";
import { recall } from "../context/recall.ts";
import { asShown } from "../engine/hooked.ts";
import { readFile } from "./read-file.ts";
import { canWriteTo, FILE_TOOLS, recallDirectory } from "./recall-files.ts";

// Every word here is paid for on every request.
const DESCRIPTION =
	"Get back folded or summarized outputs and messages exactly as they were. Before an edit, read the file instead.";

const parameters = Type.Object({
	handle: Type.Optional(Type.String({ description: "From a placeholder" })),
	handles: Type.Optional(Type.Array(Type.String(), { description: "Several" })),
	grep: Type.Optional(Type.String({ description: "Regex, any case. With no handle, searches all" })),
	range: Type.Optional(Type.String({ description: "Lines, as 10-40" })),
	offset: Type.Optional(Type.Integer({ description: "Next page" })),
	limit: Type.Optional(Type.Integer({ description: "Max characters" })),
});

/** A failed call has no details. */
export type RecallRenderers = Pick<
	ToolDefinition<typeof parameters, RecallDetails | undefined>,
	"renderCall" | "renderResult" | "renderShell"
>;

/** The name that no other extension's tool has so far. */
export function freeRecallName(pi: ExtensionAPI): string {
	const [preferred, fallback] = RECALL_TOOL_NAMES;
	const isTaken = pi.getAllTools().some(({ name }) => name === preferred) && !isOurs(pi, preferred);
	return isTaken ? fallback : preferred;
}

/**
 * Registers the tool and returns its name. Call it after every `session_start` handler: the first extension with a
 * name hides the others' tools, and Pi exits when two register one name while loading.
 */
export function registerRecall(pi: ExtensionAPI, renderers: RecallRenderers = {}): string {
	const name = freeRecallName(pi);
	pi.registerTool({
		name,
		label: "Recall",
		description: DESCRIPTION,
		parameters,
		annotations: { readOnlyHint: true, openWorldHint: false },
		async execute(_id, args, _signal, _onUpdate, ctx) {
			return recall(asShown(ctx.sessionManager.getBranch()), args, { cwd: ctx.cwd, readFile });
		},
		...renderers,
	});
	return name;
}

/** The tool if it is active, else files if we can write them and a tool can read them. A session that is not saved leaves no files. */
export function currentAccess(pi: ExtensionAPI, ctx: ExtensionContext, toolName: string): Access {
	const active = pi.getActiveTools();
	if (active.includes(toolName) && isOurs(pi, toolName)) return { via: "tool", name: toolName };
	if (!ctx.sessionManager.getSessionFile() || !FILE_TOOLS.some((name) => active.includes(name))) return { via: "none" };
	const directory = recallDirectory(ctx.sessionManager.getSessionId());
	return canWriteTo(directory) ? { via: "files", directory } : { via: "none" };
}

function isOurs(pi: ExtensionAPI, toolName: string): boolean {
	return pi.getAllTools().some(({ name, description }) => name === toolName && description === DESCRIPTION);
}
