import { describe, expect, it } from "vitest";
import { lint } from "../../formal/lint.ts";
import { parseConfig, readSources } from "../../formal/sources.ts";

async function complaints(text) {
	const decisions = "---- MODULE Decisions ----\nShared == TRUE\n====";
	const model = `---- MODULE Thermos ----\nVARIABLES a, b, c, n\nInit == n = 0\n${text}\n====`;
	return (await lint({ decisions, model })).map((failure) => failure.message);
}

describe("lint", () => {
	it("accepts the model", async () => {
		expect(await lint(readSources())).toEqual([]);
	});

	it.each([
		"P == a => (b /\\ c)",
		"P == (a \\/ b) => (n = 1)",
		"P == /\\ a => b\n     /\\ a \\/ c",
		"P(x) == LET y == x IN \\E z \\in {y} : z.anyField /\\ Shared",
		"P(x) == x\nQ(x) == x",
	])("accepts %j", async (text) => {
		expect(await complaints(text)).toEqual([]);
	});

	it.each([
		["P == a => b /\\ c", "bracket the compound operands of =>"],
		["P == a <=> b /\\ c", "bracket the compound operands of <=>"],
		["P == a \\/ b => c", "bracket the compound operands of =>"],
		["P == /\\ a\n     /\\ b\n     => c", "bracket the compound operands of =>"],
		["P == a /\\ b ~> c", "bracket the compound operands of ~>"],
		["P == a /\\ b \\/ c", "mixed with"],
		["P == n \\in Nat", "give a range"],
		["P == n % 2", "negative"],
		["P == n \\div 2", "negative"],
		["P == a \\X b \\X c", "use records"],
		["P == <>a", "use ~>"],
		["P == []<>a \\/ []<>b", "use ~>"],
		["P == (a /\\ b", "syntax error"],
		["Init == TRUE", "Init is already defined"],
		["Shared == FALSE", "Shared is already defined"],
		["P(a) == a", "a is already defined"],
		["P == missing", "missing is not defined"],
		["P == Q\nQ == TRUE", "Q is not defined"],
		["P == (\\E x \\in {1} : a) /\\ x", "x is not defined"],
		['P == "1" = 1', "a string is compared with an integer"],
		[`P == n' # "none"`, "a string is compared with an integer"],
		["VARIABLES d", "only one VARIABLES"],
	])("rejects %j", async (text, complaint) => {
		expect(await complaints(text)).toContainEqual(expect.stringContaining(complaint));
	});

	it("names the file and the line", async () => {
		expect(await complaints("P == missing")).toEqual(["Thermos.tla, line 4: missing is not defined"]);
	});
});

describe("parseConfig", () => {
	it("rejects a cfg without invariants, for which the checker would guess them", () => {
		expect(() => parseConfig("SPECIFICATION Spec")).toThrow("list its INVARIANTS");
	});

	it.each(["ACTION_CONSTRAINT Small", "VIEW Some", "CONSTANT N <- Other"])("rejects %s", (section) => {
		expect(() => parseConfig(`SPECIFICATION Spec\nINVARIANTS\n  TypeOK\n${section}`)).toThrow("not supported");
	});
});
