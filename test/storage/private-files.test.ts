import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { withLock } from "../../src/storage/private-files.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

/** Permissions do not stop root, so the process becomes nobody once it has loaded what it needs. */
const LOCK_AS_A_USER = `
	const { withLock } = await import("./src/storage/private-files.ts");
	await withLock(process.argv[1], () => {});
	if (process.getuid() === 0) process.setuid(65534);
	const start = performance.now();
	const code = await withLock(process.argv[2], () => {}).catch((error) => error.code);
	console.log(JSON.stringify({ code, ms: performance.now() - start }));`;

it.skipIf(process.platform === "win32")("gives up at once on a folder that cannot be written", () => {
	const [sound, readOnly] = [scratchFolder(), scratchFolder()];
	chmodSync(readOnly, 0o555);
	const args = ["--input-type=module", "-e", LOCK_AS_A_USER, join(sound, "a"), join(readOnly, "a")];
	const { code, ms } = JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
	expect(code).toBe("EACCES");
	expect(ms).toBeLessThan(1000);
});

it("waits for a lock that another process holds", async () => {
	const file = join(scratchFolder(), "a");
	const order = [];
	mkdirSync(`${file}.lock`);
	setTimeout(() => {
		rmdirSync(`${file}.lock`);
		order.push("released");
	}, 200);
	await withLock(file, () => order.push("worked"));
	expect(order).toEqual(["released", "worked"]);
});
