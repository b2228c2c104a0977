/** `npm run test:oldest`: the tests that run inside Pi, on the oldest that we support. Arguments select others. */
import { cpSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { ROOT, run, snapshotProject } from "./project.ts";

const OLDEST_PI = "1.9.1";

const copy = mkdtempSync(join(tmpdir(), "pi-thermos-oldest-"));
process.on("exit", () => rmSync(copy, { recursive: true, force: true }));
snapshotProject(copy);
// What has been explored of the model holds on any Pi.
if (existsSync(join(ROOT, ".out"))) cpSync(join(ROOT, ".out"), join(copy, ".out"), { recursive: true });

const piPackages = Object.keys(manifest.devDependencies)
	.filter((name) => name.startsWith("@earendil-works/"))
	.map((name) => `${name}@${OLDEST_PI}`);
const options = ["--save-dev", "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"];
run("npm", ["install", ...options, ...piPackages], copy);
console.log(`Testing on Pi ${OLDEST_PI}`);
const args = process.argv.slice(2);
const hasFiles = args.some((arg) => !arg.startsWith("-"));
run("npm", ["test", "--", ...args, ...(hasFiles ? [] : ["test/integration", "test/ui", "test/released"])], copy);
