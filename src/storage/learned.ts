/** The stored shape of what is learned about a model. */
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { type Belief, type Learned, PRIORS, type Sighting } from "../policy/index.ts";
import { type LearnedStore, openLearnedStore } from "./learned-store.ts";

const positive = Type.Number({ exclusiveMinimum: 0 });
const count = Type.Number({ minimum: 0 });
const sightings = Type.Array(Type.Object({ seconds: positive, alive: Type.Boolean(), at: Type.Optional(count) }));

const verdict = Type.Optional(Type.Boolean());

const VerdictsSchema = Type.Object({
	cache: verdict,
	summary: verdict,
	refresh: verdict,
	fold: verdict,
	checkpoint: verdict,
});

/** Whether each thing worked the last time that `/thermos check` could tell. */
const CheckSchema = Type.Object({ version: Type.Literal(1), at: count, works: VerdictsSchema });

export type Verdicts = Static<typeof VerdictsSchema>;
export type ModelRecord = Learned & { check?: Static<typeof CheckSchema> };

const LearnedSchema = Type.Object({
	check: Type.Optional(CheckSchema),
	hits: Type.Optional(Type.Object({ expected: count, read: count })),
	tokensPerChar: positive,
	growth: positive,
	requestSeconds: positive,
	requestsPerRun: positive,
	summaryTokens: positive,
	summarySeconds: positive,
	checkpointShare: positive,
	pauses: Type.Array(count, { minItems: PRIORS.pauses.length, maxItems: PRIORS.pauses.length }),
	sightings: Type.Object({ short: sightings, long: sightings }),
	evidence: Type.Optional(Type.Record(Type.String(), Type.Object({ count: Type.Number(), at: count }))),
	inputSeconds: Type.Optional(positive),
	outputSeconds: Type.Optional(positive),
});

export function openLearned(agentDir: string, warn: (message: string) => void): LearnedStore<ModelRecord> {
	const isValid = (value: unknown): value is ModelRecord => Value.Check(LearnedSchema, value);
	const store = openLearnedStore({ agentDir, isValid, initial: (): ModelRecord => PRIORS, warn });
	const openedAt = Date.now();
	return {
		...store,
		get: (key) => dated(store.get(key), openedAt),
		update: (key, change) => store.update(key, (old) => change(dated(old, openedAt))),
	};
}

/** The flags that a record had before beliefs had evidence. Each counts as one observation, made now, and a refused id as proven. */
const FLAGS = {
	serial: "serial",
	selfHosted: "selfHosted",
	dropsReasoning: "dropsReasoning",
	routingRefused: "refusesRoutingId",
} as const;

function dated(record: ModelRecord, now: number): ModelRecord {
	if (record.evidence) return record;
	const old: Record<string, unknown> = { ...record };
	const seen = Object.entries(FLAGS).flatMap(([flag, belief]) => (old[flag] ? [belief] : []));
	const beliefs: Belief[] = Number(old.refreshRefusedUntil) > now ? [...seen, "refusesRefresh"] : seen;
	const stamp = (list: readonly Sighting[]): Sighting[] => list.map((sighting) => ({ at: now, ...sighting }));
	return {
		...(Value.Clean(LearnedSchema, old) as ModelRecord),
		sightings: { short: stamp(record.sightings.short), long: stamp(record.sightings.long) },
		evidence: Object.fromEntries(
			beliefs.map((belief) => [belief, { count: belief === "refusesRoutingId" ? 3 : 1, at: now }]),
		),
	};
}
