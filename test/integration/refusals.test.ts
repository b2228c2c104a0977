/** What we add, we can take back. refusals.slow.test.ts has more pairs of a change and a refusal. */
import { describe, expect, it } from "vitest";
import { GPT, lastTurn, readShare } from "../support/providers.ts";
import { CHANGES, expectTakenBack, REFUSALS, refuse } from "../support/refusing.ts";
import { CLAUDE, HOUR, MINUTE } from "../support/scenario.ts";
import {
	BEDROCK,
	compacted,
	dropResults,
	ending,
	NO_RETRIES,
	notices,
	on,
	only,
	RELAY,
	task,
} from "../support/wire.ts";

const DAY = 24 * HOUR;
const LONG_ON_RELAY = { ...RELAY, thermos: { cacheRetention: "long" } };
const ROUNDS = { tokensPerRound: 4000, ms: 20_000 };
const BAD_REQUEST = REFUSALS["400 and no reason"];

/** Each request's status, and what of ours it had. */
const attempts = (s) =>
	s.sent().map(({ status, request }) => {
		const body = JSON.stringify(request.body);
		return [status, ...["ttl", "user_id"].filter((field) => body.includes(`"${field}"`))].join(" ");
	});

it.each(Object.keys(CHANGES).map((change, index) => [change, Object.keys(REFUSALS)[index]]))(
	"%s is taken back after %s",
	expectTakenBack,
);

describe("a refusal", () => {
	it("that names a change takes back only that, at once, for a week", async () => {
		const s = await on(CLAUDE, { ...LONG_ON_RELAY, simulator: { refuses: { fields: ["ttl"], named: true } } });
		for (const away of [6 * DAY, 2 * DAY, 0]) await s.prompt().then(() => s.wait(away));
		expect(attempts(s)).toEqual(["400 ttl user_id", "200 user_id", "200 user_id", "400 ttl user_id", "200 user_id"]);
		expect(notices(s)).toEqual([expect.stringContaining("refused a request with the longer cache")]);
	});

	it("of two changes, one by one, is met twice", async () => {
		const simulator = { refuses: { fields: ["ttl", "metadata"], named: true } };
		const s = await on(CLAUDE, { ...LONG_ON_RELAY, simulator });
		for (const away of [DAY, 0]) await s.prompt().then(() => s.wait(away));
		expect(attempts(s)).toEqual(["400 ttl user_id", "400 user_id", "200", "200"]);
	});

	it.each([
		["ttl", ["400 ttl user_id", "200", "400 ttl", "200 user_id", "200 user_id", "200 user_id"]],
		["metadata", ["400 ttl user_id", "200", "200 ttl", "400 ttl user_id", "200 ttl", "200 ttl"]],
	])("of %s that names nothing costs the other change nothing in the end", async (field, expected) => {
		const s = await on(CLAUDE, { ...LONG_ON_RELAY, simulator: { refuses: { fields: [field], named: false } } });
		for (let count = 0; count < 4; count++) await s.prompt().then(() => s.wait(2 * HOUR));
		expect(attempts(s)).toEqual(expected);
	});

	it("is taken back on Bedrock, whose errors have no status", async () => {
		const simulator = { refuses: { fields: ["ttl"], named: false } };
		const s = await on(BEDROCK, { thermos: { cacheRetention: "long" }, simulator });
		await s.prompt();
		expect(attempts(s)).toEqual(["400 ttl", "200"]);
	});

	it("is remembered from one `pi -p` to the next", async () => {
		const simulator = { refuses: { fields: ["metadata"], named: false } };
		const s = await on(CLAUDE, { ...RELAY, mode: "print", simulator, settings: NO_RETRIES });
		for (let count = 0; count < 3; count++) await s.prompt().then(() => s.restart());
		expect(attempts(s)).toEqual(["400 user_id", "200", "400 user_id", "200", "200"]);
	});

	it("that Pi retries first, and that begins in the middle of a run, repeats no tool", async () => {
		const s = await on(CLAUDE, RELAY);
		s.sim.inject(500, {
			times: Infinity,
			when: ({ body, contains }) => "metadata" in body && contains("second result"),
		});
		for (const name of ["first", "second", "third"]) s.call(`${name} result`);
		await s.prompt();
		expect([ending(s), s.entries("message").filter(({ message }) => message.role === "toolResult").length]).toEqual([
			"stop",
			3,
		]);
	});
});

describe("an error that is not about our change", () => {
	it("is held against it only until the next request succeeds", async () => {
		const s = await on(CLAUDE, RELAY);
		for (let count = 0; count < 2; count++) {
			s.sim.inject(400);
			await s.prompt();
			await s.prompt();
		}
		expect(attempts(s)).toEqual(Array(2).fill(["400 user_id", "200", "200 user_id"]).flat());
		expect(notices(s)).toEqual([]);
	});

	it.each([400, 401, 529])("ends the run after one more try if it stays: %i", async (status) => {
		const s = await on(CLAUDE, { ...LONG_ON_RELAY, settings: NO_RETRIES });
		s.sim.inject(status, { times: 2 });
		await s.prompt();
		expect(ending(s)).toBe("error");
		await s.prompt();
		expect(attempts(s)).toEqual([`${status} ttl user_id`, `${status}`, "200 ttl user_id"]);
	});

	it.each(["quota", "cut"])("brings no second request: %s", async (fault) => {
		const s = await on(CLAUDE, { ...RELAY, settings: NO_RETRIES });
		s.sim.inject(fault);
		await s.prompt();
		expect([ending(s), s.sent().length]).toEqual(["error", 1]);
	});

	it("costs no summary, and no cache once the summary has been answered", async () => {
		const s = await compacted(CLAUDE, { settings: { ...NO_RETRIES, compaction: { keepRecentTokens: 2500 } } });
		for (const times of [2, 1]) {
			s.sim.inject(529, { times });
			await s.prompt();
			expect(ending(s)).toBe("error");
			await s.prompt();
			expect([lastTurn(s).request.contains("<summary>"), s.entries("thermos:undo")]).toEqual([true, []]);
		}
		expect(readShare(lastTurn(s))).toBeGreaterThan(0.95);
	});
});

describe("a rewrite that is refused", () => {
	const DEEPSEEK = "deepseek/deepseek-flash";

	it.each([
		["400 and no reason", "[folded", dropResults],
		["an error in the stream", "[folded", dropResults],
		["403 from a firewall", "<summary>", (s) => s.compact()],
	])("with %s for %s is undone, and the prompt answered", async (refusal, text, shrink) => {
		const s = await on(DEEPSEEK, { mode: "print" });
		const outputs = await task(s, "one");
		await shrink(s);
		const ours = (body) => body.includes(text) && !body.includes("Looking at part-0");
		refuse(s, text === "[folded" ? (body) => body.includes(text) : ours, REFUSALS[refusal]);
		await s.prompt();
		expect([ending(s), outputs.every(lastTurn(s).request.contains)]).toEqual(["stop", true]);
	});

	it("twice is not made again unasked", async () => {
		const s = await on(DEEPSEEK, { thermos: { ...only("fold"), priority: "cost" }, simulator: { charsPerToken: 0.5 } });
		const refused = refuse(s, (body) => body.includes("[folded"), BAD_REQUEST);
		for (let count = 0; count < 4; count++) {
			await s.work(24_000, { tokensPerRound: 2000 });
			await s.wait(DAY);
			await s.prompt();
			expect(ending(s)).toBe("stop");
			await s.restart({ sessionFile: undefined });
		}
		expect(refused).toHaveLength(2);
	});

	it("at Pi's threshold, where it cannot be undone, is sent in the shape of Pi's own", async () => {
		const compaction = { reserveTokens: 1_000_000 - 25_000, keepRecentTokens: 2500 };
		const s = await on(DEEPSEEK, { settings: { compaction } });
		const twoInARow = (body) => /user,user/.test(JSON.parse(body).messages.map(({ role }) => role));
		const template = () =>
			Response.json({ error: { type: "server_error", message: "Roles must alternate" } }, { status: 500 });
		const refused = refuse(s, (body) => body.includes("<summary>") && twoInARow(body), template);
		await s.work(32_000, { ...ROUNDS, prompt: "Mend the parser." });
		expect([ending(s), refused.length > 0, s.replies]).toEqual(["stop", true, []]);
		expect(lastTurn(s).request.contains("Mend the parser.")).toBe(true);
	});
});

describe("a request of ours that is refused", () => {
	it("is a summary from the cache: the next is plain, and /compact is answered", async () => {
		const s = await on(GPT, {
			thermos: { ...only("backgroundSummary"), maxContextTokens: 25_000, nativeCheckpoint: "never" },
		});
		const refused = refuse(s, (body) => body.includes('"tool_choice":"none"'), REFUSALS["403 from a firewall"]);
		await s.work(32_000, ROUNDS);
		expect([refused.length, s.cards()[0].making.source]).toEqual([1, "plain"]);
		await task(s, "two");
		await s.compact();
		expect(s.cards().at(-1)).toMatchObject({ trigger: "manual", landed: true });
	});

	it.each([
		[CLAUDE, "reject-refresh", 1],
		[BEDROCK, "reject-refresh", 1],
		[CLAUDE, 529, 2],
	])("is a refresh on %s with %s: two slow tools and a restart bring %i", async (model, fault, tries) => {
		const s = await on(model, { thermos: only("refresh"), simulator: { charsPerToken: 1 } });
		s.sim.inject(fault, { when: ({ kind }) => kind === "refresh", times: Infinity });
		s.queueWork(20_000, { tokensPerRound: 20_000 });
		for (let count = 0; count < 2; count++) {
			s.call("The build passed.", { ms: 6 * MINUTE });
			await s.prompt();
			await s.restart();
		}
		expect((await s.effects()).filter(({ type }) => type === "refresh")).toHaveLength(tries);
	});
});
