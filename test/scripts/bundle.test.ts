import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

function copyOf(...names) {
	const copy = scratchFolder();
	for (const name of names) cpSync(join(ROOT, name), join(copy, name), { recursive: true });
	symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
	return copy;
}

const recallOf = (s) => s.session.getAllTools().find(({ name }) => name === "recall");

it("Pi runs the bundle, and takes up a new one at /reload", async () => {
	const copy = copyOf("package.json", "src", "dist");
	const s = await scenario({ extension: copy, firstUse: true });
	const { description } = recallOf(s);

	const bundle = join(copy, "dist/extension/main.cjs");
	const opening = description.slice(0, 15);
	writeFileSync(bundle, readFileSync(bundle, "utf8").replace(opening, `Updated: ${opening}`));
	await s.clock.run(s.session.reload());
	await s.prompt();
	expect(recallOf(s).description).toBe(`Updated: ${description}`);
});

describe("a package that is not built", () => {
	it("says so once in Pi, which works as it does without us", async () => {
		const copy = copyOf("package.json", "src");
		const s = await scenario({ plain: true, before: [copy], firstUse: true });
		await s.prompt();
		expect(s.host.notifications).toEqual([
			{ type: "warning", message: expect.stringContaining(`not built. Run \`npm install\` in ${copy}`) },
		]);
		expect(s.sent()).toMatchObject([{ status: 200 }]);
	});

	it("says so as a command", () => {
		const copy = copyOf("package.json", "src");
		expect(spawnSync(process.execPath, [join(copy, "src/cli/launch.mjs")], { encoding: "utf8" })).toMatchObject({
			status: 1,
			stderr: `pi-thermos: It is not built. Run \`npm install\` in ${copy}/\n`,
		});
	});
});

it("a build that fails says why, and the command that needs it does not run", () => {
	const copy = copyOf("package.json", "package-lock.json", "tsup.config.ts", "scripts", "src");
	writeFileSync(join(copy, "src/extension/hooks.ts"), 'import "./missing.ts";');
	const args = ["scripts/with-toolchain.mjs", "--build", "node", "--print", "'ran'"];
	expect(spawnSync(process.execPath, args, { cwd: copy, encoding: "utf8" })).toMatchObject({
		status: 1,
		stdout: "",
		stderr: expect.stringContaining("./missing.ts"),
	});
});
