/** How a replay's surroundings differ from a provider that works and a Pi with no other extension. */
import type { Api, Model } from "@earendil-works/pi-ai";
import type { Fault, SimRequest, Simulator, Switches } from "./simulator/index.ts";

export interface Conditions {
	/** The model is served over Chat Completions, and the user's models.json lists it with these figures. */
	listing?: Partial<Model<Api>>;
	switches?: Partial<Switches>;
	/** Paths of other extensions. */
	neighbours?: string[];
	/** It strikes one request: the first of that kind once so many responses have come. */
	fault?: { fault: Fault; after: number; strikes: "reply" | "summary" | "overlap" };
}

export function injectFault(
	simulator: Simulator,
	{ fault, after, strikes }: NonNullable<Conditions["fault"]>,
	progress: { responses(): number; isSummary(request: SimRequest): boolean },
): void {
	const isOfKind = {
		reply: (request: SimRequest) => request.kind === "reply" && !progress.isSummary(request),
		summary: progress.isSummary,
		overlap: () => simulator.ledger.some(({ endedAt }) => endedAt === undefined),
	}[strikes];
	simulator.inject(fault, { when: (request) => progress.responses() >= after && isOfKind(request) });
}
