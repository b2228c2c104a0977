/** The stored shape of what is learned about a model. */
import { Type } from "typebox";
import { Value } from "typebox/value";
import { type Learned, PRIORS } from "../policy/index.ts";
import { type LearnedStore, openLearnedStore } from "./learned-store.ts";

const positive = Type.Number({ exclusiveMinimum: 0 });
const count = Type.Number({ minimum: 0 });
const sightings = Type.Array(Type.Object({ seconds: positive, alive: Type.Boolean() }));

const LearnedSchema = Type.Object({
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

export function openLearned(agentDir: string, warn: (message: string) => void): LearnedStore<Learned> {
	const isValid = (value: unknown): value is Learned => Value.Check(LearnedSchema, value);
	return openLearnedStore({ agentDir, isValid, initial: () => PRIORS, warn });
}
