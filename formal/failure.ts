/** A failed check, with the steps that lead to it. */
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { PageStep, Violation } from "../src/inspector/page-data.ts";
import { LOG_VERSION } from "../src/machine/record.ts";
import type { Step } from "../src/machine/step.ts";
import type { Edge, Graph } from "./graph.ts";
import { effectsIn, jobAfter, machineEvent, positionIn } from "./projection.ts";
import { OUT, readSources } from "./sources.ts";

export type Fault = Pick<Violation, "message" | "expected">;

export interface Failure extends Fault {
	/** The name of the property, or of the check. */
	check: string;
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

/** The model's own words for a property: the comment of the paragraph that defines it. */
export function promiseOf(check: string, model: string): string | undefined {
	const paragraphs = model.split(/\r?\n\r?\n/);
	const at = paragraphs.findIndex((text) => text.split("\n").some((line) => line.split(/\s*==/)[0] === check));
	// One promise can take several paragraphs of properties.
	const paragraph = paragraphs.slice(0, at + 1).findLast((text) => /^\\\* /m.test(text));
	const comment = paragraph?.match(/^\\\* .*/gm)?.map((line) => line.slice("\\* ".length));
	return comment?.join(" ").replace(/^[\d, ]+\. /, "");
}

/** Saves the steps as a decision log whose last one says what broke, for the inspector to open. Gives its path. */
export function saveFailure(name: string, { steps = [], ...fault }: Failure): string {
	const line = { version: LOG_VERSION, kind: "step", at: Date.now(), session: name } as const;
	const violation = { ...fault, promise: promiseOf(fault.check, readSources().model) };
	const records = steps.map(
		(step, index): PageStep => ({ ...line, index, ...step, ...(index === steps.length - 1 && { violation }) }),
	);
	const file = new URL(`${name}.jsonl`, OUT);
	mkdirSync(OUT, { recursive: true });
	writeFileSync(file, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
	return fileURLToPath(file);
}
