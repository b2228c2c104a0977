import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readPageData, renderPage } from "../../src/inspector/index.ts";
import {
	AZURE,
	CODEX,
	checkpointsIn,
	GPT,
	intercept,
	lastTurn,
	setCredential,
	storedCheckpoint,
} from "../support/providers.ts";
import { authorOf, HOUR, NARRATIVE } from "../support/scenario.ts";
import { compacted, expectReplay, expectText, notices, on, task } from "../support/wire.ts";

const isCheckpoint = ({ kind }) => kind === "checkpoint";
const SLOW = { simulator: { checkpointLatencyMs: 120_000 } };

/** The abort signals of the requests that go out from now on. */
function watchSignals(s) {
	const signals = [];
	intercept(s, (_url, init, send) => {
		signals.push(init.signal);
		return send();
	});
	return signals;
}

describe("a checkpoint that fails", () => {
	it.each([
		[GPT, 500, 45, "Internal server error"],
		[GPT, "hang", 180, "no answer in"],
		[GPT, "cut", 45, ""],
		[CODEX, "stream-error", 45, "Overloaded"],
	])("on %s with %s leaves the summary that was paid for", async (model, fault, waitedSeconds, error) => {
		const s = await on(model);
		await task(s, "one");
		s.sim.inject(fault, { when: isCheckpoint });
		await s.compact();
		await s.prompt();
		const source = "cached";
		const making = { source, checkpointError: expect.stringContaining(error) };
		expect(s.cards()).toMatchObject([{ outcome: "summary", native: false, waitedSeconds, making }]);
		expect([s.sent(source).length, s.sent("checkpoint").length, s.sent("pi").length]).toEqual([1, 1, 0]);
		expectText(s);
	});

	it("does not bring the one before it back", async () => {
		const s = await compacted(GPT);
		await task(s, "two");
		s.sim.inject(500, { when: isCheckpoint });
		await s.compact();
		await s.prompt();
		expectText(s);
	});
});

describe("a summary that fails", () => {
	const badSummary = (request) => ({ text: authorOf(request) === "pi" ? NARRATIVE : "", latencyMs: 2000 });

	it("cancels the checkpoint, and Pi compacts if it was asked for", async () => {
		const s = await on(GPT, SLOW);
		await task(s, "one");
		s.summarize = badSummary;
		const signals = watchSignals(s);
		await s.compact();
		expect(signals.slice(0, 2).map(({ aborted }) => aborted)).toEqual([true, true]);
		expect(s.sent("pi")[0].at - s.sent("checkpoint")[0].at).toBe(2000);
		expect(s.cards()).toMatchObject([{ outcome: "fallback", reason: "summary_empty", landed: true }]);
		await s.prompt();
		expectText(s);
	});

	it("books a checkpoint that was already finished", async () => {
		const s = await on(GPT, { simulator: { checkpointLatencyMs: 1000 } });
		await task(s, "one");
		s.summarize = badSummary;
		await s.compact();
		const booked = s.entries("usage").map(({ usage }) => usage.cacheRead);
		expect(booked).toEqual([...s.sent("checkpoint"), ...s.sent("cached")].map(({ usage }) => usage.cacheRead));
	});

	it("is given up with its checkpoint if nobody asked", async () => {
		const s = await on(GPT, {
			thermos: { nativeCheckpoint: "always", maxContextTokens: 25_000, disabledMoves: ["fold"] },
		});
		s.summarize = badSummary;
		await s.work(28_000, { tokensPerRound: 4000, ms: 20_000 });
		expect(s.sent("checkpoint").length).toBeGreaterThan(0);
		expect([...s.sent("pi"), ...s.entries("compaction"), ...s.entries("thermos:held")]).toEqual([]);
		expect(s.sent("turn").flatMap(checkpointsIn)).toEqual([]);
	});
});

describe("Escape", () => {
	it.each([
		[GPT, 10_000],
		[CODEX, 60_000],
	])("on %s after %i ms cancels both", async (model, ms) => {
		const s = await on(model, SLOW);
		await task(s, "one");
		const signals = watchSignals(s);
		const compaction = expect(s.session.compact()).rejects.toThrow("cancelled");
		await s.wait(ms);
		const open = signals.filter(({ aborted }) => !aborted);
		s.session.abortCompaction();
		await s.clock.settle();
		await compaction;
		expect(open.length).toBeGreaterThanOrEqual(ms < 45_000 ? 2 : 1);
		expect(open.filter(({ aborted }) => !aborted)).toEqual([]);
		await s.wait(HOUR);
		expect([...s.entries("compaction"), ...s.entries("thermos:held"), ...s.sent("pi")]).toEqual([]);
	});
});

describe("a damaged checkpoint", () => {
	it.each([
		["a changed character", (text) => text.replace('"gAAAA', '"gAAAB')],
		["a changed prompt", (text) => text.replace('"input_text","text":"Do one."', '"input_text","text":"Do none."')],
		["no items", (text) => text.replace(/("identity":"\w+"),"items"/, '$1,"lost"')],
		["an unknown version", (text) => text.replace('"checkpoint":{"version":1', '"checkpoint":{"version":9')],
	])("with %s is never sent, and the next one starts from the text", async (_, damage) => {
		const s = await compacted(GPT);
		const { sessionFile } = s.session;
		writeFileSync(sessionFile, damage(readFileSync(sessionFile, "utf8")));
		await s.restart();
		await task(s, "two");
		expectText(s);
		await s.compact();
		expect(s.sent().flatMap(checkpointsIn)).toEqual([]);
		expect(s.sent("checkpoint")[1].request.contains(NARRATIVE)).toBe(true);
	});
});

describe("a checkpoint that the provider rejects", () => {
	it.each([GPT, CODEX])("on %s is retired for good, and the turn goes on with the text", async (model) => {
		const s = await compacted(model);
		s.sim.inject("reject-checkpoint", { times: Infinity });
		const before = s.sent().length;
		await s.prompt();
		const [rejected, retry, ...others] = s.sent().slice(before);
		expect([rejected.status, retry.status, others]).toEqual([400, 200, []]);
		expect(s.session.getLastAssistantText()).toBe("Done.");
		expect(notices(s)).toEqual([expect.stringContaining("refused a request with the native checkpoint")]);
		expectText(s);

		await s.restart();
		await task(s, "two");
		await s.compact();
		expect(s.sent().filter((exchange) => checkpointsIn(exchange).length > 0)).toEqual([rejected]);
	});

	it("in the middle of a run repeats no tool", async () => {
		const s = await compacted(GPT);
		s.sim.inject("reject-checkpoint", { when: (request) => request.contains("second result") });
		for (const name of ["first", "second", "third"]) s.call(`${name} result`);
		await s.prompt();
		expect(s.replies).toEqual([]);
		expectText(s);
	});

	it("on its first request, inside a run, costs neither the turn nor the summary", async () => {
		const s = await on(GPT, {
			thermos: { nativeCheckpoint: "always", maxContextTokens: 25_000, disabledMoves: ["fold"] },
		});
		s.sim.inject("reject-checkpoint", { times: Infinity });
		await s.work(32_000, { tokensPerRound: 4000, ms: 20_000 });
		expect(s.sent("turn").filter(({ status }) => status === 400)).toHaveLength(1);
		expect(s.sent("cached")).toHaveLength(1);
		expectText(s);
	});

	it("in a summary request still ends in a compaction", async () => {
		const s = await compacted(GPT);
		await task(s, "two");
		s.sim.inject("reject-checkpoint", { times: Infinity });
		await s.compact();
		await s.prompt();
		expect(s.cards()[1]).toMatchObject({ outcome: "fallback", landed: true });
		expectText(s);
	});

	it("is not retired for one error that does not name it", async () => {
		const s = await compacted(GPT);
		s.sim.inject(400);
		await s.prompt();
		expectText(s);
		await s.prompt("Go on again.");
		expectReplay(s);
	});
});

describe("cards, notices, the log and the inspector", () => {
	/** Azure's keys have no prefix, and are shorter than OpenAI's. */
	const KEY = "5f2b8c1d9e7a4036b1c2d3e4f5a6b7c8";

	async function shown(s) {
		const log = JSON.stringify(await s.log());
		const page = renderPage(readPageData(s.session.sessionFile, join(s.agentDir, "thermos", "decisions.jsonl")));
		const pageWithoutLog = renderPage(readPageData(s.session.sessionFile, join(s.agentDir, "none")));
		const notices = JSON.stringify([s.host.notifications, ...s.host.status]);
		return { log, page, pageWithoutLog, cards: JSON.stringify(s.cards()), notices };
	}

	/** The places that hold any 16 characters in a row of a secret. */
	async function leaks(s, secrets) {
		const pieces = secrets.flatMap((secret) => secret.match(/.{16}/g));
		const places = Object.entries(await shown(s));
		return places.filter(([, text]) => pieces.some((piece) => text.includes(piece))).map(([name]) => name);
	}

	const refuse = (status, message) => Response.json({ error: { message } }, { status });

	it("hold no opaque data and no key after replay, a second checkpoint and a failed proof", async () => {
		const s = await on(AZURE);
		setCredential(s, "azure", { type: "api_key", key: KEY });
		await task(s, "one");
		await s.compact();
		const first = storedCheckpoint(s);
		await task(s, "two");
		const signatures = lastTurn(s).request.body.input.flatMap((item) => item.encrypted_content ?? []);
		// Under another key the summary is rebuilt without the checkpoint, so the two requests part at the opaque item.
		setCredential(s, "azure", { type: "api_key", key: "another" });
		await s.compact();
		expect(s.sent("turn")[0].request.headers["api-key"]).toBe(KEY);
		expect((await s.log()).filter(({ mismatch }) => mismatch)).toHaveLength(1);
		expect(await leaks(s, [KEY, first, storedCheckpoint(s), ...signatures])).toEqual([]);
	});

	it("hold none that a provider's errors quote", async () => {
		const s = await compacted(AZURE);
		const checkpoint = storedCheckpoint(s);
		await task(s, "two");
		let refusals = 2;
		intercept(s, (_url, _init, send) =>
			refusals-- > 0 ? refuse(401, `The key ${KEY} may not read ${checkpoint}`) : send(),
		);
		await s.compact();
		expect(s.cards()[1]).toMatchObject({ outcome: "fallback", error: expect.stringContaining("may not read") });
		expect(await leaks(s, [KEY, checkpoint])).toEqual([]);
	});

	it("hold none that the error of a checkpoint request quotes", async () => {
		const s = await compacted(AZURE);
		const checkpoint = storedCheckpoint(s);
		await task(s, "two");
		intercept(s, (url, init, send) =>
			url.includes("/compact") || init.body.includes("compaction_trigger")
				? refuse(400, `The key ${KEY} may not read ${checkpoint}`)
				: send(),
		);
		await s.compact();
		expect(s.cards()[1].making.checkpointError).toContain("may not read");
		expect(await leaks(s, [KEY, checkpoint])).toEqual([]);
	});
});
