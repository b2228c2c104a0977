/**
 * Joins the extension's modules into one file in dist/extension/. Pi's loader takes over a millisecond for each
 * module and puts a proxy between any two. Plain JavaScript with no dev dependency, because `pi install` runs it.
 */
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const outdir = join(root, "dist", "extension");
const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const peers = Object.keys(peerDependencies);

const { metafile } = await build({
	absWorkingDir: root,
	// The overhead benchmark times the steps of `Neighbours`.
	stdin: {
		contents: 'export * from "./hooks.ts"; export * from "./neighbours.ts";',
		resolveDir: join(root, "src/extension"),
	},
	outfile: join(outdir, "bundle.cjs"),
	// The first request needs xstate. The others load on first use.
	external: [...peers, ...Object.keys(dependencies).filter((name) => name !== "xstate")],
	// A function of `require`, so that src/load.ts can hand it the running Pi's modules. In brackets, V8 compiles
	// it at once, and Pi's compile cache keeps the result.
	banner: {
		js: '"use strict";\nmodule.exports = (function (require) {\nconst module = {};\nconst bundleUrl = require("node:url").pathToFileURL(__filename).href;',
	},
	footer: { js: "return module.exports;\n});" },
	define: { "import.meta.url": "bundleUrl" },
	bundle: true,
	format: "cjs",
	platform: "node",
	target: "node22",
	metafile: true,
});

function digestOf(path) {
	const text = readFileSync(join(root, path));
	return createHash("sha1").update(text).digest("hex");
}

const imported = new Set(Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path)));
const sources = Object.keys(metafile.inputs).filter((path) => path.startsWith("src/") && path.endsWith(".ts"));
const manifest = {
	sources: sources.map((path) => [path, digestOf(path)]),
	fromPi: [...imported].filter((name) => peers.some((peer) => name.startsWith(peer))),
};
writeFileSync(join(outdir, "manifest.json"), JSON.stringify(manifest));
