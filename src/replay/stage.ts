/** The Pi processes that play one session, one after another, in one agent folder and one virtual time. */
import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type AgentSession, DefaultResourceLoader } from "@earendil-works/pi-coding-agent";
import { type Clock, installClock } from "./clock.ts";
import { type PiHost, type PiOptions, startPi } from "./host.ts";

/** How often whoever waits for a process looks whether it has ended. */
const POLL_MS = 100;
/** No request of a replay takes this long, so a process that is still there never ends. */
const MAX_EXIT_MS = 30 * 60_000;
/** Pi keeps an extension's code while the project folder stays the same, which saves a third of a short replay. */
const SCRATCH = join(tmpdir(), `pi-thermos-${randomUUID().slice(0, 8)}`);
// A replay that is cancelled never reaches `strike()`.
process.once("exit", () => rmSync(SCRATCH, { recursive: true, force: true }));

/** Makes Pi drop that code, by showing it another folder, so that no module's state outlives its process. */
function unloadExtensions(agentDir: string): Promise<void> {
	const nothing = { noExtensions: true, noSkills: true, noContextFiles: true, noPromptTemplates: true, noThemes: true };
	return new DefaultResourceLoader({ cwd: agentDir, agentDir, ...nothing }).reload();
}

export class Stage {
	clock: Clock;
	readonly #agentDir: string;
	#options!: PiOptions;
	#pi: PiHost | undefined;

	/** Installs the virtual clock until `strike()`. Without `agentDir`, nothing is kept. */
	constructor(agentDir: string | undefined) {
		this.#agentDir = agentDir ?? SCRATCH;
		if (agentDir === undefined) mkdirSync(SCRATCH, { mode: 0o700 });
		this.clock = installClock();
	}

	set(options: PiOptions): void {
		this.#options = { ...options, agentDir: this.#agentDir };
	}

	/** The session of the running process. If there is none, a new one starts and resumes the last one's file. */
	async open(): Promise<AgentSession> {
		if (this.#pi) return this.#pi.session;
		if (this.#options.sessionFile) await this.clock.run(unloadExtensions(this.#agentDir));
		this.#pi = await this.clock.run(startPi(this.#options));
		return this.#pi.session;
	}

	/** Returns when the process would have ended: after its shutdown, and after any timer that holds it. */
	async exit(): Promise<void> {
		const pi = this.#pi;
		if (!pi) return;
		this.#pi = undefined;
		this.#options.sessionFile = pi.session.sessionFile;
		await this.clock.run(pi.close());
		const limit = Date.now() + MAX_EXIT_MS;
		while (this.clock.timers().referenced > 0) {
			if (Date.now() > limit) throw new Error("A timer keeps Pi from exiting");
			await this.clock.advance(POLL_MS);
		}
		// The other timers end with their process.
		const now = Date.now();
		this.clock.uninstall();
		this.clock = installClock(now);
		const [failure] = pi.errors;
		if (failure) throw new Error(`The extension failed in ${failure.event}: ${failure.error}`);
	}

	async strike(): Promise<void> {
		try {
			if (this.#pi) await this.clock.run(this.#pi.close());
		} finally {
			this.clock.uninstall();
			rmSync(SCRATCH, { recursive: true, force: true, maxRetries: 3 });
		}
	}
}
