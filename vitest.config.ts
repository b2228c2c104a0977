import { defineConfig } from "vitest/config";

export default defineConfig({
	test: {
		include: ["test/**/*.test.ts"],
		// Most tests start the real Pi, which takes seconds on a busy two-core machine.
		testTimeout: 120_000,
		hookTimeout: 120_000,
	},
});
