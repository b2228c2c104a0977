import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { openLearnedStore } from "../../src/storage/learned-store.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const FILE = "thermos/learned.json";
const increment = (count) => count + 1;
const stored = (agentDir) => JSON.parse(readFileSync(join(agentDir, FILE), "utf8"));

function openCounters(agentDir) {
	const warnings: string[] = [];
	const isValid = (value) => typeof value === "number";
	return {
		warnings,
		...openLearnedStore({ agentDir, isValid, initial: () => 0, warn: (text) => warnings.push(text) }),
	};
}

describe("openLearnedStore", () => {
	it("changes memory at once and keeps the change in a private file", async () => {
		const agentDir = scratchFolder();
		const store = openCounters(agentDir);
		store.update("a/b", increment);
		expect([store.get("a/b"), store.get("constructor")]).toEqual([1, 0]);
		await store.flush();
		expect(stored(agentDir)).toEqual({ version: 1, models: { "a/b": 1 } });
		expect(openCounters(agentDir).get("a/b")).toBe(1);
		expect(["thermos", FILE].map((name) => statSync(join(agentDir, name)).mode & 0o777)).toEqual([0o700, 0o600]);
		expect(store.warnings).toEqual([]);
	});

	it("counts once a change that is made during a flush", async () => {
		const agentDir = scratchFolder();
		const store = openCounters(agentDir);
		for (let i = 0; i < 50; i++) {
			store.update("m", increment);
			void store.flush();
			await new Promise(setImmediate);
		}
		await store.flush();
		expect([store.get("m"), stored(agentDir).models.m]).toEqual([50, 50]);
	});

	it("loses nothing when several processes write at once, and lets each exit", async () => {
		const agentDir = scratchFolder();
		const script = `
			import { openLearnedStore } from "${new URL("../../src/storage/learned-store.ts", import.meta.url)}";
			const store = openLearnedStore({ agentDir: process.argv[1], isValid: Number.isInteger, initial: () => 0, warn() {} });
			for (let i = 0; i < 25; i++) {
				store.update("m", (count) => count + 1);
				await store.flush();
			}`;
		await Promise.all([1, 2, 3].map(() => promisify(execFile)(process.execPath, ["-e", script, agentDir])));
		expect(stored(agentDir).models).toEqual({ m: 75 });
	});

	it("takes over the lock of a killed process", async () => {
		const agentDir = scratchFolder();
		mkdirSync(join(agentDir, `${FILE}.lock`), { recursive: true });
		const store = openCounters(agentDir);
		store.update("m", increment);
		await store.flush();
		expect([stored(agentDir).models, store.warnings]).toEqual([{ m: 1 }, []]);
	});

	it.each([
		['{"version":1,"mod', { m: 1 }],
		["null", { m: 1 }],
		['{"version":1,"models":{"m":"x","sound":4}}', { m: 1, sound: 4 }],
	])("warns once about %s and mends it", async (text, models) => {
		const agentDir = scratchFolder({ [FILE]: text });
		const store = openCounters(agentDir);
		store.update("m", increment);
		await store.flush();
		expect(store.warnings).toEqual([expect.stringContaining("is damaged")]);
		expect(stored(agentDir).models).toEqual(models);
	});

	it("never overwrites a newer version's file", async () => {
		const newer = { version: 2, models: { m: 40 } };
		const agentDir = scratchFolder({ [FILE]: newer });
		const store = openCounters(agentDir);
		store.update("m", increment);
		await store.flush();
		expect([store.get("m"), stored(agentDir)]).toEqual([1, newer]);
		expect(store.warnings).toEqual([expect.stringContaining("version 2")]);
	});

	it("works from memory while it cannot write, and keeps a bounded backlog for when it can", async () => {
		const agentDir = scratchFolder({ thermos: "a file where the folder should be" });
		const store = openCounters(agentDir);
		for (let i = 1; i <= 3000; i++) {
			store.update("m", increment);
			if (i % 500 === 0) await store.flush();
		}
		expect([store.get("m"), store.warnings.length]).toEqual([3000, 1]);
		rmSync(join(agentDir, "thermos"));
		await store.flush();
		expect(stored(agentDir).models).toEqual({ m: 1000 });
	});
});
