/** `/thermos misses`: this session's large cache misses, by cause and cost. */
import { sum } from "../context/messages.ts";
import { causeOf, remedyFor, wordsOf } from "../session/miss-words.ts";
import { type Stored, storedIn } from "../storage/stored.ts";
import { amount, tokens } from "./format.ts";
import { muted, type Panel, type Row, row } from "./panel.ts";
import type { Session } from "./session.ts";
import { repairRow } from "./session-rows.ts";

type Miss = Stored<"thermos:miss">;

export function missesReport({ ctx, open }: Session): Panel {
	// A branch that was left was paid for too.
	const entries = [...ctx.sessionManager.getEntries(), ...open.parkedHere()];
	const misses = entries.flatMap((entry) => storedIn(entry, "thermos:miss") ?? []);
	const byUnit = [...Map.groupBy(misses, ({ unit }) => unit)];
	const groups = byUnit.flatMap(([, ofUnit]) =>
		[...Map.groupBy(ofUnit, ({ cause }) => cause).values()].sort((a, b) => costOf(b) - costOf(a)),
	);
	const count = misses.length === 1 ? "1 large cache miss" : `${misses.length || "No"} large cache misses`;
	return {
		title: [`${count} in this session`, ...byUnit.map(([unit, ofUnit]) => amount(costOf(ofUnit), unit))],
		rows: [...groups.flatMap(rowsOf), repairRow(open.state)],
	};
}

function rowsOf(alike: Miss[]): Row[] {
	const last = alike.at(-1) as Miss;
	const isOneName = alike.every(({ name }) => name === last.name);
	const cause = causeOf(last);
	const lost = `${tokens(sum(alike, (miss) => miss.tokens))} tokens sent anew`;
	return [
		row(
			`${alike.length}×`,
			amount(costOf(alike), last.unit),
			isOneName ? cause : `the last time, ${cause}`,
			muted(lost),
		),
		row("", wordsOf(last)),
		row("", remedyFor(last) && muted(remedyFor(last) ?? "")),
	];
}

function costOf(misses: readonly Miss[]): number {
	return sum(misses, ({ cost }) => cost);
}
