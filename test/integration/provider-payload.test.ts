import { describe, expect, it } from "vitest";
import {
	checkpointsIn,
	compacted,
	GPT,
	lastTurn,
	on,
	readShare,
	storedCheckpoint,
	task,
} from "../support/providers.ts";
import { CLAUDE, HOUR } from "../support/scenario.ts";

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
		await task(s, "two");
		await s.compact();

		const { body, items } = lastTurn(s).request;
		expect(items.find(({ text }) => text.includes("An orphan."))).toMatchObject({ role: "user", kind: "text" });
		for (const exchange of [lastTurn(s), s.sent("cached")[1], s.sent("checkpoint")[1]]) {
			expect(checkpointsIn(exchange)).toEqual([first]);
			expect(JSON.stringify(exchange.request.body)).toContain('"ttl":"12h"');
			expect(exchange.request.body.prompt_cache_key).toBe(body.prompt_cache_key);
		}
		expect(readShare(s.sent("cached")[1])).toBeGreaterThan(0.95);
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
			expect(readShare(exchange)).toBeGreaterThan(0.95);
		}
	});
});

describe("a card", () => {
	it("is stored after the compaction that it tells of", async () => {
		const s = await compacted(GPT);
		const types = s.session.sessionManager.getBranch().map((entry) => entry.customType ?? entry.type);
		expect(types.slice(-2)).toEqual(["compaction", "thermos:compaction"]);
	});
});
