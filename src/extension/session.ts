/** Opening and closing a session, and what the user or another extension can change in between. */
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { loadSettings } from "../storage/settings.ts";
import { onPiBoundaries } from "./boundaries.ts";
import { armTimer } from "./breaks.ts";
import { perform } from "./effects.ts";
import { Engine } from "./engine.ts";
import { learn, learnPause } from "./lessons.ts";
import { rememberCache, resume } from "./resume.ts";
import { findRivals } from "./rivals.ts";
import { announceWarm } from "./side-request.ts";
import { closeTurn } from "./turns.ts";

/** Leaving sooner than a short cache lasts says nothing about how long breaks are. */
const ABANDONED_AFTER_SECONDS = 300;

export function openSession(pi: ExtensionAPI, ctx: ExtensionContext, recallName: string): Engine {
	const agentDir = getAgentDir();
	const { settings, problems } = loadSettings(agentDir);
	const syncBoundaries = onPiBoundaries(pi);
	const settle = (engine: Engine): void => {
		syncBoundaries(engine);
		if (!engine.runner.closed) armTimer(engine);
	};
	const engine = new Engine({ pi, ctx, agentDir, settings, recallName, perform, settle });
	engine.enter(() => {
		for (const problem of problems) engine.tell(problem, "warning");
		lookForRivals(engine);
		const profile = engine.profile();
		if (profile) resume(engine, profile);
	});
	return engine;
}

export async function closeSession(engine: Engine): Promise<void> {
	engine.enter(() => {
		const { quietSeconds = 0, running } = engine.tally;
		const profile = engine.profile();
		if (profile && !running && quietSeconds > ABANDONED_AFTER_SECONDS) learnPause(engine, profile, Infinity);
		engine.catchUp(profile);
		if (!engine.position.turnOpen) rememberCache(engine);
	});
	engine.enter(() => engine.send({ type: "shutdown" }));
	await Promise.all([engine.learned.flush(), engine.journal.file.flush()]);
}

export function onRunEnd(engine: Engine): void {
	const { tally } = engine;
	const profile = engine.profile();
	closeTurn(engine);
	if (profile && tally.running) learn(engine, profile, { requestsPerRun: tally.requestsInRun });
	tally.running = false;
	tally.quietSince = Date.now();
	void engine.learned.flush();
}

export function onModelSwitch(engine: Engine): void {
	engine.send({ type: "invalidate", cause: "model_switched" });
	// Back on the model of the last request, its cache may still be there.
	const profile = engine.profile();
	if (profile) announceWarm(engine, profile);
}

export function onTreeJump(engine: Engine): void {
	engine.history.catchUp();
	engine.cache.markEdited();
	engine.send({ type: "invalidate", cause: "history_edited" });
}

export function lookForRivals(engine: Engine): void {
	engine.rivals = findRivals(engine.pi);
	if (engine.rivals.length > 0) {
		const names = engine.rivals.map(({ name }) => name).join(" and ");
		const removal = engine.rivals.map(({ remove }) => remove).join("; ");
		const message = `paused, because ${names} manages the context too. Only recall and the request guard stay on. To use pi-thermos instead: ${removal}`;
		engine.tellOnce("rivals", message, "warning");
	}
	syncSwitch(engine);
}

export function setEnabled(engine: Engine, enabled: boolean): void {
	engine.prefer({ enabled });
	syncSwitch(engine);
}

function syncSwitch(engine: Engine): void {
	const enabled = engine.preferences.enabled ?? engine.settings.enabled;
	const to = !enabled ? "user" : engine.rivals.length > 0 ? "paused" : "on";
	if (to === "on" ? !engine.isOn : engine.position.work !== `off.${to}`) engine.send({ type: "toggle", to });
}
