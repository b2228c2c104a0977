import { execFile } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { MAX_LOG_BYTES, openLog } from "../../src/storage/log-file.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const readRecords = (path) =>
	readFileSync(path, "utf8")
		.split("\n")
		.filter(Boolean)
		.map((line) => JSON.parse(line));

describe("openLog", () => {
	it("writes records later, in order and as they were, to a private file", async () => {
		const log = openLog({ agentDir: scratchFolder(), warn: expect.unreachable });
		const record = { text: "two\nlines" };
		log.append(record);
		record.text = "changed";
		log.append(record);
		expect(existsSync(log.path)).toBe(false);
		await log.flush();
		expect(readRecords(log.path)).toEqual([{ text: "two\nlines" }, { text: "changed" }]);
		expect([dirname(log.path), log.path].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
	});

	it("rotates once and loses no line when several processes fill it together", async () => {
		const agentDir = scratchFolder();
		const script = `
			import { openLog } from "${new URL("../../src/storage/log-file.ts", import.meta.url)}";
			const log = openLog({ agentDir: process.argv[1], warn() {} });
			for (let i = 0; i < 100; i++) {
				log.append({ id: process.pid + "/" + i, padding: "é".repeat(12_000) });
				if (i % 2 === 0) await log.flush();
			}`;
		await Promise.all([1, 2, 3].map(() => promisify(execFile)(process.execPath, ["-e", script, agentDir])));
		const path = join(agentDir, "thermos/decisions.jsonl");
		expect(statSync(`${path}.1`).size).toBeGreaterThanOrEqual(MAX_LOG_BYTES);
		expect(new Set([`${path}.1`, path].flatMap(readRecords).map((record) => record.id)).size).toBe(300);
	});

	it("starts a new line after one that was torn", async () => {
		const log = openLog({ agentDir: scratchFolder({ "thermos/decisions.jsonl": '{"n":' }), warn: expect.unreachable });
		for (const n of [1, 2]) {
			log.append({ n });
			await log.flush();
		}
		expect(readFileSync(log.path, "utf8")).toBe('{"n":\n{"n":1}\n{"n":2}\n');
	});

	it("warns once when it cannot write, even if warning throws", async () => {
		const warn = vi.fn(() => {
			throw new Error("the session is closed");
		});
		const log = openLog({ agentDir: scratchFolder({ thermos: "a file where the folder should be" }), warn });
		for (const n of [1, 2]) {
			log.append({ n });
			await log.flush();
		}
		expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining(log.path));
	});

	it("drops only the record that is not JSON", async () => {
		const warn = vi.fn();
		const log = openLog({ agentDir: scratchFolder(), warn });
		log.append({ n: 1n });
		log.append({ n: 2 });
		await log.flush();
		expect(readRecords(log.path)).toEqual([{ n: 2 }]);
		expect(warn).toHaveBeenCalledOnce();
	});
});
