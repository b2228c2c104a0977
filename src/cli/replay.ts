/** `pi-thermos replay`. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { MAX_NESTING } from "../files/json.ts";
import { MAX_FILE_BYTES } from "../files/json-lines.ts";
import { MEGABYTE } from "../files/text.ts";
import { resolveModel } from "../replay/models.ts";
import { allPolicies, fitsWindow, MOVES } from "../replay/policies.ts";
import type { Job } from "../replay/replay.ts";
import { compare } from "../replay/report/comparison.ts";
import { renderPage } from "../replay/report/page.ts";
import { textReport } from "../replay/report/text.ts";
import { verdictOf } from "../replay/report/verdict.ts";
import { readSources, type Source } from "../replay/sources.ts";
import { ownTerms, type Terms, termsOn } from "../replay/terms.ts";
import { type Command, checkPageFile, EXIT, oneOf, UsageError, warn, wholeNumber, workerCount } from "./command.ts";
import { DEFAULT_REPLIES, gather, jobsOf, planSessions, runJobs } from "./plan.ts";
import { readSetup } from "./setup.ts";

const MODES = ["tui", "rpc", "print", "json"] as const;
const POLICY_IDS = allPolicies().map((policy) => policy.id);

const HELP = `Usage: pi-thermos replay [files or folders] [options]

Replays Pi sessions, or their shapes, through the real Pi against a simulated provider, and compares what each
policy would have cost. With no path it takes your own sessions. It calls no provider, runs none of the recorded
commands, and writes to no session, setting or learned data.

Options:
  --model <name>     Replay on this model, as provider/id or id. Default: each session's own, or
                     the nearest that can be simulated, at the session's own prices and window
  --policies <a,b>   Default: all that fit the model's window, of
                     ${POLICY_IDS.join(", ")}
  --without <move>   Turn off one of pi-thermos's moves; may be repeated:
                     ${MOVES.join(", ")}
  --mode <mode>      The mode that Pi runs in: ${MODES.join(", ")}. Default: tui
  --replies <n|all>  The most replies of one session to replay. Default: ${DEFAULT_REPLIES}
  --json             Print JSON instead of tables
  --html <file>      Also write a page with charts, to a file that ends in .html
  --jobs <n>         Worker processes. Default: one for each core
  -h, --help         Show this help

A damaged line is reported and skipped. A file over ${MAX_FILE_BYTES / MEGABYTE} MB or nested over ${MAX_NESTING} levels deep is left out.
Exit code: 0 if everything was replayed, 1 if something was left out, 2 for a wrong option.`;

const OPTIONS = {
	model: { type: "string" },
	policies: { type: "string" },
	without: { type: "string", multiple: true },
	mode: { type: "string", default: "tui" },
	replies: { type: "string", default: String(DEFAULT_REPLIES) },
	json: { type: "boolean" },
	html: { type: "string" },
	jobs: { type: "string" },
	help: { type: "boolean", short: "h" },
} as const;

function modelOption(name: string): string {
	try {
		return resolveModel(name).fullName;
	} catch (error) {
		throw new UsageError((error as Error).message);
	}
}

async function run(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
	if (values.help) {
		console.log(HELP);
		return EXIT.ok;
	}
	const model = values.model === undefined ? undefined : modelOption(values.model);
	const mode = oneOf("--mode", values.mode, MODES);
	const without = values.without?.map((move) => oneOf("--without", move, MOVES));
	const chosen = values.policies?.split(",").map((id) => oneOf("--policies", id.trim(), POLICY_IDS));
	const replies = values.replies === "all" ? undefined : wholeNumber("--replies", values.replies);
	const workers = workerCount(values.jobs);
	checkPageFile("--html", values.html);

	const paths = positionals.length > 0 ? positionals : [join(getAgentDir(), "sessions")];
	const { sources, problems } = readSources(paths);
	[...problems, ...sources.flatMap(({ skipped }) => skipped ?? [])].forEach(warn);
	if (sources.length === 0) throw new Error(`No session to replay in ${paths.join(", ")}`);

	const setupOf = readSetup(getAgentDir());
	const termsOf = (source: Source): Terms => (model ? termsOn(model) : ownTerms(source, setupOf(source.session)));
	const windows = sources.map((source) => termsOf(source).contextWindow);
	const policies = allPolicies(without).filter((policy) =>
		chosen ? chosen.includes(policy.id) : windows.some((window) => fitsWindow(policy, window)),
	);
	// Without a UI, Pi exits after each answer.
	const adjust = (job: Job): Job => ({ ...job, exits: mode === "print" || mode === "json" });
	const planned = planSessions({ sources, termsOf, mode, policies, replies, adjust });
	const replayed = gather(planned, await runJobs(jobsOf(planned), workers));
	replayed.problems.forEach(warn);
	if (replayed.sessions.length === 0) throw new Error("No session could be replayed");
	if (replayed.sessions.some(({ unplayed }) => unplayed))
		warn("To replay long sessions to their end, add --replies all");

	const report = compare(policies, replayed.sessions, [...problems, ...replayed.problems]);
	console.log(values.json ? JSON.stringify({ ...report, verdict: verdictOf(report) }) : textReport(report));
	if (values.html !== undefined) writeFileSync(values.html, renderPage(report));
	return report.problems.length > 0 ? EXIT.failed : EXIT.ok;
}

export const replayCommand: Command = { summary: "Compare what sessions would cost with and without pi-thermos", run };
