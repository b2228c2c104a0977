/** `pi-thermos inspect`. */
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { MAX_FILE_BYTES } from "../files/json-lines.ts";
import { decisionLogIn } from "../files/places.ts";
import { MEGABYTE } from "../files/text.ts";
import { readPageData, renderPage } from "../inspector/index.ts";
import { printable } from "../replay/report/format.ts";
import { type Command, checkPageFile, EXIT, UsageError, warn } from "./command.ts";

const HELP = `Usage: pi-thermos inspect <file> [options]

Writes the statechart inspector as one page that works offline, and prints its path. The file is a decision log,
a counterexample of the model checker, or a Pi session, of at most ${MAX_FILE_BYTES / MEGABYTE} MB.

Options:
  --out <file>   Where to write the page; must end in .html. Default: a new temporary folder
  --log <file>   The decision log in which to look a session up.
                 Default: thermos/decisions.jsonl in Pi's agent folder
  -h, --help     Show this help

Exit code: 0 if the page was written, 1 if not, 2 for a wrong option.`;

const OPTIONS = {
	out: { type: "string" },
	log: { type: "string" },
	help: { type: "boolean", short: "h" },
} as const;

/** Returns the page's path. Like the log, the page is for its owner alone. */
export function writeInspector(file: string, { log, out }: { log?: string; out?: string }): string {
	const data = readPageData(file, log ?? decisionLogIn(getAgentDir()));
	data.notices.forEach(warn);
	const page = resolve(out ?? join(mkdtempSync(join(tmpdir(), "pi-thermos-")), "inspector.html"));
	writeFileSync(page, renderPage(data), { mode: 0o600 });
	return page;
}

async function run(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
	if (values.help) {
		console.log(HELP);
		return EXIT.ok;
	}
	const [file, ...others] = positionals;
	if (file === undefined || others.length > 0)
		throw new UsageError(`inspect takes one file, not ${positionals.length}`);
	checkPageFile("--out", values.out);
	console.log(printable(writeInspector(file, values)));
	return EXIT.ok;
}

export const inspectCommand: Command = { summary: "Write a page that steps through a session's decisions", run };
