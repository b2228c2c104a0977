/** Lets the policy choose whether to write a summary of our own, and prepares the job if it does. */
import { findCut } from "../context/cut.ts";
import { MAX_FAILURES, type Source } from "../machine/index.ts";
import { type Choice, checkpointPays, isPressing, type Outlook } from "../policy/index.ts";
import type { Trigger } from "../storage/stored.ts";
import { outlookOf, ownSource } from "./assess.ts";
import type { Engine } from "./engine.ts";
import { closedView, orderFor } from "./order.ts";
import { type Profile, tailChars } from "./profile.ts";
import { compose } from "./summary.ts";

/** A forecast reads the whole context, so it serves until the context has grown by this factor or a new run starts. */
const FORECAST_LASTS = 1.04;

export interface Proposal<C> {
	choice: C;
	/** Set when the choice is a summary and there is something to summarize. `engine.order` is then ready. */
	source?: Source;
	native: boolean;
}

/** Whether the tables could start a job at all. It only saves the work of preparing one that they would refuse. */
export function isFree({ position: { work, asked, failures } }: Engine): boolean {
	return (work === "idle" || work === "holding") && !asked && failures < MAX_FAILURES;
}

export function propose<C extends Choice<string>>(
	engine: Engine,
	terms: { profile: Profile; size: number; trigger: Trigger; mayStart: boolean },
	choose: (outlook: Outlook) => C,
): Proposal<C> {
	const { profile, size, trigger, mayStart } = terms;
	const { forecast: last, tally } = engine;
	const usual = ownSource(engine, profile, size);
	const recent = last?.runs === tally.runs && size >= last.size && size < last.size * FORECAST_LASTS ? last : undefined;
	// Without a forecast, ask whether a summary would pay at its best. If not, there is no need for one.
	const atBest = { kept: 2 * profile.tailTokens, lostUses: 0 };
	const first = choose(
		outlookOf(engine, profile, { size, forecast: recent ?? (mayStart ? atBest : undefined) }, usual),
	);
	if (first.move !== "summarize" || !mayStart) return { choice: first, native: false };

	const view = closedView(engine);
	const firstKeptEntryId = findCut(view, tailChars(profile));
	if (!firstKeptEntryId) return { choice: first, native: false };
	const { forecast } = compose(engine, profile, { view, firstKeptEntryId, narrative: "" });
	engine.forecast = { ...forecast, size, runs: tally.runs };
	const outlookBy = (source: Source): Outlook => outlookOf(engine, profile, { size, forecast }, source);
	let choice = choose(outlookBy(usual));
	if (choice.move !== "summarize") return { choice, native: false };

	const order = orderFor(engine, { profile, trigger, view, firstKeptEntryId, plain: true });
	const source = order.instruction ? usual : "plain";
	if (source !== usual) choice = choose(outlookBy(source));
	if (choice.move !== "summarize") return { choice, native: false };

	engine.order = { ...order, alternatives: choice.alternatives };
	const wish = profile.provider.checkpoints && profile.settings.nativeCheckpoint;
	const outlook = outlookBy(source);
	// A summary that Pi is about to ask for counts as asked for.
	const wanted = isPressing(outlook) || checkpointPays(outlook);
	return { choice, source, native: wish === "always" || (wish === "auto" && wanted) };
}
