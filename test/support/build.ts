/** Runs once before any test, however Vitest was started: Pi and the command load the bundles, not the sources. */
import { run } from "../../scripts/project.ts";

export function setup() {
	run(process.execPath, ["node_modules/tsup/dist/cli-default.js"]);
}
