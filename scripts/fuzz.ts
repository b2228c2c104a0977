/** `npm run fuzz [-- <sequences> [<seed>]]`: the random tests, for longer and from a new seed. */
import { randomInt } from "node:crypto";
import { run } from "./project.ts";

const [runs = "2000", seed = String(randomInt(2 ** 31))] = process.argv.slice(2);
Object.assign(process.env, { FUZZ_RUNS: runs, FUZZ_SEED: seed });
run("vitest", ["run", "--reporter=verbose", "random.slow", "beside-pi.slow"]);
