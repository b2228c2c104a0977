/** `npm run traffic`: holds the simulator and our totals to recorded exchanges with real providers. */
import { parseArgs } from "node:util";
import { EXIT, exitCodeOf, UsageError } from "../../src/cli/command.ts";
import { printable } from "../../src/replay/report/format.ts";
import { fine, markdown } from "../tables.ts";
import { compareCaches, type Finding, share, startsWarm } from "./caches.ts";
import { reportedCost, totalsFor } from "./costs.ts";
import { EXCEPTIONS } from "./exceptions.ts";
import { type Recording, readRecordings } from "./recording.ts";

const HELP = `Usage: npm run traffic -- <folder>

Replays every .jsonl file of recorded exchanges in the folder through the simulator. Each request must be accepted,
hit or miss as it did, and read the same share of its prompt within 10 points. Where OpenRouter reported a cost, the
Ledger and the screens must agree with it within 1%.

Exit code: 0, or 1 for a difference that is no listed exception, or 2 for a wrong option.`;

const MAX_COST_ERROR = 0.01;

function shares({ real, simulated }: Finding): string {
	return `${fine(share(real))} / ${typeof simulated === "string" ? simulated : fine(share(simulated))}`;
}

function problemsOf(name: string, findings: Finding[]): string[] {
	return findings.flatMap((finding, index) => {
		const number = index + 1;
		const listed = EXCEPTIONS.find(({ recording, exchanges }) => recording === name && exchanges.includes(number));
		if (finding.flaw === listed?.flaw) return [];
		return `${name}, request ${number}: the simulator ${finding.flaw ?? "needs no exception"} (${shares(finding)})`;
	});
}

/** Prints the comparison, and returns its problems. */
async function checkCaches(recordings: Recording[]): Promise<string[]> {
	const table = [["Recording", "Starts", "Cached share of each request, real / simulated"]];
	const flaws: Finding["flaw"][] = [];
	const problems: string[] = [];
	for (const recording of recordings) {
		const findings = await compareCaches(recording);
		table.push([recording.name, startsWarm(recording) ? "warm" : "cold", findings.map(shares).join(", ")]);
		flaws.push(...findings.map(({ flaw }) => flaw));
		problems.push(...problemsOf(recording.name, findings));
	}
	const accepted = flaws.filter((flaw) => flaw !== "refuses").length;
	const agreed = flaws.filter((flaw) => flaw === undefined).length;
	console.log(`${markdown(table)}\n\nRequests: ${flaws.length}. Accepted: ${accepted}. In agreement: ${agreed}.\n`);

	const exceptions = EXCEPTIONS.filter(({ recording }) => recordings.some(({ name }) => name === recording));
	const rows = exceptions.map(({ recording, exchanges, flaw, reason }) => [
		recording,
		exchanges.join(", "),
		flaw,
		reason,
	]);
	if (rows.length > 0) console.log(`${markdown([["Exception", "Requests", "The simulator", "Reason"], ...rows])}\n`);
	return problems;
}

/** Prints the comparison, and returns its problems. */
async function checkCosts(recordings: Recording[]): Promise<string[]> {
	const table = [["Recording", "Reported", "Priced by", "Our totals"]];
	const problems: string[] = [];
	const dollars = (amount: number): string => `$${amount.toPrecision(4)}`;
	for (const recording of recordings) {
		const reported = reportedCost(recording);
		if (reported === undefined) continue;
		for (const source of ["the reported cost", "the catalog"]) {
			const totals = Object.entries(await totalsFor(recording, source !== "the catalog"));
			const cells = totals.map(([name, total]) => `${name} ${dollars(total)}`);
			table.push([recording.name, dollars(reported), source, cells.join(", ")]);
			for (const [name, total] of totals) {
				if (Math.abs(total - reported) <= MAX_COST_ERROR * reported) continue;
				problems.push(`${recording.name}: ${name} has ${dollars(total)} by ${source}, not ${dollars(reported)}`);
			}
		}
	}
	console.log(table.length > 1 ? `${markdown(table)}\n` : "No recording reports its cost.\n");
	return problems;
}

async function traffic(args: string[]): Promise<number> {
	const options = { help: { type: "boolean", short: "h" } } as const;
	const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
	if (values.help) {
		console.log(HELP);
		return EXIT.ok;
	}
	const [folder, ...extra] = positionals;
	if (folder === undefined || extra.length > 0) throw new UsageError("Give one folder");
	const recordings = readRecordings(folder);
	const problems = [...(await checkCaches(recordings)), ...(await checkCosts(recordings))];
	for (const problem of problems) console.log(printable(`MISS ${problem}`));
	if (problems.length === 0) console.log("Everything else agrees.");
	return problems.length > 0 ? EXIT.failed : EXIT.ok;
}

process.exitCode = await exitCodeOf(traffic(process.argv.slice(2)));
