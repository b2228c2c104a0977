/** `npm run fuzz [-- <sequences> [<seed>]]`: the random test, for longer and from a new seed. */
import { randomInt } from "node:crypto";
import { run } from "./project.ts";

const [runs = "2000", seed = String(randomInt(2 ** 31))] = process.argv.slice(2);
Object.assign(process.env, { FUZZ_RUNS: runs, FUZZ_SEED: seed });
run("vitest", ["run", "--reporter=verbose", "test/integration/random.test.ts"]);
