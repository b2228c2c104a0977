/** What stands between Pi and the model must take our requests as it takes the session's, and never fail the user's. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { refusals } from "../support/originals.ts";
import { GPT, on, task, warnings } from "../support/providers.ts";
import { CLAUDE, HOUR, MINUTE, scenario } from "../support/scenario.ts";

const REFRESHING = { cacheRetention: "short", disabledMoves: ["backgroundSummary", "idleSummary", "fold"] };
const statuses = (exchanges) => [...new Set(exchanges.map(({ status }) => status))];

describe("a gateway that takes one request at a time", () => {
	const ONE_AT_A_TIME = {
		simulator: { maxConcurrent: 1 },
		thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] },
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

	it("fails no prompt, and meets two requests at once only the first time", async () => {
		const s = await scenario(ONE_AT_A_TIME);
		expect(await converse(s, 10)).toEqual(Array(10).fill("stop"));
		await s.restart();
		await s.clock.run(s.host.runtime.newSession());
		expect(await converse(s, 10)).toEqual(Array(10).fill("stop"));
		expect(turnedAway(s)).toHaveLength(1);
	});

	it("says so once, and still gets a summary that is asked for", async () => {
		const s = await scenario(ONE_AT_A_TIME);
		await converse(s, 7);
		await s.compact();
		expect(warnings(s)).toEqual([expect.stringContaining("one request at a time")]);
		expect(s.cards().at(-1)).toMatchObject({ outcome: "summary", trigger: "manual" });
	});

	it("takes the prompt of a user who comes back during a summary", async () => {
		const thermos = { compactBeforeExpiry: true, disabledMoves: ["backgroundSummary", "refresh", "longCache"] };
		const s = await scenario({ ...ONE_AT_A_TIME, thermos });
		await s.work(150_000);
		await s.wait(4.5 * MINUTE);
		expect(s.sent("cached")).toHaveLength(1);
		await s.prompt();
		expect(s.session.messages.at(-1).stopReason).toBe("stop");
		expect(s.sent("cached")).toMatchObject([{ aborted: true }]);
	});

	it("is not assumed because of a 429 that met no request of ours", async () => {
		const s = await scenario({ thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] } });
		s.sim.inject(429);
		await s.work(45_000, { tokensPerRound: 3000, ms: 20_000 });
		expect(warnings(s)).toEqual([]);
		expect(s.cards()[0]).toMatchObject({ trigger: "background" });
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
		await task(s, "one", 60_000);
		await s.wait(5 * MINUTE);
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
		expect(s.entries("compaction")).toHaveLength(1);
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

describe("a refresh that is refused", () => {
	async function twoBreaks(fault) {
		const s = await on(CLAUDE, { thermos: { cacheRetention: "short", disabledMoves: ["backgroundSummary", "fold"] } });
		s.sim.inject(fault, { when: ({ kind }) => kind === "refresh", times: Infinity });
		await s.work(150_000);
		await s.wait(10 * MINUTE);
		await s.restart();
		await s.prompt();
		await s.wait(10 * MINUTE);
		return { s, tries: (await s.effects()).filter(({ type }) => type === "refresh").length };
	}

	it("as invalid is not sent again, and the next break is planned without one", async () => {
		const { s, tries } = await twoBreaks("reject-refresh");
		expect(statuses(s.sent("refresh"))).toEqual([400]);
		expect(tries).toBe(1);
		expect(s.sent("cached")).toHaveLength(1);
	});

	it("for a passing reason is tried in the next break", async () => {
		expect((await twoBreaks(529)).tries).toBe(2);
	});
});
