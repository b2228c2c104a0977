/** A failed check, with the steps that lead to it. */
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { LOG_VERSION, type StepRecord } from "../src/machine/record.ts";
import type { Step } from "../src/machine/step.ts";
import type { Edge, Graph } from "./graph.ts";
import { effectsIn, jobAfter, machineEvent, positionIn } from "./projection.ts";
import { OUT } from "./sources.ts";

export interface Failure {
	/** The name of the property, or of the check. */
	check: string;
	message: string;
	steps?: Step[];
}

/** Enough to see how a state came about, even at the end of a long session. */
const SHOWN_STEPS = 15;

/** A path of the graph as the statechart would log it. Table rows are not part of the model, so none is named. */
export function stepsAlong(graph: Graph, path: Edge[]): Step[] {
	const stateAt = (id: number) => graph.model.named(graph.at(id).state);
	let job = 0;
	return path.flatMap(({ from, to, label }) => {
		if (!label.event) return [];
		const effects = effectsIn(stateAt(to));
		const before = { event: machineEvent(label.event, job), from: { ...positionIn(stateAt(from)), job } };
		job = jobAfter(job, effects);
		return [{ ...before, to: { ...positionIn(stateAt(to)), job }, decisions: [], effects }];
	});
}

/** Flags appear by name and only when set. */
function describeFacts(facts: object): string {
	return Object.entries(facts)
		.flatMap(([name, value]) =>
			value === true ? [name] : value === false || value === null ? [] : [`${name}=${value}`],
		)
		.join(" ");
}

function describeCall({ type, ...facts }: { type: string }): string {
	const text = describeFacts(facts);
	return text ? `${type}(${text})` : type;
}

export function describeResult({ to: { cache, work, ...rest }, effects }: Pick<Step, "to" | "effects">): string {
	return `${cache} ${work} ${describeFacts(rest)} [${effects.map(describeCall).join(", ")}]`;
}

export function describeFailure({ check, message, steps = [] }: Failure): string {
	const lines = steps.map((step, i) => `${`${i}`.padStart(4)}  ${describeCall(step.event)} -> ${describeResult(step)}`);
	return [`${check}: ${message}`, ...lines.slice(-SHOWN_STEPS)].join("\n");
}

/** Saves the steps as a decision log, which the inspector can open, and gives its path. */
export function saveSteps(name: string, steps: Step[]): string {
	const at = Date.now();
	const records = steps.map(
		(step, index): StepRecord => ({ version: LOG_VERSION, kind: "step", at, session: name, index, ...step }),
	);
	const file = new URL(`${name}.jsonl`, OUT);
	mkdirSync(OUT, { recursive: true });
	writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
	return fileURLToPath(file);
}
