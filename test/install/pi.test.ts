import { describe, it } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { createUser, INSTALLING, packTarball, serveRepository } from "./harness.ts";

describe("Pi compacts from the cache", INSTALLING, () => {
	it("with -e on the checkout", async () => {
		const user = await createUser();
		await user.expectCachedCompaction(["-e", ROOT]);
	});

	it("after pi install from a packed tarball", async () => {
		const user = await createUser();
		// Pi accepts a bare path to a tarball too, but then cannot load it.
		await user.pi("install", `npm:pi-thermos@file:${await packTarball()}`);
		await user.expectCachedCompaction();
	});

	it("after pi install from a git URL", async () => {
		const user = await createUser();
		await user.pi("install", `git:${await serveRepository()}`);
		await user.expectCachedCompaction();
	});
});
