import { describe, it } from "vitest";
import { CHANGES, expectTakenBack, REFUSALS } from "../support/refusing.ts";

/** Each change meets every third kind of refusal, so each kind meets three changes or four. */
describe.each(Object.keys(CHANGES).map((change, index) => [change, index]))("%s", (change, index) => {
	const refusals = Object.keys(REFUSALS).filter((_, place) => (place + index) % 3 === 0);
	it.each(refusals)("is taken back after %s", (refusal) => expectTakenBack(change, refusal));
});
