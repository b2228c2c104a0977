/** Failures that a test asks for. */
import type { Call, Reading } from "./dialect.ts";
import { BAD_KEY, quotaExceeded, TOO_LARGE } from "./gateway.ts";
import { isObject } from "./prefix.ts";
import { Rejection } from "./rejection.ts";
import type { Fault, Injection, SimRequest } from "./types.ts";

const RESPONSES: Partial<Record<Fault, { message: string; code?: string }>> = {
	400: { message: "The request was rejected." },
	401: BAD_KEY,
	413: TOO_LARGE,
	429: { message: "Rate limit reached. Please try again later.", code: "rate_limit_exceeded" },
	500: { message: "Internal server error", code: "server_error" },
	503: { message: "The model is overloaded. Please try again later.", code: "service_unavailable" },
	529: { message: "Overloaded", code: "server_is_overloaded" },
	"reject-user-id": { message: "metadata.user_id: Extra inputs are not permitted" },
	"reject-refresh": { message: "The output limit is below the minimum for this model.", code: "invalid_value" },
};

/** The error response for a fault, if it has one. */
export function rejectionFor(fault: Fault, call: Call, { checkpoints }: Reading): Rejection | undefined {
	if (fault === "quota") return quotaExceeded(call);
	const response = fault === "reject-checkpoint" ? checkpoints?.reject() : RESPONSES[fault];
	return response && new Rejection(typeof fault === "number" ? fault : 400, response.message, { code: response.code });
}

export interface Strike {
	fault: Fault;
	/** Of the prompt, as the response reports it. */
	multiple: number;
}

export class Faults {
	#pending: (Strike & { when: Injection["when"]; times: number })[] = [];

	inject(fault: Fault, { when, times = 1, multiple = 2 }: Injection = {}): void {
		this.#pending.push({ fault, when, times, multiple: fault === "inflated-usage" ? multiple : 1 });
	}

	/** Uses up the earliest injected fault that fits the request. */
	take(request: SimRequest): Strike | undefined {
		const due = this.#pending.find(({ fault, when, times }) => {
			return times > 0 && canStrike(fault, request) && (when?.(request) ?? true);
		});
		if (due) due.times--;
		return due;
	}
}

function canStrike(fault: Fault, { kind, items, body }: SimRequest): boolean {
	if (fault === "empty-checkpoint") return kind === "checkpoint";
	if (fault === "reject-refresh") return kind === "refresh";
	if (fault === "reject-checkpoint") return items.some((item) => item.kind === "checkpoint");
	if (fault === "reject-user-id") return isObject(body.metadata) && body.metadata.user_id !== undefined;
	return true;
}
