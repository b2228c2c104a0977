/** What a Pi session file tells by itself: sizes, costs, compactions and cache misses. None of its text is kept. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { FileError, ifSound, type Line, type OnDamage } from "../files/json-lines.ts";
import { detailsOf, storedIn } from "../storage/stored.ts";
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
	// An undo, or what is kept beside a summary, is stored as a compaction too.
	if (detailsOf(entry as SessionEntry)?.restored) return undefined;
	if (type === "compaction") return { ...record, kind: "compaction", contextTokens: tokensBefore };
	if (!record.usage) return undefined;
	if (message?.role !== "assistant") return { ...record, kind: "spent" };
	const { input, cacheRead, cacheWrite } = record.usage;
	const model = `${message.provider}/${message.model}`;
	return { ...record, kind: "reply", model, contextTokens: input + cacheRead + cacheWrite };
}

function missIn(entry: object): SessionRecord["miss"] {
	const stored = storedIn(entry as SessionEntry, "thermos:miss");
	if (!stored) return undefined;
	// The words are those of a prompt or a tool.
	const { cause, name, extension, tokens, cost, unit } = stored;
	return { cause, name, extension, tokens, cost, unit };
}

export function sessionRecords(session: string, entries: Iterable<Line>, onDamage: OnDamage): SessionRecord[] {
	const records: SessionRecord[] = [];
	// It is stored ahead of the reply that it explains.
	let miss: SessionRecord["miss"];
	for (const line of entries) {
		const entry = ifSound(Entry, line, onDamage);
		if (!entry) continue;
		if (!(Date.parse(entry.timestamp) >= 0)) {
			onDamage(new FileError(line, "its timestamp is not a time"));
			continue;
		}
		miss = missIn(entry) ?? miss;
		const record = recordOf(entry, session);
		if (record) records.push(record.kind === "reply" ? { ...record, miss } : record);
		if (entry.message?.role === "assistant") miss = undefined;
	}
	return records;
}
