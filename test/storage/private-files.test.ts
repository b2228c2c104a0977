import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { withLock, writePrivateFile, writePrivateFileSync } from "../../src/storage/private-files.ts";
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

describe.each([writePrivateFile, writePrivateFileSync].map((write) => [write.name, write]))("%s", (_, write) => {
	it("makes a private folder and file, and leaves nothing else", async () => {
		const folder = join(scratchFolder(), "new");
		await write(join(folder, "a"), "first");
		await write(join(folder, "a"), "second");
		expect(readdirSync(folder)).toEqual(["a"]);
		expect(readFileSync(join(folder, "a"), "utf8")).toBe("second");
		expect([folder, join(folder, "a")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
	});

	it("replaces a link, and not what it points to", async () => {
		const folder = scratchFolder({ other: "theirs" });
		symlinkSync(join(folder, "other"), join(folder, "a"));
		await write(join(folder, "a"), "ours");
		expect(["a", "other"].map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(["ours", "theirs"]);
	});

	it("leaves no draft when it fails", async () => {
		const folder = scratchFolder({ "a/inner": "" });
		await expect(async () => write(join(folder, "a"), "text")).rejects.toThrow();
		expect(readdirSync(folder)).toEqual(["a"]);
	});
});
