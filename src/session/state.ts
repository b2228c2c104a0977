/** What one open session remembers, and what it sees of the world. Only `reduce` makes a new state. */

import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { Context } from "../context/piece.ts";
import type { Access } from "../context/recall/access.ts";
import type { Rewrite } from "../context/rewrite.ts";
import type { Standing } from "../ledger/ledger.ts";
import {
	type Evidence,
	type Facts,
	initialSnapshot,
	type Position,
	positionOf,
	type Snapshot,
} from "../machine/index.ts";
import type { Tier } from "../policy/index.ts";
import type { Change, Checkpoint, Fingerprint, Payload, ReplacedSummary } from "../providers/index.ts";
import type { FallbackCard, HeldSummary, Preferences, Stored, SummaryCard, Unwritten } from "../storage/stored.ts";
import type { Profile } from "./profile.ts";

/** Pi, the session and the ledger at the moment of an input. */
export interface World {
	now: number;
	/** Of the selected model, and of the one that writes plain summaries, unless that cannot be used. */
	profile: Profile;
	writer: Profile | undefined;
	context: Context;
	standing: Standing;
	access: Access;
	cwd: string;
	sessionId: string;
	/** Somebody is there. Without a UI, the process usually exits when its run ends. */
	hasUI: boolean;
	thinkingLevel: string;
	/** The credential is a sign-in. `account` is a digest that tells keys apart, and `identity` owns checkpoints. */
	auth: { oauth: boolean; account?: string; identity?: string };
	/** The other extensions whose hooks can change a request. */
	neighbours: readonly string[];
	/** Those, with the ones that can change the system prompt, and the extension behind each tool. */
	shapers: readonly string[];
	toolOwners: ReadonlyMap<string, string>;
	/** We see each request after all of them. */
	lastWord: boolean;
	/** The requests of ours that are in flight. */
	sideRequests: readonly { stalled: boolean }[];
	/** The handles of reads whose file is known to differ now. Filled in only when a summary may go in. */
	changedFiles: readonly string[];
}

export interface State {
	snapshot: Snapshot;
	position: Position;
	preferences: Preferences;
	/** Other extensions that manage the context. */
	others: readonly OtherManager[];
	/** Digests of the checkpoints that a provider rejected. */
	retired: readonly string[];
	/** How many of the context's changes have been taken in. */
	changesSeen: number;
	/** What the session does not have yet. */
	unwritten: readonly Unwritten[];

	run: Run;
	turn?: Turn;
	cache: Cache;
	/** Why requests missed the cache in this process, newest last. */
	misses: readonly Miss[];

	job?: Job;
	held?: HeldSummary;
	/** The rewrite that goes with a summary which others are being asked about, or which Pi is storing. */
	applying?: Applying;
	/** The compactions that wait for their answer, oldest first. */
	asks: readonly Ask[];
	/** Shown when Pi's compaction ends, with what followed `/compact`. */
	fallback?: { card: Omit<FallbackCard, "landed">; focus?: string };
	/** What the user asked for while the model was working. */
	wishes: readonly Wish[];
	/** The size and the replies at the last look that found nothing to do. */
	looked?: { size: number; replies: number };
	/** After an undo, nothing is shrunk unasked below this size. */
	keptUpTo?: number;
	/** The model whose quota is used up. */
	exhausted?: string;
	/** `/thermos check` is running. */
	checking?: true;
}

export interface OtherManager {
	name: string;
	/** The `pi remove` command, or what to do instead for an extension that was not installed as a package. */
	remove: string;
}

export interface Run {
	/** How many this process has started, and the requests of the latest. */
	count: number;
	requests: number;
	/** When the last reply or run ended. Undefined in a session that was just opened. */
	quietSince?: number;
	/** What the requests of ours since then have been quoted at. */
	spent: number;
	/** What extensions add to the system prompt for a run. Pi sends it, but no message holds it. */
	unrecorded: number;
	/** What has been taken back since the last request that succeeded, and the changes among that. */
	tried: readonly Facts["suspect"][];
	withdrawn: readonly Withdrawal[];
	/** What takes back the undo among that, should the request fail all the same. */
	redo?: Rewrite;
	/** A request failed beside one of ours, so the rest of the run goes alone. */
	goesAlone?: boolean;
}

/** Changes that were taken back together, and how much the error counts against them if the request then succeeds. */
export interface Withdrawal {
	changes: readonly Change[];
	weight: number;
}

export interface Turn {
	profile: Profile;
	startedAt: number;
	/** The cache was cold, or the context rewritten, when it started. */
	wasCold: boolean;
	/** What of ours it has. */
	changes: readonly Change[];
	decisions?: Evidence["changes"];
	/** How many blocks at the end of the request before it did not return. */
	lostTail?: number;
	/** How its reply ended, once it has. */
	ended?: "done" | "tools" | "failed";
	failure?: { error: string; overlapped: boolean; billed: boolean };
	/** A rewrite may be due when its tools are done. */
	wantsBoundary?: boolean;
}

/** What we know of the provider's cache. */
export interface Cache {
	last?: LastRequest;
	/** The request before one that is in flight. If that one fails, this is still what the provider has. */
	before?: LastRequest;
	/** A proof failed for this model, so plans of our own should not count on the next one. */
	unprovable?: string;
	/** The expiry that the policy has already been asked about. */
	decidedExpiry?: number;
	/** The `at` of the last request that was recorded for another process. */
	recordedAt?: number;
	note?: TrailingNote;
	/** The ledger has been told that a marker of ours saves the conversation. */
	repaired?: boolean;
}

/** What the ends of requests have shown of other extensions' notes. */
export interface TrailingNote {
	/** How many blocks the latest requests lost, where they did not show that by themselves. */
	blocks: number;
	/** What is appended to a request comes back in the next. */
	returns?: boolean;
	/** The number of the last request whose end did return. */
	returnedAt?: number;
}

export interface LastRequest {
	/** How many replies the session had when it went out, how many entries, and how many shrinks. */
	number: number;
	length: number;
	rewrites: number;
	/** How many entries a summary has read since, if that is more. */
	summarized?: number;
	model: string;
	account?: string;
	thinkingLevel?: string;
	/** The start of the last request or refresh that read this prefix. A provider's clock runs from there. */
	at: number;
	tier: Tier;
	reportedTier?: Tier;
	/** In bytes, as the provider bills it. */
	size: number;
	/** An estimate until the reply reports it. */
	tokens: number;
	replyTokens: number;
	/** A request has failed since, which may have filled the cache all the same. */
	mayBeRenewed?: boolean;
	/** The reply reported a size that we did not believe. */
	doubted?: boolean;
	/** The request that the first reasoning of this run answered. */
	beforeReasoning?: Pick<LastRequest, "number" | "at" | "tokens">;
	/** The provider is known, or taken, to cache it. */
	used: boolean;
	/** The history no longer extends it, for this reason. */
	edited?: Pick<Miss, "cause" | "name">;
	/** The user went back to it. Its cache may still be there, but no proof is. */
	rewound?: boolean;
	/** As it left the last hook. Absent in a resumed session, which has only the fingerprint. */
	messages?: AgentMessage[];
	payload?: Payload;
	amendments?: Amendments;
	changes?: readonly Change[];
	/** How many blocks follow the session's last message in it, and how many are not expected to return. */
	appended?: number;
	tail?: number;
	fingerprint?: Fingerprint;
}

/** What we do to a payload, as data, so that a request of ours can repeat it. */
export interface Amendments {
	pairs?: boolean;
	longCache?: { cwd: string };
	routing?: { sessionId: string; oauth: boolean };
	headMarker?: boolean;
	noteBlocks?: number;
	replay?: { checkpoint: Checkpoint; summary: ReplacedSummary };
}

export interface Miss extends Stored<"thermos:miss"> {
	/** Which of this process's runs it was in. */
	run: number;
}

export interface Job extends Pick<Evidence, "alternatives"> {
	id: number;
	profile: Profile;
	trigger: NonNullable<Evidence["trigger"]>;
	startedAt: number;
	/** The first entry that its narrative need not cover. */
	cut: string;
	focus?: string;
	/** Whether a plain request may follow a failed proof. */
	plain: boolean;
	/** What it is expected to cost, and what Pi's own compaction would send. */
	quote: number;
	piTokens: number;
}

export interface Applying {
	why: Facts["why"];
	rewrite: Rewrite;
	card: SummaryCard;
}

export interface Ask {
	id: number;
	at: number;
	evidence: Evidence;
	focus?: string;
	/** The most tokens that the answer should leave. */
	most?: number;
}

export type Wish = { type: "fold" } | { type: "drop"; handles: readonly string[] } | { type: "pins" };

export function newState(): State {
	const snapshot = initialSnapshot();
	return {
		snapshot,
		position: positionOf(snapshot),
		preferences: {},
		others: [],
		retired: [],
		changesSeen: 0,
		unwritten: [],
		run: { count: 0, requests: 0, spent: 0, unrecorded: 0, tried: [], withdrawn: [] },
		cache: {},
		misses: [],
		asks: [],
		wishes: [],
	};
}

export function isOn({ position }: Pick<State, "position">): boolean {
	return !position.work.startsWith("off");
}

/** We have answered, and Pi is finishing the compaction. */
export function isWithPi({ position: { work } }: Pick<State, "position">): boolean {
	return work === "fallback" || work === "committing.answered";
}

/** Without a UI a process usually ends with its run, unless it has shown otherwise. */
export function exitsWithRun({ run }: Pick<State, "run">, { hasUI }: Pick<World, "hasUI">): boolean {
	return !hasUI && run.count <= 1;
}
