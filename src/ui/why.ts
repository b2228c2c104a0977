/** `/thermos why`: the last change to the context, why there is none now, and the last choice about the cache. */
import { plural } from "../context/text.ts";
import type { LogRecord, StepRecord } from "../machine/index.ts";
import { SHORTEST_TELLING_GAP } from "../policy/index.ts";
import { nextCompaction, type Outlook, outlookOf, type Sight } from "../session/preview.ts";
import type { Profile } from "../session/profile.ts";
import { isOn } from "../session/state.ts";
import { cardIn } from "../storage/card-data.ts";
import { storedIn } from "../storage/stored.ts";
import type { Answer } from "./answer.ts";
import { cardOf, undoPanel } from "./card-panels.ts";
import { duration, timeOfDay, tokens, unitOf } from "./format.ts";
import { reasonFor } from "./history.ts";
import { compactNow, keptSinceUndo } from "./outlook-rows.ts";
import { muted, type Phrase, row, section } from "./panel.ts";
import type { Session } from "./session.ts";
import { because, explain, hasModel, rules, switchOf, weighed } from "./words.ts";

/** In seconds. Each lifetime that a provider documents is an edge, so that no range straddles one. */
const EDGES = [SHORTEST_TELLING_GAP, 120, 300, 600, 1800, 3600, 7200];
const CHOICES = ["offer", "reply", "cool", "compact"];

export function whyReport(session: Session, words: string): Answer {
	if (words && words !== "--rules") return { warning: "/thermos why takes only --rules." };
	const sight = session.look();
	if (!hasModel(sight.world)) return { warning: "No model is selected." };
	const { records } = session.open.log;
	const [outlook, asked] = [outlookOf(sight), nextCompaction(sight)];
	const isInTheWay = asked && asked.path.outcome !== "ready" && sight.state.position.work === "idle";
	const expiry = latest(records, "cool");
	const fired = [
		...(asked ? [asked.path, asked.answer] : []),
		...CHOICES.flatMap((type) => latest(records, type)?.decisions ?? []),
	];
	return {
		title: ["The reasons for the latest choices, and what comes next"],
		rows: [
			...section("Last", lastChange(session)),
			row("Now", reasonNow(sight, outlook)),
			...section(
				"Expiry",
				expiry
					? [[muted(timeOfDay(expiry.at)), reasonFor(expiry)], weighed(expiry.alternatives ?? [], unitOf(expiry))]
					: [],
			),
			...section("Compact", compactNow(sight, asked)),
			row("Remedy", isInTheWay && explain(asked.path.outcome).remedy),
			...section("Breaks", survivals(sight.world.profile)),
			row("Rules", ...rules(words ? fired : [])),
		],
	};
}

function latest(records: readonly LogRecord[], type: string): StepRecord | undefined {
	return records.findLast(
		(record): record is StepRecord =>
			record.kind === "step" && record.event.type === type && record.decisions.length > 0,
	);
}

/** From its card, so that it is known after a resume too. */
function lastChange({ ctx }: Session): Phrase[][] {
	for (const entry of ctx.sessionManager.getBranch().toReversed()) {
		const [data, undo] = [cardIn(entry), storedIn(entry, "thermos:undo")];
		const card = data ? cardOf(data) : undo && { ...undoPanel(undo), why: [["You asked for it with /thermos undo."]] };
		if (card) return [[muted(timeOfDay(Date.parse(entry.timestamp))), ...card.title], ...card.why];
	}
	return [["Nothing has been folded or summarized yet."]];
}

function reasonNow(sight: Sight, { bid, isNeeded, grant, economy, alternatives, hasWays }: Outlook): string {
	const { state, world } = sight;
	const { settings, isUnclear } = world.profile;
	const kept = keptSinceUndo(sight);
	if (!isOn(state)) return `pi-thermos is ${switchOf(state)}, so it changes nothing.`;
	if (state.job) return "A summary is being written. You can go on working.";
	if (bid && grant.outcome !== "granted")
		return `Shrinking the context should pay, but it is not risked. ${because(grant)}`;
	if (bid && isNeeded) return `The context is near its limit of ${tokens(economy.limit)} tokens, so it has to shrink.`;
	if (bid) return "Sending the old messages with every request now costs more than shrinking the context would.";
	if (kept) return `Since your undo, the context is ${kept}.`;
	if (state.held) return "The summary waits until starting from it costs less than going on with the whole context.";
	if (economy.size < settings.minContextTokens)
		return `A context under ${tokens(settings.minContextTokens)} tokens is left alone.`;
	if (world.access.via === "none")
		return "The model could not recall what was taken out, so only a full context shrinks.";
	if (isUnclear) return "This provider shows no cache, so only a full context shrinks.";
	if (!hasWays) return "Nothing can be folded or summarized unasked, or your settings do not allow it.";
	return alternatives.length > 1
		? "A smaller context has to be cached anew, and the old messages have not yet cost enough to be worth that."
		: "Too little of the context can go for a shrink to be worth its price.";
}

/** How often this model's cache was still there, by the time since it was last used. */
function survivals({ learned, tariff }: Profile): Phrase[][] {
	if (tariff.unit === "seconds") return [];
	return (["short", "long"] as const).flatMap((tier) =>
		EDGES.flatMap((from, index) => {
			const to = EDGES[index + 1];
			const seen = learned.sightings[tier].filter(({ seconds }) => seconds >= from && seconds < (to ?? Infinity));
			const alive = seen.filter((sighting) => sighting.alive).length;
			const range = to ? `${duration(from)} to ${duration(to)}` : `over ${duration(from)}`;
			const cache = tier === "long" ? "long cache" : "cache";
			return seen.length > 0
				? [[`After a break of ${range}, the ${cache} was still there ${alive} of ${plural(seen.length, "time")}`]]
				: [];
		}),
	);
}
