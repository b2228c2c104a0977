/** `/thermos` and its subcommands. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { turnOnCacheFlag } from "../cache-flag.ts";
import type { Engine } from "../engine.ts";
import { notify } from "../notify.ts";
import { askForFolds, setQuiet, turnOff, turnOn } from "./actions.ts";

const ACTIONS = new Map<string, (engine: Engine) => string>([
	["on", turnOn],
	["off", turnOff],
	["quiet", (engine) => setQuiet(engine, !engine.preferences.quiet)],
	["fold", askForFolds],
]);

export function registerCommand(pi: ExtensionAPI, current: () => Engine | undefined): void {
	pi.registerCommand("thermos", {
		description: "Cache, compactions and savings",
		async handler(args, ctx) {
			const name = args.trim();
			if (name === "cache-flag") return notify(ctx, await turnOnCacheFlag(pi, ctx));
			const action = ACTIONS.get(name);
			if (!action) return notify(ctx, `Expected ${[...ACTIONS.keys()].join(", ")} or cache-flag.`, "warning");
			const engine = current();
			const message = engine?.enter(() => action(engine));
			if (message) notify(ctx, message);
		},
	});
}
