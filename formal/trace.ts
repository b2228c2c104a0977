/** Checks that what the real Pi made the statechart do is something that the model allows. */
import { createHash, randomUUID } from "node:crypto";
import { existsSync, globSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { LogRecord, StepRecord } from "../src/machine/record.ts";
import { describeFailure, type Fault, saveFailure } from "./failure.ts";
import { Graph } from "./graph.ts";
import { disagreement, type Lifecycle, lifecycleOf, stopAt } from "./lifecycle.ts";
import { Model } from "./model.ts";
import { modelEvent } from "./projection.ts";
import { OUT, readSources } from "./sources.ts";
import { show } from "./tla/values.ts";

/** Exploring takes seconds, so test files share the result until the model or the code that explores it changes. */
async function cachedLifecycle(): Promise<Lifecycle> {
	const hash = createHash("sha256");
	for (const name of globSync("**/*.{tla,cfg,ts}", { cwd: import.meta.dirname }).sort()) {
		hash.update(readFileSync(join(import.meta.dirname, name)));
	}
	const file = new URL(`lifecycle-${hash.digest("hex").slice(0, 16)}.json`, OUT);
	if (!existsSync(file)) {
		const draft = new URL(randomUUID(), OUT);
		const explored = lifecycleOf(new Graph(await Model.load(readSources())));
		mkdirSync(OUT, { recursive: true });
		writeFileSync(draft, JSON.stringify(explored));
		renameSync(draft, file);
	}
	return JSON.parse(readFileSync(file, "utf8"));
}

const lifecycle = await cachedLifecycle();
const eventIndex = new Map(lifecycle.events.map((event, index) => [show(event), index]));

/** One run of the statechart, from its initial state. */
interface Life {
	steps: StepRecord[];
	stop: number;
}

function fail({ steps }: Life, message: string, expected?: Fault["expected"]): never {
	const failure = { check: "Not a path of the model", message, expected, steps };
	throw new Error(`${describeFailure(failure)}\nSaved as ${saveFailure(`trace-${randomUUID()}`, failure)}`);
}

function follow(life: Life, step: StepRecord): void {
	const here = stopAt(lifecycle, life.stop);
	const from = { ...here.position, job: life.steps.at(-1)?.to.job ?? 0 };
	const index = life.steps.push(step) - 1;
	if (step.index !== index) fail(life, `step ${index} of session ${step.session} has the index ${step.index}`);
	if (!isDeepStrictEqual(step.from, from)) fail(life, `the last step does not start at ${JSON.stringify(from)}`);

	const event = eventIndex.get(show(modelEvent(step.event, from.job)));
	if (event === undefined) fail(life, `the model has no event ${JSON.stringify(step.event)}`);
	const target = here.next[event] ?? fail(life, `the model's world never sends this ${step.event.type} in this state`);
	const difference = disagreement(lifecycle, target, step);
	if (difference) fail(life, difference.message, difference.expected);
	life.stop = stopAt(lifecycle, target).settled;
}

function isNext({ steps }: Life, { index, from }: StepRecord): boolean {
	return steps.length === index && steps.at(-1)?.event.type !== "shutdown" && isDeepStrictEqual(steps.at(-1)?.to, from);
}

/**
 * Throws unless the steps of a decision log are paths of the model's graph, with the same states and effects.
 * Sessions may interleave, and each starts over where `index` is 0. An event that the statechart ignored fails too:
 * it shows that Pi can do something that the model's world cannot. A log that has no step or lacks its end proves
 * nothing, so every run must end in `shutdown`, but for as many as were `killed`.
 */
export function assertPathOfModel(records: readonly LogRecord[], { killed = 0 } = {}): void {
	const all = new Set<Life>();
	for (const record of records) {
		if (record.kind !== "step") continue;
		// Two processes may have one session open.
		const open = [...all].filter(({ steps: [first] }) => first?.session === record.session && record.index > 0);
		const life = open.findLast((one) => isNext(one, record)) ?? open.at(-1) ?? { steps: [], stop: 0 };
		all.add(life);
		follow(life, record);
	}
	if (all.size === 0) throw new Error("The log has no step");
	const unfinished = [...all].filter(({ steps }) => steps.at(-1)?.event.type !== "shutdown")[killed];
	if (unfinished) fail(unfinished, "the run does not end in shutdown");
}
