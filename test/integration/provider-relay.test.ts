import { describe, expect, it } from "vitest";
import {
	believedSeconds,
	GPT,
	lastTurn,
	loggedCosts,
	readShare,
	setCredential,
	warnings,
} from "../support/providers.ts";
import { CLAUDE, MINUTE } from "../support/scenario.ts";
import { on, RELAY, task } from "../support/wire.ts";

const idOf = ({ request }) => request.body.metadata?.user_id;
const hasId = (request) => request.body.metadata?.user_id !== undefined;
/** Each request's status, and whether it had an id. */
const attempts = (s) => s.sent().map(({ status, request }) => [status, hasId(request)]);

describe("metadata.user_id", () => {
	it("keeps a session on one account of a pool, in turns, refreshes and summaries and after a restart", async () => {
		let strangers = 0;
		const simulator = { accountOf: ({ body }) => body.metadata?.user_id ?? `account ${strangers++}` };
		const s = await on(CLAUDE, { ...RELAY, simulator, thermos: { disabledMoves: ["backgroundSummary", "longCache"] } });
		s.queueWork(60_000, { tokensPerRound: 30_000 });
		s.call("The build passed.", { ms: 6 * MINUTE });
		await s.prompt();
		await s.restart();
		await s.compact();
		const id = idOf(lastTurn(s));
		expect(id).toMatch(new RegExp(`^user_[0-9a-f]{64}_account__session_${s.session.sessionId}$`));
		expect(new Set(s.sent().map(idOf))).toEqual(new Set([id]));
		for (const exchange of [s.sent("refresh")[0], lastTurn(s), s.sent("cached")[0]]) {
			expect(readShare(exchange)).toBeGreaterThan(0.95);
		}

		await s.clock.run(s.host.runtime.newSession());
		await s.prompt();
		expect(idOf(lastTurn(s))).toContain(s.session.sessionId);
		expect(idOf(lastTurn(s))).not.toBe(id);
	});

	it.each([
		["to the official API", CLAUDE, {}],
		["to Copilot", "github-copilot/claude-opus-5.5", {}],
		["in another format", GPT, { models: { providers: { openai: { baseUrl: "https://relay.example/v1" } } } }],
		["while pi-thermos is off", CLAUDE, { ...RELAY, thermos: { enabled: false } }],
	])("is not sent %s", async (_, model, options) => {
		const s = await on(model, options);
		await s.prompt();
		expect(attempts(s)).toEqual([[200, false]]);
	});

	it.each([
		{ type: "oauth", access: "sk-ant-oat-simulated", refresh: "r", expires: Date.UTC(2100, 0) },
		{ type: "api_key", key: "sk-ant-oat-simulated" },
	])("is not sent with an OAuth token stored as $type", async (credential) => {
		const s = await on(CLAUDE, RELAY);
		setCredential(s, "anthropic", credential);
		await s.prompt();
		expect(lastTurn(s).request.headers["user-agent"]).toContain("claude-cli");
		expect(attempts(s)).toEqual([[200, false]]);
	});

	it("of another extension stays, and so does its refusal", async () => {
		const own = (pi) =>
			pi.on("before_provider_request", ({ payload }) => ({ ...payload, metadata: { user_id: "mine" } }));
		const s = await on(CLAUDE, { ...RELAY, before: [own] });
		s.sim.inject("reject-user-id");
		await s.prompt();
		await s.prompt();
		expect(s.sent().map((exchange) => [exchange.status, idOf(exchange)])).toEqual([
			[400, "mine"],
			[200, "mine"],
		]);
		expect(s.host.notifications).toEqual([]);
	});
});

describe("a relay that downgrades the tier", () => {
	it("is noticed once, and its cache is timed and priced as the short one", async () => {
		const s = await on(CLAUDE, { ...RELAY, thermos: { cacheRetention: "long" } });
		s.sim.inject("downgrade", { times: Infinity });
		await task(s, "one", 12_000);
		expect(warnings(s)).toEqual([expect.stringContaining("gave the short one")]);
		expect(await believedSeconds(s)).toBe(300);
		expect(await loggedCosts(s)).toEqual(s.sent("turn").map(({ cost }) => expect.closeTo(cost, 6)));
	});
});
