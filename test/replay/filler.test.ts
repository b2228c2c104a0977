import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Filler } from "../../src/replay/filler.ts";

describe("made-up output", () => {
	it("has the given size and line count, and quotes that each occur once", () => {
		fc.assert(
			fc.property(fc.integer({ min: 0, max: 5000 }), fc.integer({ min: 1, max: 300 }), (chars, lines) => {
				const { text, quotes } = new Filler().output(chars, lines);
				expect(text).toHaveLength(chars);
				expect(text.split("\n")).toHaveLength(Math.min(lines, chars + 1));
				expect(new Set(quotes).size).toBe(quotes.length);
				expect(quotes.length > 0).toBe(chars - lines >= 24);
				for (const quote of quotes) expect(text.split(quote)).toHaveLength(2);
			}),
		);
	});

	it("first quotes a line that is neither in the middle nor at an end", () => {
		const { text, quotes } = new Filler().output(2000, 41);
		expect(quotes[0]).toBe(text.split("\n")[15]);
	});
});
