import { describe, expect, it } from "vitest";
import { compareCaches } from "../../bench/traffic/caches.ts";

const question = { role: "user", content: "A long question. ".repeat(1000) };

/** The same request to GPT once for each count of cached tokens. */
function recording(cachedTokens, messages = [question]) {
	const exchanges = cachedTokens.map((cached_tokens) => ({
		path: "/v1/chat/completions",
		request: { model: "gpt-4o-mini", messages },
		status: 200,
		response: { usage: { prompt_tokens: 4000, prompt_tokens_details: { cached_tokens } } },
	}));
	return { name: "made-up", exchanges };
}

describe("the comparison with recorded traffic", () => {
	it.each([
		["a cold start", recording([0, 3968]), [undefined, undefined]],
		["a warm start", recording([3968, 3968]), [undefined, undefined]],
		["a miss", recording([0, 0]), [undefined, "hits"]],
		["a smaller hit", recording([0, 3400]), [undefined, "reads more"]],
		["a request that it refuses", recording([0], [{ role: "tool", tool_call_id: "a", content: "" }]), ["refuses"]],
	])("judges %s", async (_, recorded, flaws) => {
		expect((await compareCaches(recorded)).map(({ flaw }) => flaw)).toEqual(flaws);
	});
});
