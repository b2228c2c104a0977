import { describe, expect, it } from "vitest";
import { explainRow } from "../../spec/emit/explanations.ts";
import { tables } from "../../spec/tables.ts";
import { effects, states } from "../../spec/vocabulary.ts";
import { effectWords, rowWords, stateWords } from "../../spec/words.ts";

describe("the plain words", () => {
	it("name only rows and effects that exist, and every state", () => {
		const rows = Object.values(tables).flatMap((table) => table.rows.map(({ name }) => name));
		expect(Object.keys(rowWords).filter((name) => !rows.includes(name))).toEqual([]);
		expect(Object.keys(effectWords).filter((name) => !(name in effects))).toEqual([]);
		expect([...states.cache, ...states.work].filter((name) => !(name in stateWords))).toEqual([]);
	});

	it("explain a new row by its conditions", () => {
		expect(explainRow({ name: "new", when: { room: false, cache: ["warm", "cooling"] }, outcome: "rest" })).toBe(
			"Not so: The window has room for the instruction and a summary. The state of the cache region: warm or cooling.",
		);
	});
});
