#!/usr/bin/env node
/**
 * Starts the command from its TypeScript source, wherever the package is. `pi install` builds nothing and leaves out
 * Pi's packages, and Node strips no types inside node_modules. So this file, in plain JavaScript, makes up for both.
 */
import { existsSync, readFileSync, realpathSync } from "node:fs";
import module from "node:module";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

const SOURCE = new URL("..", import.meta.url).href;
const { engines, peerDependencies } = JSON.parse(readFileSync(new URL("../package.json", SOURCE), "utf8"));
const PI = "@earendil-works/pi-coding-agent";

function fail(message) {
	console.error(`pi-thermos: ${message}`);
	process.exit(1);
}

/** A file from which Pi's packages resolve: in the Pi that started us, beside this package, or in the `pi` on the PATH. */
function findPi() {
	if (process.env.PI_THERMOS_PI) return pathToFileURL(join(process.env.PI_THERMOS_PI, "package.json")).href;
	const folders = module.createRequire(import.meta.url).resolve.paths(PI);
	const candidates = [
		...folders.map((folder) => join(folder, PI, "package.json")),
		// On Windows the command is a script beside node_modules, and elsewhere a link into the package.
		...(process.env.PATH ?? "")
			.split(delimiter)
			.flatMap((bin) => [join(bin, "node_modules", PI, "package.json"), join(bin, "pi")]),
	];
	const found = candidates.find((file) => existsSync(file));
	return found
		? pathToFileURL(realpathSync(found)).href
		: fail(`Cannot find Pi. Install it with: npm install -g ${PI}`);
}

if (!module.registerHooks) fail(`This is Node ${process.versions.node}. It needs Node ${engines.node}`);
const pi = findPi();
const isPeer = (specifier) => Object.keys(peerDependencies).some((name) => `${specifier}/`.startsWith(`${name}/`));

// Node calls the stripping of types experimental, in a warning that would come before every answer.
process.removeAllListeners("warning");
module.registerHooks({
	resolve(specifier, context, next) {
		const isOurs = context.parentURL?.startsWith(SOURCE) && isPeer(specifier);
		if (!isOurs) return next(specifier, context);
		const resolved = next(specifier, { ...context, parentURL: pi });
		// The build that the `pi` command runs, which also loads in half the time.
		const shipped = specifier === PI && new URL("bundle/index.js", resolved.url);
		return shipped && existsSync(shipped) ? { ...resolved, url: shipped.href } : resolved;
	},
	load(url, context, next) {
		if (!url.startsWith(SOURCE) || !url.endsWith(".ts")) return next(url, context);
		const source = module.stripTypeScriptTypes(readFileSync(new URL(url), "utf8"));
		return { format: "module", source, shortCircuit: true };
	},
});

await import("./main.ts").catch((error) => fail(error.message));
