/** `/thermos pin` and `unpin`. A pin is a handle, or the path of a file or folder. */
import type { Piece } from "../context/piece.ts";
import { pinnedIn } from "../context/pins.ts";
import { oneLine } from "../context/text.ts";
import { pinnedCap, pinsThatFit } from "../context/weigh.ts";
import { economyOf, keepRules, pinnedPieces, roomOf } from "../session/appraisal.ts";
import { quoteOf } from "../session/preview.ts";
import { isOn } from "../session/state.ts";
import type { Choice, Said } from "./answer.ts";
import { ECHO_CHARS, tokens } from "./format.ts";
import type { Session } from "./session.ts";
import { choicesAmong, spellingsOf, targetsOf, wordsIn } from "./targets.ts";
import { whyTooLarge } from "./undo.ts";
import { priceChange, sizesOf } from "./words.ts";

const STAYS = "stays in full through folds and summaries";

export function pin(session: Session, words: string): Said {
	const { open } = session;
	const { pins = [] } = open.state.preferences;
	if (!words)
		return pins.length > 0 ? listOf(pins) : "Nothing is pinned. /thermos pin <path or handle> keeps it in full.";
	const world = open.look();
	const targets = targetsOf(words, world);
	if ("warning" in targets) return targets;
	const keys = targets.map(({ key }) => key);
	const names = targets.map(({ name }) => name).join(", ");
	if (targets.some(({ isHandle, pieces: [piece] }) => isHandle && (piece?.hidden || piece?.kind === "summary")))
		return {
			warning: `${names} cannot be pinned: a summary is replaced by the next, and what another extension withholds stays out.`,
		};

	const rules = { ...keepRules(open.state, world), pins: keys, protectedPaths: [], protectedTools: [] };
	const pieces = pinnedIn(world.context.pieces, rules);
	const all = [...new Set([...pins, ...keys])];
	if (all.length === pins.length && pieces.every(({ state }) => state === "whole"))
		return `${names} is pinned already.`;
	open.dispatch({ type: "prefer", chosen: { pins: all } });
	return `Pinned ${names}. ${bringBack(session, pieces)}`;
}

/** Returns what becomes of these pinned pieces. */
function bringBack(session: Session, pieces: readonly Piece[]): string {
	const sight = session.look();
	const { state, world } = sight;
	if (!isOn(state)) return "That takes effect when pi-thermos is on.";
	if (pieces.length === 0) return `Once the model has read it, it ${STAYS}.`;
	const room = roomOf(economyOf(state, world));
	const staying = new Set(pinsThatFit(pinnedPieces(state, world, world.context.pieces), room, world.profile.meter));
	const fitting = pieces.filter((piece) => staying.has(piece));
	const cap = `Pinned text may take ${tokens(pinnedCap(room))} tokens on this model, newest first`;
	if (fitting.length === 0) return `${cap}, so there is no room to keep it. The model can still recall it.`;
	const promise = fitting.length < pieces.length ? `${cap}, so only a part of it ${STAYS}.` : `It ${STAYS}.`;
	if (fitting.every((piece) => piece.state === "whole")) return promise;

	const { rewrite } = session.open.dispatch({ type: "wish", wish: { type: "pins" } });
	if (!rewrite || rewrite.decision.outcome === "keep") {
		const why = rewrite?.harm === "too_large" ? whyTooLarge(rewrite.tokensAfter, world) : "/thermos log says why";
		return `It has left the context, and the context cannot take it back now: ${why}. Pin it again after /compact.`;
	}
	const quote = quoteOf(sight, { after: rewrite.tokensAfter, cached: 0 });
	const price = priceChange(quote, world.profile.tariff.unit);
	return `${promise}\nIt had left the context, and comes back with the next request: ${sizesOf(quote)}.\n${price}`;
}

export function unpin({ open, ctx }: Session, words: string): Said {
	const { pins = [] } = open.state.preferences;
	if (pins.length === 0) return "Nothing is pinned.";
	if (!words) return { warning: `Say which: /thermos unpin <path or handle>, or --all. ${listOf(pins)}` };
	const named = (typed: string[]): string[] =>
		pins.filter((known) => typed.some((word) => word === known || spellingsOf(word, ctx.cwd).includes(known)));
	const gone = words === "--all" ? pins : named([words]).length > 0 ? named([words]) : named(wordsIn(words));
	if (gone.length === 0) return { warning: `"${oneLine(words, ECHO_CHARS)}" is not one of the pins. ${listOf(pins)}` };
	open.dispatch({ type: "prefer", chosen: { pins: pins.filter((known) => !gone.includes(known)) } });
	return `Unpinned ${gone.join(", ")}.`;
}

export function pinChoices({ open }: Session, typed: string): Choice[] {
	const world = open.look();
	const results = world.context.pieces.filter(({ kind }) => kind === "result");
	return choicesAmong(results, typed, world).filter(({ value }) => !open.state.preferences.pins?.includes(value));
}

function listOf(pins: readonly string[]): string {
	return `Pinned: ${pins.join(", ")}.`;
}
