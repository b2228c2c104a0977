/** The saving over all sessions, for `/thermos`. */
import { muted, type Row, row } from "./panel.ts";
import type { Session } from "./session.ts";
import { net } from "./session-rows.ts";

const UNIT_NAMES = {
	usd: "paid by the token",
	quota: "on a plan",
	seconds: "on a local model",
	tokens: "without prices",
};

export function allSessionsRows({ allSessions }: Session, now: number): Row[] {
	const sums = allSessions.sums(now);
	return sums.map(([unit, sum], index) => {
		const day = new Date(sum.since).toLocaleDateString("en-GB", { dateStyle: "medium" });
		const which = sums.length > 1 ? ` ${UNIT_NAMES[unit]}` : "";
		return row(index === 0 ? "Overall" : "", net(sum, unit), muted(`all sessions${which} since ${day}`));
	});
}
