/** All that the real `pi` executable needs to run with pi-thermos on a listening simulator, in a scratch folder. */
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getPackageDir } from "@earendil-works/pi-coding-agent";
import { splitModelName, writeAgentDir } from "../../../src/replay/agent-dir.ts";
import { SOURCE_DIR } from "../../../src/replay/policies.ts";
import type { Simulator } from "../../../src/replay/simulator/index.ts";

const MODEL = "anthropic/claude-opus-5-5";
/** What a terminal program needs. The rest is left out, so that no key of the user's can reach this Pi. */
const INHERITED = ["PATH", "TERM", "COLORTERM", "TERM_PROGRAM", "LANG", "LC_ALL", "TMUX", "TZ", "SystemRoot"];
/** Pi 1.9.1 opens a new agent folder with a full-screen introduction, which would take the first keys. */
const QUIET_START = { quietStartup: true, radiusIntroShown: true };

export interface StageOptions {
	simulator: Simulator;
	/** Of the cache, in the provider and in Pi's catalog alike. */
	lifetimeSeconds: number;
	/** Our settings. */
	thermos: Record<string, unknown>;
	settings?: Record<string, unknown>;
}

export interface Stage {
	/** The executable and its arguments. */
	command: [string, ...string[]];
	cwd: string;
	env: Record<string, string>;
	close(): Promise<void>;
}

export async function setStage({ simulator, lifetimeSeconds, thermos, settings }: StageOptions): Promise<Stage> {
	simulator.configure({ lifetimes: { shortMs: lifetimeSeconds * 1000 } });
	const server = await simulator.listen();
	const home = realpathSync(mkdtempSync(join(tmpdir(), "pi-thermos-demo-")));
	const cwd = join(home, "project");
	mkdirSync(cwd);
	const { provider, id } = splitModelName(MODEL);
	const agentDir = writeAgentDir({
		model: MODEL,
		agentDir: join(home, ".pi", "agent"),
		baseUrl: server.url,
		models: { providers: { [provider]: { modelOverrides: { [id]: { promptCache: { short: lifetimeSeconds } } } } } },
		settings: { ...QUIET_START, ...settings, thermos: { cacheRetention: "short", ...thermos } },
	});
	const inherited = Object.entries(process.env).filter(([name]) => INHERITED.includes(name));
	return {
		command: [process.execPath, join(getPackageDir(), "dist", "bundle", "cli.js"), "-e", join(SOURCE_DIR, "index.ts")],
		cwd,
		env: { ...(Object.fromEntries(inherited) as Record<string, string>), HOME: home, ...agentDir.env },
		async close() {
			await server.close();
			rmSync(home, { recursive: true, force: true, maxRetries: 3 });
		},
	};
}
