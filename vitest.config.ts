import { defineConfig } from "vitest/config";

export default defineConfig({
	test: {
		include: ["test/**/*.test.ts"],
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
