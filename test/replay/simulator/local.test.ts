import { streamSimple } from "@earendil-works/pi-ai/compat";
import { describe, expect, it, vi } from "vitest";
import { LOCAL, LOCAL_SPEED } from "../../../src/replay/local.ts";
import { createSimulator } from "../../../src/replay/simulator/index.ts";
import { tokens, useFakeClock, wait } from "./conversation.ts";

useFakeClock();

const user = (content) => ({ role: "user", content, timestamp: 0 });
const HISTORY = [user(tokens(5000, "a")), user(tokens(5000, "b"))];

function server(setup = {}, contextWindow = 32_000) {
	const sim = createSimulator({
		respond: () => ({ thinking: tokens(50, "t"), text: tokens(50) }),
		models: { [LOCAL.id]: { ...LOCAL, contextWindow, local: { ...LOCAL_SPEED, slots: "one", ...setup } } },
	});
	const send = (messages, options = {}) =>
		streamSimple(LOCAL, { messages }, { apiKey: "none", fetch: sim.fetch, maxRetries: 0, ...options }).result();
	const ask = async (messages, options) => {
		const [reply] = await Promise.all([send(messages, options), wait(2)]);
		return reply;
	};
	const seconds = () => sim.ledger.map(({ at, endedAt }) => Math.round((endedAt - at) / 1000));
	return { sim, send, ask, seconds };
}

describe("a local server", () => {
	it("takes the time that its speeds give, and reports it", async () => {
		const { ask, seconds } = server();
		const events = [];
		await ask(HISTORY, { onProviderStreamEvent: (event) => void events.push(event) });
		const timings = { cache_n: 0, prompt_n: 10_000, prompt_ms: 20_000, predicted_n: 100, predicted_ms: 4000 };
		expect([events.at(-1).timings, seconds()]).toEqual([timings, [24]]);
	});

	it("keeps a prompt and its reply for days, until another takes their place", async () => {
		const { ask } = server();
		const longer = [...HISTORY, await ask(HISTORY), user("Next")];
		await wait(3 * 24 * 60);
		expect((await ask(longer)).usage.cacheRead).toBe(10_100);
		expect((await ask([HISTORY[0], user("Edited"), ...longer.slice(2)])).usage.cacheRead).toBe(5000);
		expect((await ask(longer)).usage.cacheRead).toBe(5000);
	});

	it.each([
		[2, 10_100],
		[4, 0],
	])("as Ollama, signs its events, and %i more minutes later has %i tokens left", async (minutes, cacheRead) => {
		const { ask } = server({ ollama: true });
		const events = [];
		const reply = await ask(HISTORY, { onProviderStreamEvent: (event) => void events.push(event) });
		expect([events.at(-1).system_fingerprint, events.at(-1).timings]).toEqual(["fp_ollama", undefined]);
		await wait(minutes);
		expect((await ask([...HISTORY, reply, user("Next")])).usage.cacheRead).toBe(cacheRead);
	});

	it("can hide its cache from all but the clock, and loses it in a restart", async () => {
		const { sim, ask, seconds } = server();
		sim.configure({ hidesCache: true });
		await ask(HISTORY);
		const events = [];
		await ask(HISTORY, { onProviderStreamEvent: (event) => void events.push(event) });
		expect(JSON.stringify(events)).not.toMatch(/cache|timings/);
		sim.restart();
		await ask(HISTORY);
		expect(seconds()).toEqual([24, 4, 24]);
	});

	it("evaluates a reply again if its template drops the reasoning", async () => {
		const { ask } = server({ dropsReasoning: true });
		const { usage } = await ask([...HISTORY, await ask(HISTORY), user(tokens(10))]);
		expect(usage).toMatchObject({ cacheRead: 10_000, input: 60 });
	});

	it.each([
		["one", 32_000, [24, 28], "stop"],
		["shared", 32_000, [24, 48], "stop"],
		["shared", 16_000, [0, 24], "error"],
	])("with %s slots and a window of %d, takes %j seconds for two at once", async (slots, window, taken, stopReason) => {
		const { send, ask, seconds } = server({ slots }, window);
		const first = send(HISTORY);
		await vi.advanceTimersByTimeAsync(100);
		const [, second] = await Promise.all([first, ask([...HISTORY, user("Next")])]);
		expect([seconds().sort((a, b) => a - b), second.stopReason]).toEqual([taken, stopReason]);
	});

	it("is free at once when requests are given up, and keeps only what it had evaluated", async () => {
		const { send, ask, seconds } = server();
		const client = new AbortController();
		const given = [send(HISTORY, { signal: client.signal }), send(HISTORY, { signal: client.signal })];
		await vi.advanceTimersByTimeAsync(4000);
		client.abort();
		await Promise.all(given);
		expect((await ask(HISTORY)).usage.cacheRead).toBe(2000);
		expect(seconds()).toEqual([4, 4, 20]);
	});

	it("refuses a prompt over its window", async () => {
		const { errorMessage } = await server({}, 8000).ask(HISTORY);
		expect(errorMessage).toContain("exceeds the available context size");
	});
});
