import { spawnSync } from "node:child_process";
import { appendFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ROOT, snapshotProject } from "../../scripts/project.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

it("fails the check on a stale generated file, and passes once it is written anew", () => {
	const cwd = scratchFolder();
	snapshotProject(cwd);
	symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
	appendFileSync(join(cwd, ".gitignore"), "node_modules\n");
	appendFileSync(join(cwd, "schema/settings.generated.json"), "edited by hand");
	const check = () => spawnSync(process.execPath, ["scripts/generate.ts", "--check"], { cwd, encoding: "utf8" });

	expect(check()).toMatchObject({ status: 1, stdout: expect.stringContaining("schema/settings.generated.json") });
	expect(check()).toMatchObject({ status: 0 });
});
