/** `npm run demo`, and `npm run demo -- --tui`. */
import { join } from "node:path";
import { parseArgs } from "node:util";
import { EXIT, exitCodeOf } from "../../src/cli/command.ts";
import { writeInspector } from "../../src/cli/inspect.ts";
import { decisionLogIn } from "../../src/files/places.ts";
import { describeDemo, runDemo } from "./bills.ts";
import { runTerminalDemo } from "./terminal/index.ts";

const HELP = `Usage: npm run demo [-- --tui]

Compares the bills of one generated session in Pi, without and with pi-thermos. Needs no key.

  --tui   Open Pi's terminal on a simulated provider instead, for a tour of two minutes`;

async function compareBills(): Promise<number> {
	console.log("Running a generated coding session with breaks through Pi, without and with pi-thermos...\n");
	const demo = await runDemo();
	const page = writeInspector(decisionLogIn(demo.agentDir), { out: join(demo.agentDir, "inspector.html") });
	console.log(`${describeDemo(demo)}\n\nThe session with pi-thermos: ${demo.thermos.sessionFile}`);
	console.log("To watch it in Pi's terminal: npm run demo -- --tui");
	console.log(`Open this page to step through its decisions: ${page}`);
	return EXIT.ok;
}

async function main(): Promise<number> {
	const { values } = parseArgs({ options: { tui: { type: "boolean" }, help: { type: "boolean", short: "h" } } });
	if (values.help) {
		console.log(HELP);
		return EXIT.ok;
	}
	if (!values.tui) return compareBills();
	if (!process.stdin.isTTY || !process.stdout.isTTY) throw new Error("--tui needs a terminal");
	return runTerminalDemo();
}

process.exitCode = await exitCodeOf(main());
