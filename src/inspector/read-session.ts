/** What a Pi session file tells by itself: sizes, costs and compactions. None of its text is kept. */
import { Type } from "typebox";
import { FileError, ifSound, type Line, type OnDamage } from "../files/json-lines.ts";
import type { SessionRecord } from "./page-data.ts";
import { Tokens } from "./read-log.ts";

const Usage = Type.Object({ ...Tokens.properties, cost: Type.Object({ total: Type.Number() }) });
/** All of Pi's session formats agree on what is read here. */
const Entry = Type.Object({
	type: Type.String(),
	timestamp: Type.String(),
	tokensBefore: Type.Optional(Type.Number()),
	usage: Type.Optional(Usage),
	message: Type.Optional(
		Type.Object({
			role: Type.String(),
			provider: Type.Optional(Type.String()),
			model: Type.Optional(Type.String()),
			usage: Type.Optional(Usage),
		}),
	),
});

function billOf({ input, output, cacheRead, cacheWrite, cost }: Type.Static<typeof Usage>): Partial<SessionRecord> {
	const tokens = input + output + cacheRead + cacheWrite;
	if (tokens === 0) return {};
	// Pi writes a cost of zero for a model without prices.
	const priced = cost.total > 0;
	return { usage: { input, output, cacheRead, cacheWrite }, priced, cost: priced ? cost.total : tokens };
}

function recordOf(entry: Type.Static<typeof Entry>, session: string): SessionRecord | undefined {
	const { type, timestamp, message, tokensBefore } = entry;
	const usage = entry.usage ?? message?.usage;
	const record = { at: Date.parse(timestamp), session, ...(usage && billOf(usage)) };
	if (type === "compaction") return { ...record, kind: "compaction", contextTokens: tokensBefore };
	if (!record.usage) return undefined;
	if (message?.role !== "assistant") return { ...record, kind: "spent" };
	const { input, cacheRead, cacheWrite } = record.usage;
	const model = `${message.provider}/${message.model}`;
	return { ...record, kind: "reply", model, contextTokens: input + cacheRead + cacheWrite };
}

export function sessionRecords(session: string, entries: Iterable<Line>, onDamage: OnDamage): SessionRecord[] {
	return Array.from(entries, (line) => {
		const entry = ifSound(Entry, line, onDamage);
		if (entry && Date.parse(entry.timestamp) >= 0) return recordOf(entry, session);
		if (entry) onDamage(new FileError(line, "its timestamp is not a time"));
		return undefined;
	}).filter((record) => record !== undefined);
}
