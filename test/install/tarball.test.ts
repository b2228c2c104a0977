import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, it } from "vitest";
import { createUser, INSTALLING, packTarball, WITHOUT_PI } from "./harness.ts";

describe("from a packed tarball", INSTALLING, () => {
	let tarball: string;
	beforeAll(async () => {
		const folder = mkdtempSync(join(tmpdir(), "thermos-pack-"));
		tarball = await packTarball(folder);
		return () => rmSync(folder, { recursive: true });
	}, INSTALLING.timeout);

	it("pi install gives cached compaction and /thermos replay", async () => {
		const user = await createUser();
		// Pi accepts a bare path to a tarball too, but then cannot load it.
		await user.expectPiInstall(`npm:pi-thermos@file:${tarball}`);
	});

	it("npm install gives the extension and the command", async () => {
		const user = await createUser();
		await user.expectProjectInstall(tarball);
	});

	it("npm install -g gives a command that needs no other Pi", async () => {
		const user = await createUser();
		await user.expectVerdict(await user.installGlobally(tarball), WITHOUT_PI);
	});
});
