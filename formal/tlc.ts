/** `npm run formal:tlc -- <tla2tools.jar>`: has TLC check the model, as it stands, against everything in its cfg. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const ALL_CHECKED = "Model checking completed. No error has been found.";

function fail(message: string, status = 1): never {
	console.error(message);
	process.exit(status);
}

const [given, ...others] = process.argv.slice(2);
if (given === undefined || others.length > 0) fail("Usage: npm run formal:tlc -- <tla2tools.jar>", 2);
// npm runs a script in the project's root, and says in INIT_CWD where it was called.
const jar = resolve(process.env.INIT_CWD ?? ".", given);
if (!existsSync(jar)) fail(`${jar} does not exist. It is at https://github.com/tlaplus/tlaplus/releases`, 2);

const states = mkdtempSync(join(tmpdir(), "pi-thermos-tlc-"));
const tlc = ["tlc2.TLC", "-workers", "auto", "-metadir", states, "-config", "Thermos.cfg", "Thermos.tla"];
const { error, status, stdout } = spawnSync("java", ["-XX:+UseParallelGC", "-cp", jar, ...tlc], {
	cwd: import.meta.dirname,
	encoding: "utf8",
	stdio: ["ignore", "pipe", "inherit"],
	maxBuffer: Number.POSITIVE_INFINITY,
});
rmSync(states, { recursive: true });

if (error) fail(`Cannot run java, which TLC needs in version 11 or newer: ${error.message}`);
process.stdout.write(stdout);
if (status !== 0 || !stdout.includes(ALL_CHECKED)) fail(`TLC did not accept the model (exit code ${status}).`);
