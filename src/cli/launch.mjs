#!/usr/bin/env node
/** Starts the built command with Pi's packages, which `pi install` leaves out. */
import { existsSync, readFileSync, realpathSync } from "node:fs";
import module from "node:module";
import { delimiter, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const ROOT = new URL("../..", import.meta.url);
const BUNDLE = new URL("dist/cli/main.js", ROOT);
const { engines, peerDependencies } = JSON.parse(readFileSync(new URL("package.json", ROOT), "utf8"));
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
if (!existsSync(BUNDLE)) fail(`It is not built. Run \`npm install\` in ${fileURLToPath(ROOT)}`);
const pi = findPi();
const isPeer = (specifier) => Object.keys(peerDependencies).some((name) => `${specifier}/`.startsWith(`${name}/`));

module.registerHooks({
	resolve(specifier, context, next) {
		const isOurs = context.parentURL === BUNDLE.href && isPeer(specifier);
		if (!isOurs) return next(specifier, context);
		const resolved = next(specifier, { ...context, parentURL: pi });
		// The build that the `pi` command runs, which also loads in half the time.
		const shipped = specifier === PI && new URL("bundle/index.js", resolved.url);
		return shipped && existsSync(shipped) ? { ...resolved, url: shipped.href } : resolved;
	},
});

await import(BUNDLE).catch((error) => fail(error.message));
