/** Asks the extension for the totals behind `/thermos`, so that they can be held against the real bills. */
import type { ExtensionAPI, ExtensionFactory } from "@earendil-works/pi-coding-agent";
import type { Clock } from "./clock.ts";

export interface Estimate {
	unit: string;
	/** What the session cost. */
	spent: number;
	/** What Pi alone would have paid. */
	baseline: number;
	/** How far the extension lets itself fall behind Pi. */
	allowance: number;
}

interface EstimateReader {
	/** To be loaded into Pi. It has no hooks, and only borrows the event bus. */
	extension: ExtensionFactory;
	/** `undefined` if nobody answers. */
	read(clock: Clock): Promise<Estimate | undefined>;
}

export function estimateReader(): EstimateReader {
	let events: ExtensionAPI["events"] | undefined;
	return {
		extension(pi) {
			events = pi.events;
		},
		async read(clock) {
			let estimate: Estimate | undefined;
			const reply = (totals: Estimate): void => {
				estimate = totals;
			};
			events?.emit("thermos:totals", { reply });
			await clock.settle();
			return estimate;
		},
	};
}
