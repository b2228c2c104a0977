/** The stored shape of what is learned about a model. */
import { type Static, type TObject, Type } from "typebox";
import { Value } from "typebox/value";
import { type Learned, PRIORS } from "../policy/index.ts";
import { type LearnedStore, openLearnedStore } from "./learned-store.ts";

const positive = Type.Number({ exclusiveMinimum: 0 });
const count = Type.Number({ minimum: 0 });
const sightings = Type.Array(Type.Object({ seconds: positive, alive: Type.Boolean() }));

const verdict = Type.Optional(Type.Boolean());

const VerdictsSchema = Type.Object({
	cache: verdict,
	summary: verdict,
	refresh: verdict,
	fold: verdict,
	checkpoint: verdict,
});

/** What the engine keeps beside the policy's own figures. */
const additions = {
	/** Whether each thing worked the last time that `/thermos check` could tell. */
	check: Type.Optional(Type.Object({ version: Type.Literal(1), at: count, works: VerdictsSchema })),
	/** Requests that were expected to read the cache, and those that did. Older ones count less. */
	hits: Type.Optional(Type.Object({ expected: count, read: count })),
};

export type Verdicts = Static<typeof VerdictsSchema>;
export type ModelRecord = Learned & Static<TObject<typeof additions>>;

const LearnedSchema = Type.Object({
	...additions,
	tokensPerChar: positive,
	growth: positive,
	requestSeconds: positive,
	requestsPerRun: positive,
	summaryTokens: positive,
	summarySeconds: positive,
	checkpointShare: positive,
	pauses: Type.Array(count, { minItems: PRIORS.pauses.length, maxItems: PRIORS.pauses.length }),
	sightings: Type.Object({ short: sightings, long: sightings }),
	misses: Type.Object({ turn: count, side: count }),
	distrustedUntil: count,
	routingRefused: Type.Boolean(),
	refreshRefusedUntil: Type.Optional(count),
	serial: Type.Optional(Type.Boolean()),
	selfHosted: Type.Optional(Type.Boolean()),
	dropsReasoning: Type.Optional(Type.Boolean()),
	burst: Type.Optional(positive),
	inputSeconds: Type.Optional(positive),
	outputSeconds: Type.Optional(positive),
});

export function openLearned(agentDir: string, warn: (message: string) => void): LearnedStore<ModelRecord> {
	const isValid = (value: unknown): value is ModelRecord => Value.Check(LearnedSchema, value);
	return openLearnedStore({ agentDir, isValid, initial: () => PRIORS, warn });
}
