import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, it, vi } from "vitest";
import { maskOf } from "../../src/context/masks.ts";
import { purgeRecallFiles, recallDirectory, serveRecallFiles } from "../../src/extension/recall-files.ts";
import { createSession } from "../context/session.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { IMAGE } from "../support/texts.ts";

afterEach(() => vi.unstubAllEnvs());

function setUp() {
	const folder = scratchFolder({ "elsewhere/precious.txt": "untouched" });
	vi.stubEnv("XDG_CACHE_HOME", join(folder, "my caché"));
	const session = createSession();
	const serve = (toolName, input) => serveRecallFiles({ toolName, input }, () => session.context);
	return {
		session,
		serve,
		elsewhere: join(folder, "elsewhere"),
		directory: recallDirectory(session.manager.getSessionId()),
	};
}

describe("serveRecallFiles", () => {
	it("writes only the original that a call names, privately", async () => {
		const { session, serve, directory } = setUp();
		const handle = session.bash("run", "é\r\n😀");
		const path = join(directory, `${handle}.txt`);
		await serve("read", { path: "src/a.ts" });
		await serve("write", { path });
		await serve("read", { path: join(directory, "unknown.txt") });
		expect(existsSync(directory)).toBe(false);
		await serve("bash", { command: `grep x '${path}' | head` });
		expect(readdirSync(directory)).toEqual([`${handle}.txt`]);
		expect(readFileSync(path, "utf8")).toBe("é\r\n😀");
		expect([directory, path].map((made) => statSync(made).mode & 0o777)).toEqual([0o700, 0o600]);
	});

	it("writes everything for a search of the folder, also a parent session's", async () => {
		const { session, serve } = setUp();
		const call = session.call("bash", { command: "ls" });
		const result = session.result("bash", "a.ts");
		await serve("grep", { pattern: "a", path: recallDirectory("parent") });
		expect(readdirSync(recallDirectory("parent")).sort()).toEqual([`${call}.1.txt`, `${result}.txt`].sort());
	});

	it("writes images, and JSON for text that UTF-8 cannot hold", async () => {
		const { session, serve, directory } = setUp();
		const handle = session.bash("run", [{ type: "text", text: "\ud83d" }, IMAGE]);
		await serve("read", { path: join(directory, `${handle}-1.png`) });
		expect(readFileSync(join(directory, `${handle}-1.png`), "base64")).toBe(IMAGE.data);
		expect(JSON.parse(readFileSync(join(directory, `${handle}.json`), "utf8"))).toBe("\ud83d");
	});

	it.each([
		["an edit", (session, handle) => session.redact(handle, [])],
		[
			"a hook",
			(session) => session.record("thermos:masked", { texts: [maskOf("hunter2", "***"), maskOf(IMAGE.data, "")] }),
		],
	])("removes the files of what %s has hidden since, before it serves any other", async (_, hide) => {
		const { session, serve, directory } = setUp();
		const [secret, other] = [
			session.bash("env", [{ type: "text", text: "hunter2" }, IMAGE]),
			session.bash("ls", "a.ts"),
		];
		await serve("read", { path: join(directory, `${secret}.txt`) });
		hide(session, secret);
		await serve("read", { path: join(directory, `${other}.txt`) });
		expect(readdirSync(directory)).toEqual([`${other}.txt`]);
	});

	it("replaces a linked file, and refuses a linked folder", async () => {
		const { session, serve, directory, elsewhere } = setUp();
		const name = `${session.bash("run", "original")}.txt`;
		mkdirSync(directory, { recursive: true });
		symlinkSync(join(elsewhere, "precious.txt"), join(directory, name));
		await serve("read", { path: join(directory, name) });
		expect(readFileSync(join(directory, name), "utf8")).toBe("original");

		symlinkSync(elsewhere, recallDirectory("linked"));
		await expect(serve("read", { path: join(recallDirectory("linked"), name) })).rejects.toThrow("is a link");
		expect(readdirSync(elsewhere)).toEqual(["precious.txt"]);
		expect(readFileSync(join(elsewhere, "precious.txt"), "utf8")).toBe("untouched");
	});
});

describe("recallDirectory", () => {
	it("ignores a relative XDG_CACHE_HOME, and keeps a session id from steering the path", () => {
		vi.stubEnv("HOME", "/home/someone");
		vi.stubEnv("XDG_CACHE_HOME", "relative");
		expect(recallDirectory("../x")).toBe("/home/someone/.cache/pi-thermos/recall/___x");
	});
});

describe("purgeRecallFiles", () => {
	it("removes old folders only, and nothing behind a link", async () => {
		const { directory, elsewhere } = setUp();
		await purgeRecallFiles();
		for (const name of ["old", "new"]) mkdirSync(recallDirectory(name), { recursive: true });
		symlinkSync(elsewhere, join(recallDirectory("old"), "link"));
		utimesSync(recallDirectory("old"), 0, 0);
		await purgeRecallFiles();
		expect(readdirSync(dirname(directory))).toEqual(["new"]);
		expect(readdirSync(elsewhere)).toEqual(["precious.txt"]);
	});

	it("does nothing when the root is a link", async () => {
		const { directory, elsewhere } = setUp();
		mkdirSync(dirname(dirname(directory)), { recursive: true });
		symlinkSync(elsewhere, dirname(directory));
		utimesSync(join(elsewhere, "precious.txt"), 0, 0);
		await purgeRecallFiles();
		expect(readdirSync(elsewhere)).toEqual(["precious.txt"]);
	});
});
