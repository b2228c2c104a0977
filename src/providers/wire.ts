// Small readers for request bodies, which other extensions may have changed in any way.
import { createHash } from "node:crypto";
import type { Api, Model } from "@earendil-works/pi-ai";
import type { Payload } from "./types.ts";

export function isRecord(value: unknown): value is Payload {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a path of keys, or undefined. */
export function at(value: unknown, ...path: string[]): unknown {
	return path.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

export function listOf(value: unknown): unknown[] {
	return Array.isArray(value) ? value : [];
}

export function omit(record: Payload, keys: readonly string[]): Payload {
	return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
}

export function pick(record: Payload, keys: readonly string[]): Payload {
	return Object.fromEntries(Object.entries(record).filter(([key]) => keys.includes(key)));
}

export function digestOf(value: unknown): string {
	return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/** The host name of an HTTPS URL; empty for anything else, which no official endpoint is. */
export function hostOf(url: string): string {
	const parsed = URL.parse(url);
	return parsed?.protocol === "https:" ? parsed.hostname : "";
}

/** One of Pi's compatibility settings, whose type depends on the model's API. */
export function compat(model: Model<Api>, name: string): unknown {
	return at(model.compat, name);
}

/** Anthropic and OpenAI both set the reasoning effort with an item that holds no conversation. */
export function isEffortMarker(item: unknown): boolean {
	if (at(item, "type") === "configuration_update") return true;
	return at(item, "output_config") !== undefined && listOf(at(item, "content")).length === 0;
}

/** Splits a request's items into the leading system prompt and tool declarations, and the conversation. */
export function splitHead(value: unknown): { head: unknown[]; conversation: unknown[] } {
	const items = listOf(value);
	const first = items.findIndex((item) => at(item, "role") !== "system" && at(item, "role") !== "developer");
	const end = first < 0 ? items.length : first;
	return { head: items.slice(0, end), conversation: items.slice(end) };
}
