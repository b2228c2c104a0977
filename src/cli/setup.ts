/** What the user's own files say about the models of their sessions. Only ever reads, and keeps no key. */
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { Type } from "typebox";
import { Value } from "typebox/value";
import { MEGABYTE, readText } from "../files/text.ts";
import type { Session } from "../replay/session.ts";
import type { Setup } from "../replay/terms.ts";
import { loadSettings, settingsFor } from "../storage/settings.ts";

/** Room for thousands of models. */
const MAX_BYTES = 16 * MEGABYTE;

const Price = Type.Number({ minimum: 0 });
const Figures = Type.Partial(
	Type.Object({
		baseUrl: Type.String(),
		contextWindow: Type.Integer({ minimum: 1 }),
		cost: Type.Partial(Type.Object({ input: Price, output: Price, cacheRead: Price, cacheWrite: Price })),
	}),
);

/** Pi reports its own files' mistakes. Here one that is missing or damaged only says nothing. */
function readLoosely(file: string): ReturnType<typeof parse> {
	try {
		return parse(readText(file, MAX_BYTES));
	} catch {
		return undefined;
	}
}

export function readSetup(agentDir: string): (session: Session) => Setup {
	const { settings } = loadSettings(agentDir);
	const logins = readLoosely(join(agentDir, "auth.json"));
	const models = readLoosely(join(agentDir, "models.json"));
	return ({ provider, model: id }) => {
		const own = models?.providers?.[provider];
		const defined = Array.isArray(own?.models)
			? own.models.find((model: unknown) => Object(model).id === id)
			: undefined;
		const figures = { baseUrl: own?.baseUrl, ...defined, ...own?.modelOverrides?.[id] };
		const { baseUrl, contextWindow, cost }: Setup = Value.Check(Figures, figures) ? figures : {};
		const { unit } = settingsFor(settings, { provider, id });
		return { baseUrl, contextWindow, cost, unit, signedIn: logins?.[provider]?.type === "oauth" };
	};
}
