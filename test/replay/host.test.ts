import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { writeAgentDir } from "../../src/replay/agent-dir.ts";
import { startPi } from "../../src/replay/host.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { scratchFolder } from "./fixtures.ts";

const model = "anthropic/claude-opus-5-5";
const greeter = () => createSimulator({ respond: () => ({ text: "Hello" }) });

describe("startPi", () => {
	it("binds extensions again after a reload, fork, new session and resume", async () => {
		const extension = (pi) => pi.on("session_start", (event, ctx) => ctx.ui.notify(event.reason));
		const pi = await startPi({ model, simulator: greeter(), extensions: [extension], persist: true });
		onTestFinished(pi.close);
		await pi.session.prompt("Hi");
		const { sessionFile } = pi.session;
		await pi.session.reload();
		await pi.runtime.fork(pi.session.sessionManager.getLeafId(), { position: "at" });
		await pi.runtime.newSession();
		await pi.runtime.switchSession(sessionFile);
		expect(pi.notifications.map(({ message }) => message)).toEqual(["startup", "reload", "fork", "new", "resume"]);
		expect(pi.session.getLastAssistantText()).toBe("Hello");
	});

	it("collects handlers' errors, and leaves nothing behind", async () => {
		const before = [globalThis.fetch, process.env.PI_CODING_AGENT_DIR];
		const extension = (pi) => pi.on("session_shutdown", () => Promise.reject(new Error("broken")));
		const pi = await startPi({ model, simulator: greeter(), extensions: [extension] });
		await pi.close();
		expect(pi.errors).toMatchObject([{ event: "session_shutdown", error: "broken" }]);
		expect([globalThis.fetch, process.env.PI_CODING_AGENT_DIR]).toEqual(before);
		expect(existsSync(pi.agentDir)).toBe(false);
	});

	it("refuses an unknown model and an extension that does not load", async () => {
		await expect(startPi({ model: "anthropic/none", simulator: greeter() })).rejects.toThrow("knows no model");
		const extensions = [resolve(scratchFolder({ "bad.ts": "export default (" }), "bad.ts")];
		await expect(startPi({ model, simulator: greeter(), extensions })).rejects.toThrow("bad.ts");
	});
});

describe("writeAgentDir", () => {
	it("points the pi executable at a listening simulator", async () => {
		const server = await greeter().listen();
		onTestFinished(server.close);
		const { path, env } = writeAgentDir({ model, baseUrl: server.url, agentDir: scratchFolder() });
		const pi = promisify(execFile)(process.execPath, [resolve("node_modules/.bin/pi"), "-p", "Hi"], {
			cwd: path,
			env: { ...env, HOME: path },
		});
		pi.child.stdin.end();
		expect((await pi).stdout).toBe("Hello\n");
	});
});
