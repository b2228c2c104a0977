/** What 3962f8a learned from five servers, in 3962f8a/agent/, still holds a moment later. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { fromFirstFormat } from "../../src/inspector/first-format.ts";
import { readPageData } from "../../src/inspector/index.ts";
import { openLearned } from "../../src/storage/learned.ts";
import { linesOf } from "../support/pi-process.ts";
import { ONLY_WHEN_ASKED } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { open, pathOf, textOf } from "./reopen.ts";

const LOG = pathOf("agent/decisions.jsonl");
const FILES = Object.fromEntries([
	...["learned", "savings", "check"].map((name) => [`thermos/${name}.json`, textOf(`agent/${name}.generated.json`)]),
	["thermos/decisions.jsonl", textOf("agent/decisions.jsonl")],
]);

/** The old log is a path of that commit's model, not of today's. */
const start = (files, options) =>
	open({ logless: true, thermos: ONLY_WHEN_ASKED, ...options, agentDir: scratchFolder(files) }, linesOf(LOG).at(-1).at);

function custom(provider, api, id) {
	const models = [{ id, contextWindow: 128_000, maxTokens: 64_000 }];
	const baseUrl = `https://${provider}.example${api === "openai-completions" ? "/v1" : ""}`;
	return { model: `${provider}/${id}`, models: { providers: { [provider]: { baseUrl, api, models } } } };
}

/** For each lesson: the session's options, and a function that says whether the session acts on it. */
const LESSONS = {
	selfHosted: [custom("own", "openai-completions", "self-hosted"), async (s) => (await s.totals()).unit === "seconds"],
	routingRefused: [
		custom("relay", "anthropic-messages", "claude-opus-5-5"),
		async (s) => {
			await s.prompt();
			return s.sent()[0].request.body.metadata?.user_id === undefined;
		},
	],
	check: [
		{},
		async (s) => {
			await s.work(40_000);
			await s.compact();
			return s.sent("checkpoint").length > 0;
		},
	],
};

describe("what 3962f8a left in the agent folder", () => {
	it.each(Object.keys(LESSONS))("is acted on: %s", async (lesson) => {
		const [options, actsOnIt] = LESSONS[lesson];
		const outcomes = [];
		for (const files of [FILES, {}]) {
			const s = await start(files, options);
			outcomes.push(await actsOnIt(s));
			await s.finish();
		}
		expect(outcomes).toEqual([true, false]);
	});

	it("counts as evidence where a belief now rests on that", () => {
		vi.setSystemTime(linesOf(LOG).at(-1).at);
		onTestFinished(() => vi.useRealTimers());
		const learned = openLearned(scratchFolder(FILES), expect.fail);
		expect(learned.get("anthropic/claude-sonnet-5-5").evidence).toMatchObject({ serial: { count: 1 } });
		expect(learned.get("anthropic/claude-opus-4-8").evidence).toMatchObject({ refusesRefresh: { count: 1 } });
	});

	it("is added to, without a warning: the savings", async () => {
		const s = await start(FILES);
		await s.prompt();
		await s.finish();
		const before = JSON.parse(FILES["thermos/savings.json"]).units;
		const { units } = JSON.parse(readFileSync(join(s.agentDir, "thermos/savings.json"), "utf8"));
		const spent = expect.closeTo(before.usd.spent + s.sent()[0].cost, 6);
		expect(units).toMatchObject({ ...before, usd: { spent, since: before.usd.since } });
		expect(s.host.notifications).toEqual([]);
	});

	it("is read whole: the decision log", () => {
		expect(readPageData(LOG, LOG)).toMatchObject({ notices: [], records: linesOf(LOG).map(fromFirstFormat) });
	});
});
