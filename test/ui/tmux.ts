/** The real `pi` executable in a tmux server of the test's own. */
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const POLL_MS = 100;
/** Pi's first start compiles the extension, which is slow on a busy machine. */
const PATIENCE_MS = 60_000;

export const hasTmux = process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, "tmux")));

export async function openTerminal({ command, cwd, env }, columns, rows = 60) {
	if (!hasTmux) throw new Error("CI needs tmux on PATH");
	const folder = mkdtempSync(join(tmpdir(), "thermos-tmux-"));
	const { TMUX: _outer, ...own } = env;
	const server = ["-u", "-S", join(folder, "socket"), "-f", "/dev/null"];
	const options = { cwd, env: { ...own, COLORTERM: "truecolor" } };
	const tmux = async (...args) => (await promisify(execFile)("tmux", [...server, ...args], options)).stdout;
	await tmux(
		...["set", "-g", "remain-on-exit", "on", ";", "set", "-s", "extended-keys", "on", ";"],
		...["new-session", "-d", "-x", String(columns), "-y", String(rows), ...command],
	);

	const terminal = {
		tmux,
		screen: (...flags) => tmux("capture-pane", "-p", ...flags),
		press: (...keys) => tmux("send-keys", ...keys),
		type: (text) => tmux("send-keys", "-l", text),
		/** A pasted text opens no completion list, which would take the Enter. */
		async submit(text) {
			await terminal.type(`\x1b[200~${text}\x1b[201~`);
			await terminal.press("Enter");
		},
		/** Returns the screen once it shows the pattern. */
		async sees(pattern, ...flags) {
			for (const start = Date.now(); ; await sleep(POLL_MS)) {
				const screen = await terminal.screen(...flags);
				if (typeof pattern === "string" ? screen.includes(pattern) : pattern.test(screen)) return screen;
				if (Date.now() - start > PATIENCE_MS) throw new Error(`Expected ${pattern} on this screen:\n${screen}`);
			}
		},
		/** Waits until the editor's border shows no work. */
		idle: () => terminal.sees(/^─+\n.*\n─+\n~\/project/m),
		/** Ends this server alone, and waits for its Pi, which still writes while it closes. */
		async close() {
			const pid = Number(await tmux("display-message", "-p", "#{pane_pid}"));
			await tmux("kill-server");
			for (const start = Date.now(); isRunning(pid) && Date.now() - start < 5000; ) await sleep(POLL_MS);
			rmSync(folder, { recursive: true, force: true });
		},
	};
	return terminal;
}

function isRunning(pid) {
	try {
		return process.kill(pid, 0);
	} catch {
		return false;
	}
}
