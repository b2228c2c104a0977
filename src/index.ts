/** The extension as Pi loads it. It imports none of Pi's modules until it knows that this Pi has them. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { loadExtension } from "./load.ts";

const OLDEST_TESTED = "1.9.1";
/** The newest parts of Pi's API that we need. The hooks came before them. */
const NEEDED = ["appendUsage", "getSettings", "registerEntryRenderer", "registerToolRenderer"] as const;

export default async function thermos(pi: ExtensionAPI): Promise<void> {
	if (NEEDED.every((name) => typeof pi[name] === "function")) {
		const { install } = await loadExtension();
		return install(pi);
	}
	pi.on("session_start", (_event, ctx) => {
		const message = `pi-thermos is off: it needs Pi ${OLDEST_TESTED} or newer. Update with: npm install -g @earendil-works/pi-coding-agent`;
		if (ctx.hasUI) ctx.ui.notify(message, "warning");
		else process.stderr.write(`${message}\n`);
	});
}
