/** Where the session stands in its rhythm of runs and pauses. */
import type { Branch } from "../context/view.ts";

export class Tally {
	requests = 0;
	runs = 0;
	requestsInRun = 0;
	running = false;
	/** When the last reply or run ended. Undefined in a session that was just opened. */
	quietSince: number | undefined;
	/** What refreshes and summaries have cost since the last request. */
	breakSpent = 0;

	constructor(branch: Branch) {
		for (const entry of branch) {
			if (entry.type !== "message") continue;
			if (entry.message.role === "user") this.runs++;
			if (entry.message.role === "assistant") this.requests++;
		}
	}

	get quietSeconds(): number | undefined {
		return this.quietSince === undefined ? undefined : (Date.now() - this.quietSince) / 1000;
	}

	countRequest(): void {
		if (!this.running) {
			this.runs++;
			this.requestsInRun = 0;
		}
		this.running = true;
		this.requests++;
		this.requestsInRun++;
		this.breakSpent = 0;
		this.quietSince = Date.now();
	}
}
