/** Keeps the valid parts of a user's JSON and explains the rest, so that one typo does not cost every setting. */
import editDistance from "damerau-levenshtein";
import { type TSchema, type TSchemaOptions, Type } from "typebox";
import { Value } from "typebox/value";

/** Enough of a user's text to recognise it, and short enough for a one-line notice. */
const MAX_QUOTED_LENGTH = 60;

/** One slip in a short name, such as a letter that is wrong, missing or swapped with the next, and two in a long one. */
const TYPO_SIMILARITY = 0.8;

/** A part that was left out. `key` is the name that it, or the list that it is in, was written under. */
export interface Mistake {
	key: string;
	value: unknown;
	message: string;
}

/** What of `value` fits `schema`, or undefined if nothing does. Each part that is left out is reported once. */
export function salvage(
	schema: TSchema,
	value: unknown,
	{ path, key }: { path: string; key: string },
	report: (mistake: Mistake) => void,
): unknown {
	if (Type.IsArray(schema) && Array.isArray(value)) {
		return value.flatMap(
			(item, index) => salvage(schema.items, item, { path: `${path}[${index}]`, key }, report) ?? [],
		);
	}
	if (!(Type.IsObject(schema) || Type.IsRecord(schema)) || !isJsonObject(value)) {
		if (Value.Check(schema, value)) return value;
		const hint = Type.IsEnum(schema) && typeof value === "string" ? suggest(value, schema.enum.map(String)) : "";
		report({ key, value, message: `${path}: expected ${describe(schema)}, got ${quote(value)}.${hint}` });
		return undefined;
	}
	const members = Object.entries(value).map(([key, value]): [string, unknown] => {
		const place = { key, path: /^\w{1,60}$/.test(key) ? `${path}.${key}` : `${path}[${quote(key)}]` };
		if (Type.IsRecord(schema)) {
			if (new RegExp(Type.RecordPattern(schema)).test(key)) {
				return [key, salvage(Type.RecordValue(schema), value, place, report)];
			}
			report({ key, value, message: `${place.path}: expected a key of the form "provider/model-id".` });
		} else {
			const known = Object.entries(schema.properties).find(([name]) => name === key);
			if (known) return [key, salvage(known[1], value, place, report)];
			report({ key, value, message: `${place.path}: unknown setting.${suggest(key, Object.keys(schema.properties))}` });
		}
		return [key, undefined];
	});
	return Object.fromEntries(members.filter(([, member]) => member !== undefined));
}

/** Whether `typed` is `name`, give or take case, punctuation and a slip. */
export function resembles(typed: string, name: string): boolean {
	return similarity(typed.replace(/[^a-z]/gi, ""), name) >= TYPO_SIMILARITY;
}

/** The values that a schema allows, in words. */
export function describe(schema: TSchema): string {
	const { title, minimum } = schema as TSchemaOptions;
	if (title) return title;
	if (Type.IsEnum(schema)) return `one of ${schema.enum.map(quote).join(", ")}`;
	if (Type.IsBoolean(schema)) return "true or false";
	if (Type.IsString(schema)) return "text";
	if (Type.IsInteger(schema)) return `a whole number, ${minimum} or more`;
	if (Type.IsArray(schema)) return `a list, each ${describe(schema.items)}`;
	return "an object";
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** JSON escapes the C0 controls but not DEL and C1, which a terminal also acts on. */
export function quote(value: unknown): string {
	const text = JSON.stringify(value).replace(/\p{Cc}/gu, "?");
	return text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH).toWellFormed()}…` : text;
}

function suggest(typed: string, names: string[]): string {
	const [nearest] = names.toSorted((a, b) => similarity(typed, b) - similarity(typed, a));
	return ` The nearest valid name is "${nearest}".`;
}

/** From 0 to 1, whatever the case. */
function similarity(typed: string, name: string): number {
	return editDistance(typed.slice(0, MAX_QUOTED_LENGTH).toLowerCase(), name.toLowerCase()).similarity;
}
