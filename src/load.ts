/** Loads the extension: from the bundle that scripts/bundle.mjs makes at install, or else from the sources. */
import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { lazy } from "./lazy.ts";

type Extension = typeof import("./extension/hooks.ts");

interface Manifest {
	sources: [path: string, digest: string][];
	/** The modules that only Pi's loader can give us. */
	fromPi: string[];
}

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const MANIFEST = "dist/extension/manifest.json";
const read = (path: string): Buffer => readFileSync(ROOT + path);
const changedAt = (path: string): number => statSync(ROOT + path).mtimeMs;

/** In a clone there may be no bundle, or one from before an edit. */
function currentManifest(): Manifest | undefined {
	try {
		const manifest: Manifest = JSON.parse(read(MANIFEST).toString());
		const builtAt = changedAt(MANIFEST);
		// An install writes files in any order, so a newer one may still be the same.
		const isSame = ([path, digest]: [string, string]): boolean =>
			changedAt(path) < builtAt || hash("sha1", read(path)) === digest;
		return manifest.sources.every(isSame) ? manifest : undefined;
	} catch {
		return undefined;
	}
}

function fromBundle(modules: Map<string, unknown>): Extension {
	const require = createRequire(import.meta.url);
	const path = require.resolve("../dist/extension/bundle.cjs");
	// A `/reload` may follow an update.
	delete require.cache[path];
	return require(path)((name: string) => modules.get(name) ?? require(name));
}

export const loadExtension: () => Promise<Extension> = lazy(async () => {
	const manifest = currentManifest();
	if (!manifest) return import("./extension/hooks.ts");
	const modules = new Map<string, unknown>();
	for (const name of manifest.fromPi) modules.set(name, await import(name));
	return fromBundle(modules);
});
