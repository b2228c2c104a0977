/** Builds dist/ whenever npm packs this project, or installs it in a clone or from git. */
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

const { bundleDependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** The output goes to stderr, since `npm pack` prints its result on stdout. */
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

/**
 * `npm install -g <git URL>` prepares its temporary clone with a second npm, which inherits `-g`. That one puts a link
 * to the clone where the package is about to go, and the clone is then deleted. So the link has to become a folder.
 */
function undoLinkToClone() {
	const { npm_config_global_prefix: prefix, npm_package_name: name, _PACOTE_NO_PREPARE_: isSecondNpm } = process.env;
	if (!prefix || isSecondNpm || !basename(process.cwd()).startsWith("git-clone")) return;
	const place = join(prefix, process.platform === "win32" ? "" : "lib", "node_modules", name);
	if (!existsSync(place) || realpathSync(place) !== realpathSync(".")) return;
	unlinkSync(place);
	mkdirSync(place);
}

/**
 * That link also replaces whatever npm has unpacked there so far. npm unpacks nothing below a package that bundles a
 * dependency until the package itself is in place, which is why we bundle one. It has to be here to be packed.
 */
function fetchBundle() {
	if (bundleDependencies.every((name) => existsSync(join("node_modules", name)))) return;
	run(
		"npm install --prefix . --global=false --location=project --omit=dev --legacy-peer-deps --ignore-scripts --no-save",
	);
}

undoLinkToClone();
fetchBundle();
// `pi install` leaves out the dev dependencies, and npm then fetches these two into its cache. tsup loads the other.
const tools = ["tsup", "typescript"].map((name) => `--package=${name}@${devDependencies[name]}`);
run(`npm exec --global=false --location=project --yes ${tools.join(" ")} -- tsup`);
