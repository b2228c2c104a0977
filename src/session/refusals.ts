/** A request that fails with something of ours in it is sent again without, one thing at a time, and we remember what it was. */
import type { Facts } from "../machine/index.ts";
import type { Belief } from "../policy/index.ts";
import type { Change } from "../providers/index.ts";
import { isOverflow, isPassing, isRefusal } from "../providers/refusal.ts";
import { detailsOf } from "../storage/stored.ts";
import { cachedRequest } from "./cache.ts";
import { closeTurn } from "./history.ts";
import type { InputOf } from "./input.ts";
import { harmOf } from "./plans.ts";
import type { Profile } from "./profile.ts";
import type { Reduction } from "./reduction.ts";
import { isOn, type State, type Turn, type Withdrawal, type World } from "./state.ts";
import { planUndo, redo, undo } from "./steering.ts";
import { CHANGES, countAgainst, isSuspect, WEIGHT } from "./suspicion.ts";

type Failure = NonNullable<Turn["failure"]>;

/** How servers say that they are busy with another request. The last is llama.cpp's, whose slots share one buffer. */
const BUSY = /\b(409|429|503)\b|rate.?limit|too many|concurren|\bbusy\b|context size has been exceeded/i;
const STALE_THINKING = /bound to a different conversation|prefix_binding_mismatch|signature\W+in\W+thinking/i;
/** Where an error names nothing, these go first and together. Then what the model reads goes, one thing at a time. */
const OPTIONS: readonly Change[] = ["longCache", "routingId", "marker", "checkpoint"];
const OTHERS: readonly Change[] = ["keptPieces", "note", "pairs"];

const NOTHING_TRIED = { tried: [], withdrawn: [], redo: undefined };

/** What any failed request shows, the session's or one of ours. `overlapped` says that the other kind was in flight. */
export function noteFailure(r: Reduction, profile: Profile, error: string, overlapped: boolean): void {
	if (profile.provider.isQuotaError(error)) {
		const isNews = isOn(r.state) && r.state.exhausted !== profile.key;
		if (isNews)
			r.tell(`${profile.key} is out of quota. pi-thermos sends nothing by itself until a request of yours succeeds.`);
		r.set({ exhausted: profile.key });
	} else if (overlapped && isBusy(error)) {
		r.observe(profile, "serial");
		r.patch("run", { goesAlone: true });
	}
}

export function onRejected(r: Reduction, { profile, error, belief }: InputOf<"rejected">): void {
	if (belief) r.observe(profile, belief);
	noteFailure(r, profile, error, isTurnInFlight(r.state));
}

/** A request of ours on the session's cache has failed. One that was refused is not planned again. */
export function noteOwnFailure(r: Reduction, kind: "refresh" | "summary", profile: Profile, error: string): void {
	noteFailure(r, profile, error, isTurnInFlight(r.state));
	if (!isRefusal(profile.provider, error)) return;
	if (kind === "refresh") r.observe(profile, "refusesRefresh");
	else r.patch("cache", { unprovable: profile.key });
}

/** Pi has made its own retries, and is about to end the run on the error. */
export function onSettling(r: Reduction): void {
	closeTurn(r);
	const { turn, run, position } = r.state;
	if (!turn?.failure || !position.running) return;
	const withdrawal = withdrawalFor(turn, turn.failure, r.state);
	const suspect = suspectOf(turn, turn.failure, withdrawal, r);
	const withdraw = (): void => {
		r.patch("run", { tried: [...run.tried, suspect] });
		if (suspect === "thinking") r.store("thermos:unbound", {});
		if (suspect === "change" && withdrawal) r.patch("run", { withdrawn: [...run.withdrawn, withdrawal] });
	};
	r.patch("turn", { failure: undefined });
	if (suspect === "none") r.patch("run", NOTHING_TRIED);
	r.send({ type: "refused", suspect }, {}, { withdraw, resend: () => r.do({ type: "resend" }) });
	if (suspect === "rewrite") r.patch("run", { redo: undo(r, "needed") });
	if (suspect === "none" && run.redo) redo(r, run.redo);
}

/** A request has succeeded. That clears what it had, and counts against what was last taken back. */
export function noteSuccess(r: Reduction, { profile, changes }: Turn): void {
	const { tried, withdrawn } = r.state.run;
	const isUndone = tried.at(-1) === "rewrite";
	const cleared = changes.map((change) => CHANGES[change].belief);
	if (!isUndone && isJustRewritten(r.world)) cleared.push("refusesShrinks");
	for (const belief of cleared) if (countAgainst(belief, profile) > 0) r.observe(profile, belief, false);
	if (tried.length === 0) return;

	r.patch("run", NOTHING_TRIED);
	const last = tried.at(-1) === "change" ? withdrawn.at(-1) : undefined;
	for (const { changes, weight } of withdrawn.filter((one) => one === last || one.weight === WEIGHT.named)) {
		for (const change of changes) if (charge(r, profile, CHANGES[change].belief, weight)) giveUp(r, profile, change);
	}
	if (!isUndone) return;
	charge(r, profile, "refusesShrinks", WEIGHT.refusal);
	r.tell(`${profile.key} refused the shortened context, so it was brought back in full.`);
}

/** What the error names, or else what was under suspicion already, or else the next group. */
function withdrawalFor({ changes, profile }: Turn, failure: Failure, { cache }: State): Withdrawal | undefined {
	const among = (group: readonly Change[]): Change[] => changes.filter((change) => group.includes(change));
	const named = among(profile.provider.namesChange(failure.error));
	if (named.length > 0) return { changes: named, weight: WEIGHT.named };
	if (!mayBeRefusal(profile, failure)) return undefined;

	const passes = isPassing(failure.error);
	// Other messages would lose the cache, so those that have been answered before are not changed for an overload.
	const answered = passes ? cachedRequest(cache, profile) : undefined;
	const isNew = (change: Change): boolean => !answered || answered.changes?.includes(change) === false;
	const groups = [OPTIONS, ...OTHERS.filter(isNew).map((change) => [change])];
	const suspects = changes.filter((change) => isSuspect(change, profile));
	const found = [suspects, ...groups.map(among)].find(({ length }) => length > 0);
	return found && { changes: found, weight: passes ? WEIGHT.passing : WEIGHT.refusal };
}

function suspectOf(
	{ profile }: Turn,
	failure: Failure,
	withdrawal: Withdrawal | undefined,
	{ state, world }: Reduction,
): Facts["suspect"] {
	const { error, overlapped } = failure;
	const isNew = (suspect: Facts["suspect"]): boolean => !state.run.tried.includes(suspect);
	if (isNew("thinking") && world.context.changes.length > 0 && STALE_THINKING.test(error)) return "thinking";
	if (isNew("overlap") && overlapped && isBusy(error) && !profile.provider.isQuotaError(error)) return "overlap";
	if (withdrawal) return "change";
	// An undo throws a paid summary away, so an outage is no reason for one.
	const mayUndo = isNew("rewrite") && isJustRewritten(world) && mayBeRefusal(profile, failure) && !isPassing(error);
	const planned = mayUndo && isOn(state) && planUndo(state, world);
	return planned && harmOf(planned.rewrite, [], world) === "none" ? "rewrite" : "none";
}

/** A gateway may refuse in any words and with any status. But a request that was billed has been taken. */
function mayBeRefusal({ provider }: Profile, { error, billed }: Failure): boolean {
	return billed ? isRefusal(provider, error) : !provider.isQuotaError(error) && !isOverflow(error);
}

/** True if the belief now holds. One that has lapsed takes a single error to hold again. */
function charge(r: Reduction, profile: Profile, belief: Belief, weight: number): boolean {
	const isProven = countAgainst(belief, profile) + weight >= WEIGHT.named;
	for (let count = isProven ? WEIGHT.named : weight; count > 0; count--) r.observe(profile, belief);
	return isProven;
}

function giveUp(r: Reduction, { key }: Profile, change: Change): void {
	const { compaction } = r.world.context;
	const { digest } = Object(compaction && detailsOf(compaction)?.checkpoint);
	if (change === "checkpoint" && digest) {
		r.set({ retired: [...r.state.retired, digest] });
		r.store("thermos:retired", { digest });
	}
	const instead = change === "checkpoint" ? "the text summary is sent instead" : "requests go without that for a week";
	const message = `${key} refused a request with ${CHANGES[change].words}, so ${instead}.`;
	r.tell(message, "info", message);
}

function isJustRewritten({ context }: World): boolean {
	return context.changes.at(-1)?.by === "us" && context.rewrittenAt === context.replies;
}

function isTurnInFlight({ position, turn }: State): boolean {
	return position.turnOpen && !turn?.ended;
}

function isBusy(error: string): boolean {
	return BUSY.test(error) && !isOverflow(error);
}
