/** The piece: the one unit of seeing, keeping, folding, pinning and recalling. A context is a list of them. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { ToolCall } from "@earendil-works/pi-ai";
import type { CompactionEntry } from "@earendil-works/pi-coding-agent";
import { argumentsText, labelOf, shortened } from "./calls.ts";
import { type Masks, masked } from "./masks.ts";
import { callsOf, contentOf, contentSize, imagesOf, sizeOf, sum, textOf } from "./messages.ts";

export type PieceState = "whole" | "folded" | "gone";

export interface Piece {
	/** Its handle: the id of its entry, which Pi keeps through resumes and forks, or `<entry>.<n>` for a reply's nth call. */
	id: string;
	entryId: string;
	/** A note is whatever else enters the context: a `!` command, an extension's message, a branch's summary. */
	kind: "prompt" | "reply" | "call" | "result" | "note" | "summary";
	/** A reply stays or goes with its calls and their results, and they all have its id here. */
	exchange: string;
	/** Its entry's place on the branch. */
	at: number;
	/** How many replies and prompts the branch had with it. */
	replies: number;
	prompts: number;
	/** As other extensions have edited it. Our own edits are seen through. */
	message: AgentMessage;
	/** A call's own, or the one that a result answers. */
	call?: ToolCall;
	/** Whole, without thinking. */
	size: number;
	/** Of a reply. */
	thinking: number;
	/** Of its images, as base64. */
	imageBytes: number;

	state: PieceState;
	/** What our last edit made of it. That counts only while no summary cuts it off. */
	edited?: Exclude<PieceState, "whole">;
	placeholder?: string;
	/** What Pi's projection has for it, if that is not what is to be sent. */
	stored?: AgentMessage;
	/** Where on the branch we first took it out. */
	outAt?: number;
	/** Another extension changed it or what it copies, or took it out of the context. */
	redacted?: boolean;
	hidden?: boolean;
	/** Its thinking was written on a context that has been rewritten since. */
	stale?: boolean;
	use?: Use;
}

/** What later pieces have shown of a piece's use. A mark is a line, name or path that is too long to repeat by chance. */
export interface Use {
	marks: number;
	/** Its marks that no later piece holds. */
	lines: number;
	names: number;
	/** The replies that repeated one of those, and the last of them. */
	quotes: number;
	quotedAt: number;
	/** It only brought back what we had taken out. */
	refetched: boolean;
	/** If it did so by repeating a text: the piece that first had that. */
	repeats?: Piece;
	/** Shared by all calls on the same file, or with the same command. */
	target?: { looks: number; editedAt: number; wholeAt: number };
}

/** A piece in view, with what a decision needs to know of it. */
export interface Weighed {
	piece: Piece;
	/** As it is now, and as a placeholder. Thinking counts where the provider bills it. */
	tokens: number;
	foldedTokens: number;
	thinkingTokens: number;
	/** How many fetches are expected if it leaves the view. */
	need: number;
	/** Whatever its need: it stays `whole`, or its `exchange` does, folded if need be. */
	keep?: "whole" | "exchange";
	pinned: boolean;
	/** It would stay whole if there were room, so a summary gives its handle. */
	wanted?: boolean;
}

/** A change to what earlier requests held. */
export interface Change {
	by: "us" | "pi" | "extension" | "user";
	what: "edit" | "compaction" | "jump";
	/** The first place on the branch that it touches. */
	from: number;
}

/** A summary, or a batch of folds, with what undo needs to take it back. */
export interface Shrink {
	id: string;
	what: "summary" | "folds";
	at: number;
	/** The entries that were in view before it. */
	before: ReadonlyMap<string, PieceState>;
	/** The summary that was in force then. */
	summary: Pick<Context, "compaction" | "supplement">;
}

/** One branch of a session at one moment. */
export interface Context {
	/** All of the branch, and those that the next request holds. */
	pieces: readonly Piece[];
	shown: readonly Piece[];
	/** The system prompt and its updates, each with its place on the branch. */
	system: readonly { at: number; message: AgentMessage }[];
	/** The compaction that is in force, and its place. */
	summarizedAt: number;
	compaction?: CompactionEntry;
	/** The place on the branch from which Pi's projection has entries. Only a new compaction brings back earlier ones. */
	keptFrom: number;
	/** Of the next request, and of its system prompt and tools. */
	size: number;
	fixed: number;
	/** The part of `size` that is stale thinking. */
	staleThinking: number;
	imageBytes: number;
	leafId: string | null;
	/** The number of entries. */
	length: number;
	replies: number;
	prompts: number;
	/** The replies after a break that found the cache gone. */
	coldStarts: number;
	/** How many replies there were at the last rewrite. */
	rewrittenAt: number;
	/** Replies that repeated something from long before. */
	farQuotes: number;
	/** How often the model fetched what we took out, and how often we expected it to. */
	fetches: { seen: number; expected: number };
	/** The latest piece that holds a mark. */
	holderOf(mark: string): Piece | undefined;
	/** Only ever grows, so a reader keeps a count of those it knows. */
	changes: readonly Change[];
	/** Those that have not been undone, oldest first. */
	shrinks: readonly Shrink[];
	/** The handles that the last summary was asked to keep. */
	kept: readonly string[];
	masks: Masks;
	/** The pieces that Pi's projection has in another form, or has at all against our record. */
	strays: readonly Piece[];
	/** We have taken pieces out from between those in view. */
	hasGaps: boolean;
	/** For each model that refused stale thinking, the replies whose thinking it is no longer sent. */
	unbound: ReadonlyMap<string, number>;
	/** What earlier releases added to a compaction that was not ours. */
	supplement?: string;
	/** pi-zip's handles for entries. */
	aliases: ReadonlyMap<string, string>;
}

type Place = Pick<Piece, "entryId" | "at" | "replies" | "prompts">;

/** `answered` is the piece of the call that a result belongs to. */
export function piecesOf(message: AgentMessage, place: Place, answered?: Piece): Piece[] {
	const id = place.entryId;
	const imageBytes = sum(imagesOf(contentOf(message)), ({ data }) => data?.length ?? 0);
	const base = {
		...place,
		id,
		exchange: id,
		message,
		size: sizeOf(message),
		thinking: 0,
		imageBytes,
		state: "whole",
	} as const;
	switch (message.role) {
		case "user":
			return [{ ...base, kind: "prompt" }];
		case "toolResult":
			return [{ ...base, kind: "result", exchange: answered?.exchange ?? id, call: answered?.call }];
		case "compactionSummary":
			return [{ ...base, kind: "summary" }];
		case "assistant": {
			const calls = callsOf(message.content).map(
				(call, nth): Piece => ({ ...base, id: `${id}.${nth + 1}`, kind: "call", call, size: contentSize([call]) }),
			);
			const thinking = contentSize(message.content.filter(({ type }) => type === "thinking"));
			return [
				{ ...base, kind: "reply", thinking, size: base.size - thinking - sum(calls, ({ size }) => size) },
				...calls,
			];
		}
		default:
			return [{ ...base, kind: "note" }];
	}
}

/** What a request holds for a piece in view. */
export function sentFor({ message, edited, placeholder: text = "" }: Piece): AgentMessage {
	if (edited !== "folded") return message;
	if (message.role === "bashExecution") return { ...message, output: text };
	return { ...message, content: [{ type: "text", text }] } as AgentMessage;
}

/** A piece's text as the model was shown it. Whatever we write or return of a piece is taken from here. */
export function textIn(piece: Piece, masks: Masks): string {
	if (piece.hidden) return "";
	const call = piece.kind === "call" && callIn(piece, masks);
	return call ? argumentsText(call) : textOf(contentOf(masked(piece.message, masks)));
}

export function imagesIn(piece: Piece, masks: Masks): ReturnType<typeof imagesOf> {
	return piece.hidden || piece.kind === "call" ? [] : imagesOf(contentOf(masked(piece.message, masks)));
}

export function callIn({ call }: Piece, masks: Masks): ToolCall | undefined {
	return call && callsOf(contentOf(masked({ role: "assistant", content: [call] } as AgentMessage, masks)))[0];
}

/** What a piece is, on one short line. */
export function titleOf(piece: Piece, masks: Masks): string {
	const { kind, hidden } = piece;
	if (hidden) return "taken out of the context";
	const [call, message] = [callIn(piece, masks), masked(piece.message, masks)];
	if (call) return kind === "call" ? `call to ${labelOf(call)}` : labelOf(call);
	if (message.role === "toolResult") return shortened(message.toolName);
	if (message.role === "bashExecution") return shortened(`! ${message.command}`);
	if (message.role === "custom") return shortened(`note from ${message.customType}`);
	return { prompt: "user message", reply: "assistant message" }[kind as string] ?? "summary";
}

/** A reply that ends a run, and so speaks to the user. */
export function isClosing({ kind, message }: Piece): boolean {
	return kind === "reply" && callsOf(contentOf(message)).length === 0;
}

/** Calls are never edited, since models imitate their own calls. A prompt or a reply stays as it is, or goes. */
export function isFoldable({ kind, message }: Piece): boolean {
	return kind === "result" || (kind === "note" && message.role !== "branchSummary");
}

/** Pi takes no edit of a `!` command or of a branch's summary. */
export function isEditable({ message: { role } }: Piece): boolean {
	return role === "user" || role === "assistant" || role === "toolResult" || role === "custom";
}
