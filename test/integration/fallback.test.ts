import { describe, expect, it } from "vitest";
import { fallbackReasons } from "../../spec/reasons.ts";
import thermos from "../../src/index.ts";
import { outermost } from "../support/neighbours.ts";
import { authorOf, MINUTE, NARRATIVE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { NO_PROOF } from "../support/stand-ins.ts";

const SMALL_WINDOW = "anthropic/claude-opus-4-5";
const isOurs = (request) => authorOf(request) === "cached";

/** Our request gets this reply, and Pi's a good one. */
const replying = (reply) => ({
	sends: 1,
	async reach(s) {
		s.summarize = (request) => (isOurs(request) ? reply : { text: NARRATIVE });
		await s.work(40_000);
		await s.compact();
	},
});

/** Makes one of the session manager's methods throw while our handler for this event runs. */
function breaking(event, method, from = event) {
	const broken = () => {
		throw new Error("Planted fault");
	};
	return {
		before: [(pi) => pi.on(from, (_, ctx) => void Object.assign(ctx.sessionManager, { [method]: broken }))],
		after: [(pi) => pi.on(event, (_, ctx) => void delete ctx.sessionManager[method])],
		expectErrors: true,
	};
}

const after = (change, options) => ({
	options,
	async reach(s) {
		await s.work(40_000);
		await change(s);
		await s.compact();
	},
});

const WAYS = {
	internal_error: after(() => {}, breaking("session_before_compact", "getSessionId")),
	overruled: {
		options: { after: [(pi) => pi.on("session_before_compact", () => ({}))] },
		sends: 1,
		async reach(s) {
			await s.work(40_000);
			await s.compact();
			await s.clock.run(s.session.navigateTree(s.entries("message").at(-1).id));
			await s.compact();
		},
	},
	later_hook: after(() => {}, { after: [outermost] }),
	unsupported_api: after(() => {}, NO_PROOF),
	check_failed: after(
		(s) => {
			s.sim.inject("cache-miss", { times: 3 });
			return s.prompt("/thermos check --yes");
		},
		{ thermos: { ...ONLY_WHEN_ASKED, nativeCheckpoint: "never" } },
	),
	model_switched: after((s) => s.switchTo("anthropic/claude-sonnet-4-6")),
	history_edited: after((s) => s.clock.run(s.session.navigateTree(s.entries("message").at(-2).id))),
	cache_expired: after((s) => s.wait(6 * MINUTE)),
	cache_unused: after(() => {}, { env: { PI_CACHE_RETENTION: "none" }, before: [withoutCacheMarkers] }),
	reasoning_dropped: {
		options: { model: "anthropic/claude-haiku-4-5" },
		async reach(s) {
			await s.work(40_000, { thinking: "Reading on." });
			await s.compact();
		},
	},
	not_answered: {
		options: { thermos: { maxContextTokens: 30_000, disabledMoves: ["fold"] } },
		sends: 2,
		async reach(s) {
			s.summarize = (request) => ({ text: isOurs(request) ? "OK, noted." : NARRATIVE });
			await s.work(45_000, { tokensPerRound: 3000 });
			await s.compact();
		},
	},
	prefix_differs: after((s) => s.wait(MINUTE), { before: [stampingRequests] }),
	overflow: {
		options: { model: SMALL_WINDOW, simulator: { models: { "claude-opus-4-5": { contextWindow: 60_000 } } } },
		reach: (s) => s.work(60_000),
	},
	no_room: {
		options: { model: SMALL_WINDOW, settings: { compaction: { enabled: false } } },
		async reach(s) {
			await s.work(192_000, { tokensPerRound: 16_000 });
			await s.compact();
		},
	},
	provider_error: { ...after((s) => s.sim.inject(529, { when: isOurs })), sends: 1 },
	summary_empty: replying({ text: "" }),
	summary_cut_off: replying({ text: "## Goal\nFinish the par", stop: "length" }),
	summary_refused: replying({ text: "", stop: "refusal" }),
	summary_tool_call: replying({ toolCalls: [{ name: "bash", arguments: { command: "touch ran" } }] }),
	summary_not_smaller: replying({ text: `## Goal\n${"Finish the parser. ".repeat(9000)}`, outputTokens: 4000 }),
};

function withoutCacheMarkers(pi) {
	const strip = (key, value) => (key === "cache_control" ? undefined : value);
	pi.on("before_provider_request", ({ payload }) => JSON.parse(JSON.stringify(payload, strip)));
}

function stampingRequests(pi) {
	const start = Date.now();
	const minute = () => Math.floor((Date.now() - start) / MINUTE);
	pi.on("before_provider_request", ({ payload }) =>
		JSON.parse(JSON.stringify(payload).replace("Go on.", `[${minute()}] Go on.`)),
	);
}

async function fallBack(way) {
	const s = await scenario({ thermos: ONLY_WHEN_ASKED, ...way.options });
	await way.reach(s);
	return s;
}

describe("Pi's compaction", () => {
	it.each(Object.keys(fallbackReasons))("runs for the reason %s, and the session goes on", async (reason) => {
		const s = await fallBack(WAYS[reason]);

		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason, landed: true }]);
		expect((await s.effects()).filter(({ type }) => type === "delegate")).toEqual([{ type: "delegate", reason }]);
		expect(s.summaries()).toMatchObject([{ fromHook: false }]);
		expect(s.sent("cached")).toHaveLength(WAYS[reason].sends ?? 0);
		await s.prompt();
		expect(s.sent("turn").at(-1).status).toBe(200);
		expect(s.sent("turn").at(-1).request.contains(NARRATIVE)).toBe(true);
	});

	it("writes nothing to the cache again after it expired", async () => {
		const s = await fallBack(WAYS.cache_expired);
		const compacting = s.sim.ledger.slice(s.sent("turn").length);
		expect(compacting).toEqual(s.sent("pi"));
		expect(new Set(compacting.map(({ usage }) => usage.cacheWrite))).toEqual(new Set([0]));
	});

	it("is told apart from ours by where the prefix differs", async () => {
		const [{ mismatch }] = (await fallBack(WAYS.prefix_differs)).cards();
		expect(mismatch).toMatchObject({ where: expect.stringContaining("messages[0]"), rebuilt: "[1] Go on." });
	});

	it.each([
		["only file lists", "<read-files>\nsrc/parser.ts\n</read-files>", "summary_empty"],
		["a tool call as text", '<tool_call>\n{"name": "bash", "arguments": {}}\n</tool_call>', "summary_tool_call"],
		["a refusal in words", "I'm sorry, but I can't help with that.", "summary_refused"],
	])("runs after a reply of %s, which is paid for and not kept", async (_, text, reason) => {
		const s = await fallBack(replying({ text, outputTokens: 500 }));
		const billed = s.sim.ledger.reduce((sum, { cost }) => sum + cost, 0);
		expect(s.cards()).toMatchObject([{ reason }]);
		expect(s.entries("compaction")[0].summary).not.toContain(text);
		expect(s.session.getSessionStats().cost).toBeCloseTo(billed, 4);
	});

	it("never runs the tool that the summarizer called", async () => {
		const s = await fallBack(WAYS.summary_tool_call);
		expect(s.entries("message").filter(({ message }) => message.toolName === "bash")).toEqual([]);
	});
});

describe("an error of our own", () => {
	it.each([
		["context", "getLeafId", "turn_start"],
		["after_provider_response", "getLeafId", "before_provider_request"],
		["message_end", "getLeafId"],
	])("in %s breaks no turn, and is reported once", async (event, method, from?) => {
		const s = await scenario(breaking(event, method, from));
		await s.work(20_000);

		expect(s.sent("turn").map(({ status }) => status)).toEqual([200, 200, 200]);
		expect(s.host.notifications).toEqual([{ type: "warning", message: expect.stringContaining("Planted fault") }]);
	});
});

describe("a Pi that is too old", () => {
	it("gets one message, and works as it does without us", async () => {
		const onOldPi = (pi) => thermos({ ...pi, appendUsage: undefined });
		const s = await scenario({ plain: true, before: [onOldPi] });
		await s.work(40_000);
		await s.compact();
		expect(s.host.notifications).toEqual([
			{ type: "warning", message: expect.stringMatching(/needs Pi 1\.\S+ or newer/) },
		]);
		expect(s.entries("compaction")).toMatchObject([{ fromHook: false }]);
	});
});
