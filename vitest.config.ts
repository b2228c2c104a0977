import { defineConfig } from "vitest/config";

/** Those that need a browser, tmux, other processes or many seconds. */
const SLOW = "test/**/*.slow.test.ts";
const INSTALL = "test/install/*.test.ts";

export default defineConfig({
	test: {
		projects: [
			{ extends: true, test: { name: "fast", include: ["test/**/*.test.ts"], exclude: [SLOW, INSTALL] } },
			{ extends: true, test: { name: "slow", include: [SLOW] } },
			{ extends: true, test: { name: "install", include: [INSTALL] } },
		],
		globalSetup: "test/support/build.ts",
		// Node itself loads the code, as it does for users, and the virtual clock can see it do so.
		experimental: { viteModuleRunner: false, nodeLoader: false },
		// Importing Pi takes seconds, so files share a process. Each test restores the globals that it changes.
		isolate: false,
		execArgv: ["--import", new URL("test/support/shipped-pi.ts", import.meta.url).href],
		maxWorkers: "100%",
		// Most tests start the real Pi, which takes seconds on a busy two-core machine.
		testTimeout: 120_000,
		hookTimeout: 120_000,
	},
});
