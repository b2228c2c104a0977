/** The class names by which the page finds a state or a transition in the drawn statechart. */

export const REGIONS = ["cache", "work"] as const;
export type Region = (typeof REGIONS)[number];

export interface Transition {
	from: string;
	event: string;
	to: string;
}

export const stateClass = (state: string): string => `state:${state}`;

export const transitionClass = ({ from, event, to }: Transition): string => `${from}:${event}:${to}`;
