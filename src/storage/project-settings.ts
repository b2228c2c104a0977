/** The settings that belong to a repository. They say what to keep: no project can switch us on or off, or choose a move. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { isJsonObject, quote } from "./schema-salvage.ts";
import { asObject, readJson, unreadable, validPart } from "./settings-file.ts";
import { SETTINGS_KEY, type Settings, SettingsSchema } from "./settings-schema.ts";

const KEYS = ["protectedPaths", "protectedTools", "summaryInstructions"] as const;
const ProjectSchema = Type.Pick(SettingsSchema, [...KEYS]);

/** Enough to find the place, and the notice stays short whatever the file holds. */
const NAMED_KEYS = 5;

export interface Project {
	cwd: string;
	trusted: boolean;
}

type ProjectSettings = Partial<Pick<Settings, (typeof KEYS)[number]>>;

/** Never throws. */
export function readProjectSettings(
	{ cwd, trusted }: Project,
	agentDir: string,
): { settings: ProjectSettings; problems: string[] } {
	const path = resolve(cwd, CONFIG_DIR_NAME, "settings.json");
	const nothing = (...problems: string[]) => ({ settings: {}, problems });
	if (!existsSync(path) || path === resolve(agentDir, "settings.json")) return nothing();
	let section: unknown;
	try {
		section = asObject(readJson(path))[SETTINGS_KEY] ?? {};
	} catch (error) {
		// In an untrusted project, mending the file would change nothing.
		return trusted ? nothing(unreadable(path, error)) : nothing();
	}
	if (!isJsonObject(section)) return nothing(`${path}: ${SETTINGS_KEY}: expected an object, got ${quote(section)}.`);

	const isAllowed = (key: string): boolean => trusted && Object.hasOwn(ProjectSchema.properties, key);
	const refused = Object.keys(section).filter((key) => !isAllowed(key));
	const problems = refused.length > 0 ? [refusal(refused, trusted)] : [];
	const allowed = Object.fromEntries(Object.entries(section).filter(([key]) => isAllowed(key)));
	const settings = validPart(ProjectSchema, allowed, SETTINGS_KEY, ({ message }) => problems.push(message));
	return { settings, problems: problems.map((problem) => `${path}: ${problem}`) };
}

function refusal(keys: string[], trusted: boolean): string {
	const named = keys.slice(0, NAMED_KEYS).map(quote).join(", ");
	const more = keys.length > NAMED_KEYS ? ` and ${keys.length - NAMED_KEYS} more` : "";
	const why = trusted ? `A project can set only ${KEYS.join(", ")}` : "This project is not trusted";
	return `${named}${more} in "${SETTINGS_KEY}" ${keys.length > 1 ? "are" : "is"} ignored. ${why}.`;
}

/** A project adds to the user's settings, and takes nothing from them. */
export function withProject(own: Settings, project: ProjectSettings): Settings {
	const { protectedPaths = [], protectedTools = [], summaryInstructions } = project;
	const instructions = [own.summaryInstructions, summaryInstructions].filter(Boolean).join("\n\n");
	return {
		...own,
		protectedPaths: [...new Set([...own.protectedPaths, ...protectedPaths])],
		protectedTools: [...new Set([...own.protectedTools, ...protectedTools])],
		...(summaryInstructions && { summaryInstructions: instructions }),
	};
}
