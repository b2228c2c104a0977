/** What later calls did to the worth of a result. */
import { fileActionOf, fileName, isSameFile, linesRead } from "./files.ts";
import type { Output } from "./outputs.ts";
import { textOf } from "./view.ts";

export interface Staleness {
	/** A later result shows the same thing as it is now, or the file was written anew. */
	superseded: boolean;
	/** A file that it shows was changed afterwards. */
	outdated: boolean;
}

/** Judges outputs against `later`, which must hold everything after the oldest of them. */
export function stalenessAgainst(later: readonly Output[]): (output: Output) => Staleness {
	const actions = later.flatMap((output) => output.files.map((action) => ({ ...action, output })));
	const byName = Map.groupBy(actions, (action) => fileName(action.path));
	const byTool = Map.groupBy(later, (output) => output.call.name);
	const lastRuns = new Map<string, Map<string, Output>>();

	const isRunAgain = (output: Output): boolean => {
		const { name } = output.call;
		const runs = lastRuns.get(name) ?? new Map(byTool.get(name)?.map((run) => [callKey(run), run]));
		lastRuns.set(name, runs);
		// A call without arguments may ask for the next of something.
		return Object.keys(output.call.arguments).length > 0 && (runs.get(callKey(output))?.index ?? -1) > output.index;
	};
	const actionsAfter = (output: Output, name: string): typeof actions =>
		(byName.get(name) ?? []).filter((action) => action.output.index > output.index);

	return (output) => {
		const own = fileActionOf(output.call);
		if (own?.kind === "read") {
			const since = actionsAfter(output, fileName(own.path)).filter(({ path }) => isSameFile(path, own.path));
			return {
				superseded: since.some(({ kind, output: other }) => kind === "write" || covers(other, output)),
				outdated: since.some(({ kind }) => kind !== "read"),
			};
		}
		if (own) return { superseded: false, outdated: false };
		// `cat`, `grep` and the like show files too.
		const { command, path } = output.call.arguments;
		const words = new Set(`${command ?? ""} ${path ?? ""}`.split(/[\s"'\\/;|&()<>]+/));
		return {
			superseded: isRunAgain(output),
			outdated: [...words].some((word) => actionsAfter(output, word).some(({ kind }) => kind !== "read")),
		};
	};
}

function callKey({ call }: Output): string {
	return JSON.stringify(call.arguments.command ?? call.arguments);
}

/** Whether a later read shows every line that an earlier one did. */
function covers(later: Output, earlier: Output): boolean {
	if (later.call.name !== "read") return false;
	const now = linesRead(later.call, textOf(later.result.content));
	const then = linesRead(earlier.call, textOf(earlier.result.content));
	return now.first <= then.first && (now.toEnd || now.last >= then.last);
}
