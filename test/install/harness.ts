/** What a user has before installing, and what they do afterwards to see that it worked. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { RpcClient } from "@earendil-works/pi-coding-agent";
import { expect, onTestFinished } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { ROOT, snapshotProject } from "../../scripts/project.ts";
import { writeAgentDir } from "../../src/replay/agent-dir.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { jsonLines, sessionEntries } from "../replay/fixtures.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

/** npm may have to download all of Pi and the build tools. */
export const INSTALLING = { timeout: 600_000 };

const VERDICT = /^It makes no difference: over 1 session, pi-thermos would have (saved|lost)/m;

const PI = join(ROOT, "node_modules/.bin/pi");
const SUMMARY = "## Goal\nReview the six reports.\n\n## Progress\nThe first reports are reviewed.";

/** For a user who has no `pi` command. */
export const WITHOUT_PI = {
	PATH: process.env.PATH.split(delimiter)
		.filter((bin) => !bin.startsWith(join(ROOT, "node_modules")))
		.join(delimiter),
};

/** Hides provider keys, and this project's own npm settings, which `npm test` hands down. */
const HIDDEN = Object.fromEntries(
	Object.keys(process.env)
		.filter((name) => /_(API_KEY|TOKEN)$|^PI_|^npm_config_(legacy_peer_deps|local_prefix)$/.test(name))
		.map((name) => [name, undefined]),
);

const QUICK_NPM = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };

function run(command, args, cwd, env = {}) {
	const running = promisify(execFile)(command, args, { cwd, env: { ...process.env, ...HIDDEN, ...QUICK_NPM, ...env } });
	running.child.stdin.end();
	return running;
}

/** The path of the tarball that `npm pack` makes from a copy of the checkout in `folder`. */
export async function packTarball(folder: string) {
	snapshotProject(folder);
	symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"));
	const [{ filename }] = JSON.parse((await run("npm", ["pack", "--json"], folder)).stdout);
	return join(folder, filename);
}

/** A copy of the checkout, after `npm install`. */
export async function installedClone() {
	const folder = scratchFolder();
	snapshotProject(folder);
	await run("npm", ["install"], folder);
	return folder;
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

	const exec = (command, args, more = {}) => run(command, args, cwd, { ...env, ...more });

	/** Talks to the `pi` executable until there is enough to compact, then compacts. */
	async function expectCachedCompaction(args = []) {
		expect((await exec(PI, [...args, "-p", "/thermos help"])).stderr).toContain("/thermos <command>");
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

	/** Of the command, on a session of its own. */
	async function expectVerdict(command: string, more = {}) {
		writeFileSync(join(cwd, "s.jsonl"), jsonLines(sessionEntries(3)));
		const args = ["replay", "s.jsonl", "--policies", "pi,thermos-balanced", "--jobs", "1"];
		expect((await exec(command, args, more)).stdout).toMatch(VERDICT);
	}

	async function expectPiInstall(source: string) {
		await exec(PI, ["install", source]);
		await expectCachedCompaction();
		const requests = simulator.ledger.length;
		expect((await exec(PI, ["-p", "/thermos replay"], WITHOUT_PI)).stderr).toMatch(VERDICT);
		expect(simulator.ledger).toHaveLength(requests);
	}

	/** Into a project that has Pi's packages already, which spares unpacking 180 MB of them. */
	async function expectProjectInstall(source: string) {
		const links = Object.keys(manifest.peerDependencies).map((name) => [
			name,
			`file:${join(ROOT, "node_modules", name)}`,
		]);
		writeFileSync(
			join(cwd, "package.json"),
			JSON.stringify({ private: true, dependencies: Object.fromEntries(links) }),
		);
		await exec("npm", ["install", source]);
		await expectCachedCompaction(["-e", "./node_modules/pi-thermos"]);

		// With no path it replays the user's own sessions: here, the one that was just compacted.
		const args = ["replay", "--html", "replay.html", "--policies", "pi,thermos-balanced", "--jobs", "1"];
		expect((await exec(join(cwd, "node_modules/.bin/pi-thermos"), args, WITHOUT_PI)).stdout).toMatch(VERDICT);
		expect(existsSync(join(cwd, "replay.html"))).toBe(true);
	}

	/** Returns the command. */
	async function installGlobally(source: string, ...options: string[]) {
		const prefix = join(cwd, "global");
		await exec("npm", ["install", "-g", "--prefix", prefix, ...options, source]);
		return join(prefix, "bin/pi-thermos");
	}

	const agentDir = env.PI_CODING_AGENT_DIR;
	return { agentDir, expectCachedCompaction, expectVerdict, expectPiInstall, expectProjectInstall, installGlobally };
}
