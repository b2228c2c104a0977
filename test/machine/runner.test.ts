import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { Runner } from "../../src/machine/runner.ts";

const compact = { type: "compact", path: "ready", instructions: true, enough: false, plain: true, native: false };

function createRunner() {
	const calls = [];
	const signals = [];
	const runner = new Runner({
		observe: (step, index, evidence) => calls.push({ index, event: step.event.type, ...evidence }),
		perform: (effect) => {
			calls.push(effect.type);
			if (effect.type === "summarize") signals.push(runner.job.signal);
		},
	});
	return { runner, calls, aborted: () => signals.map((signal) => signal.aborted) };
}

describe("Runner.send", () => {
	it("shows each step with its evidence before it carries out the effects in order", () => {
		const { runner, calls } = createRunner();
		runner.send({ type: "warmed" });
		expect(runner.send({ ...compact, native: true }, { contextTokens: 7 })).toEqual(["summarize", "checkpoint"]);
		expect(calls).toEqual([
			{ index: 0, event: "warmed" },
			{ index: 1, event: "compact", contextTokens: 7 },
			"summarize",
			"checkpoint",
		]);
	});

	it("aborts a job that is cancelled", () => {
		const { runner, aborted } = createRunner();
		runner.send(compact);
		expect(aborted()).toEqual([false]);
		runner.send({ type: "escape" });
		expect(aborted()).toEqual([true]);
	});

	it("aborts a superseded job, gives the new one a live signal, and ignores the old one's result", () => {
		const { runner, aborted } = createRunner();
		runner.send(compact);
		runner.send(compact);
		expect(aborted()).toEqual([true, false]);
		expect(runner.job.id).toBe(2);
		expect(runner.send({ type: "finished", job: 1, outcome: "ok" })).toEqual([]);
		expect(runner.send({ type: "finished", job: 2, outcome: "ok" })).toEqual(["answer"]);
	});

	it("answers Pi and aborts the job at shutdown, and then ignores everything", () => {
		const { runner, calls, aborted } = createRunner();
		runner.send(compact);
		expect([runner.closed, runner.closing.aborted]).toEqual([false, false]);
		expect(runner.send({ type: "shutdown" })).toEqual(["cancel", "decline"]);
		expect([runner.closed, runner.closing.aborted, ...aborted()]).toEqual([true, true, true]);
		calls.length = 0;
		expect(runner.send(compact)).toEqual([]);
		expect(calls).toEqual([]);
	});
});

describe("Runner.wakeAt", () => {
	beforeEach(() => vi.useFakeTimers({ now: 1000 }));
	afterEach(() => vi.useRealTimers());

	it("wakes at the given time, and only for the newest timer", () => {
		const { runner } = createRunner();
		const [replaced, wake] = [vi.fn(), vi.fn()];
		runner.wakeAt(1100, replaced);
		runner.wakeAt(1500, wake);
		vi.advanceTimersByTime(499);
		expect(wake).not.toHaveBeenCalled();
		vi.advanceTimersByTime(1);
		expect(wake).toHaveBeenCalledOnce();
		expect(replaced).not.toHaveBeenCalled();
	});

	it("wakes soon, but not within the call, for a time that has passed", () => {
		const wake = vi.fn();
		createRunner().runner.wakeAt(0, wake);
		expect(wake).not.toHaveBeenCalled();
		vi.advanceTimersByTime(1);
		expect(wake).toHaveBeenCalledOnce();
	});

	it("clears the timer when given no time", () => {
		const { runner } = createRunner();
		runner.wakeAt(2000, vi.fn());
		runner.wakeAt(undefined, vi.fn());
		expect(vi.getTimerCount()).toBe(0);
	});

	it("clears the timer at shutdown and sets none afterwards", () => {
		const { runner } = createRunner();
		runner.wakeAt(2000, vi.fn());
		runner.send({ type: "shutdown" });
		expect(vi.getTimerCount()).toBe(0);
		runner.wakeAt(2000, vi.fn());
		expect(vi.getTimerCount()).toBe(0);
	});

	it("does not keep the process alive", () => {
		// A spy on a fake timer would put the fake back after this file, for the next one.
		vi.useRealTimers();
		const started = vi.spyOn(globalThis, "setTimeout");
		const { runner } = createRunner();
		runner.wakeAt(Date.now() + 2000, vi.fn());
		expect(started.mock.results[0].value.hasRef()).toBe(false);
		runner.wakeAt(undefined, vi.fn());
		started.mockRestore();
	});
});
