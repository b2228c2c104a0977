import { it } from "vitest";
import { expectRightEstimate } from "./both-ways.ts";
import { OTHERS } from "./stories.ts";

it.each(Object.keys(OTHERS))("the estimate is within 5% of Pi's bill, with %s", (name) =>
	expectRightEstimate(...OTHERS[name]),
);
