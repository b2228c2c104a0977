/** Failures that a test asks for. */
import { UNVERIFIED } from "./checkpoints.ts";
import { isObject } from "./prefix.ts";
import { Rejection } from "./rejection.ts";
import type { Fault, Injection, SimRequest } from "./types.ts";

/** The message repeats the code, since some of Pi's adapters pass on nothing else. */
export const TOO_LARGE = {
	message: "request_too_large: the body exceeds the maximum allowed number of bytes.",
	code: "request_too_large",
};
export const BAD_KEY = { message: "Invalid API key.", code: "invalid_api_key" };

const RESPONSES: Partial<Record<Fault, { message: string; code?: string }>> = {
	400: { message: "The request was rejected." },
	401: BAD_KEY,
	413: TOO_LARGE,
	429: { message: "Rate limit reached. Please try again later.", code: "rate_limit_exceeded" },
	500: { message: "Internal server error", code: "server_error" },
	529: { message: "Overloaded", code: "server_is_overloaded" },
	"reject-checkpoint": UNVERIFIED,
	"reject-user-id": { message: "metadata.user_id: Extra inputs are not permitted" },
};

/** The error response for a fault, if it has one. */
export function rejectionFor(fault: Fault): Rejection | undefined {
	const response = RESPONSES[fault];
	return response && new Rejection(typeof fault === "number" ? fault : 400, response.message, response);
}

export class Faults {
	#pending: { fault: Fault; when: Injection["when"]; times: number }[] = [];

	inject(fault: Fault, { when, times = 1 }: Injection = {}): void {
		this.#pending.push({ fault, when, times });
	}

	/** Uses up the earliest injected fault that fits the request. */
	take(request: SimRequest): Fault | undefined {
		const due = this.#pending.find(({ fault, when, times }) => {
			return times > 0 && canStrike(fault, request) && (when?.(request) ?? true);
		});
		if (due) due.times--;
		return due?.fault;
	}
}

function canStrike(fault: Fault, { items, body }: SimRequest): boolean {
	if (fault === "reject-checkpoint") return items.some(({ kind }) => kind === "checkpoint");
	if (fault === "reject-user-id") return isObject(body.metadata) && body.metadata.user_id !== undefined;
	return true;
}
