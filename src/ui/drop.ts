/** `/thermos fold` and `drop`: both put placeholders in place of results, which the model can recall. */
import type { Call } from "../context/calls.ts";
import { fileShownBy } from "../context/files.ts";
import { sum } from "../context/messages.ts";
import { isFoldable, type Weighed } from "../context/piece.ts";
import { fileOf, isAt } from "../context/pins.ts";
import { placeholderSize } from "../context/placeholder.ts";
import { plural } from "../context/text.ts";
import { foldingOf, type Offer, offerOf, savingOf } from "../policy/index.ts";
import { appraise } from "../session/appraisal.ts";
import { sizeNow } from "../session/cache.ts";
import { quoteOf, type Sight } from "../session/preview.ts";
import { isOn, type Wish } from "../session/state.ts";
import type { Choice, Said } from "./answer.ts";
import { tokens } from "./format.ts";
import { nameOf, sizeOf } from "./pieces.ts";
import type { Session } from "./session.ts";
import { choicesAmong, type Target, targetsOf } from "./targets.ts";
import { hasModel, priceChange, sizesOf, switchOf } from "./words.ts";

const STAYS = {
	folded: "is folded already.",
	pinned: "what is pinned is kept in full.",
	small: "a placeholder would be no shorter.",
	call: "they are a call's arguments, which only a summary takes out (/compact).",
	prompt: "it is your own message, which only a summary takes out (/compact).",
	reply: "it is the model's own message, which only a summary takes out (/compact).",
	summary: "it is a summary, which only the next one replaces (/compact).",
};

export function fold(session: Session): Said {
	const sight = session.look();
	const obstacle = obstacleIn(sight);
	if (obstacle) return `Nothing is folded ${obstacle}`;
	const { pieces, economy } = appraise(sight.state, sight.world);
	const offer = offerOf(pieces, economy, Infinity);
	if (offer.folded.length === 0)
		return "Nothing to fold: every tool output is recent, small, protected or folded already.";
	return takeOut(session, sight, { type: "fold" }, offer, `folds ${plural(offer.folded.length, "output")}`);
}

export function drop(session: Session, words: string): Said {
	if (!words)
		return { warning: "Say what: /thermos drop <path or handle>. /thermos context lists the largest pieces." };
	const sight = session.look();
	const { state, world } = sight;
	const targets = targetsOf(words, world);
	if ("warning" in targets) return targets;
	const obstacle = obstacleIn(sight);
	if (obstacle) return { warning: `Nothing is dropped ${obstacle}` };

	const { pieces, economy } = appraise(state, world);
	const named = new Set(targets.flatMap((target) => target.pieces));
	const going = pieces.filter((one) => named.has(one.piece) && !whyItStays(one));
	const refusals = targets.flatMap((target) => refusalsOf(target, pieces, sight));
	if (going.length === 0) return { warning: ["Nothing was dropped.", ...refusals].join("\n") };
	const wish = { type: "drop", handles: going.map(({ piece }) => piece.id) } as const;
	const [first] = going as [Weighed];
	const what = `drops ${going.length === 1 ? `1 result (${nameOf(first.piece, world.context)})` : plural(going.length, "result")}`;
	const said = takeOut(session, sight, wish, foldingOf(pieces, economy, going), what);
	return typeof said === "string" ? [said, ...refusals].join("\n") : said;
}

export function dropChoices({ open }: Session, typed: string): Choice[] {
	const world = open.look();
	const whole = world.context.shown.filter(
		(piece) => piece.state === "whole" && isFoldable(piece) && piece.size > placeholderSize(piece),
	);
	return choicesAmong(whole, typed, world);
}

function whyItStays(one: Weighed): keyof typeof STAYS | undefined {
	const { piece, pinned } = one;
	if (piece.state === "folded") return "folded";
	if (!isFoldable(piece)) return piece.kind === "result" || piece.kind === "note" ? "summary" : piece.kind;
	return pinned ? "pinned" : savingOf(one) > 0 ? undefined : "small";
}

/** One sentence for each reason why something of a target stays. */
function refusalsOf({ name, pieces: named, isHandle }: Target, weighed: readonly Weighed[], sight: Sight): string[] {
	const ofTarget = new Set(named);
	// A read's call holds only the path.
	const inView = weighed.filter(
		({ piece }) => ofTarget.has(piece) && (isHandle || piece.kind !== "call" || !fileShownBy(piece.call as Call)),
	);
	if (inView.length === 0)
		return [named.length > 0 ? `${name} has left the context already.` : `The context holds no read of ${name}.`];
	const groups = Map.groupBy(inView, whyItStays);
	// Beside something that matters, placeholders and the short answers to edits are not worth a word.
	const matters = [...groups.keys()].some((reason) => reason !== "folded" && reason !== "small");
	return [...groups].flatMap(([reason, staying]) => {
		if (!reason || (matters && (reason === "folded" || reason === "small"))) return [];
		if (reason === "folded") return `${name} ${STAYS.folded}`;
		const remedy = reason === "pinned" ? ` ${wayToUnpin(staying, sight)}` : "";
		return `${tokens(sum(staying, sizeOf))} tokens of ${name} stay: ${STAYS[reason]}${remedy}`;
	});
}

function wayToUnpin(staying: readonly Weighed[], { state, world: { cwd } }: Sight): string {
	const holds = (pin: string): boolean =>
		staying.some(({ piece }) => piece.id === pin || isAt(fileOf(piece, cwd) ?? "", pin, cwd));
	const pin = state.preferences.pins?.find(holds);
	return pin ? `Run /thermos unpin ${pin} first.` : "Your settings or a /compact instruction ask to keep it.";
}

function obstacleIn({ state, world }: Sight): string | undefined {
	if (!hasModel(world)) return "while no model is selected.";
	if (!isOn(state)) return `while pi-thermos is ${switchOf(state)}.`;
	if (world.access.via === "none") return "while the model has no way to get an output back. Allow the recall tool.";
	return undefined;
}

function takeOut(session: Session, sight: Sight, wish: Wish, offer: Offer, what: string): Said {
	const outcome = session.open.dispatch({ type: "wish", wish }).rewrite?.decision.outcome;
	if (outcome !== "rewrite" && outcome !== "busy") return { warning: "Nothing was changed. /thermos log says why." };
	// The sizes are those of the card. The price is that of the footer, which has the placeholders as they were written.
	const { state, world } = session.look();
	const after = outcome === "rewrite" ? sizeNow(state, world) : offer.after;
	return [
		`The next request ${what}: ${sizesOf(quoteOf(sight, offer))}.`,
		priceChange(quoteOf(sight, { ...offer, after }), world.profile.tariff.unit),
		"The model can recall what is left out, and /thermos undo brings it back.",
	].join("\n");
}
