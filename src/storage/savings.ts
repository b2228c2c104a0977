/** What all sessions have cost, beside the estimate for Pi alone. Each unit has its own sums. */
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { savingsIn } from "../files/places.ts";
import { openSharedStore, type SharedStore } from "./shared-store.ts";

const Sums = Type.Object({
	spent: Type.Number(),
	baseline: Type.Number(),
	/** When the counting began, in epoch milliseconds up to the end of the year 9999. */
	since: Type.Number({ minimum: 0, maximum: Date.UTC(10_000, 0) }),
	/** The figures of the latest sessions as they were last added, oldest first. */
	sessions: Type.Optional(
		Type.Array(Type.Object({ id: Type.String(), spent: Type.Number(), baseline: Type.Number() })),
	),
});

export type Sums = Static<typeof Sums>;

export function openSavings(agentDir: string, warn: (message: string) => void): SharedStore<Sums> {
	return openSharedStore({
		path: savingsIn(agentDir),
		field: "units",
		isValid: (value): value is Sums => Value.Check(Sums, value),
		initial: () => ({ spent: 0, baseline: 0, since: Date.now() }),
		warn,
		ifUnusable: "this session may be missing from the saving over all sessions",
		ifDamaged: "What cannot be read from it is counted afresh.",
	});
}
