/** What we keep in a session file. Each format has a version, and data of any other shape or version is passed over. */
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Static, type TSchema, Type } from "typebox";
import { Value } from "typebox/value";
import type { Alternative, Decision, Evidence, FallbackReason, Source, TokenUsage, Unit } from "../machine/index.ts";
import { PRIORITIES } from "./settings-schema.ts";

export const VERSION = 1;
const version = Type.Literal(VERSION);

export type Trigger = NonNullable<Evidence["trigger"]>;

/** How a summary came about. It is stored under the key `making`, and its costs are in its card's unit. */
export interface SummaryOrigin {
	source: Source;
	trigger: Trigger;
	/** Of the summary request, and of the checkpoint request if there was one. */
	usage: TokenUsage;
	checkpointUsage?: TokenUsage;
	checkpointError?: string;
	/** Both requests together. */
	cost: number;
	seconds: number;
	piEstimate: NonNullable<Evidence["piEstimate"]>;
	alternatives: Alternative[];
}

export const UsageSchema = Type.Object({
	input: Type.Number(),
	output: Type.Number(),
	cacheRead: Type.Number(),
	cacheWrite: Type.Number(),
});

const schemas = {
	/** The user's choices for this session. */
	"thermos:preferences": Type.Object({
		version,
		enabled: Type.Optional(Type.Boolean()),
		quiet: Type.Optional(Type.Boolean()),
		spendingExplained: Type.Optional(Type.Boolean()),
		planExplained: Type.Optional(Type.Boolean()),
		/** Another extension set one of our summaries aside. */
		overruled: Type.Optional(Type.Boolean()),
		/** Handles, and paths of files or folders. */
		pins: Type.Optional(Type.Array(Type.String())),
		/** In place of the setting, on every model. */
		priority: Type.Optional(Type.Enum(PRIORITIES)),
	}),
	/** The last request, so that a resumed session can still prove its prefix. */
	"thermos:cache": Type.Object({
		version,
		model: Type.String(),
		at: Type.Number(),
		tier: Type.Enum(["short", "long"]),
		reportedTier: Type.Optional(Type.Enum(["short", "long"])),
		tokens: Type.Number(),
		chars: Type.Number(),
		fingerprint: Type.Optional(Type.Object({ items: Type.Number(), digest: Type.String() })),
		/** The session was closed with this cache alive, so Pi's warmer would have stopped here. */
		closed: Type.Optional(Type.Boolean()),
	}),
	/** A summary that is written and not applied. An entry without one says that it was dropped. */
	"thermos:held": Type.Object({
		version,
		summary: Type.Optional(
			Type.Object({
				model: Type.String(),
				narrative: Type.String({ minLength: 1 }),
				firstKeptEntryId: Type.String(),
				savedChars: Type.Number(),
				checkpoint: Type.Optional(Type.Unknown()),
				making: Type.Unsafe<SummaryOrigin>(Type.Object({})),
			}),
		),
	}),
	/** The entries before this one bring back what the compaction or the card of folds with the id `undone` took out. */
	"thermos:undo": Type.Object({
		version,
		undone: Type.String(),
		what: Type.Enum(["summary", "folds"]),
		tokensBefore: Type.Number(),
		tokensAfter: Type.Number(),
	}),
	/** Texts that another extension's hook changed or removed, by length and digest, and what was sent in their place. */
	"thermos:masked": Type.Object({
		version,
		texts: Type.Array(Type.Object({ chars: Type.Number(), digest: Type.String(), shown: Type.String() })),
	}),
	/** Our additions to a compaction that is not ours. */
	"thermos:supplement": Type.Object({ version, compactionId: Type.String(), text: Type.String() }),
	/** A native checkpoint that the provider rejected. */
	"thermos:retired": Type.Object({ version, digest: Type.String() }),
	/** The provider refused the thinking in the replies before this entry. */
	"thermos:unbound": Type.Object({ version }),
	/** What the usage of the next reply leaves out: its cache tier, and how many of its writes went to the long one. */
	"thermos:tier": Type.Object({
		version,
		tier: Type.Enum(["short", "long"]),
		longWrites: Type.Optional(Type.Number()),
	}),
	/** What a request is taken to have cost beyond what the provider reported, because it was cut off. */
	"thermos:charge": Type.Object({
		version,
		estimated: Type.Literal(true),
		kind: Type.Enum(["summary", "refresh", "check"]),
		model: Type.String(),
		cost: Type.Number(),
		usage: UsageSchema,
	}),
} satisfies Record<string, TSchema>;

export type StateKind = keyof typeof schemas;
export type Stored<Kind extends StateKind> = Omit<Static<(typeof schemas)[Kind]>, "version">;
export type Preferences = Stored<"thermos:preferences">;
export type HeldSummary = NonNullable<Stored<"thermos:held">["summary"]>;

export function storedIn<Kind extends StateKind>(entry: SessionEntry, kind: Kind): Stored<Kind> | undefined {
	const matches = entry.type === "custom" && entry.customType === kind && Value.Check(schemas[kind], entry.data);
	return matches ? (entry.data as Stored<Kind>) : undefined;
}

export function store<Kind extends StateKind>(pi: ExtensionAPI, kind: Kind, data: Stored<Kind>): void {
	pi.appendEntry(kind, { ...data, version: VERSION });
}

export function supplementTo(compactionId: string, entries: readonly SessionEntry[]): string | undefined {
	const stored = entries.flatMap((entry) => storedIn(entry, "thermos:supplement") ?? []);
	return stored.find((supplement) => supplement.compactionId === compactionId)?.text;
}

const DetailsSchema = Type.Object({
	thermos: Type.Object({
		version,
		additionsAt: Type.Integer(),
		checkpoint: Type.Optional(Type.Unknown()),
		keptThinking: Type.Optional(Type.String()),
		/** An undo put this earlier summary, or none, back in force. */
		restored: Type.Optional(Type.Boolean()),
	}),
});

/** The `details` of a compaction entry of ours. The file lists are where Pi keeps its own. */
export type CompactionDetails = Static<typeof DetailsSchema> & { readFiles: string[]; modifiedFiles: string[] };

export function detailsOf(entry: SessionEntry): CompactionDetails["thermos"] | undefined {
	return entry.type === "compaction" && Value.Check(DetailsSchema, entry.details) ? entry.details.thermos : undefined;
}

export const COMPACTION_CARD = "thermos:compaction";
export const FOLD_CARD = "thermos:folds";
/** The `kind` of the usage entries for summaries that have no compaction entry to carry their usage. */
export const SUMMARY_USAGE = "thermos_summary";
export const CHECK_USAGE = "thermos_check";
/** Our refreshes are booked like Pi's, as `cache_warm`, with this note. */
export const REFRESH_NOTE = "pi-thermos";

interface Card {
	version: typeof VERSION;
	model: string;
	/** Whether costs are dollars. A card without a `unit` has dollars or input tokens. */
	priced: boolean;
	unit?: Unit;
	/** It was made under `/thermos quiet`, and stays hidden. */
	quiet?: boolean;
	tokensBefore: number;
	/** The table rows that led here. */
	decisions: Decision[];
	/** What was weighed when the context was changed. */
	alternatives: Alternative[];
	/** Whether the cache was alive then, and how long since it had been touched. */
	cache: { warm: boolean; idleSeconds?: number };
}

export interface SummaryCard extends Card {
	outcome: "summary";
	/** What applied it. `making.trigger` is what started it. */
	trigger: Trigger | "return";
	/** An estimate. */
	tokensAfter: number;
	waitedSeconds: number;
	/** How many results the working set holds. */
	carried: number;
	native: boolean;
	making: SummaryOrigin;
}

export interface FallbackCard extends Card, Pick<Evidence, "mismatch" | "error" | "cost"> {
	outcome: "fallback";
	trigger: Trigger;
	reason: FallbackReason;
	/** Whether Pi's compaction then succeeded. */
	landed: boolean;
}

export interface FoldCard extends Card {
	why: "asked" | "images" | "oversize" | "cache_cold" | "no_summary" | "cheapest";
	tokensAfter: number;
	folds: { handle: string; toolCallId: string; label: string; savedTokens: number; superseded: boolean }[];
}

export type CardBasics = Card;
