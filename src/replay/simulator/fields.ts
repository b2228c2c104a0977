/** Fields that a model's maker takes, and a gateway or an endpoint in between may not. */
import type { Call } from "./dialect.ts";
import { Rejection } from "./rejection.ts";
import type { OptionalField } from "./types.ts";

// These read the body as it was sent, in any format. They cannot match inside a string, where quotes are escaped.
const TTL = /"(cache_control|cachePoint|prompt_cache_options|prompt_cache_breakpoint)":\{[^{}]*"ttl":/;
const BREAKPOINT = /"prompt_cache_breakpoint":/;
const REASONING_OFF =
	/"thinking":\{"type":"disabled"|"reasoning":\{"(effort":"none"|enabled":false)|"(reasoning_effort":"none"|enable_thinking":false|thinkingBudget":0)/;

/** The field as an error names it, if the request has it. */
const FIELDS: Record<OptionalField, (call: Call, text: string) => string | undefined> = {
	ttl(_call, text) {
		const owner = TTL.exec(text)?.[1];
		return owner && `${owner}.ttl`;
	},
	metadata: ({ body }) => (body.metadata === undefined ? undefined : "metadata"),
	breakpoints: (_call, text) => (BREAKPOINT.test(text) ? "prompt_cache_breakpoint" : undefined),
};

export function validateFields(call: Call, text: string): void {
	const { refuses, requiresReasoning } = call.switches;
	const found = refuses?.fields.map((field) => FIELDS[field](call, text)).find(Boolean);
	if (found) throw new Rejection(400, refuses?.named ? `${found}: Extra inputs are not permitted` : "Bad request.");
	if (requiresReasoning && REASONING_OFF.test(text)) {
		throw new Rejection(400, "Reasoning is mandatory for this endpoint and cannot be disabled.");
	}
}
