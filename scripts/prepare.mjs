/**
 * Builds dist/ when npm packs this project or installs it from git. `pi install` also runs this, but without the
 * dev dependencies; Pi loads src/ and needs no build.
 */
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// The build's output goes to stderr, since `npm pack` prints its result on stdout.
if (existsSync("node_modules/tsup")) execSync("npm run build", { stdio: ["ignore", 2, 2] });
