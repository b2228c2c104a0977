import { readFile } from "node:fs/promises";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { type Clock, installClock } from "../../src/replay/clock.ts";

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

describe("the virtual clock", () => {
	let clock: Clock;
	beforeEach(() => {
		clock = installClock(0);
	});
	afterEach(() => clock.uninstall());

	it("fires timers in order, also those that a promise sets on the way", async () => {
		const seen = [];
		setTimeout(() => seen.push(["late", Date.now()]), 300);
		sleep(100)
			.then(() => sleep(100))
			.then(() => seen.push(["chained", new Date().getUTCMilliseconds()]));
		clearTimeout(setTimeout(() => seen.push("cleared"), 50));
		await clock.advance(1000);
		expect(seen).toEqual([
			["chained", 200],
			["late", 300],
		]);
		expect(Date.now()).toBe(1000);
	});

	it("repeats an interval until it is cleared, and tells unreferenced timers apart", async () => {
		let ticks = 0;
		const interval = setInterval(() => ticks++, 10).unref();
		await clock.advance(35);
		expect([ticks, clock.timers()]).toEqual([3, { pending: 1, referenced: 0 }]);
		clearInterval(interval);
		await clock.advance(35);
		expect(ticks).toBe(3);
	});

	it("stands still while a file is read", async () => {
		setTimeout(() => {}, 60_000);
		await clock.run(readFile(import.meta.filename).then(() => sleep(5)));
		expect(Date.now()).toBe(5);
	});

	it("stands still while a module loads", async () => {
		setTimeout(() => {}, 60_000);
		const slow = 'data:text/javascript,import { setTimeout } from "node:timers/promises"; await setTimeout(50);';
		await clock.run(import(slow).then(() => sleep(5)));
		expect(Date.now()).toBe(5);
	});

	it("fires a timer late after a jump", async () => {
		const woke = sleep(100).then(() => Date.now());
		clock.jump(5000);
		expect(await clock.run(woke)).toBe(5000);
	});

	it("passes a rejection on", async () => {
		await expect(clock.run(sleep(5).then(() => Promise.reject(new Error("no"))))).rejects.toThrow("no");
	});

	it("gives real time back", () => {
		expect(() => installClock()).toThrow("already installed");
		clock.uninstall();
		expect(Date.now()).toBeGreaterThan(Date.UTC(2020, 0));
	});
});
