/** Finds other extensions that manage the context. Two writers of one context give results that neither planned. */
import { join, resolve } from "node:path";
import {
	CONFIG_DIR_NAME,
	type ExtensionAPI,
	getAgentDir,
	type PackageSource,
	type SourceInfo,
} from "@earendil-works/pi-coding-agent";
import type { OtherManager } from "../session/state.ts";
import { readGlobalSettings } from "../storage/settings.ts";

/** The extensions that we replace, by a command or tool that each registers whatever its folder is called. */
const PEERS = new Map([
	["zip_recall", "pi-zip"],
	["cached-compaction", "pi-cached-compaction"],
	["dual-compact", "pi-dual-compaction"],
]);

/** Other context managers, as whole words of a package's name: publishers add `pi-` or `-pi` as they like. */
const CONTEXT_MANAGER =
	/(^|-)(billion-context|bc-pi|magic-context|smart-compact|hot-compact|context-prune|pi-vcc|context-mode|prefix-cache)(-|$)/;

/** Parts of a path that say where an entry point lies in its package, and not which package that is. */
const LAYOUT_NAMES = new Set(["", "index", "main", "extension", "extensions", "src", "dist", "build", "lib"]);

type Pi = Pick<ExtensionAPI, "getAllTools" | "getSettings"> & {
	getCommands(): { name: string; sourceInfo: SourceInfo; source?: string }[];
};

/** Call it from `session_start` or later: Pi lists nothing while extensions are still loading. */
export function findOtherManagers(pi: Pi, agentDir: string = getAgentDir()): OtherManager[] {
	const peerNames = new Set(PEERS.values());
	const commands = pi.getCommands().filter(({ source = "extension" }) => source === "extension");
	const registered = [...commands, ...pi.getAllTools()]
		.map(({ name, sourceInfo }) => ({ name: PEERS.get(name) ?? extensionName(sourceInfo), sourceInfo }))
		.filter(({ name }) => peerNames.has(name) || CONTEXT_MANAGER.test(name));
	// An extension with hooks alone shows only in the settings. The peers have commands, so they need no such guess.
	const configured = enabledPackages(pi, agentDir)
		.map((sourceInfo) => ({ name: extensionName(sourceInfo), sourceInfo }))
		.filter(({ name }) => CONTEXT_MANAGER.test(name));
	const byName = new Map([...configured, ...registered].map(({ name, sourceInfo }) => [name, sourceInfo]));
	return [...byName].map(([name, sourceInfo]) => ({ name, remove: howToRemove(sourceInfo, agentDir) }));
}

function enabledPackages(pi: Pi, agentDir: string): SourceInfo[] {
	if (process.argv.includes("--no-extensions") || process.argv.includes("-ne")) return [];
	// In the merged settings a project's list hides the global one, though Pi loads both.
	const global = (readGlobalSettings(agentDir).packages ?? []) as PackageSource[];
	const packages = new Map([...global, ...(pi.getSettings().packages ?? [])].map((entry) => [sourceOf(entry), entry]));
	const globalSources = new Set(global.map(sourceOf));
	return [...packages]
		.filter(([, entry]) => loadsExtensions(entry))
		.map(([source]) => ({
			path: source,
			source,
			origin: "package",
			scope: globalSources.has(source) ? "user" : "project",
		}));
}

function sourceOf(entry: PackageSource): string {
	return typeof entry === "string" ? entry : entry.source;
}

/** `pi config` disables an extension with a filter that only excludes. */
function loadsExtensions(entry: PackageSource): boolean {
	if (typeof entry === "string") return true;
	return entry.extensions?.some((pattern) => !/^[-!]/.test(pattern)) ?? entry.autoload !== false;
}

/** The extension's own name. The folders above it say nothing: they may be any project of the user's. */
export function extensionName({ origin, source, path }: SourceInfo): string {
	const location = origin === "package" ? source : path;
	const npmName = /^npm:(?:@[^/]+\/)?([^@]+)/.exec(location)?.[1];
	if (npmName) return npmName;
	const parts = location.split(/[\\/]/).map((part) => part.replace(/(\.git|\.[cm]?[jt]s)?([@#].*)?$/, ""));
	return parts.findLast((part) => !LAYOUT_NAMES.has(part)) ?? "";
}

function howToRemove({ origin, scope, source, path }: SourceInfo, agentDir: string): string {
	if (scope === "temporary") return `start Pi without the -e option that loads ${shellWord(path)}`;
	if (origin !== "package") return `pi config (turn off ${shellWord(path)})`;
	// The settings hold a local path relative to their own folder; `pi remove` reads it from the working directory.
	const isRelativePath = !/^(\w+:|git@|[~/\\])/.test(source);
	if (scope === "project") return `pi remove -l ${shellWord(isRelativePath ? join(CONFIG_DIR_NAME, source) : source)}`;
	return `pi remove ${shellWord(isRelativePath ? resolve(agentDir, source) : source)}`;
}

function shellWord(text: string): string {
	return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replace(/\p{Cc}/gu, "?").replaceAll("'", "'\\''")}'`;
}
