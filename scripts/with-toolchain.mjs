/**
 * Runs a command after installing what a fresh clone lacks: a Node that Pi supports, and the npm packages.
 * Plain JavaScript, because it has to start on the old Node that it replaces.
 *
 *     node scripts/with-toolchain.mjs [--build] <command> [arguments]
 *
 * `--build` is for a command that starts Pi with the extension, which would otherwise run the last build.
 */
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const toolchain = join(root, ".toolchain");
const readJson = (path) => JSON.parse(readFileSync(join(root, path), "utf8"));
const manifest = readJson("package.json");

function fail(message) {
	console.error(message);
	process.exit(1);
}

function run(command, args, stdio) {
	const { error, status } = spawnSync(command, args, { cwd: root, stdio });
	if (error) fail(`Cannot run ${command}: ${error.message}`);
	if (status !== 0) process.exit(status ?? 1);
}

/** Its output goes to stderr, so that the command's own can be piped. */
function install(what, command, args) {
	console.error(`Installing ${what}...`);
	run(command, args, ["ignore", 2, 2]);
}

function ensureNode() {
	const oldest = manifest.engines.node.replace(">=", "");
	if (process.versions.node.localeCompare(oldest, "en", { numeric: true }) >= 0) return;
	if (!existsSync(join(toolchain, "bin", "node"))) {
		if (spawnSync("micromamba", ["--version"]).error) {
			fail(`Install Node ${oldest} or newer (this is ${process.versions.node}), or micromamba to have it fetched.`);
		}
		const channel = ["--override-channels", "-c", "conda-forge"];
		install("Node 24 in .toolchain/", "micromamba", ["create", "-y", "-q", "-p", toolchain, ...channel, "nodejs=24"]);
	}
	process.env.PATH = join(toolchain, "bin") + delimiter + process.env.PATH;
}

function ensurePackages() {
	const locked = readJson("package-lock.json").packages;
	const isInstalled = (name) => {
		const file = `node_modules/${name}/package.json`;
		return existsSync(join(root, file)) && readJson(file).version === locked[`node_modules/${name}`]?.version;
	};
	if (Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).every(isInstalled)) return;
	// No package here needs its install script, and our own `prepare` would start a build.
	const options = ["--include=dev", "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"];
	install("npm packages", "npm", ["install", ...options]);
}

ensureNode();
ensurePackages();
const words = process.argv.slice(2);
if (words[0] === "--build") {
	words.shift();
	run("node", ["node_modules/tsup/dist/cli-default.js"], ["ignore", 2, 2]);
}
const [command, ...args] = words;
run(command, args, "inherit");
