/** What the scripts share: the checkout's files, and running commands in it. */
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";

export const ROOT: string = join(import.meta.dirname, "..");

/** Every file that git does not ignore, committed or not, relative to the root. */
export function projectFiles(): string[] {
	const listing = execFileSync("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
	return String(listing)
		.split("\0")
		.filter((path) => path !== "" && existsSync(join(ROOT, path)));
}

/** Makes `folder` a git repository whose one commit is the working tree as it is now. */
export function snapshotProject(folder: string): void {
	for (const path of projectFiles()) cpSync(join(ROOT, path), join(folder, path));
	const author = ["-c", "user.name=snapshot", "-c", "user.email=snapshot@localhost"];
	for (const args of [
		["init"],
		["add", "."],
		[...author, "commit", "--no-gpg-sign", "--no-verify", "-m", "Snapshot"],
	]) {
		execFileSync("git", args, { cwd: folder, stdio: "pipe" });
	}
}

/** Ends this process too when the command fails. */
export function run(command: string, args: string[], cwd: string = ROOT): void {
	const { error, status } = spawnSync(command, args, { cwd, stdio: "inherit" });
	if (error) throw error;
	if (status !== 0) process.exit(status ?? 1);
}
