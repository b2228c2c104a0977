/** `npm run test:oldest`: the tests on the oldest Pi that we support, in a scratch copy. Arguments go to vitest. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };
import { run, snapshotProject } from "./project.ts";

const OLDEST_PI = "1.9.1";

const copy = mkdtempSync(join(tmpdir(), "pi-thermos-oldest-"));
process.on("exit", () => rmSync(copy, { recursive: true, force: true }));
snapshotProject(copy);

const piPackages = Object.keys(manifest.devDependencies)
	.filter((name) => name.startsWith("@earendil-works/"))
	.map((name) => `${name}@${OLDEST_PI}`);
const options = ["--save-dev", "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"];
run("npm", ["install", ...options, ...piPackages], copy);
console.log(`Testing on Pi ${OLDEST_PI}`);
run("npm", ["test", "--", "--run", ...process.argv.slice(2)], copy);
