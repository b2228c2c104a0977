/** The script around TLC, with a stand-in for Java. */
import { spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { ROOT } from "../../scripts/project.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const ACCEPTS = "echo Model checking completed. No error has been found.";

function check(java, args = ["tools.jar"]) {
	const folder = scratchFolder({ "tools.jar": "", ...(java && { java: `#!/bin/sh\n${java}` }) });
	if (java) chmodSync(join(folder, "java"), 0o755);
	const options = { env: { PATH: folder, INIT_CWD: folder }, encoding: "utf8" };
	return { folder, ...spawnSync(process.execPath, [join(ROOT, "formal/tlc.ts"), ...args], options) };
}

describe("npm run formal:tlc", () => {
	it("runs the jar on the model and its cfg", () => {
		const { folder, status, stdout } = check(`test -f Thermos.tla -a -f Thermos.cfg && echo "$@" && ${ACCEPTS}`);
		expect(status).toBe(0);
		expect(stdout).toContain(`-cp ${join(folder, "tools.jar")} tlc2.TLC`);
		expect(stdout).toContain("-config Thermos.cfg Thermos.tla\n");
	});

	it.each([
		["a violation", "echo Invariant TypeOK is violated.; exit 12", undefined, 1, "exit code 12"],
		["a run that checked nothing", "exit 0", undefined, 1, "did not accept"],
		["no Java", undefined, undefined, 1, "Cannot run java"],
		["a jar that is not there", ACCEPTS, ["gone.jar"], 2, "gone.jar does not exist"],
		["no jar", ACCEPTS, [], 2, "Usage"],
	])("fails on %s", (_, java, args, status, message) => {
		expect(check(java, args)).toMatchObject({ status, stderr: expect.stringContaining(message) });
	});
});
