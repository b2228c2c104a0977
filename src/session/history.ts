/** What no hook tells us: that somebody has changed what was already sent, or that the cache's lifetime is over. */
import type { Change } from "../context/piece.ts";
import { clockOf, isAlive, totalsOf } from "./cache.ts";
import type { Reduction } from "./reduction.ts";
import type { LastRequest } from "./state.ts";

export function catchUp(r: Reduction): void {
	if (takeChanges(r).some(({ by }) => by !== "us")) r.send({ type: "invalidate", cause: "history_edited" });
	if (r.state.position.cache !== "cold" && !isAlive(r.state.cache, r.world))
		r.send({ type: "expire" }, totalsOf(r.world));
}

/** The new changes that matter. One to what no request has held does not, such as Pi's removal of a failed reply. */
export function takeChanges(r: Reduction): Change[] {
	const { changes } = r.world.context;
	if (changes.length === r.state.changesSeen) return [];
	const { length = Infinity, summarized = 0 } = r.state.cache.last ?? {};
	const sent = Math.max(length, summarized);
	const news = changes.slice(r.state.changesSeen).filter(({ from }) => from < sent);
	r.set({ changesSeen: changes.length });
	if (news[0]) r.amend(({ edited }) => !edited, { edited: causeOf(news[0]) });
	return news;
}

/** Tells the statechart that the cache is alive, if its clock says so. */
export function noteWarmth(r: Reduction): void {
	const expiresAt = clockOf(r.state.cache, r.world.profile)?.expiresAt;
	if (isAlive(r.state.cache, r.world)) r.send({ type: "warmed" }, expiresAt === Infinity ? {} : { expiresAt });
}

export function closeTurn(r: Reduction): void {
	if (r.state.position.turnOpen) r.send({ type: "boundary" }, totalsOf(r.world));
}

function causeOf({ by, what }: Change): LastRequest["edited"] {
	if (what === "jump") return { cause: "jump" };
	if (what === "compaction")
		return { cause: "compaction", name: { us: "pi-thermos", pi: "Pi" }[by as string] ?? "another extension" };
	return { cause: by === "us" ? "rewrite" : "message" };
}
