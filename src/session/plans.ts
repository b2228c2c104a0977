/** From an offer to the rewrite that carries it out, with the text that goes into the session. */
import type { SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import type { Piece, PieceState } from "../context/piece.ts";
import { placeholderFor } from "../context/placeholder.ts";
import { draftsOf, type Rewrite } from "../context/rewrite.ts";
import { lastSignature } from "../context/sendable.ts";
import { additionsFor } from "../context/summary/additions.ts";
import type { Facts } from "../machine/index.ts";
import { type Economy, largestRequest, MAX_IMAGE_BYTES, type Offer } from "../policy/index.ts";
import { type CompactionDetails, VERSION } from "../storage/stored.ts";
import { type Appraisal, additionsRoom } from "./appraisal.ts";
import { NOTE_TYPE } from "./shapes.ts";
import type { World } from "./state.ts";

/** On some models, a call from before an edit is refused until the user has spoken. */
const AFTER_EDIT = "(Automatic note: earlier parts of this conversation have been shortened. Carry on.)";

export interface Narrative extends Pick<CompactionDetails["thermos"], "cut" | "kept" | "checkpoint" | "restored"> {
	text: string;
}

export function foldRewrite({ folded, gone, after, fetches }: Offer, { size }: Economy): Rewrite {
	const states = new Map<string, PieceState>([
		...folded.map(({ piece }) => [piece.entryId, "folded"] as const),
		...gone.map(({ piece }) => [piece.entryId, "gone"] as const),
	]);
	return { what: "fold", states, tokensBefore: size, tokensAfter: Math.round(after), fetches };
}

export function summaryRewrite(
	given: Offer,
	{ economy }: Appraisal,
	world: World,
	{ text, ...narrative }: Narrative,
	returning: Rewrite["states"] = new Map(),
): Rewrite {
	const { context, access, profile, changedFiles } = world;
	const cutAt = context.pieces.findLast(({ entryId }) => entryId === narrative.cut)?.at ?? 0;
	const tail = context.shown.flatMap(({ kind, at, message }) => (kind === "reply" && at >= cutAt ? message : []));
	const keptThinking =
		narrative.checkpoint && profile.provider.checkpoints?.keepsThinking ? lastSignature(tail) : undefined;
	// That thinking stays valid only if the messages after the checkpoint stay as they are.
	const offer = keptThinking ? { ...given, folded: given.folded.filter(({ piece }) => piece.at < cutAt) } : given;
	const folds = foldRewrite(offer, economy);
	const rewrite = { ...folds, states: new Map([...returning, ...folds.states]) };
	const stateOf = (piece: Piece): PieceState => rewrite.states.get(piece.entryId) ?? piece.state;
	const { text: additions, ...files } = additionsFor({
		context,
		stateOf,
		gone: offer.gone,
		isWatched: world.neighbours.length > 0,
		access,
		changed: context.shown.filter((piece) => changedFiles.includes(piece.id) && stateOf(piece) === "whole"),
		room: additionsRoom(economy, world) / profile.meter.tokensPerByte,
		hasFileLists: /^<(?:read|modified)-files>$/m.test(text),
	});
	const thermos = { version: VERSION, additionsAt: text.length, ...narrative, keptThinking } as const;
	return { ...rewrite, what: "summary", summary: { text: text + additions, details: { ...files, thermos } } };
}

/** No request has held it yet, so nobody knows what other extensions' hooks would hide in it. */
export function isUnseen({ kind, replies }: Piece, { context, neighbours }: World): boolean {
	return neighbours.length > 0 && kind !== "summary" && replies >= context.replies;
}

export function draftsFor(rewrite: Rewrite, world: World): SessionBoundaryDraft[] {
	const { context, access, profile } = world;
	const drafts = draftsOf(context, rewrite, (piece) =>
		placeholderFor(piece, context.masks, access, !isUnseen(piece, world)),
	);
	const needsNote = profile.provider.needsUserAfterEdit && context.shown.at(-1)?.kind === "result";
	return needsNote
		? [...drafts, { type: "custom_message", customType: NOTE_TYPE, content: AFTER_EDIT, display: false }]
		: drafts;
}

/** Read off the rewrite itself, apart from the policy that made it. `pinned` are the pinned pieces that have room. */
export function harmOf(rewrite: Rewrite, pinned: readonly Piece[], { context, access, profile }: World): Facts["harm"] {
	const { states, what, tokensAfter } = rewrite;
	const stateOf = (piece: Piece): PieceState => states.get(piece.entryId) ?? piece.state;
	if (what === "restore") {
		const images = context.pieces
			.filter((piece) => stateOf(piece) === "whole")
			.reduce((bytes, piece) => bytes + piece.imageBytes, 0);
		const fits =
			tokensAfter <= Math.min(profile.pi.threshold || Infinity, largestRequest(profile.window)) &&
			images <= MAX_IMAGE_BYTES;
		return fits ? "none" : "too_large";
	}
	if (pinned.some((piece) => piece.state === "whole" && stateOf(piece) !== "whole")) return "pinned";
	return what === "fold" && access.via === "none" ? "no_way_back" : "none";
}
