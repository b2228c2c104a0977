import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { refuteLeadsTo } from "../../formal/fair-cycles.ts";

const fair = (strong, ...edges) => ({
	strong,
	steps: (state) => edges.filter(([from]) => from === state).map(([, to]) => to),
});
const weak = (...edges) => fair(false, ...edges);
const strong = (...edges) => fair(true, ...edges);
const is = (wanted) => (state) => state === wanted;

describe("refuteLeadsTo", () => {
	it("lets a behaviour stutter for ever unless fairness forbids it", () => {
		expect(refuteLeadsTo([[1], []], [], is(0), is(1))).toEqual({ stem: [0], loop: new Set([0]) });
		expect(refuteLeadsTo([[1], []], [weak([0, 1])], is(0), is(1))).toBeUndefined();
	});

	it("finds a loop that comes after the premise has ceased to hold", () => {
		const moving = weak([0, 1], [1, 2], [2, 3], [3, 2]);
		expect(refuteLeadsTo([[1, 4], [2], [3], [2], []], [moving], is(0), is(4))).toEqual({
			stem: [0, 1, 2],
			loop: new Set([2, 3]),
		});
	});

	it("ignores a loop that lies beyond the goal", () => {
		expect(refuteLeadsTo([[1], [2], [2]], [weak([0, 1])], is(0), is(1))).toBeUndefined();
	});

	it("needs strong fairness for an action that is enabled only now and then", () => {
		const graph = [[1, 2], [0], []];
		expect(refuteLeadsTo(graph, [weak([1, 0]), weak([0, 2])], is(0), is(2))?.loop).toEqual(new Set([0, 1]));
		expect(refuteLeadsTo(graph, [weak([1, 0]), strong([0, 2])], is(0), is(2))).toBeUndefined();
	});

	it("finds an inner loop that never enables the strongly fair action", () => {
		const fairness = [weak([1, 2], [2, 1]), strong([0, 3])];
		expect(refuteLeadsTo([[1, 3], [0, 2], [1], []], fairness, is(0), is(3))?.loop).toEqual(new Set([1, 2]));
	});

	it("agrees with trying every set of states as the loop, on random graphs", () => {
		const states = [0, 1, 2, 3, 4];
		const pairs = states.flatMap((from) => states.filter((to) => to !== from).map((to) => [from, to]));
		const subsets = Array.from({ length: 31 }, (_, i) => states.filter((state) => ((i + 1) >> state) & 1));
		const action = fc.record({ isStrong: fc.boolean(), edges: fc.subarray(pairs, { maxLength: 6 }) });
		const models = [fc.array(action, { maxLength: 4 }), fc.subarray(pairs, { maxLength: 3 }), fc.subarray(states)];

		const agrees = (actions, unfair, premise) => {
			const edges = [...actions.flatMap((one) => one.edges), ...unfair];
			const successors = states.map(fair(false, ...edges).steps);
			const reach = (start, within) => {
				const seen = new Set(start.filter((state) => within.includes(state)));
				for (const state of seen) for (const to of successors[state]) if (within.includes(to)) seen.add(to);
				return seen;
			};
			const isFair = (loop) =>
				actions.every((one) => {
					const enabled = loop.filter((state) => one.edges.some(([from]) => from === state)).length;
					const taken = one.edges.some((edge) => edge.every((state) => loop.includes(state)));
					return taken || (one.isStrong ? enabled === 0 : enabled < loop.length);
				});
			const waiting = reach(premise, [0, 1, 2, 3]);
			const refuted = subsets.some(
				(loop) =>
					loop.every((state) => waiting.has(state) && reach([state], loop).size === loop.length) && isFair(loop),
			);
			const fairness = actions.map((one) => fair(one.isStrong, ...one.edges));
			return refuted === Boolean(refuteLeadsTo(successors, fairness, (state) => premise.includes(state), is(4)));
		};
		fc.assert(fc.property(...models, agrees), { seed: 1, numRuns: 3000 });
	});
});
