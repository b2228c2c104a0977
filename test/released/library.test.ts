import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { comparing } from "./compatibility.ts";

const RELEASED = join(import.meta.dirname, "library.generated.d.ts");
const CURRENT = join(ROOT, "src/library.ts");

const SAMPLE = `
	export type Move = "keep" | "fold";
	export declare function choose(facts: { warm: boolean }): { move: Move; cost: number };
	export declare const LIMIT: number;`;
const EDITS = [
	['"fold"', '"fold" | "wait"', []],
	["boolean", "boolean; paid?: boolean", []],
	["cost: number", "cost: number; why: string", []],
	["LIMIT", "MOST", ["LIMIT is gone"]],
	["; cost: number", "", ["choose().cost is gone"]],
	["cost: number", "cost?: number", ["choose().cost was number, and is number | undefined"]],
	["LIMIT: number", "LIMIT: string", ["LIMIT was number, and is string"]],
	["boolean", "boolean; paid: boolean", ["choose(facts).paid is new and required"]],
	["boolean }", "boolean }, now: number", ["choose needs more arguments"]],
	[' | "fold"', "", ['type Move was "fold", and is "keep"', 'choose().move was "fold", and is "keep"']],
];

describe("the library", () => {
	it("keeps every declaration of 0.1.0, by a comparison that tells additions from breaks", () => {
		const texts = [SAMPLE, ...EDITS.map(([from, to]) => SAMPLE.replace(from, to))];
		const folder = scratchFolder(Object.fromEntries(texts.map((text, index) => [`${index}.mts`, text])));
		const [sample, ...edited] = texts.map((_, index) => join(folder, `${index}.mts`));
		const breaks = comparing([RELEASED, CURRENT, sample, ...edited]);

		expect(edited.map((file) => breaks(sample, file).sort())).toEqual(EDITS.map((edit) => edit[2].toSorted()));
		expect(breaks(RELEASED, CURRENT)).toEqual([]);
	});
});
