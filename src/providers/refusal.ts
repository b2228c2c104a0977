// Tells an error that the request itself earned from one that the next try may not meet.
import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { Change, Layer, Provider } from "./types.ts";

/** The HTTP status in an adapter's error: first, in brackets, or as Google's `code`. Bedrock's has a name instead. */
export function statusIn(errorMessage: string): number | undefined {
	const [, status] = /(?:^|^[^(]{0,60}\(|\bcode\\?":\s*)([45]\d\d)\b/.exec(errorMessage) ?? [];
	return status ? Number(status) : /^validation error/i.test(errorMessage) ? 400 : undefined;
}

/** These are about the account, the load or the size, whatever else the request holds. */
const PASSING_STATUSES = [401, 402, 408, 409, 413, 429, 502, 503, 504, 529];

function failed(errorMessage: string): AssistantMessage {
	return { stopReason: "error", errorMessage } as AssistantMessage;
}

export function isOverflow(errorMessage: string): boolean {
	return isContextOverflow(failed(errorMessage));
}

/** Whether it reads as trouble that any request could have met. A 500 does unless it gives a reason of its own. */
export function isPassing(errorMessage: string): boolean {
	const status = statusIn(errorMessage);
	if (status && PASSING_STATUSES.includes(status)) return true;
	if (status && status < 500) return false;
	const reason = errorMessage.replace(/\b500\b/g, "");
	return isRetryableAssistantError(failed(reason)) || /no body|internal|unknown/i.test(reason);
}

/** Whether the provider objects to what was asked, and would again. */
export function isRefusal(provider: Provider, errorMessage: string): boolean {
	if (provider.isQuotaError(errorMessage) || isOverflow(errorMessage) || isPassing(errorMessage)) return false;
	// Codex's adapter passes on the server's sentence alone.
	return (
		statusIn(errorMessage) !== undefined || /\b(invalid|unsupported|not (supported|permitted))/i.test(errorMessage)
	);
}

/** Some gateways put keys with such names into every error, or echo the request. Only a mention in the text counts. */
function mentions(errorMessage: string, names: RegExp): boolean {
	return new RegExp(`\\b(${names.source})\\b(?!\\\\*["']:)`, "i").test(errorMessage);
}

const ROUTING_FIELDS = /metadata|user_id/;
const LIFETIME_FIELDS = /ttl|prompt_cache_options|prompt_cache_retention/;
const MARKER_FIELDS = /cache_control|cache ?points?|(prompt_cache_)?breakpoints?/;

export const namedChanges: Layer = (_model, { checkpoints, longRetention }) => ({
	namesChange(errorMessage) {
		const isLifetime = mentions(errorMessage, LIFETIME_FIELDS);
		// A lifetime's path leads through its marker, which is not at fault.
		const isMarker = !isLifetime && mentions(errorMessage, MARKER_FIELDS);
		// Where the long tier keeps the system prompt, it is a breakpoint and a key.
		const isSharedHead = longRetention === "prefix" && (isMarker || mentions(errorMessage, /prompt_cache_key/));
		const named: Partial<Record<Change, boolean>> = {
			longCache: isLifetime || isSharedHead,
			routingId: mentions(errorMessage, ROUTING_FIELDS),
			marker: isMarker,
			checkpoint: checkpoints?.isRejection(errorMessage) ?? false,
		};
		return (Object.keys(named) as Change[]).filter((change) => named[change]);
	},
});
