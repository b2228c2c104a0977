/** The recall tool as Pi knows it, and which way back the model has right now. */
import type { AgentSession, ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import type { Access } from "../context/recall/access.ts";
import { type RecallArguments, tidied } from "../context/recall/arguments.ts";
import { RECALL_TOOL_NAMES, type RecallDetails } from "../context/recall/details.ts";
import type { RecallAnswer } from "../context/recall/recall.ts";
import { canWriteTo, FILE_TOOLS, recallDirectory } from "./recall-files.ts";

// Every word here is paid for on every request.
const DESCRIPTION =
	"Get back folded or summarized outputs, calls and messages as they were. Before an edit, read the file instead.";

const parameters = Type.Object({
	handle: Type.Optional(Type.String({ description: "From a placeholder" })),
	handles: Type.Optional(Type.Array(Type.String(), { description: "Several" })),
	grep: Type.Optional(Type.String({ description: "RE2 regex, any case. With no handle, searches all" })),
	range: Type.Optional(Type.String({ description: "Lines, as 10-40" })),
	offset: Type.Optional(Type.Integer({ description: "Next page" })),
	limit: Type.Optional(Type.Integer({ description: "Max characters" })),
});

/** A failed call has no details. */
type Tool = ToolDefinition<typeof parameters, RecallDetails | undefined>;
export type RecallRenderers = Pick<Tool, "renderCall" | "renderResult" | "renderShell">;

type Tools = Pick<AgentSession, "getAllTools" | "getActiveToolNames">;

const [USUAL_NAME, OWN_NAME] = RECALL_TOOL_NAMES;

/**
 * Pi exits when two extensions register one name while loading, so the tool starts under a name of our own. That way
 * it also meets whatever list of tools another extension sets. Call the result after every `session_start` handler: the
 * tool then takes its usual name if that is free, and stays off if it has been left out.
 */
export function registerRecall(
	pi: ExtensionAPI,
	answer: (args: RecallArguments, ctx: ExtensionContext) => Promise<RecallAnswer>,
	renderers: RecallRenderers,
): (tools: Tools) => void {
	const tool: Tool = {
		name: OWN_NAME,
		label: "Recall",
		description: DESCRIPTION,
		parameters,
		annotations: { readOnlyHint: true, openWorldHint: false },
		prepareArguments: tidied,
		execute: (_id, args, _signal, _onUpdate, ctx) => answer(args, ctx),
		...renderers,
	};
	pi.registerTool(tool);
	return (tools) => {
		const known = tools.getAllTools().map(({ name }) => name);
		if (known.includes(USUAL_NAME)) return;
		const isLeftOut = known.includes(OWN_NAME) && !tools.getActiveToolNames().includes(OWN_NAME);
		pi.registerTool({ ...tool, exposure: "hidden" });
		pi.registerTool({ ...tool, name: USUAL_NAME, defaultActive: !isLeftOut });
	};
}

/** The name that the tool has in this session. Undefined if an allowlist hides it. */
export function recallNameIn(tools: Pick<Tools, "getAllTools">): string | undefined {
	const ours = tools.getAllTools().filter(({ description }) => description === DESCRIPTION);
	return RECALL_TOOL_NAMES.find((name) => ours.some((tool) => tool.name === name));
}

/** The tool if it is active, else files if we can write them and a tool can read them. A session that is not saved leaves no files. */
export function accessIn(session: AgentSession, toolName: string | undefined): Access {
	const active = session.getActiveToolNames();
	const isSaved = session.sessionManager.getSessionFile() !== undefined;
	if (toolName && active.includes(toolName)) return { via: "tool", name: toolName, isSaved };
	const directory = recallDirectory(session.sessionManager.getSessionId());
	const hasFiles = isSaved && FILE_TOOLS.some((name) => active.includes(name)) && canWriteTo(directory);
	return hasFiles ? { via: "files", directory, isSaved } : { via: "none", isSaved };
}
