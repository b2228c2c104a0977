/** `npm run bench:local`: Pi with and without the extension, against a real llama.cpp server. */
import { hash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { VERSION } from "@earendil-works/pi-coding-agent";
import { EXIT, exitCodeOf, oneOf } from "../../src/cli/command.ts";
import { seconds } from "../../src/replay/report/format.ts";
import { markdown, ratio } from "../tables.ts";
import { installedServer } from "./llama-server.ts";
import { type Contender, play, type Result, type Setup } from "./session.ts";

interface Scenario extends Setup {
	title: string;
	/** Pi's compaction settings beside the extension. */
	ours?: Contender["compaction"];
	/** Pi alone, and the most of its wait that ours may be. */
	rival?: { compaction?: Contender["compaction"]; maxWait: number };
}

const PAUSE_MS = 30_000;
const TWO_HOURS_MS = 2 * 60 * 60_000;
const runs = (count: number, reads: number): Setup["runs"] => Array(count).fill({ reads, pauseMs: PAUSE_MS });

/** Pi's default reserve and tail do not fit 32k, so an able user sets these. */
const TUNED = { reserveTokens: 8192, keepRecentTokens: 5000 };
const SHORT_TAIL = { ...TUNED, keepRecentTokens: 2000 };
const SMALL = { window: 32_768, runs: runs(6, 5), fileTokens: 1800, ours: { reserveTokens: TUNED.reserveTokens } };

const SCENARIOS = {
	"32k": { ...SMALL, title: "32k window, against a tuned Pi", rival: { compaction: TUNED, maxWait: 0.75 } },
	untuned: {
		...SMALL,
		title: "32k window with no settings, against a tuned Pi",
		ours: undefined,
		rival: { compaction: TUNED, maxWait: 1 },
	},
	"64k": {
		title: "64k window, against a tuned Pi",
		window: 65_536,
		runs: runs(9, 5),
		fileTokens: 2300,
		rival: { compaction: { keepRecentTokens: TUNED.keepRecentTokens }, maxWait: 0.75 },
	},
	reasoning: {
		...SMALL,
		title: "A template that drops reasoning",
		runs: runs(2, 12),
		thinks: true,
		ours: TUNED,
		rival: { compaction: TUNED, maxWait: 1 },
	},
	break: {
		title: "A break of two hours",
		window: 131_072,
		runs: [...runs(1, 4), { reads: 4, pauseMs: TWO_HOURS_MS }, ...runs(1, 0)],
		fileTokens: 10_200,
		rival: { maxWait: 1.02 },
	},
	slots: { ...SMALL, title: "The server's default slots", runs: runs(4, 5), defaultSlots: true },
	short: {
		title: "20k window and default slots, against a tuned Pi",
		window: 20_480,
		runs: runs(3, 4),
		fileTokens: 1000,
		defaultSlots: true,
		ours: SHORT_TAIL,
		// So short a session may save nothing, and still evaluates the definition of the recall tool.
		rival: { compaction: SHORT_TAIL, maxWait: 1.02 },
	},
} satisfies Record<string, Scenario>;
const NAMES = Object.keys(SCENARIOS) as (keyof typeof SCENARIOS)[];

const HELP = `Usage: npm run bench:local -- [scenarios] [options]

Scenarios, all by default: ${NAMES.join(", ")}

Options:
  --keep <folder>     Leave each session, decision log and server log here
  --results <folder>  Keep Pi's own results here, and reuse them until Pi or this rig changes
  -h, --help          Show this help

Exit code: 0, or 1 if a bar is missed, or 2 for a wrong option.`;

const PAIRED = ["Waited", "Evaluated", "Generated", "Compactions"].map((title) => `${title}, ours / Pi`);
const HEADING = ["Scenario", "Wait to Pi", "At most", ...PAIRED, "Failed requests", "Runs cut short", "Bars"];

function holds({ rival }: Scenario, ours: Result, pi: Result | undefined): boolean {
	const isQuickEnough = !rival || !pi || ours.waitedMs <= rival.maxWait * pi.waitedMs;
	return isQuickEnough && ours.failed === 0 && ours.unfinished === 0;
}

function line(scenario: Scenario, ours: Result, pi: Result | undefined): string[] {
	const both = (cell: (result: Result) => string): string => `${cell(ours)} / ${pi ? cell(pi) : "-"}`;
	const counts = (["evaluated", "generated", "compactions"] as const).map((key) =>
		both((result) => Math.round(result[key]).toLocaleString("en-US")),
	);
	return [
		scenario.title,
		ratio(ours.waitedMs, pi?.waitedMs),
		scenario.rival ? `${scenario.rival.maxWait.toFixed(2)}x` : "-",
		both(({ waitedMs }) => seconds(waitedMs)),
		...counts,
		String(ours.failed),
		String(ours.unfinished),
		holds(scenario, ours, pi) ? "ok" : "MISS",
	];
}

async function remembered(folder: string | undefined, name: string, work: () => Promise<Result>): Promise<Result> {
	if (folder === undefined) return work();
	const rig = readdirSync(import.meta.dirname).map((file) => readFileSync(join(import.meta.dirname, file), "utf8"));
	const file = join(folder, `local-${name}-${hash("sha256", JSON.stringify([VERSION, installedServer(), rig]))}.json`);
	mkdirSync(folder, { recursive: true });
	if (!existsSync(file)) writeFileSync(file, JSON.stringify(await work()));
	return JSON.parse(readFileSync(file, "utf8"));
}

async function bench(args: string[]): Promise<number> {
	const options = {
		keep: { type: "string" },
		results: { type: "string" },
		help: { type: "boolean", short: "h" },
	} as const;
	const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
	if (values.help) {
		console.log(HELP);
		return EXIT.ok;
	}
	const names = positionals.length > 0 ? positionals.map((name) => oneOf("A scenario", name, NAMES)) : NAMES;
	const program = installedServer();
	const root = values.keep === undefined ? mkdtempSync(join(tmpdir(), "pi-thermos-local-")) : resolve(values.keep);
	mkdirSync(root, { recursive: true });
	if (values.keep === undefined) process.on("exit", () => rmSync(root, { recursive: true, force: true }));

	let missed = false;
	console.log(markdown([HEADING]));
	for (const name of names) {
		const scenario: Scenario = SCENARIOS[name];
		const playAs = (who: string, contender: Contender): Promise<Result> =>
			play(program, scenario, contender, mkdtempSync(join(root, `${name}-${who}-`)));
		const playPi = (): Promise<Result> => playAs("pi", { thermos: false, compaction: scenario.rival?.compaction });
		const pi = scenario.rival && (await remembered(values.results, name, playPi));
		if (pi?.unfinished) throw new Error(`Pi alone did not finish "${name}", so there is nothing to compare with`);
		const ours = await playAs("thermos", { thermos: true, compaction: scenario.ours });
		console.log(`| ${line(scenario, ours, pi).join(" | ")} |`);
		missed ||= !holds(scenario, ours, pi);
	}
	return missed ? EXIT.failed : EXIT.ok;
}

// Ending through `exit` stops the server too.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(EXIT.failed));
process.exitCode = await exitCodeOf(bench(process.argv.slice(2)));
