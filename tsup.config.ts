import { defineConfig } from "tsup";

// Node does not run TypeScript inside node_modules, so the command and the library are built.
export default defineConfig({
	entry: { "cli/main": "src/cli/main.ts" },
	onSuccess: "node scripts/bundle.mjs",
	format: "esm",
	target: "node22",
	clean: true,
	// The command forks its own file for workers, and finds it by `import.meta`, which a shared chunk would change.
	splitting: false,
	// Some built-ins exist only under the prefix.
	removeNodeProtocol: false,
});
