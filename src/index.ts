/**
 * The one file that goes through Pi's loader, which takes over a millisecond for each module and seconds for a large
 * one. Node loads the rest as a bundle, and this file hands it the modules of the Pi that is running.
 */
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

type Extension = typeof import("./extension/hooks.ts");

const OLDEST_TESTED = "1.9.1";
/** The newest parts of Pi's API that we need. The hooks came before them. */
const NEEDED = ["appendUsage", "getSettings", "registerEntryRenderer", "registerToolRenderer"] as const;

/** All that the bundle may import from Pi's packages. Only Pi's loader can resolve them. */
export const FROM_PI = [
	"@earendil-works/pi-agent-core",
	"@earendil-works/pi-ai",
	"@earendil-works/pi-ai/providers/all",
	"@earendil-works/pi-coding-agent",
	"@earendil-works/pi-tui",
	"typebox",
	"typebox/compile",
	"typebox/value",
];

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const BUNDLE = `${ROOT}dist/extension/main.cjs`;

let loading: Promise<Extension> | undefined;

export default async function thermos(pi: ExtensionAPI): Promise<void> {
	if (!NEEDED.every((name) => typeof pi[name] === "function")) {
		const update = "npm install -g @earendil-works/pi-coding-agent";
		return stayOff(pi, `it needs Pi ${OLDEST_TESTED} or newer. Update with: ${update}`);
	}
	if (!existsSync(BUNDLE)) return stayOff(pi, `it is not built. Run \`npm install\` in ${ROOT} and start Pi again.`);
	const { install } = await loadExtension();
	install(pi);
}

/** Pi calls `thermos` again for each session that it opens. */
export function loadExtension(): Promise<Extension> {
	loading ??= loadBundle();
	return loading;
}

async function loadBundle(): Promise<Extension> {
	const modules = new Map<string, unknown>();
	for (const name of FROM_PI) modules.set(name, await import(name));
	const require = createRequire(import.meta.url);
	// A `/reload` may follow an update.
	delete require.cache[require.resolve(BUNDLE)];
	return require(BUNDLE)((name: string) => modules.get(name) ?? require(name));
}

function stayOff(pi: ExtensionAPI, reason: string): void {
	pi.on("session_start", (_event, ctx) => {
		const message = `pi-thermos is off: ${reason}`;
		if (ctx.hasUI) ctx.ui.notify(message, "warning");
		else process.stderr.write(`${message}\n`);
	});
}
