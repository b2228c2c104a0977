import { execFileSync } from "node:child_process";
import { appendFileSync, cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { openScenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

it("Pi loads the bundle, and the sources once one has changed or there is none", async () => {
	const copy = scratchFolder();
	for (const name of ["package.json", "scripts", "src"])
		cpSync(join(ROOT, name), join(copy, name), { recursive: true });
	symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
	execFileSync(process.execPath, ["scripts/bundle.mjs"], { cwd: copy });
	const bundle = join(copy, "dist/extension/bundle.cjs");
	writeFileSync(bundle, readFileSync(bundle, "utf8").replace("Get back folded", "Bundled: get back folded"));

	async function isBundled() {
		const s = await openScenario({ extension: join(copy, "src/index.ts"), firstUse: true });
		await s.prompt();
		const { description } = s.session.getAllTools().find(({ name }) => name === "recall");
		await s.finish();
		return description.startsWith("Bundled");
	}

	expect(await isBundled()).toBe(true);
	appendFileSync(join(copy, "src/policy/loss.ts"), "// An edit.\n");
	expect(await isBundled()).toBe(false);
	rmSync(join(copy, "dist"), { recursive: true });
	expect(await isBundled()).toBe(false);
});
