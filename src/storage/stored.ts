/** What we keep in a session file. Each format has a version, and data of any other shape or version is passed over. */
import type { CustomEntryDraft, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Static, type TSchema, Type } from "typebox";
import { Value } from "typebox/value";
import type { Alternative, Decision, Evidence, FallbackReason, Source, TokenUsage, Unit } from "../machine/index.ts";
import { PRIORITIES } from "./settings-schema.ts";

type UsageEntry = Extract<SessionEntry, { type: "usage" }>;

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

/** A piece's handle, time and size. */
const SourceSchema = Type.Object({
	id: Type.String(),
	at: Type.Number(),
	size: Type.Integer({ minimum: 0, maximum: 1e8 }),
});

export const MISS_CAUSES = [
	"break",
	"model",
	"account",
	"setting",
	"compaction",
	"rewrite",
	"jump",
	"tools",
	"system",
	"message",
	"tail",
	"provider",
	"unknown",
] as const;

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
		/** Another extension cancelled the last one. */
		vetoed: Type.Optional(Type.Boolean()),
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
		fingerprint: Type.Optional(
			Type.Object({
				items: Type.Number(),
				digest: Type.String(),
				head: Type.Optional(Type.Object({ setting: Type.String(), tools: Type.String(), system: Type.String() })),
				tail: Type.Optional(Type.String()),
			}),
		),
		/** The session was closed with this cache alive, so Pi's warmer would have stopped here. */
		closed: Type.Optional(Type.Boolean()),
		/** When that was. Without it, the entry's own time. */
		closedAt: Type.Optional(Type.Number()),
		/** How many blocks at the end of each request another extension adds and never stores. */
		note: Type.Optional(Type.Number()),
	}),
	/** A summary that is written and not applied. An entry without one says that it was dropped. */
	"thermos:held": Type.Object({
		version,
		summary: Type.Optional(
			Type.Object({
				model: Type.String(),
				narrative: Type.String({ minLength: 1 }),
				firstKeptEntryId: Type.String(),
				/** The handles that the user's instructions asked it to keep. */
				kept: Type.Optional(Type.Array(Type.String())),
				checkpoint: Type.Optional(Type.Unknown()),
				making: Type.Unsafe<SummaryOrigin>(Type.Object({})),
			}),
		),
	}),
	/** The edits after this entry are ours, and give the listed entries that state. */
	"thermos:rewrite": Type.Object({
		version,
		what: Type.Enum(["fold", "summary", "supplement", "restore"]),
		whole: Type.Array(Type.String()),
		folded: Type.Array(Type.String()),
		gone: Type.Array(Type.String()),
		/** The placeholders of entries that Pi takes no edit of. */
		notes: Type.Optional(Type.Record(Type.String(), Type.String())),
		/** How many fetches it was expected to cause. */
		fetches: Type.Number(),
	}),
	/** Why the next reply's request missed the cache, and what that cost. */
	"thermos:miss": Type.Object({
		version,
		cause: Type.Enum(MISS_CAUSES),
		/** The tool, setting or message that changed, or who compacted. */
		name: Type.Optional(Type.String()),
		/** The first new words of a system prompt or a tool. */
		words: Type.Optional(Type.String()),
		extension: Type.Optional(Type.String()),
		/** The system prompt or the tools had changed too, so it would have missed without that cause. */
		newHead: Type.Optional(Type.Boolean()),
		tokens: Type.Number(),
		cost: Type.Number(),
		unit: Type.Enum(["usd", "tokens", "quota", "seconds"]),
	}),
	/** These calls of the last reply only read again a piece that we took out. */
	"thermos:refetch": Type.Object({
		version,
		calls: Type.Array(Type.Object({ id: Type.String(), source: SourceSchema })),
	}),
	/** The next reply repeats lines of these pieces, which are in view here and may not be in Pi alone. */
	"thermos:quotes": Type.Object({ version, sources: Type.Array(SourceSchema) }),
	/** From the next reply on, a cache marker of ours does or does not save the conversation from being written anew. */
	"thermos:repair": Type.Object({
		version,
		on: Type.Boolean(),
		/** Without it, a refresh of Pi's would write the conversation anew too. */
		eachCall: Type.Optional(Type.Boolean()),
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
		texts: Type.Array(
			Type.Object({ chars: Type.Number(), digest: Type.String(), shown: Type.Optional(Type.String()) }),
		),
	}),
	/** What earlier releases added to a compaction that was not ours. It is only read. */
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

export function storedIn<Kind extends StateKind>(
	entry: SessionEntry | Unwritten,
	kind: Kind,
): Stored<Kind> | undefined {
	const matches = entry.type === "custom" && entry.customType === kind && Value.Check(schemas[kind], entry.data);
	return matches ? (entry.data as Stored<Kind>) : undefined;
}

/** An entry of ours that the session does not have yet. */
export type Unwritten =
	CustomEntryDraft | ({ type: "usage" } & Pick<UsageEntry, "kind" | "provider" | "model" | "usage" | "note">);

export function draftOf<Kind extends StateKind>(kind: Kind, data: Stored<Kind>): CustomEntryDraft {
	return { type: "custom", customType: kind, data: { ...data, version: VERSION } };
}

const DetailsSchema = Type.Object({
	thermos: Type.Object({
		version,
		additionsAt: Type.Integer(),
		checkpoint: Type.Optional(Type.Unknown()),
		keptThinking: Type.Optional(Type.String()),
		/** The first entry that the narrative need not cover. Earlier ones are there only if they were chosen to stay. */
		cut: Type.Optional(Type.String()),
		kept: Type.Optional(Type.Array(Type.String())),
		/** The entries that the edits after it take out. A jump to this entry, or a kill, leaves it without them. */
		gone: Type.Optional(Type.Array(Type.String())),
		/** It only puts an earlier summary, or none, in force again: for an undo, or to bring back pieces. */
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
/** The `kind` of the usage entries for summaries, and the `note` of one that the user waited for. */
export const WAITED_NOTE = "waited";
export const SUMMARY_USAGE = "thermos_summary";
export const CHECK_USAGE = "thermos_check";
/** Our refreshes are booked like Pi's, as `cache_warm`, with this note. */
export const REFRESH_NOTE = "pi-thermos";

interface Card {
	version: typeof VERSION;
	model: string;
	unit: Unit;
	/** The change was stored before the first request on it. Earlier releases stored it after that request's reply. */
	ahead: true;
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
	/** How many calls and results outlast it in full. */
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
