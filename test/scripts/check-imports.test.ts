import { describe, expect, it } from "vitest";
import { cycleViolationsOf, violationsOf } from "../../scripts/check-imports.ts";

describe("violationsOf", () => {
	it.each([
		["spec/emit/a.ts", 'import type { A } from "../../src/machine/index.ts";'],
		["src/machine/a.ts", 'export * from "../policy/index.ts";'],
		["src/policy/a.ts", 'import { machine } from "../machine/index.ts";'],
		["src/policy/a.ts", 'import { readFileSync } from "node:fs";'],
		["src/context/a.ts", 'const settings = await import("../extension/settings.ts");'],
		["src/extension/a.ts", 'import "../replay/host.ts";'],
		["src/extension/a.ts", 'import { a } from "@earendil-works/pi-ai/api/anthropic-messages";'],
		["src/inspector/a.ts", 'import { instance } from "@viz-js/viz";'],
		["src/replay/simulator/dialects/a.ts", 'import { a } from "../../../providers/prices.ts";'],
		["src/files/a.ts", 'import { a } from "../machine/index.ts";'],
		["src/cli/a.ts", 'import { a } from "vitest";'],
		["src/utils/a.ts", ""],
	])("rejects in %s: %s", (path, source) => {
		expect(violationsOf(path, source)).toEqual([expect.stringContaining(path)]);
	});

	it.each([
		["src/policy/a.ts", 'import type { Facts } from "../machine/index.ts";'],
		["src/ui/a.ts", 'import { a } from "../inspector/index.ts"; import { b } from "typebox/value";'],
		["src/replay/a.ts", 'import { a } from "@earendil-works/pi-ai/providers/all";'],
		["src/context/a.ts", '// import { a } from "../extension/a.ts";'],
	])("allows in %s: %s", (path, source) => {
		expect(violationsOf(path, source)).toEqual([]);
	});
});

describe("cycleViolationsOf", () => {
	const diamond = {
		"src/context/a.ts": 'import "./b.ts"; export * from "./deep/c.ts";',
		"src/context/b.ts": 'import { c } from "./deep/c.ts";',
	};
	const check = (c) => cycleViolationsOf(new Map(Object.entries({ ...diamond, "src/context/deep/c.ts": c })));

	it("allows two ways to one file", () => {
		expect(check('import "node:fs";')).toEqual([]);
	});

	it.each(['import { b } from "../b.ts";', 'import type { B } from "../b.ts";', 'import("../b.ts");'])(
		"rejects a cycle that is closed by %s",
		(source) => {
			expect(check(source)).toEqual(["Import cycle: src/context/b.ts -> src/context/deep/c.ts -> src/context/b.ts"]);
		},
	);
});
