// Tells an error that the request itself earned from one that the next try may not meet.
import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { Change, Layer, Provider } from "./types.ts";

/** The HTTP status in an adapter's error: first, in brackets, or as Google's `code`. Bedrock's has a name instead. */
export function statusIn(errorMessage: string): number | undefined {
	const [, status] = /(?:^|^[^(]{0,60}\(|\bcode\\?":\s*)([45]\d\d)\b/.exec(errorMessage) ?? [];
	return status ? Number(status) : /^validation error/i.test(errorMessage) ? 400 : undefined;
}

/** Whether the provider objects to what was asked, and would again. */
export function isRefusal(provider: Provider, errorMessage: string): boolean {
	const reply = { stopReason: "error", errorMessage } as AssistantMessage;
	if (provider.isQuotaError(errorMessage) || isContextOverflow(reply)) return false;
	const status = statusIn(errorMessage);
	if (status) return [400, 404, 422].includes(status);
	// Codex's adapter passes on the server's sentence alone.
	return (
		/\b(invalid|unsupported|not supported|not permitted)\b/i.test(errorMessage) && !isRetryableAssistantError(reply)
	);
}

/** Some gateways put keys with such names into every error, or echo the request. Only a mention in the text counts. */
export function mentions(errorMessage: string, names: RegExp): boolean {
	return new RegExp(`\\b(${names.source})\\b(?!\\\\*["']:)`, "i").test(errorMessage);
}

export const ROUTING_FIELDS = /metadata|user_id/;
const LIFETIME_FIELDS = /ttl|prompt_cache_options|prompt_cache_retention/;
const MARKER_FIELDS = /cache_control|cache ?points?|(prompt_cache_)?breakpoints?/;

export const namedChanges: Layer = (_model, { checkpoints, longRetention }) => ({
	namesChange(errorMessage) {
		const isLifetime = mentions(errorMessage, LIFETIME_FIELDS);
		// A lifetime's path leads through its marker, which is not at fault.
		const isMarker = !isLifetime && mentions(errorMessage, MARKER_FIELDS);
		// Where the long tier keeps the system prompt, it is a breakpoint and a key.
		const isSharedHead = longRetention === "prefix" && (isMarker || mentions(errorMessage, /prompt_cache_key/));
		const named: Record<Change, boolean> = {
			longCache: isLifetime || isSharedHead,
			routingId: mentions(errorMessage, ROUTING_FIELDS),
			marker: isMarker,
			checkpoint: checkpoints?.isRejection(errorMessage) ?? false,
		};
		return (Object.keys(named) as Change[]).filter((change) => named[change]);
	},
});
