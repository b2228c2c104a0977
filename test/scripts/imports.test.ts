import { spawnSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

/** Each file with its text, and the rule that it breaks. */
const FILES = {
	"spec/a.ts": ['import type { A } from "../src/machine/index.ts";', "spec-imports"],
	"src/policy/value.ts": ['import { a } from "../machine/index.ts";', "policy-imports-only-types"],
	"src/policy/node.ts": ['import "node:fs";', "impure"],
	"src/context/later.ts": ['await import("../extension/hooks.ts");', "context-imports"],
	"src/context/circle.ts": ['import { a } from "./round.ts";', "cycle"],
	"src/extension/deep.ts": ['import "@earendil-works/pi-ai/api/anthropic-messages";', "missing-inside-pi"],
	"src/replay/simulator/a.ts": ['export * from "../host.ts";', "simulator-imports"],
	"src/cli/dev.ts": ['import "vitest";', "missing-in-an-install"],
	"src/cli/bench.ts": ['import "../../bench/a.ts";', "cli-imports"],
	"src/utils/a.ts": ['import "node:fs";', "unknown-folder"],

	"bench/a.ts": ['import "../src/replay/host.ts"; import "vitest";'],
	"src/context/round.ts": ['import "./circle.ts";'],
	"src/extension/hooks.ts": ['import "typebox/value"; import "re2js";'],
	"src/machine/index.ts": ['import "xstate";'],
	"src/policy/type.ts": ['import type { A } from "../machine/index.ts";'],
	"src/replay/host.ts": ['import "@earendil-works/pi-ai/api/anthropic-messages";'],
};

it("the import rules find each wrong import, and no other", () => {
	const texts = Object.fromEntries(Object.entries(FILES).map(([path, [text]]) => [path, text]));
	const cwd = scratchFolder({ ...texts, "package.json": readFileSync(join(ROOT, "package.json"), "utf8") });
	symlinkSync(join(ROOT, "node_modules"), join(cwd, "node_modules"));
	const args = ["--config", join(ROOT, ".dependency-cruiser.mjs"), "--output-type", "json", "src", "spec", "bench"];
	const { stdout } = spawnSync(join(ROOT, "node_modules/.bin/depcruise"), args, { cwd, encoding: "utf8" });

	const found = JSON.parse(stdout).summary.violations.map(({ from, rule }) => [from, rule.name]);
	const wrong = Object.entries(FILES).flatMap(([path, [, rule]]) => (rule ? [[path, rule]] : []));
	expect(found.sort()).toEqual(wrong.sort());
});
