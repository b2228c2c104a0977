import { expect, it } from "vitest";
import { states } from "../../spec/vocabulary.ts";
import { renderPage } from "../../src/inspector/index.ts";

it("draws each state once, under the class by which the page lights it", () => {
	const nodes = renderPage({ title: "", records: [] }).matchAll(/<g class="node ?([^"]*)">/g);
	const drawn = Array.from(nodes, ([, names]) => names).filter((names) => !/stub|cluster/.test(names));
	const starts = ["", ""];
	expect(drawn.sort()).toEqual([...starts, ...[...states.cache, ...states.work].map((name) => `state:${name}`)].sort());
});
