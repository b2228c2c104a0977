/** Reads our settings from Pi's global settings.json. A project's files never apply: these settings spend money. */
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { type Static, type TSchema, Type } from "typebox";
import { Value } from "typebox/value";
import { checkSyntax } from "../files/json.ts";
import { MEGABYTE, readText } from "../files/text.ts";
import { mayMeanOff, strayKeys } from "./off-switches.ts";
import { errorMessage } from "./private-files.ts";
import { isJsonObject, type Mistake, salvage } from "./schema-salvage.ts";
import { SETTINGS_KEY, type Settings, SettingsSchema } from "./settings-schema.ts";

export type { Settings };

type Report = (mistake: Mistake) => void;
type Json = Record<string, unknown>;

/** A thousand times a long settings file. */
const MAX_BYTES = 4 * MEGABYTE;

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
 * out may have been an off switch, `enabled` is false.
 */
export function loadSettings(agentDir: string): LoadedSettings {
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
	return {
		settings: Value.Default(SettingsSchema, { ...chosen, ...(stopper && { enabled: false }) }) as Settings,
		cacheWarming,
		problems: [...problems, ...dual.problems],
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

function readJson(path: string): unknown {
	const text = readText(path, MAX_BYTES);
	checkSyntax(text);
	return JSON.parse(text);
}

function asObject(file: unknown): Json {
	if (!isJsonObject(file)) throw new Error("expected an object");
	return file;
}

function validPart(schema: TSchema, value: unknown, key: string, report: Report): Json {
	if (value === undefined) return {};
	const kept = salvage(Type.Partial(schema, { additionalProperties: false }), value, { path: key, key }, report);
	return isJsonObject(kept) ? kept : {};
}

function unreadable(path: string, error: unknown): string {
	return `${path} cannot be read, so its settings do not apply: ${errorMessage(error)}.`;
}
