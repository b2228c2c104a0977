// Tells an error that the request itself earned from one that the next try may not meet.
import { type AssistantMessage, isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { Provider } from "./types.ts";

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
