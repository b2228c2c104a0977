/** `npm run imports`: what each folder may import. */
import { FROM_PI } from "./src/index.ts";

const BELOW_SESSION = ["machine", "policy", "context", "providers", "storage", "ledger", "check"];

/** A folder of src/ may import itself and its `values`, and its `types` with `import type`. */
const FOLDERS = {
	machine: {},
	policy: { values: ["context"], types: ["machine"] },
	context: { values: ["storage"], types: ["machine"] },
	providers: { values: ["policy"] },
	files: {},
	storage: { values: ["machine", "policy", "files"] },
	ledger: { values: ["machine", "policy", "context", "storage"] },
	check: { values: ["policy", "context", "providers"], types: ["machine", "storage"] },
	session: { values: BELOW_SESSION },
	ui: { values: [...BELOW_SESSION, "session", "files", "inspector"], types: ["cli", "extension"] },
	extension: { values: [...BELOW_SESSION, "session", "files", "ui"] },
	inspector: { values: ["files", "machine", "storage", "session"] },
	replay: { values: ["files"] },
	cli: { values: ["files", "inspector", "replay", "storage"] },
};

const TYPES = ["type-only", "type-import"];
const inSrc = (folders) => `^src/(${folders.join("|")})/`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

/** The rules for the files under `path`, which may import each other and these folders of src/. */
function layer(name, path, { values = [], types = [] }) {
	const others = (folders) => ({ dependencyTypes: ["local"], pathNot: [path, inSrc(folders), "^package\\.json$"] });
	return [
		forbid(`${name}-imports`, { path }, others([...values, ...types])),
		forbid(`${name}-imports-only-types`, { path }, { path: inSrc(types), dependencyTypesNot: TYPES }),
	];
}

const OUTSIDE_PI = inSrc(["replay", "cli"]);
const packagesBut = (...kinds) => ({ path: "node_modules/", dependencyTypesNot: [...TYPES, ...kinds] });

export default {
	forbidden: [
		...Object.entries(FOLDERS).flatMap(([folder, allowed]) => layer(folder, inSrc([folder]), allowed)),
		...layer("spec", "^spec/", {}),
		...layer("formal", "^formal/", { values: ["machine"], types: ["inspector"] }),
		// The simulator judges the engine, so they share nothing.
		...layer("simulator", "^src/replay/simulator/", {}),
		// Pi's loader would compile whatever this file imports.
		...layer("entry", "^src/index\\.ts$", { types: ["extension"] }),
		forbid("unknown-folder", { path: "^src/", pathNot: [inSrc(Object.keys(FOLDERS)), "^src/index\\.ts$"] }, {}),
		forbid("impure", { path: inSrc(["machine", "policy"]) }, { pathNot: ["^src/", "node_modules/xstate/"] }),
		forbid("missing-inside-pi", { path: "^src/", pathNot: OUTSIDE_PI }, packagesBut("npm")),
		forbid("missing-in-an-install", { path: OUTSIDE_PI }, packagesBut("npm", "npm-peer")),
		forbid("unresolved", {}, { couldNotResolve: true }),
		forbid("cycle", {}, { circular: true, viaOnly: { dependencyTypesNot: TYPES } }),
	],
	options: {
		tsPreCompilationDeps: true,
		doNotFollow: "node_modules",
		// Inside Pi these are there as Node's own modules are, and no other path in their packages is.
		builtInModules: { add: FROM_PI },
		enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
	},
};
