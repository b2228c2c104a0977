/** Reads a decision log or a counterexample. */
import { existsSync } from "node:fs";
import { Type } from "typebox";
import { Compile } from "typebox/compile";
import { FileError, ifSound, type OnDamage, readLines, refuse } from "../files/json-lines.ts";
import { rotated } from "../files/places.ts";
import { LOG_VERSION, type LogRecord, type Unit } from "../machine/index.ts";
import { fromFirstFormat } from "./first-format.ts";

/** The last moment that a `Date` can hold. */
const Time = Type.Number({ minimum: 0, maximum: 8.64e15 });
const Text = Type.String();
const Amount = Type.Number();

// Shapes only. Names are not checked, because a counterexample may hold what the statechart would never do.
const Named = Type.Object({ type: Text });
const Position = Type.Object({ cache: Text, work: Text });
const Decision = Type.Object({ table: Text, row: Text, outcome: Text });

export const Tokens = Type.Object({ input: Amount, output: Amount, cacheRead: Amount, cacheWrite: Amount });

const Evidence = Type.Partial(
	Type.Object({
		model: Text,
		priced: Type.Boolean(),
		unit: Type.Enum(["usd", "tokens", "quota", "seconds"] satisfies Unit[]),
		spent: Amount,
		baseline: Amount,
		trigger: Text,
		contextTokens: Amount,
		expiresAt: Time,
		alternatives: Type.Array(Type.Object({ move: Text, cost: Amount })),
		path: Decision,
		grant: Decision,
		changes: Type.Record(Text, Decision),
		purpose: Text,
		tokensAfter: Amount,
		miss: Type.Object({
			cause: Text,
			name: Type.Optional(Text),
			extension: Type.Optional(Text),
			tokens: Amount,
			cost: Amount,
		}),
		usage: Tokens,
		cost: Amount,
		estimated: Type.Boolean(),
		piEstimate: Type.Object({ tokens: Amount, cost: Amount }),
		seconds: Amount,
		mismatch: Type.Object({ where: Text, sent: Text, rebuilt: Text }),
		error: Text,
	}),
);

const Note = Type.Object({
	version: Type.Integer({ minimum: 1 }),
	kind: Text,
	at: Time,
	session: Text,
	...Evidence.properties,
});

const Step = Type.Object({
	...Note.properties,
	index: Amount,
	event: Named,
	from: Position,
	to: Position,
	decisions: Type.Array(Decision),
	effects: Type.Array(Named),
	violation: Type.Optional(
		Type.Object({
			check: Text,
			promise: Type.Optional(Text),
			message: Text,
			expected: Type.Optional(Type.Object({ to: Position, effects: Type.Array(Named) })),
		}),
	),
});

/** Unless compiled, checking takes five times as long as all the rest, and Pi waits for it. */
const [STEP, NOTE] = [Compile(Step), Compile(Note)];

/** Throws at a damaged line, unless `onDamage` takes the problem instead. `only` names the one session to read. */
export function readLog(path: string, onDamage: OnDamage = refuse, only?: string): LogRecord[] {
	const records: LogRecord[] = [];
	for (const line of readLines(path, onDamage)) {
		const { version, kind, session }: Record<string, unknown> = Object(line.value);
		if (only !== undefined && session !== only) continue;
		if (typeof version === "number" && version > LOG_VERSION) {
			throw new FileError(line, `log format ${version} is newer than ${LOG_VERSION}. Update pi-thermos to read it`);
		}
		const shape = kind === "step" ? STEP : NOTE;
		const record = (shape.Check(line.value) ? line.value : ifSound(shape.Type(), line, onDamage)) as LogRecord;
		if (record) records.push(version === 1 ? fromFirstFormat(record) : record);
	}
	return records;
}

/** Rotation can cut a session in two. */
export function readWithRotated(log: string, onDamage: OnDamage, only?: string): LogRecord[] {
	return [rotated(log), log].filter((file) => existsSync(file)).flatMap((file) => readLog(file, onDamage, only));
}

/** A running session's records: those that only the file has, from before a reload or a resume, and then `inMemory`. */
export function withEarlierRecords(log: string, session: string, inMemory: readonly LogRecord[]): LogRecord[] {
	try {
		const written = readWithRotated(log, () => {}, session);
		const oldest = JSON.stringify(inMemory[0]);
		const overlap = written.findLastIndex((record) => JSON.stringify(record) === oldest);
		return [...(overlap < 0 ? written : written.slice(0, overlap)), ...inMemory];
	} catch (error) {
		// The present is still worth showing.
		if (error instanceof FileError) return [...inMemory];
		throw error;
	}
}
