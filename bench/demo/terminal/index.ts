/** The terminal demo: the real Pi on a simulated provider whose cache lasts half a minute. Needs no key. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createSimulator } from "../../../src/replay/simulator/index.ts";
import { scriptedModel, writeProject } from "./project.ts";
import { type Stage, setStage } from "./stage.ts";

/** The tour sits through three lifetimes, less the time that each is cut short by cooling. */
const LIFETIME_SECONDS = 30;
const SETTINGS = {
	compactBeforeExpiry: true,
	// The model has only just read these files, so at the usual price of a fetch most of them would stay.
	priority: "cost",
	// These would come before the expiry that the tour is about.
	disabledMoves: ["backgroundSummary", "fold"],
	// After the first summary the context stays below this, so the cache goes cold with none in hand.
	minContextTokens: 90_000,
};

export async function setDemoStage(lifetimeSeconds: number = LIFETIME_SECONDS): Promise<Stage> {
	const simulator = createSimulator({
		respond: scriptedModel(lifetimeSeconds / LIFETIME_SECONDS),
		keepRequests: false,
	});
	// Refreshes, ours or Pi's, would put that expiry off.
	const stage = await setStage({ simulator, lifetimeSeconds, thermos: SETTINGS, settings: { cacheWarming: "off" } });
	writeProject(stage.cwd);
	return { ...stage, command: [...stage.command, "-e", join(import.meta.dirname, "guide.ts")] };
}

/** Resolves with Pi's exit code when the user quits it. */
export async function runTerminalDemo(): Promise<number> {
	const { command, cwd, env, close } = await setDemoStage();
	try {
		const [executable, ...args] = command;
		const [code] = await once(spawn(executable, args, { cwd, env, stdio: "inherit" }), "exit");
		return code ?? 1;
	} finally {
		await close();
	}
}
