import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { createUser, INSTALLING, packTarball, serveRepository } from "./harness.ts";

const LIBRARY_USE = `
	import { machine } from "pi-thermos";
	// @ts-expect-error It would be no error if the types were missing.
	machine.noSuchProperty;
	console.log(Object.keys(machine.states).join());`;

describe.each([
	["a packed tarball", packTarball],
	["a git URL", serveRepository],
])("npm install from %s", (_name, createSource) => {
	it("gives the extension, the command and the typed library", INSTALLING, async () => {
		const user = await createUser();
		await user.run("npm", "install", await createSource());

		await user.expectCachedCompaction(["-e", "./node_modules/pi-thermos"]);

		const command = join(user.cwd, "node_modules/.bin/pi-thermos");
		// With no path it replays the user's own sessions: here, the one that was just compacted.
		expect(await user.run(command, "replay", "--html", "replay.html")).toContain("pi-thermos");
		expect(existsSync(join(user.cwd, "replay.html"))).toBe(true);

		writeFileSync(join(user.cwd, "use.mts"), LIBRARY_USE);
		await user.run(join(ROOT, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "use.mts");
		expect(await user.run(process.execPath, "use.mts")).toBe("cache,work\n");
	});
});
