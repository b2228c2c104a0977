/** What a user has before installing, and what they do afterwards to see that it worked. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { RpcClient } from "@earendil-works/pi-coding-agent";
import { expect, onTestFinished } from "vitest";
import { ROOT, snapshotProject } from "../../scripts/project.ts";
import { writeAgentDir } from "../../src/replay/agent-dir.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

/** npm may have to download all of Pi and the build tools. */
export const INSTALLING = { timeout: 600_000 };

const PI = join(ROOT, "node_modules/.bin/pi");
const SUMMARY = "## Goal\nReview the six reports.\n\n## Progress\nThe first reports are reviewed.";

/** Hides provider keys, and this project's own npm settings, which `npm test` hands down. */
const HIDDEN = Object.fromEntries(
	Object.keys(process.env)
		.filter((name) => /_(API_KEY|TOKEN)$|^PI_|^npm_config_(legacy_peer_deps|local_prefix)$/.test(name))
		.map((name) => [name, undefined]),
);

const QUICK_NPM = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

async function run(command, args, cwd, env = {}) {
	const options = { cwd, env: { ...process.env, ...HIDDEN, ...QUICK_NPM, ...env } };
	return (await promisify(execFile)(command, args, options)).stdout;
}

/** The path of the tarball that `npm pack` makes from a copy of the checkout. */
export async function packTarball() {
	const copy = scratchFolder();
	snapshotProject(copy);
	symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
	const [{ filename }] = JSON.parse(await run("npm", ["pack", "--json"], copy));
	return join(copy, filename);
}

/** The URL of a copy of the checkout, served by `git daemon` on the loopback interface. */
export async function serveRepository() {
	const base = scratchFolder();
	snapshotProject(join(base, "owner/pi-thermos"));
	const args = ["daemon", "--inetd", "--export-all", "--log-destination=none", `--base-path=${base}`];
	const server = createServer({ pauseOnConnect: true }, (socket) => {
		spawn("git", args, { stdio: [socket, socket, "ignore"] }).on("exit", () => socket.destroy());
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	onTestFinished(() => void server.close());
	return `git://127.0.0.1:${server.address().port}/owner/pi-thermos`;
}

/** Someone with Pi, an empty project outside the checkout, and a simulated provider. */
export async function createUser() {
	const simulator = createSimulator({
		respond: ({ lastUserText }) => ({ text: lastUserText.startsWith("Report ") ? "Reviewed." : SUMMARY }),
	});
	const server = await simulator.listen();
	onTestFinished(() => server.close());
	const cwd = scratchFolder({ "package.json": { private: true } });
	const { env } = writeAgentDir({ model: "anthropic/claude-opus-5-5", baseUrl: server.url, agentDir: scratchFolder() });

	/** Talks to the `pi` executable until there is enough to compact, then compacts. */
	async function expectCachedCompaction(args: string[] = []) {
		const pi = new RpcClient({ cliPath: PI, cwd, args, env: { ...HIDDEN, ...env } });
		await pi.start();
		try {
			for (let report = 1; report <= 6; report++) {
				await pi.promptAndWait(`Report ${report}:\n${"All the checks of this part have passed.\n".repeat(800)}`);
			}
			expect((await pi.compact()).summary).toContain("The first reports are reviewed.");
		} finally {
			await pi.stop();
		}
		// Pi's own summary request reads nothing from the cache.
		const { usage, promptTokens } = simulator.ledger.at(-1);
		expect(usage.cacheRead / promptTokens).toBeGreaterThan(0.95);
		expect(simulator.ledger.map(({ status }) => status)).toEqual(Array(7).fill(200));
	}

	return {
		cwd,
		run: (command, ...args) => run(command, args, cwd, env),
		pi: (...args) => run(PI, args, cwd, env),
		expectCachedCompaction,
	};
}
