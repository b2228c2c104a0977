/** `npm run formal:mutants`: shows that the checks can fail. Each planted bug meets only the check that must catch it. */
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { checkerFailures, checkerInput, runChecker } from "./checker.ts";
import { checkConformance, checkDecisions, type Implementation } from "./conformance.ts";
import type { Failure } from "./failure.ts";
import { Graph } from "./graph.ts";
import { lifecycleOf } from "./lifecycle.ts";
import { lint } from "./lint.ts";
import { Model } from "./model.ts";
import { BUGS, type Bug } from "./planted-bugs.ts";
import { checkInvariant, checkProperty } from "./properties.ts";
import { checkReachability } from "./reachability.ts";
import { OUT, readSources, type Sources } from "./sources.ts";

const sources = readSources();
const sound = await Model.load(sources);
const lifecycle = lifecycleOf(new Graph(sound));
const { invariants, properties } = sound.config;

function plant(text: string, { name, file, find, replace }: Bug): string {
	const pieces = text.split(find);
	if (pieces.length !== 2) throw new Error(`"${name}": ${file} has ${pieces.length - 1} places with ${find}, not one`);
	return pieces.join(replace);
}

/** A copy of src/machine with the bug. It is made inside the project so that it finds xstate. */
async function mutantMachine(bug: Bug): Promise<Implementation> {
	mkdirSync(OUT, { recursive: true });
	const folder = mkdtempSync(join(fileURLToPath(OUT), "machine-"));
	try {
		cpSync(new URL("../src/machine", import.meta.url), folder, { recursive: true });
		writeFileSync(join(folder, bug.file), plant(readFileSync(join(folder, bug.file), "utf8"), bug));
		return await import(pathToFileURL(join(folder, "index.ts")).href);
	} finally {
		rmSync(folder, { recursive: true });
	}
}

/** Both evaluators must object. To save time, tla-checker starts one step before the state that ours found. */
async function brokenInvariant(mutant: Sources, name: string): Promise<Failure[]> {
	const cfg = mutant.cfg.replace(/^INVARIANTS[\s\S]*?(?=^PROPERTIES)/m, `INVARIANTS ${name}\n`);
	const model = await Model.load({ ...mutant, cfg });
	const graph = new Graph(model, (state) => !model.holds(name, state));
	const broken = graph.vertices.find(({ state }) => !model.holds(name, state));
	if (!broken) return [];
	const result = runChecker(checkerInput(model, graph.at(broken.via?.from ?? 0).state));
	return checkerFailures(model, result).some(({ check }) => check === name) ? checkInvariant(graph, name) : [];
}

async function failuresWith(bug: Bug, check: string): Promise<Failure[]> {
	if (bug.file !== "model" && bug.file !== "decisions") {
		const machine = await mutantMachine(bug);
		return check === "conformance" ? checkConformance(lifecycle, machine) : checkDecisions(sound, machine);
	}
	const mutant = { ...sources, [bug.file]: plant(sources[bug.file], bug) };
	if (check === "lint") return lint(mutant);
	if (invariants.includes(check)) return brokenInvariant(mutant, check);
	const model = await Model.load(mutant);
	// A bug can make a counter grow without end.
	const graph = new Graph(model, (state) => !model.holds("TypeOK", state));
	return check === "reachability" ? checkReachability(graph) : checkProperty(graph, check);
}

const problems = [...invariants, ...properties].filter((name) => !BUGS[name]?.length).map((n) => `${n} has no mutant`);
for (const [check, bugs] of Object.entries(BUGS)) {
	for (const bug of bugs) {
		const caught = (await failuresWith(bug, check)).some((failure) => failure.check === check);
		if (caught) console.log(`ok   ${check} catches: ${bug.name}`);
		else problems.push(`${check} misses: ${bug.name}`);
	}
}
for (const problem of problems) console.error(`FAIL ${problem}`);
if (problems.length > 0) process.exit(1);
console.log(`ok   ${Object.values(BUGS).flat().length} planted bugs caught`);
