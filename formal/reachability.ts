/** A promise about something that never happens is empty, so everything that the vocabulary names must happen. */
import type { Failure } from "./failure.ts";
import type { Graph } from "./graph.ts";
import { asRecord, asSequence, fieldOf, show, type Value } from "./tla/values.ts";

export function checkReachability({ model, vertices, edges, labels }: Graph): Failure[] {
	const states = vertices.map(({ state }) => model.named(state));
	const valuesOf = (variable: string): Value[] => states.map((state) => fieldOf(state, variable));
	const effects = valuesOf("effects").flatMap(asSequence).map(asRecord);
	const inEffects = (name: string): Value[] => effects.map((effect) => fieldOf(effect, name));
	const taken = new Set(edges.map((edge) => edge.label));
	const moving = edges.filter(({ from, to }) => from !== to).map((edge) => edge.label.action);

	const expectations: [what: string, wanted: Value[], seen: Value[]][] = [
		["cache state", model.members("CacheStates"), valuesOf("cache")],
		["work state", model.members("WorkStates"), valuesOf("work")],
		["fallback reason", model.members("FallbackReasons"), valuesOf("reason")],
		["effect", model.members("EffectTypes"), inEffects("type")],
		["effect argument", ["Reasons", "Sources", "Rewrites"].flatMap((set) => model.members(set)), inEffects("arg")],
		["event", labels.flatMap((label) => label.event ?? []), [...taken].flatMap((label) => label.event ?? [])],
		["action that changes something", [...new Set(labels.map((label) => label.action))], moving],
	];
	return expectations.flatMap(([what, wanted, seen]) => {
		const reached = new Set(seen);
		const missing = wanted.filter((value) => !reached.has(value));
		return missing.length === 0 ? [] : { check: "reachability", message: `no ${what} ${missing.map(show).join(", ")}` };
	});
}
