/** Bundles the inspector's browser code. The result is committed, so that an install needs no Vite. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Rolldown } from "vite";
import { ROOT } from "./project.ts";

const NOTICE =
	"// Generated from src/inspector/client/ by scripts/generate-inspector.ts (npm run generate). Do not edit.";

const [bundle] = (await build({
	configFile: false,
	root: ROOT,
	logLevel: "warn",
	build: { write: false, lib: { entry: "src/inspector/client/main.ts", formats: ["iife"], name: "inspector" } },
})) as [Rolldown.RolldownOutput];
writeFileSync(join(ROOT, "src/inspector/client.generated.js"), `${NOTICE}\n${bundle.output[0].code}\n`);
