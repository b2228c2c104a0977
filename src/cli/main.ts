#!/usr/bin/env node
import manifest from "../../package.json" with { type: "json" };
import { type Command, EXIT, exitCodeOf, UsageError } from "./command.ts";
import { inspectCommand } from "./inspect.ts";
import { replayRecent } from "./recent.ts";
import { replayCommand } from "./replay.ts";
import { serveJobs, toParent, WORKER_ARGUMENT } from "./workers.ts";

const COMMANDS = new Map<string, Command>([
	["replay", replayCommand],
	["inspect", inspectCommand],
]);

const HELP = `Usage: pi-thermos <command> [options]

Commands:
${[...COMMANDS].map(([name, { summary }]) => `  ${name.padEnd(10)}${summary}`).join("\n")}

Options:
  -h, --help      Show this help, or after a command its own
  -v, --version   Show the version`;

async function main([name = "--help", ...args]: string[]): Promise<number> {
	const command = COMMANDS.get(name);
	if (command) return command.run(args);
	if (name === WORKER_ARGUMENT) serveJobs();
	else if (name === "--replay-recent") await replayRecent(args, toParent());
	else if (name === "--help" || name === "-h") console.log(HELP);
	else if (name === "--version" || name === "-v") console.log(manifest.version);
	else throw new UsageError(`Unknown command "${name}"`);
	return EXIT.ok;
}

process.exitCode = await exitCodeOf(main(process.argv.slice(2)));
