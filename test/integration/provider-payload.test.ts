import { describe, expect, it } from "vitest";
import { checkpointsIn, GPT, lastTurn, readShare, storedCheckpoint } from "../support/providers.ts";
import { CLAUDE, HOUR, MINUTE } from "../support/scenario.ts";
import { compacted, on, only, task } from "../support/wire.ts";

const changing = (change) => (pi) => pi.on("before_provider_request", ({ payload }) => change(payload));

describe("our changes to a payload", () => {
	it("are all in one request, and its summary and checkpoint repeat them", async () => {
		const losesCall = (pi) =>
			pi.on("context", ({ messages }) => ({
				messages: messages.filter(({ content }) => !JSON.stringify(content ?? "").includes("I will be lost.")),
			}));
		const s = await compacted(GPT, { before: [losesCall], thermos: { cacheRetention: "long" } });
		const first = storedCheckpoint(s);
		s.call("An orphan.", { text: "I will be lost." });
		await task(s, "two", 12_000);
		await s.compact();

		const { body, items } = lastTurn(s).request;
		expect(items.find(({ text }) => text.includes("An orphan."))).toMatchObject({ role: "user", kind: "text" });
		for (const exchange of [lastTurn(s), s.sent("cached")[1], s.sent("checkpoint")[1]]) {
			expect(checkpointsIn(exchange)).toEqual([first]);
			expect(JSON.stringify(exchange.request.body)).toContain('"ttl":"12h"');
			expect(exchange.request.body.prompt_cache_key).toBe(body.prompt_cache_key);
		}
		expect(readShare(s.sent("cached")[1])).toBeGreaterThan(0.85);
	});

	it("never move a live cache to the 1-hour tier, which would write all of it again", async () => {
		const s = await on(CLAUDE, { thermos: { cacheRetention: "long", enabled: false } });
		await task(s, "one");
		await s.prompt("/thermos on");
		await s.prompt();
		expect(readShare(lastTurn(s))).toBeGreaterThan(0.99);
		await s.wait(2 * HOUR);
		await s.prompt();
		expect(lastTurn(s).usage.cacheWriteLong).toBe(lastTurn(s).promptTokens);
	});
});

describe("another extension's change to a payload", () => {
	const priority = changing((payload) => ({ ...payload, service_tier: "priority" }));

	it.each(["before", "after"])("is repeated by the summary and the checkpoint, made %s ours", async (place) => {
		const s = await compacted(GPT, { [place]: [priority] });
		for (const exchange of [...s.sent("cached"), ...s.sent("checkpoint")]) {
			expect(exchange.request.body.service_tier).toBe("priority");
			expect(readShare(exchange)).toBeGreaterThan(0.85);
		}
	});
});

it("a payload that Pi builds anew, when Claude refuses its strict tools, is the one that is refreshed", async () => {
	const strict = { type: "json_schema", strict: "prefer" };
	const parameters = { type: "object", properties: { text: { type: "string" } }, required: ["text"] };
	const tools = ["one", "two"].map((name) => ({
		name,
		label: name,
		description: name,
		parameters,
		constrainedSampling: strict,
	}));
	const s = await on(CLAUDE, { thermos: only("refresh"), tools, simulator: { maxStrictTools: 1, charsPerToken: 1 } });
	s.call("The build passed.", { ms: 6 * MINUTE });
	await s.prompt("word ".repeat(20_000));
	expect(
		s
			.sent()
			.slice(0, 3)
			.map(({ kind, status }) => [kind, status]),
	).toEqual([
		["reply", 400],
		["reply", 200],
		["refresh", 200],
	]);
	expect(readShare(s.sent("refresh")[0])).toBeGreaterThan(0.99);
});
