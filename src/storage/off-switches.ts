/** Finds the mistakes in settings.json that may have been meant to stop spending. Ignoring those would spend. */
import { isJsonObject, type Mistake, quote, resembles } from "./schema-salvage.ts";
import { SETTINGS_KEY } from "./settings-schema.ts";

const OUR_SWITCHES = ["enabled", "compactBeforeExpiry", "nativeCheckpoint", "disabledMoves"];
const SWITCHES = [...OUR_SWITCHES, "cacheWarming"];
/** The keys of settings.json that hold a switch. */
const SECTIONS = [SETTINGS_KEY, "cacheWarming", "compaction", "cachedCompaction"];
/** "Off" here means no thinking, no other model or no cap, which is what the defaults give. */
const OFF_BY_DEFAULT = ["summaryThinkingLevel", "summaryModel", "maxContextTokens", "minContextTokens"];

const SWITCH_LIKE_NAME = /enabl|disabl|paus|^(?:on|off|(?:in)?active)$/i;
const OFF_WORD = /^\s*(?:false|off|no|none|never|disabled?|paused?)\s*$/i;

function saysOff(value: unknown): boolean {
	if (typeof value !== "object" || value === null) return OFF_WORD.test(String(value));
	return Object.entries(value).some(([key, member]) => mayMeanOff({ key, value: member }));
}

export function mayMeanOff({ key, value }: Pick<Mistake, "key" | "value">): boolean {
	if (OFF_BY_DEFAULT.some((name) => resembles(key, name))) return false;
	const isSwitch = SWITCH_LIKE_NAME.test(key) || SWITCHES.some((name) => resembles(key, name));
	return isSwitch || (key === SETTINGS_KEY && value !== true) || saysOff(value);
}

function misspelt(section: Record<string, unknown>, names: string[], path = ""): Mistake[] {
	return Object.entries(section).flatMap(([key, value]) => {
		// Nobody else has a key such as `pi-thermos` or `thermos.enabled`.
		const meant = names.find((name) => resembles(key, name) || (name === SETTINGS_KEY && /thermos/i.test(key)));
		if (meant === undefined || meant === key) return [];
		return { key, value, message: `${path}${quote(key)}: unknown setting. The nearest valid name is "${meant}".` };
	});
}

/** Most keys outside our own are not ours to judge, so only near misses of the ones that we read count. */
export function strayKeys(file: Record<string, unknown>): Mistake[] {
	const misplaced = OUR_SWITCHES.filter((key) => key in file && file[key] !== true);
	return [
		...misspelt(file, SECTIONS),
		...(isJsonObject(file.compaction) ? misspelt(file.compaction, ["enabled"], "compaction.") : []),
		...misplaced.map((key) => ({ key, value: file[key], message: `${key}: belongs inside "${SETTINGS_KEY}".` })),
	];
}
