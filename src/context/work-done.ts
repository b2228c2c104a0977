/** What the model did, as a short index: its edits and writes, and how each test or build last ended. */
import { shortened } from "./calls.ts";
import type { Output } from "./outputs.ts";
import { isShell, outcomeLine, statusOf } from "./report.ts";
import { section } from "./sections.ts";
import { fitting } from "./text.ts";

/** What only starts the command after it. */
const LAUNCHER =
	/^(?:(?:\w+=\S*|time|env|nice(?: -n \d+)?|timeout \S+|npx|bunx|uvx|(?:uv|poetry|pipenv|hatch) run|(?:bundle|pnpm|npm) exec|python[\d.]* -m)\s+)*(?:\S*\/)?/;
const RUNNER =
	/^(?:vitest|jest|mocha|playwright|pytest|unittest|tox|nox|rspec|phpunit|ctest|tsc|tsgo|mypy|pyright|ruff|eslint|biome|make|ninja|cmake|mvnw?|gradlew?|xcodebuild|(?:run[-_])?(?:tests?|build|check)\.(?:sh|py))(?:\s|$)/;
const TASK =
	/^(?:npm|pnpm|yarn|bun|deno|node|go|cargo|dotnet|swift|mix|zig|bazel|just|rake|composer|flutter|dart|sbt|docker|vite|next|turbo|nx)\s(?:.*\s)?(?:--)?(?:t|tests?|nextest|build|compile|check|typecheck|lint|vet|clippy|verify)(?:[\s:]|$)/;
/** A command that is longer holds a script, whose text is not what it runs. */
const COMMAND_CHARS = 1000;
/** No row is shorter, so no more outputs than would fit are read. */
const MIN_ROW_CHARS = 25;
/** The latest change to a file is named, and this many before it. A search finds the rest. */
const EARLIER_CHANGES = 2;

/** The section for the outputs before `cut`. Tests and builds get half the room first. */
export function workDone(outputs: readonly Output[], cut: number, maxChars: number): string {
	const changes = outputs.filter(({ files }) => files.some(({ kind }) => kind !== "read"));
	const lastChange = changes.at(-1)?.index ?? -1;
	const cost = ({ row }: { row: string }): number => row.length + 1;

	// A later run among the kept messages speaks for itself.
	const runs = [...lastRuns(outputs)].filter(([, { index }]) => index < cut);
	const checks = runs.slice(0, maxChars / MIN_ROW_CHARS).map(([command, output]) => {
		const facts = [
			shortened(command),
			statusOf(output),
			outcomeLine(output),
			output.index < lastChange && "before later edits",
		];
		return { output, row: `[${output.id}] ${facts.filter(Boolean).join(" · ")}` };
	});
	const shownChecks = fitting(checks, maxChars / 2, cost);
	const left = maxChars - shownChecks.reduce((sum, check) => sum + cost(check), 0);
	const shownChanges = fitting(changeRows(changes.filter(({ index }) => index < cut)), left, cost);

	const rows = [...shownChecks, ...shownChanges].sort((a, b) => a.output.index - b.output.index);
	return section(
		"work-done",
		rows.map(({ row }) => row),
	);
}

/** The latest run of each test or build command, newest first. Pipes and redirections do not make it another. */
function lastRuns(outputs: readonly Output[]): Map<string, Output> {
	const runs = new Map<string, Output>();
	for (const output of outputs.toReversed()) {
		const { command } = output.call.arguments;
		if (!isShell(output.call) || typeof command !== "string") continue;
		const steps = (command.slice(0, COMMAND_CHARS).split("<<")[0] ?? "")
			.replace(/\s*\d?>>?\s*\S+/g, "")
			.split(/&&|[;\n]/)
			.map((step) => (step.split("|")[0] ?? "").trim());
		const key = steps.filter((step) => isCheck(step) || step.startsWith("cd ")).join(" && ");
		if (steps.some(isCheck) && !runs.has(key)) runs.set(key, output);
	}
	return runs;
}

function isCheck(step: string): boolean {
	const command = step.replace(LAUNCHER, "");
	return RUNNER.test(command) || TASK.test(command);
}

/** One row a file, newest first. The handles are those of the calls, which hold the text. */
function changeRows(changes: readonly Output[]): { output: Output; row: string }[] {
	const actions = changes.toReversed().flatMap((output) => output.files.map((file) => ({ ...file, output })));
	const byPath = Map.groupBy(
		actions.filter(({ kind }) => kind !== "read"),
		({ path }) => path,
	);
	return [...byPath.values()].flatMap(([latest, ...earlier]) => {
		if (!latest) return [];
		const handles = earlier.slice(0, EARLIER_CHANGES).map(({ output }) => output.callHandle);
		if (earlier.length > handles.length) handles.push(`${earlier.length - handles.length} more`);
		const before = handles.length > 0 ? ` (earlier: ${handles.join(", ")})` : "";
		return {
			output: latest.output,
			row: `[${latest.output.callHandle}] ${latest.kind} ${shortened(latest.path)}${before}`,
		};
	});
}
