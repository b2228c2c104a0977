/** Reads our settings from Pi's global settings.json. A project's files never apply: these settings spend money. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { type TSchema, Type } from "typebox";
import { Value } from "typebox/value";
import { checkSyntax } from "../files/json.ts";
import { MEGABYTE, readText } from "../files/text.ts";
import { errorMessage } from "./private-files.ts";
import { isJsonObject, salvage } from "./schema-salvage.ts";
import { SETTINGS_KEY, type Settings, SettingsSchema } from "./settings-schema.ts";

export type { Settings };

type Report = (problem: string) => void;

/** A thousand times a long settings file. */
const MAX_BYTES = 4 * MEGABYTE;

const { enabled, summaryModel, summaryThinkingLevel } = SettingsSchema.properties;

/** pi-cached-compaction's settings have the same names as ours. */
const CachedCompactionSchema = Type.Pick(SettingsSchema, ["compactBeforeExpiry", "minContextTokens", "cacheRetention"]);

const DualCompactionSchema = Type.Object({
	enabled,
	portableSummaryModel: summaryModel,
	portableSummaryThinkingLevel: summaryThinkingLevel,
});

/** Never throws: whatever cannot be used is left out and explained in `problems`, and the rest holds. */
export function loadSettings(agentDir: string): { settings: Settings; problems: string[] } {
	const problems: string[] = [];
	const report: Report = (problem) => problems.push(problem);
	const global = readGlobalSettings(agentDir, report);
	const chosen = {
		...readDualCompaction(agentDir, report),
		...validPart(CachedCompactionSchema, global.cachedCompaction, "cachedCompaction", report),
		...validPart(SettingsSchema, global[SETTINGS_KEY], SETTINGS_KEY, report),
	};
	return { settings: Value.Default(SettingsSchema, chosen) as Settings, problems };
}

/** The settings as they apply to one model. */
export function settingsFor(settings: Settings, model: { provider: string; id: string }): Settings {
	return { ...settings, ...settings.modelOverrides[`${model.provider}/${model.id}`] };
}

/** Pi's global settings alone. `pi.getSettings()` would merge the project's into them. */
export function readGlobalSettings(agentDir: string, report?: Report): Record<string, unknown> {
	const manager = SettingsManager.create(agentDir, agentDir, { projectTrusted: false });
	const path = join(agentDir, "settings.json");
	// Pi's error has no line, so the file is read again for one.
	for (const { error } of manager.drainErrors()) report?.(unreadable(path, mistakeIn(path) ?? error));
	return { ...manager.getGlobalSettings() };
}

function readChecked(path: string): string {
	const text = readText(path, MAX_BYTES);
	checkSyntax(text);
	return text;
}

function mistakeIn(path: string): unknown {
	try {
		readChecked(path);
		return undefined;
	} catch (error) {
		return error;
	}
}

function readDualCompaction(agentDir: string, report: Report): Record<string, unknown> {
	const path = join(agentDir, "extensions", "pi-dual-compaction", "config.json");
	if (!existsSync(path)) return {};
	let file: unknown;
	try {
		// In that file null stands for "not set".
		file = JSON.parse(readChecked(path), (_key, value) => value ?? undefined);
	} catch (error) {
		report(unreadable(path, error));
	}
	const config = validPart(DualCompactionSchema, file, "config", (problem) => report(`${path}: ${problem}`));
	return {
		...(config.enabled === false && { nativeCheckpoint: "never" }),
		...("portableSummaryModel" in config && { summaryModel: config.portableSummaryModel }),
		...("portableSummaryThinkingLevel" in config && { summaryThinkingLevel: config.portableSummaryThinkingLevel }),
	};
}

function validPart(schema: TSchema, value: unknown, path: string, report: Report): Record<string, unknown> {
	if (value === undefined) return {};
	const kept = salvage(Type.Partial(schema, { additionalProperties: false }), value, path, report);
	return isJsonObject(kept) ? kept : {};
}

function unreadable(path: string, error: unknown): string {
	return `${path} cannot be read, so its settings do not apply: ${errorMessage(error)}`;
}
