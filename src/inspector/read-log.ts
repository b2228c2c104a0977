/** Reads a decision log or a counterexample. */
import { Type } from "typebox";
import { FileError, ifSound, type OnDamage, readLines, refuse } from "../files/json-lines.ts";
import { LOG_VERSION, type LogRecord } from "../machine/index.ts";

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
		trigger: Text,
		contextTokens: Amount,
		expiresAt: Time,
		alternatives: Type.Array(Type.Object({ move: Text, cost: Amount })),
		path: Decision,
		usage: Tokens,
		cost: Amount,
		piEstimate: Type.Object({ tokens: Amount, cost: Amount }),
		seconds: Amount,
		mismatch: Type.Object({ where: Text, sent: Text, rebuilt: Text }),
		error: Text,
	}),
);

const Note = Type.Object({
	version: Type.Literal(LOG_VERSION),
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
});

/** Throws at a damaged line, unless `onDamage` takes the problem instead. */
export function readLog(path: string, onDamage: OnDamage = refuse): LogRecord[] {
	const records: LogRecord[] = [];
	for (const line of readLines(path, onDamage)) {
		const { version, kind }: { version?: unknown; kind?: unknown } = Object(line.value);
		if (typeof version === "number" && version > LOG_VERSION) {
			throw new FileError(line, `log format ${version} is newer than ${LOG_VERSION}. Update pi-thermos to read it`);
		}
		const record = ifSound(kind === "step" ? Step : Note, line, onDamage);
		if (record) records.push(record as LogRecord);
	}
	return records;
}
