// Small readers for request bodies, which other extensions may have changed in any way.
import { createHash } from "node:crypto";
import type { Api, Model } from "@earendil-works/pi-ai";
import type { Path, Payload } from "./types.ts";

export function isRecord(value: unknown): value is Payload {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a path of keys, or undefined. */
export function at(value: unknown, ...path: Path): unknown {
	return path.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

export function recordOf(value: unknown): Payload {
	return isRecord(value) ? value : {};
}

export function isRecordList(value: unknown): value is Payload[] {
	return Array.isArray(value) && value.every(isRecord);
}

export function listOf(value: unknown): unknown[] {
	return Array.isArray(value) ? value : [];
}

/** A copy with `value` at `path`, or without that key if it is undefined. The same object if nothing changes. */
export function withAt(record: Payload, [key, ...rest]: Path, value: unknown): Payload {
	if (key === undefined || at(record, key, ...rest) === value) return record;
	if (rest.length > 0) return { ...record, [key]: withAt(recordOf(record[key]), rest, value) };
	return value === undefined ? omit(record, [key]) : { ...record, [key]: value };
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

/** Enough to tell that something has changed, where nothing is proven by it. */
export function shortDigestOf(value: unknown): string {
	return digestOf(value ?? null).slice(0, 12);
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
