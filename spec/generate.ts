/** Writes everything that is derived from the spec. */
import { writeFileSync } from "node:fs";
import { explanationsModule } from "./emit/explanations.ts";
import { reasonsPage, tablesPage } from "./emit/markdown.ts";
import { tlaModule } from "./emit/tla.ts";
import { decisionsModule, vocabularyModule } from "./emit/typescript.ts";
import { tables } from "./tables.ts";
import { problemsOf } from "./validate.ts";

const problems = Object.entries(tables).flatMap(([name, table]) => problemsOf(table).map((text) => `${name}: ${text}`));
if (problems.length > 0) {
	console.error(problems.join("\n"));
	process.exit(1);
}

const outputs: Record<string, string> = {
	"src/machine/vocabulary.generated.ts": vocabularyModule(),
	"src/machine/decisions.generated.ts": decisionsModule(),
	"src/inspector/client/explanations.generated.ts": explanationsModule(),
	// A TLA+ file must be named after its module, so this one cannot carry the suffix.
	"formal/Decisions.tla": tlaModule(),
	"docs/reasons.generated.md": reasonsPage(),
	"docs/tables.generated.md": tablesPage(),
};
for (const [path, text] of Object.entries(outputs)) writeFileSync(new URL(`../${path}`, import.meta.url), text);
