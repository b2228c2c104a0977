/** What later calls did to the worth of a result. */
import { posix } from "node:path";
import { type FileAction, fileActionOf, isSameFile, type LinesRead, linesRead, normalizePath } from "./files.ts";
import type { Output } from "./outputs.ts";
import { remembered } from "./text.ts";
import { textOf } from "./view.ts";

export interface Staleness {
	/** A later result shows the same thing as it is now, or the file was written anew. */
	superseded: boolean;
	/** A file that it shows was changed afterwards, or seems to have been. */
	outdated: boolean;
}

/**
 * A file may shrink to this share between reads. A far shorter answer may be an outline or a diff from another
 * extension's read tool, and then the earlier read is the only copy.
 */
const SHRUNK_SHARE = 0.8;

/** Judges outputs against `later`, which must hold everything after the oldest of them. */
export function stalenessAgainst(later: readonly Output[]): (output: Output) => Staleness {
	const byName = Map.groupBy(
		later.flatMap((output) => output.files.map(({ kind, path }) => ({ kind, path: normalizePath(path), output }))),
		({ path }) => posix.basename(path),
	);
	const actionsAfter = (output: Output, fileName: string): (FileAction & { output: Output })[] =>
		(byName.get(fileName) ?? []).filter((action) => action.output.index > output.index);
	const linesOf = remembered(({ call, result }: Output) => linesRead(call, textOf(result.content)));
	const lastRunsOf = remembered(
		(tool: string) => new Map(later.filter(({ call }) => call.name === tool).map((run) => [callKey(run), run.index])),
	);

	const ofRead = (output: Output, path: string): Staleness => {
		const events = actionsAfter(output, posix.basename(path))
			.filter((action) => isSameFile(action.path, path))
			.map(({ kind, output: other }) =>
				other.call.name === "read" ? coverage(linesOf(other), linesOf(output)) : kind,
			);
		return {
			superseded: events.some((event) => event === "write" || event === "all"),
			outdated: events.some((event) => event === "write" || event === "edit" || event === "less"),
		};
	};
	const ofReport = (output: Output): Staleness => {
		const { name, arguments: args } = output.call;
		// `cat`, `grep` and the like show files too.
		const words = new Set(`${args.command ?? ""} ${args.path ?? ""}`.split(/[\s"'\\/;|&()<>]+/));
		return {
			// A call without arguments may ask for the next of something.
			superseded: Object.keys(args).length > 0 && (lastRunsOf(name).get(callKey(output)) ?? -1) > output.index,
			outdated: [...words].some((word) => actionsAfter(output, word).some(({ kind }) => kind !== "read")),
		};
	};

	return (output) => {
		const action = fileActionOf(output.call);
		if (!action) return ofReport(output);
		return action.kind === "read" ? ofRead(output, normalizePath(action.path)) : { superseded: false, outdated: false };
	};
}

function callKey({ call }: Output): string {
	return JSON.stringify(call.arguments.command ?? call.arguments);
}

/** How much of what an earlier read showed a later one shows: all, less though it was asked for all, or another part. */
function coverage(now: LinesRead, then: LinesRead): "all" | "less" | "other" {
	if (now.first > then.first) return "other";
	if (now.last >= then.last) return "all";
	if (!now.toEnd) return "other";
	return now.last >= then.last * SHRUNK_SHARE ? "all" : "less";
}
