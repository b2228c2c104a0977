/** What was learned about each model, kept across sessions. */
import { learnedDataIn } from "../files/places.ts";
import { openSharedStore, type SharedStore, type Values } from "./shared-store.ts";

export type LearnedStore<T> = SharedStore<T>;

export function openLearnedStore<T>({ agentDir, ...values }: Values<T> & { agentDir: string }): LearnedStore<T> {
	return openSharedStore({
		...values,
		path: learnedDataIn(agentDir),
		field: "models",
		ifUnusable: "what is learned now may not outlast this session",
		ifDamaged: "What cannot be read from it will be learned again.",
	});
}
