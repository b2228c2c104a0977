/** `npm run formal`: every check of the model, and of the statechart against it. docs/formal.md says what they prove. */
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import * as machine from "../src/machine/index.ts";
import { type CheckerResult, checkerFailures, checkerInput, compareGraphs } from "./checker.ts";
import { checkConformance, checkDecisions } from "./conformance.ts";
import { describeFailure, type Failure, saveFailure } from "./failure.ts";
import { Graph } from "./graph.ts";
import { lifecycleOf } from "./lifecycle.ts";
import { lint } from "./lint.ts";
import { Model } from "./model.ts";
import { checkAssumptions, checkInvariant, checkProperty } from "./properties.ts";
import { checkReachability } from "./reachability.ts";
import { readSources } from "./sources.ts";

/** A model that shrinks by mistake still keeps its promises, so every change of size must be a deliberate one. */
const PINNED = { states: 10_154, edges: 642_885 };

function passOrExit(summary: string, failures: Failure[]): void {
	for (const failure of failures) {
		console.error(`FAIL ${describeFailure(failure)}`);
		if (failure.steps?.length) console.error(`Saved as ${saveFailure(failure.check, failure)}\n`);
	}
	if (failures.length > 0) process.exit(1);
	console.log(`ok   ${summary}`);
}

const sources = readSources();
passOrExit("lint", await lint(sources));

const model = await Model.load(sources);
const { invariants, properties } = model.config;
const checker = once(
	new Worker(new URL("checker-thread.ts", import.meta.url), { workerData: checkerInput(model) }),
	"message",
);
passOrExit(
	`${Object.keys(machine.decisions).length} tables agree in TypeScript and TLA+`,
	checkDecisions(model, machine),
);

// A broken invariant can make the model infinite, so the search ends at the first one.
const graph = new Graph(model, (state) => invariants.some((name) => !model.holds(name, state)));
passOrExit(`${invariants.length} invariants`, [
	...checkAssumptions(model),
	...invariants.flatMap((name) => checkInvariant(graph, name)),
]);
passOrExit(
	`${properties.length} step and leads-to properties`,
	properties.flatMap((name) => checkProperty(graph, name)),
);
passOrExit("every state, event, effect and reason is reachable", checkReachability(graph));

const lifecycle = lifecycleOf(graph);
const quiet = lifecycle.stops.filter((stop, id) => stop.settled === id).length;
passOrExit(
	`the statechart conforms on ${lifecycle.events.length} events in each of ${quiet} quiet states`,
	checkConformance(lifecycle, machine),
);

const [result] = (await checker) as [CheckerResult];
passOrExit(`tla-checker: ${invariants.length} invariants and no deadlock`, checkerFailures(model, result));
passOrExit("tla-checker finds the same graph", compareGraphs(graph, result.dot ?? ""));

const size = { states: graph.vertices.length, edges: graph.edges.length };
const message = `the graph has ${JSON.stringify(size)}. If you meant to change it, set PINNED in formal/check.ts`;
passOrExit(
	`${size.states} states, ${size.edges} edges, ${invariants.length + properties.length} properties`,
	size.states === PINNED.states && size.edges === PINNED.edges ? [] : [{ check: "size", message }],
);
