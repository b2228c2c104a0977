import { describe, expect, it } from "vitest";
import { type Row, tables } from "../../spec/tables.ts";
import { problemsOf } from "../../spec/validate.ts";

const otherwise = { name: "otherwise", when: {}, outcome: "leave" };
const row = (name, when): Row => ({ name, when, outcome: "stop" });
const problems = (...rows) => problemsOf({ doc: "", on: "compacted", rows });

describe("problemsOf", () => {
	it.each(Object.keys(tables))("accepts the table %s", (name) => {
		expect(problemsOf(tables[name])).toEqual([]);
	});

	it("rejects a row that an earlier row shadows", () => {
		expect(problems(row("wide", { landed: true }), row("narrow", { landed: true, work: "idle" }), otherwise)).toEqual([
			'row "narrow" is shadowed by the rows above it',
		]);
	});

	it("rejects a row that only several earlier rows together shadow", () => {
		const halves = [row("cold", { cache: "cold" }), row("alive", { cache: ["warm", "cooling"] })];
		expect(problems(...halves, otherwise)).toEqual(['row "otherwise" is shadowed by the rows above it']);
	});

	it("rejects a table with no default, even one whose rows cover every case", () => {
		const noDefault = ["the last row must be a default, with no conditions"];
		expect(problems(row("yes", { landed: true }), row("no", { landed: false }))).toEqual(noDefault);
		expect(problems()).toEqual(noDefault);
	});

	it("rejects a fact that the table's event does not carry", () => {
		expect(problems(row("paid", { affordable: true }), otherwise)).toEqual([
			'the event "compacted" does not carry the fact "affordable"',
		]);
	});

	it("rejects a value that the fact cannot have", () => {
		expect(problems(row("hot", { cache: ["warm", "hot"] }), otherwise)).toEqual(['row "hot": cache cannot be "hot"']);
	});
});
