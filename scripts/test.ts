/** `npm test`: the tests, and the model checker beside them. With arguments, only the tests that they select. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { ROOT, run } from "./project.ts";

/** Holds back what the checker prints, so that it does not mix with the tests' output. */
async function checkModel(): Promise<{ status: number | null; output: string }> {
	const child = spawn(process.execPath, ["formal/check.ts"], { cwd: ROOT, stdio: ["ignore", "pipe", "pipe"] });
	const [[status], ...output] = await Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
	return { status, output: output.join("") };
}

const args = process.argv.slice(2);
if (args.length > 0) run("vitest", ["run", ...args]);
else {
	// Installing the package takes minutes, and is left to `npm test -- test/install`.
	const tests = spawn("vitest", ["run", "--exclude", "test/install/**"], { cwd: ROOT, stdio: "inherit" });
	const [[status], model] = await Promise.all([once(tests, "exit"), checkModel()]);
	process.stdout.write(model.output);
	process.exitCode = status === 0 && model.status === 0 ? 0 : 1;
}
