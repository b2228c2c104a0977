/** What stands between Pi and the model must take our requests as it takes the session's, and never fail the user's. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { refusals } from "../support/originals.ts";
import { GPT } from "../support/providers.ts";
import { asksForSummary, CLAUDE, HOUR, MINUTE, NARRATIVE, scenario } from "../support/scenario.ts";
import { ending, on, task } from "../support/wire.ts";

const REFRESHING = { cacheRetention: "short", disabledMoves: ["backgroundSummary", "idleSummary", "fold"] };
const statuses = (exchanges) => [...new Set(exchanges.map(({ status }) => status))];

describe("a gateway that takes one request at a time", () => {
	const ONE_AT_A_TIME = {
		simulator: { maxConcurrent: 1 },
		thermos: { maxContextTokens: 25_000, disabledMoves: ["fold"] },
		settings: { retry: { enabled: false }, cacheWarming: "off", compaction: { keepRecentTokens: 2000 } },
	};
	const turnedAway = (s) => s.sim.ledger.filter(({ status }) => status === 429);

	/** Returns how each prompt ended. */
	async function converse(s, prompts) {
		const endings = [];
		while (endings.length < prompts) {
			await s.work(6000, { tokensPerRound: 3000 });
			endings.push(s.session.messages.at(-1).stopReason);
			await s.wait(10_000);
		}
		return endings;
	}

	it("fails no prompt, and meets two requests at once only until that is sure", async () => {
		const s = await scenario(ONE_AT_A_TIME);
		expect(await converse(s, 12)).toEqual(Array(12).fill("stop"));
		expect(turnedAway(s)).toHaveLength(2);
		await s.restart({ sessionFile: undefined });
		expect(await converse(s, 5)).toEqual(Array(5).fill("stop"));
		expect(turnedAway(s)).toHaveLength(2);
		await s.compact();
		expect(s.cards().at(-1)).toMatchObject({ outcome: "summary", trigger: "manual" });
	});

	it("takes the prompt of a user who comes back during a summary", async () => {
		const s = await scenario(ONE_AT_A_TIME);
		s.summarize = () => ({ text: NARRATIVE, latencyMs: 50_000 });
		while (s.sent("cached").length === 0) await s.work(2000, { tokensPerRound: 2000 });
		await s.prompt();
		expect(ending(s)).toBe("stop");
		expect(s.sent("cached")[0]).toMatchObject({ aborted: true });
	});

	it("is not assumed for one overload beside a summary", async () => {
		const s = await scenario({ ...ONE_AT_A_TIME, simulator: {} });
		const isBeside = (request) => !asksForSummary(request) && s.sent("cached").some(({ endedAt }) => !endedAt);
		const overlaps = () =>
			s
				.sent("cached")
				.filter(({ at, endedAt }) => s.sent("turn").some((it) => it.status === 200 && it.at > at && it.at < endedAt));
		s.sim.inject(503, { when: isBeside });
		await converse(s, 9);
		expect([s.sent("turn").some(({ status }) => status === 503), overlaps().length > 0]).toEqual([true, true]);
	});
});

describe("a gateway that needs another extension's header", () => {
	const SECRET = "tenant-7f3a91c2";
	const signing = (name) => (pi) =>
		pi.on("before_provider_headers", ({ headers }) => void Object.assign(headers, { [name]: SECRET }));
	const guarded = (place, name = "X-Tenant") => ({
		simulator: { requiredHeaders: { [name]: SECRET } },
		[place]: [signing(name)],
	});

	it.each([
		["before", "X-Tenant"],
		["after", "X-Gateway-Token"],
	])("takes our refresh and summary when that loads %s us and sets %s, and no file holds it", async (place, name) => {
		const s = await on(CLAUDE, { ...guarded(place, name), thermos: REFRESHING });
		s.queueWork(60_000, { tokensPerRound: 30_000 });
		s.call("The build passed.", { ms: 6 * MINUTE });
		await s.prompt();
		await s.compact();
		await s.restart();
		expect([statuses(s.sent("refresh")), statuses(s.sent("cached"))]).toEqual([[200], [200]]);

		const files = readdirSync(s.agentDir, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
		const holding = files.filter((file) => readFileSync(join(file.parentPath, file.name), "utf8").includes(SECRET));
		expect(files.map(({ name }) => name)).toContain("decisions.jsonl");
		expect(holding).toEqual([]);
	});

	it("takes a checkpoint", async () => {
		const s = await on(GPT, guarded("after"));
		await task(s, "one");
		await s.compact();
		expect(statuses(s.sent("checkpoint"))).toEqual([200]);
		expect(refusals(s)).toEqual([]);
	});

	it("takes a plain summary by another of its models", async () => {
		const s = await on(CLAUDE, { ...guarded("after"), thermos: { summaryModel: "anthropic/claude-haiku-4-5" } });
		await task(s, "one");
		await s.wait(HOUR);
		await s.compact();
		expect(statuses(s.sent("plain"))).toEqual([200]);
	});

	it("does not give the header to a summary model's other provider", async () => {
		const s = await on(CLAUDE, { after: [signing("X-Tenant")], thermos: { summaryModel: GPT } });
		await task(s, "one");
		await s.wait(HOUR);
		await s.compact();
		expect(s.sent("plain")).toHaveLength(1);
		expect(s.sent("plain")[0].request.headers).not.toHaveProperty("x-tenant");
	});

	it("lets a resumed session be compacted before its first request", async () => {
		const s = await on(CLAUDE, guarded("after"));
		await task(s, "one");
		await s.restart();
		await s.compact();
		expect(s.cards()).toMatchObject([{ outcome: "fallback", landed: true }]);
	});
});

it("opencode gets a session id with a plain summary", async () => {
	const model = "opencode-go/glm-5.4";
	const s = await on(model, { thermos: { summaryModel: "opencode-go/glm-5.3-flash" } });
	await task(s, "one");
	await s.wait(30 * HOUR);
	await s.compact();
	expect(statuses(s.sent("plain"))).toEqual([200]);
	expect(s.cards()).toMatchObject([{ outcome: "summary" }]);
});
