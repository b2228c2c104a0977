/**
 * `npm run generate`: runs the spec's generator, then every scripts/generate-*.ts.
 * With `--check` it also fails if that changed a file, which means that the file was stale.
 */
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { projectFiles, ROOT, run } from "./project.ts";

const { values } = parseArgs({ options: { check: { type: "boolean" } } });
const contentOf = (path: string): Buffer => readFileSync(join(ROOT, path));

const before = new Map(projectFiles().map((path) => [path, contentOf(path)]));
for (const generator of ["spec/generate.ts", ...globSync("scripts/generate-*.ts", { cwd: ROOT }).sort()]) {
	run(process.execPath, [generator]);
}
const changed = projectFiles().filter((path) => !before.get(path)?.equals(contentOf(path)));

for (const path of changed) console.log(`Updated ${path}`);
if (values.check && changed.length > 0) {
	console.error("Those files were stale. Run `npm run generate` and commit the result.");
	process.exit(1);
}
