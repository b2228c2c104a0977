import { globSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { createUser, INSTALLING, installedClone, serveRepository } from "./harness.ts";

it("in a clone, npm install && pi install . gives cached compaction and /thermos replay", INSTALLING, async () => {
	const user = await createUser();
	await user.expectPiInstall(await installedClone());
});

describe("from a git URL", INSTALLING, () => {
	it("pi install gives cached compaction, /thermos replay and a command that runs", async () => {
		const user = await createUser();
		await user.expectPiInstall(`git:${await serveRepository()}`);
		const [command] = globSync(join(user.agentDir, "git/*/owner/pi-thermos", manifest.bin["pi-thermos"]));
		await user.expectVerdict(command);
	});

	it("npm install gives the extension and the command", async () => {
		const user = await createUser();
		await user.expectProjectInstall(await serveRepository());
	});

	it("npm install -g gives a command that replays", async () => {
		const user = await createUser();
		// The tarball's test has npm fetch a Pi. This one takes the `pi` on the PATH.
		await user.expectVerdict(await user.installGlobally(await serveRepository(), "--legacy-peer-deps"));
	});
});
