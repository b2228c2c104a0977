/** The one build. `pi install` runs it without the dev dependencies, so this file imports only types from them. */
import { renameSync } from "node:fs";
import type { Options } from "tsup";

/** Writes `dist/<name>/main.<ending>`. Dependencies and Pi's packages stay outside it. */
function bundle(name: string, source: string, ending: "js" | "cjs"): Options {
	const outDir = `dist/${name}`;
	// A test or a benchmark may be loading the last build, so the new one takes its place in one step.
	const draft = `draft-${process.pid}`;
	return {
		entry: { [draft]: source },
		outDir,
		onSuccess: async () => renameSync(`${outDir}/${draft}.${ending}`, `${outDir}/main.${ending}`),
		format: ending === "js" ? "esm" : "cjs",
		target: "node22",
		splitting: false,
		// Some built-ins exist only under the prefix.
		removeNodeProtocol: false,
		silent: true,
	};
}

export default [
	bundle("cli", "src/cli/main.ts", "js"),
	{
		...bundle("extension", "src/extension/hooks.ts", "cjs"),
		// The first request needs it, and it loads faster from here than from its own files.
		noExternal: ["xstate"],
		define: { "import.meta.url": "bundleUrl" },
		esbuildOptions(options) {
			// A function of `require`, so that src/index.ts can hand it Pi's modules. In brackets, V8 compiles it at once,
			// and Pi's compile cache keeps the result.
			options.banner = {
				js: `"use strict";
module.exports = (function (require) {
const module = {};
const bundleUrl = require("node:url").pathToFileURL(__filename).href;`,
			};
			options.footer = { js: "return module.exports;\n});" };
			// An `import()` goes through that `require` too.
			options.supported = { "dynamic-import": false };
		},
	},
] satisfies Options[];
