/** Merges a region's transitions into as few arrows as say the same. */
import type { AnyStateNode } from "xstate";
import { type Transition, transitionClass } from "../src/inspector/chart-names.ts";
import { machine } from "../src/machine/index.ts";

/** All transitions between two states. A tail that is the region stands for any state in it. */
export interface Arrow {
	tail: AnyStateNode;
	head: AnyStateNode;
	transitions: Transition[];
}

export const childrenOf = (node: AnyStateNode): AnyStateNode[] => Object.values(node.states);
export const nameOf = (node: AnyStateNode): string => node.path.slice(1).join(".");
const isWithin = (state: string, node: AnyStateNode): boolean => `${state}.`.startsWith(`${nameOf(node)}.`);
const stateAt = (region: AnyStateNode, state: string): AnyStateNode =>
	machine.getStateNodeById(`${region.id}.${state}`);

/** The innermost state that declares the transition, so that what a group or region shares is drawn once. */
function ownerOf(node: AnyStateNode | undefined, transition: Transition): AnyStateNode {
	if (!node) throw new Error(`No state declares ${transitionClass(transition)}`);
	const targets = node.transitions.get(transition.event)?.flatMap(({ target }) => target ?? []);
	return targets?.some((target) => isWithin(transition.to, target)) ? node : ownerOf(node.parent, transition);
}

export function arrowsOf(region: AnyStateNode, transitions: Transition[]): Arrow[] {
	const owned = transitions.map((transition) => ({
		transition,
		owner: ownerOf(stateAt(region, transition.from), transition),
		target: stateAt(region, transition.to),
	}));
	const arrows = new Map<string, Arrow>();
	for (const { transition, owner, target } of owned) {
		const alike = owned.filter((other) => other.owner === owner && other.transition.event === transition.event);
		const group = target.parent === region ? undefined : target.parent;
		const head =
			group && alike.some((other) => other.target !== target && other.target.parent === group) ? group : target;
		const sources = alike.filter((other) => isWithin(other.transition.to, head)).map((other) => other.transition.from);
		const tail = owner === region && new Set(sources).size === 1 ? stateAt(region, transition.from) : owner;
		const key = `${tail.id} ${head.id}`;
		arrows.set(key, { tail, head, transitions: [...(arrows.get(key)?.transitions ?? []), transition] });
	}
	return [...arrows.values()];
}
