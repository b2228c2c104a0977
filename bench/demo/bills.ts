/** The demo: one generated session through the real Pi, with and without the extension. Needs no key. */
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PLAIN_PI, thermosPolicy } from "../../src/replay/policies.ts";
import { type Outcome, replay } from "../../src/replay/replay.ts";
import { fetchRate } from "../../src/replay/report/comparison.ts";
import { dollars, plainText, seconds } from "../../src/replay/report/format.ts";
import { generateShape } from "../generate.ts";
import { ratio } from "../tables.ts";

const SEED = 2026;
/** About 200 responses: a long afternoon's work, replayed in seconds. */
const TASKS = 14;

export interface Demo {
	model: string;
	pi: Outcome;
	/** Its `sessionFile` is in `agentDir`. */
	thermos: Outcome;
	/** Holds the session, log and learned data of the run with the extension. The caller may remove it. */
	agentDir: string;
}

export async function runDemo(tasks: number = TASKS): Promise<Demo> {
	const session = generateShape(SEED, tasks);
	const job = { session, model: `${session.provider}/${session.model}`, mode: "tui" as const };
	const agentDir = mkdtempSync(join(tmpdir(), "pi-thermos-demo-"));
	const pi = await replay({ ...job, policy: PLAIN_PI });
	const thermos = await replay({ ...job, policy: thermosPolicy("balanced") }, agentDir);
	return { model: job.model, pi, thermos, agentDir };
}

export function describeDemo({ model, pi, thermos }: Demo): string {
	const row = (name: string, cell: (outcome: Outcome) => string): string[] => [name, cell(pi), cell(thermos)];
	const bills = plainText([
		["", "Pi", "pi-thermos"],
		row("Cache reads", ({ costByKind }) => dollars(costByKind.reads)),
		row("Cache writes", ({ costByKind }) => dollars(costByKind.writes)),
		row("Output", ({ costByKind }) => dollars(costByKind.output)),
		row("Summaries", ({ costByKind }) => dollars(costByKind.summaries)),
		row("Cache refreshes", ({ costByKind }) => dollars(costByKind.refreshes)),
		row("Total", ({ cost }) => dollars(cost)),
		row("Against Pi", ({ cost }) => ratio(cost, pi.cost)),
		[],
		row("Largest request, tokens", ({ context }) =>
			Math.max(...context.map(([, tokens]) => tokens)).toLocaleString("en-US"),
		),
		row("Compactions", ({ compactions }) => String(compactions)),
		row("Time waited for them", ({ waitedMs }) => seconds(waitedMs)),
		row("Fetches in 100 replies", (outcome) => fetchRate(outcome).toFixed(1)),
	]);
	return `${pi.responses} responses on ${model}, at list prices, from a simulated provider.\n\n${bills}`;
}
