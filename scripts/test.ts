/** `npm test`: the tests and then the model checker. With arguments, only the tests that they select. */
import { run } from "./project.ts";

const args = process.argv.slice(2);
run("vitest", ["run", ...args]);
if (args.length === 0) run("npm", ["run", "formal"]);
