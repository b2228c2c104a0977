/** Cards as they are read back. A session file can hold anything, so only what is checked here is shown or counted. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import {
	COMPACTION_CARD,
	type FallbackCard,
	FOLD_CARD,
	type FoldCard,
	type SummaryCard,
	UsageSchema,
	VERSION,
} from "./stored.ts";

const number = Type.Number();
const text = Type.String();
const flag = Type.Boolean();
const usage = UsageSchema;
const alternatives = Type.Array(Type.Object({ move: text, cost: number }));
const trigger = Type.Enum(["manual", "threshold", "overflow", "background", "idle", "return"]);

const basics = {
	version: Type.Literal(VERSION),
	model: text,
	/** Whether costs are dollars, on a card that has no `unit`. */
	priced: Type.Optional(flag),
	ahead: Type.Optional(flag),
	unit: Type.Optional(Type.Enum(["usd", "tokens", "quota", "seconds"])),
	quiet: Type.Optional(flag),
	tokensBefore: number,
	decisions: Type.Array(Type.Object({ table: text, row: text, outcome: text })),
	alternatives,
	cache: Type.Object({ warm: flag, idleSeconds: Type.Optional(number) }),
};

const SummarySchema = Type.Object({
	...basics,
	outcome: Type.Literal("summary"),
	trigger,
	tokensAfter: number,
	waitedSeconds: number,
	carried: number,
	native: flag,
	making: Type.Object({
		source: Type.Enum(["cached", "plain"]),
		trigger,
		usage,
		checkpointUsage: Type.Optional(usage),
		checkpointError: Type.Optional(text),
		cost: number,
		seconds: number,
		piEstimate: Type.Object({ tokens: number, cost: number }),
		alternatives,
	}),
});

const FallbackSchema = Type.Object({
	...basics,
	outcome: Type.Literal("fallback"),
	trigger,
	reason: text,
	landed: flag,
	mismatch: Type.Optional(Type.Object({ where: text, sent: text, rebuilt: text })),
	error: Type.Optional(text),
	cost: Type.Optional(number),
});

const FoldsSchema = Type.Object({
	...basics,
	why: Type.Enum(["asked", "images", "oversize", "cache_cold", "no_summary", "cheapest"]),
	tokensAfter: number,
	folds: Type.Array(
		Type.Object({ handle: text, toolCallId: text, label: text, savedTokens: number, superseded: flag }),
	),
});

/** Does not compile if the engine can write a card that the schema would call damaged. */
type Reading<_Written extends Read, Read> = Read;

export type SummaryData = Reading<SummaryCard, Static<typeof SummarySchema>>;
export type FallbackData = Reading<FallbackCard, Static<typeof FallbackSchema>>;
export type FoldsData = Reading<FoldCard, Static<typeof FoldsSchema>>;
export type CardData = SummaryData | FallbackData | FoldsData;

export function summaryIn(entry: SessionEntry): SummaryData | undefined {
	const data = dataOf(entry, COMPACTION_CARD);
	return data && Value.Check(SummarySchema, data) ? data : undefined;
}

function fallbackIn(entry: SessionEntry): FallbackData | undefined {
	const data = dataOf(entry, COMPACTION_CARD);
	return data && Value.Check(FallbackSchema, data) ? data : undefined;
}

export function foldsIn(entry: SessionEntry): FoldsData | undefined {
	const data = dataOf(entry, FOLD_CARD);
	return data && Value.Check(FoldsSchema, data) ? data : undefined;
}

export function cardIn(entry: SessionEntry): CardData | undefined {
	return summaryIn(entry) ?? fallbackIn(entry) ?? foldsIn(entry);
}

/** Whether the change went out with the request before this card, and was stored only when that turn ended. */
export function wasStaged(card: CardData): boolean {
	if (card.ahead) return false;
	return (
		"folds" in card || (card.outcome === "summary" && (card.trigger === "background" || card.trigger === "return"))
	);
}

function dataOf(entry: SessionEntry, kind: string): unknown {
	return entry.type === "custom" && entry.customType === kind ? entry.data : undefined;
}
