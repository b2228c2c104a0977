/** Logistic regression by Newton's method, and how well its chances foretell. */
import { Matrix, solve } from "ml-matrix";
import { chanceOf, type Features } from "../../src/context/need.ts";

export interface Example {
	features: Features;
	outcome: boolean;
}

/** Newton's method has settled long before. */
const ROUNDS = 12;
/** Keeps the weight of a feature that never goes with a need from growing without end. */
const RIDGE = 5;

export function fitWeights(examples: readonly Example[]): Features {
	const names = Object.keys(examples[0]?.features ?? {});
	const named = (column: Matrix): Features => Object.fromEntries(names.map((name, at) => [name, column.get(at, 0)]));
	const features = new Matrix(examples.map((example) => Object.values(example.features)));
	const weights = Matrix.zeros(names.length, 1);
	for (let round = 0; round < ROUNDS; round++) {
		const current = named(weights);
		const chances = examples.map((example) => chanceOf(example.features, current));
		const errors = Matrix.columnVector(examples.map(({ outcome }, at) => Number(outcome) - (chances[at] ?? 0)));
		const slope = features.transpose().mmul(errors).sub(Matrix.mul(weights, RIDGE));
		const weighted = features.clone().mulColumnVector(chances.map((chance) => chance * (1 - chance)));
		const curvature = features.transpose().mmul(weighted).add(Matrix.eye(features.columns).mul(RIDGE));
		weights.add(solve(curvature, slope));
	}
	return named(weights);
}

/** `auc` is how often a needed piece is rated above one that is not. `calibration` is the needs foretold for each real one. */
export function judge(weights: Features, examples: readonly Example[]): { auc: number; calibration: number } {
	const rated = examples.map(({ features, outcome }) => ({ chance: chanceOf(features, weights), outcome }));
	const count = { needed: 0, unneeded: 0, ordered: 0, foretold: 0 };
	for (const { chance, outcome } of rated.sort((a, b) => a.chance - b.chance)) {
		count[outcome ? "needed" : "unneeded"]++;
		count.ordered += outcome ? count.unneeded : 0;
		count.foretold += chance;
	}
	return { auc: count.ordered / (count.needed * count.unneeded), calibration: count.foretold / count.needed };
}
