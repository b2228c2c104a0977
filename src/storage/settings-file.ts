/** Reads a file of settings that someone wrote by hand. */
import { type TSchema, Type } from "typebox";
import { checkSyntax } from "../files/json.ts";
import { MEGABYTE, readText } from "../files/text.ts";
import { errorMessage } from "./private-files.ts";
import { isJsonObject, type Mistake, salvage } from "./schema-salvage.ts";

export type Report = (mistake: Mistake) => void;
export type Json = Record<string, unknown>;

/** A thousand times a long settings file. */
const MAX_BYTES = 4 * MEGABYTE;

export function readJson(path: string): unknown {
	const text = readText(path, MAX_BYTES);
	// As in Pi.
	if (text === "") return {};
	checkSyntax(text);
	return JSON.parse(text);
}

export function asObject(file: unknown): Json {
	if (!isJsonObject(file)) throw new Error("expected an object");
	return file;
}

export function validPart(schema: TSchema, value: unknown, key: string, report: Report): Json {
	if (value === undefined) return {};
	const kept = salvage(Type.Partial(schema, { additionalProperties: false }), value, { path: key, key }, report);
	return isJsonObject(kept) ? kept : {};
}

export function unreadable(path: string, error: unknown): string {
	return `${path} cannot be read, so its settings do not apply: ${errorMessage(error)}.`;
}
