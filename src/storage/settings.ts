/** Reads our settings from Pi's global settings.json, and adds the few that a project may set. */
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { type Static, Type } from "typebox";
import { Value } from "typebox/value";
import { mayMeanOff, strayKeys } from "./off-switches.ts";
import { type Project, readProjectSettings, withProject } from "./project-settings.ts";
import { isJsonObject, type Mistake, salvage } from "./schema-salvage.ts";
import { asObject, type Json, type Report, readJson, unreadable, validPart } from "./settings-file.ts";
import { SETTINGS_KEY, type Settings, SettingsSchema } from "./settings-schema.ts";

export type { Settings };

const STARTS_OFF = "To be safe, this session starts off. Correct it and run /reload, or run /thermos on.";

const { enabled, summaryModel, summaryThinkingLevel } = SettingsSchema.properties;

const CacheWarming = Type.Enum(["off", "streaming", "idle"]);

/** pi-cached-compaction's settings have the same names as ours. */
const CachedCompactionSchema = Type.Pick(SettingsSchema, ["compactBeforeExpiry", "minContextTokens", "cacheRetention"]);

const DualCompactionSchema = Type.Object({
	enabled,
	portableSummaryModel: summaryModel,
	portableSummaryThinkingLevel: summaryThinkingLevel,
});

export interface LoadedSettings {
	settings: Settings;
	/** Pi's own setting, which like Pi we take from the global file alone. */
	cacheWarming: Static<typeof CacheWarming>;
	problems: string[];
}

/**
 * Never throws. Whatever cannot be used is left out and explained in `problems`, and the rest holds. If what is left
 * out of the user's own file may have been an off switch, `enabled` is false.
 */
export function loadSettings(agentDir: string, project?: Project): LoadedSettings {
	const mistakes: Mistake[] = [];
	const report: Report = (mistake) => mistakes.push(mistake);
	const global = readGlobalSettings(agentDir, report);
	strayKeys(global).forEach(report);
	const cacheWarming = readPiSwitches(global, report);
	const dual = readDualCompaction(agentDir);
	const chosen = {
		...dual.settings,
		...validPart(CachedCompactionSchema, global.cachedCompaction, "cachedCompaction", report),
		...validPart(SettingsSchema, global[SETTINGS_KEY], SETTINGS_KEY, report),
	};
	const stopper = mistakes.find(mayMeanOff);
	const problems = mistakes.map((mistake) => mistake.message + (mistake === stopper ? ` ${STARTS_OFF}` : ""));
	const own = Value.Default(SettingsSchema, { ...chosen, ...(stopper && { enabled: false }) }) as Settings;
	const added = project ? readProjectSettings(project, agentDir) : { settings: {}, problems: [] };
	return {
		settings: withProject(own, added.settings),
		cacheWarming,
		problems: [...problems, ...dual.problems, ...added.problems],
	};
}

/** The settings as they apply to one model. */
export function settingsFor(settings: Settings, model: { provider: string; id: string }): Settings {
	return { ...settings, ...settings.modelOverrides[`${model.provider}/${model.id}`] };
}

/** Pi's global settings alone. `pi.getSettings()` would merge the project's into them. */
export function readGlobalSettings(agentDir: string, report?: Report): Json {
	const path = join(agentDir, "settings.json");
	try {
		if (!lstatSync(path, { throwIfNoEntry: false })) return {};
		// Pi's reader waits for another Pi that is writing. But its errors have no line, it takes a dead link for no file,
		// and it needs a folder that it can write its lock to.
		const manager = SettingsManager.create(agentDir, agentDir, { projectTrusted: false });
		const isRead = manager.drainErrors().length === 0 && existsSync(path);
		return asObject(isRead ? manager.getGlobalSettings() : readJson(path));
	} catch (error) {
		report?.({ key: SETTINGS_KEY, value: undefined, message: unreadable(path, error) });
		return {};
	}
}

/** Pi passes over a bad value in these without a word, and goes on spending. */
function readPiSwitches({ cacheWarming = "idle", compaction = {} }: Json, report: Report): Static<typeof CacheWarming> {
	const ourPart = isJsonObject(compaction) ? { enabled: compaction.enabled ?? true } : compaction;
	validPart(Type.Object({ enabled }), ourPart, "compaction", report);
	salvage(CacheWarming, cacheWarming, { path: "cacheWarming", key: "cacheWarming" }, report);
	return Value.Check(CacheWarming, cacheWarming) ? cacheWarming : "off";
}

/** That extension's off switch stops only native checkpoints, and so does a doubt about it. */
function readDualCompaction(agentDir: string): { settings: Json; problems: string[] } {
	const path = join(agentDir, "extensions", "pi-dual-compaction", "config.json");
	if (!existsSync(path)) return { settings: {}, problems: [] };
	const mistakes: Mistake[] = [];
	let config: Json;
	try {
		// In that file null stands for "not set".
		const entries = Object.entries(asObject(readJson(path))).filter(([, value]) => value !== null);
		config = validPart(DualCompactionSchema, Object.fromEntries(entries), "config", (found) => mistakes.push(found));
	} catch (error) {
		return { settings: { nativeCheckpoint: "never" }, problems: [unreadable(path, error)] };
	}
	const settings = {
		...((config.enabled === false || mistakes.some(mayMeanOff)) && { nativeCheckpoint: "never" }),
		...("portableSummaryModel" in config && { summaryModel: config.portableSummaryModel }),
		...("portableSummaryThinkingLevel" in config && { summaryThinkingLevel: config.portableSummaryThinkingLevel }),
	};
	return { settings, problems: mistakes.map(({ message }) => `${path}: ${message}`) };
}
