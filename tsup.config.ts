import { defineConfig } from "tsup";

// Pi loads the extension from src/. Node does not run TypeScript inside node_modules, so the rest is built.
export default defineConfig({
	entry: { "cli/main": "src/cli/main.ts", library: "src/library.ts" },
	dts: { entry: { library: "src/library.ts" } },
	format: "esm",
	target: "node22",
	clean: true,
	// Some built-ins exist only under the prefix.
	removeNodeProtocol: false,
});
