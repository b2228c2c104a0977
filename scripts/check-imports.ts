/**
 * `npm run imports`: fails when a file imports against the direction of the architecture, in a cycle (types
 * included), or a package that would be missing where the file runs. A linter's patterns
 * cannot do this: they neither resolve relative paths nor know which packages an installation has.
 */
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ts from "@typescript/typescript6";
import manifest from "../package.json" with { type: "json" };
import { cyclesIn } from "./import-cycles.ts";
import { projectFiles, ROOT } from "./project.ts";

/** A place may import from itself and from what starts with one of these. */
interface Allowed {
	values: string[];
	/** Only with `import type`. */
	types?: string[];
}

const BELOW_ENGINE = [
	"src/machine/",
	"src/policy/",
	"src/context/",
	"src/providers/",
	"src/storage/",
	"src/ledger/",
	"src/check/",
];

/** Each file belongs to the first place that its path starts with. */
const PLACES: Record<string, Allowed> = {
	"spec/": { values: [] },
	"formal/": { values: ["src/machine/"], types: ["src/inspector/page-data.ts"] },
	"src/machine/": { values: [] },
	"src/policy/": { values: [], types: ["src/machine/"] },
	"src/context/": { values: [] },
	"src/providers/": { values: ["src/policy/"] },
	"src/files/": { values: [] },
	"src/storage/": { values: ["src/machine/", "src/policy/", "src/files/"] },
	"src/ledger/": { values: ["src/machine/", "src/policy/", "src/context/", "src/storage/"] },
	"src/check/": {
		values: ["src/policy/", "src/context/", "src/providers/", "package.json"],
		types: ["src/machine/", "src/storage/"],
	},
	"src/engine/": { values: BELOW_ENGINE },
	"src/ui/": { values: [...BELOW_ENGINE, "src/engine/", "src/files/", "src/inspector/"], types: ["src/cli/recent.ts"] },
	"src/extension/": { values: [...BELOW_ENGINE, "src/engine/", "src/files/", "src/ui/"] },
	"src/inspector/": { values: ["src/files/", "src/machine/"] },
	// The simulator judges the engine, so they share nothing.
	"src/replay/simulator/": { values: [] },
	"src/replay/": { values: ["src/files/"] },
	"src/cli/": { values: ["src/files/", "src/inspector/", "src/replay/", "src/storage/settings.ts", "package.json"] },
	"src/index.ts": { values: ["src/extension/"] },
};

/** These are pure. The list is all that they may import. */
const PURE_PLACES: Record<string, string[]> = { "src/machine/": ["xstate"], "src/policy/": [] };

const PEERS = Object.keys(manifest.peerDependencies);
const DEPENDENCIES = Object.keys(manifest.dependencies);

/** Pi hands an extension these modules, and no other path inside its packages. */
const PROVIDED_BY_PI = [...PEERS, "typebox/value", "@earendil-works/pi-ai/providers/all"];

interface Import {
	specifier: string;
	typeOnly: boolean;
}

/** One message for each import of `source` that the file at `path` may not have. */
export function violationsOf(path: string, source: string): string[] {
	const [place, allowed] = Object.entries(PLACES).find(([prefix]) => path.startsWith(prefix)) ?? [];
	if (!place || !allowed) return [`${path} is in no place that scripts/check-imports.ts knows`];
	const isAllowed = ({ specifier, typeOnly }: Import): boolean => {
		if (!specifier.startsWith(".")) return isPackageAllowed(place, { specifier, typeOnly });
		const target = posix.join(posix.dirname(path), specifier);
		return [place, ...allowed.values, ...((typeOnly && allowed.types) || [])].some((to) => target.startsWith(to));
	};
	const forbidden = importsOf(path, source).filter((found) => !isAllowed(found));
	return forbidden.map(({ specifier }) => `${path} may not import ${specifier}`);
}

/** One message for each cycle among the `sources`, which are keyed by path. */
export function cycleViolationsOf(sources: ReadonlyMap<string, string>): string[] {
	const targetsOf = (path: string, source: string): string[] =>
		importsOf(path, source)
			.filter(({ specifier }) => specifier.startsWith("."))
			.map(({ specifier }) => posix.join(posix.dirname(path), specifier));
	return cyclesIn(new Map([...sources].map(([path, source]) => [path, targetsOf(path, source)]))).map(
		(cycle) => `Import cycle: ${cycle.join(" -> ")}`,
	);
}

function runsOutsidePi(place: string): boolean {
	return place.startsWith("src/replay/") || place === "src/cli/";
}

function isPackageAllowed(place: string, { specifier, typeOnly }: Import): boolean {
	const isIn = (packages: string[]): boolean => packages.some((name) => `${specifier}/`.startsWith(`${name}/`));
	const pure = PURE_PLACES[place];
	if (pure) return isIn(pure);
	if (!place.startsWith("src/") || typeOnly || specifier.startsWith("node:") || isIn(DEPENDENCIES)) return true;
	return runsOutsidePi(place) ? isIn(PEERS) : PROVIDED_BY_PI.includes(specifier);
}

function importsOf(path: string, source: string): Import[] {
	const { statements } = ts.createSourceFile(path, source, ts.ScriptTarget.Latest);
	const typeOnlyStatements = statements.filter((statement) =>
		ts.isImportDeclaration(statement)
			? statement.importClause?.isTypeOnly
			: ts.isExportDeclaration(statement) && statement.isTypeOnly,
	);
	return ts.preProcessFile(source).importedFiles.map(({ fileName, pos }) => ({
		specifier: fileName,
		typeOnly: typeOnlyStatements.some((statement) => statement.pos <= pos && pos < statement.end),
	}));
}

if (import.meta.main) {
	const files = projectFiles().filter((path) => /^(src|spec|formal)\/.*\.ts$/.test(path));
	const sources = new Map(files.map((path) => [path, readFileSync(join(ROOT, path), "utf8")]));
	const violations = [...[...sources].flatMap((file) => violationsOf(...file)), ...cycleViolationsOf(sources)];
	console.log([...violations, `Checked the imports of ${files.length} files: ${violations.length} wrong.`].join("\n"));
	if (violations.length > 0) process.exitCode = 1;
}
