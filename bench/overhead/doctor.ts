/** What the cache doctor does for a request that hits, in its dearest case: beside a note, which it has to repair. */
import { join } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type Payload, providerFor } from "../../src/providers/index.ts";
import { startPi } from "../../src/replay/host.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { amended } from "../../src/session/changes.ts";

const PROMPT = "Go on.";
/** About as many requests as a session has had by then, so the compiler is no warmer than it would be. */
const REQUESTS = 100;

/** The milliseconds for each of several requests, on two payloads that Pi has built from this session. */
export async function doctorMs(name: string, sessionFile: string, cwd: string): Promise<number[]> {
	const payloads: Payload[] = [];
	const capture = (pi: ExtensionAPI): void =>
		void pi.on("before_provider_request", ({ payload }) => void payloads.push(payload as Payload));
	const pi = await startPi({
		model: name,
		simulator: createSimulator({ respond: () => ({ text: "Done." }), keepRequests: false }),
		extensions: [join(import.meta.dirname, "../neighbours/note-in-context.ts"), capture],
		settings: { compaction: { enabled: false } },
		sessionFile,
		cwd,
	});
	await pi.session.prompt(PROMPT);
	await pi.session.prompt(PROMPT);
	const { model } = pi.session;
	await pi.close();
	const [before, after] = payloads;
	if (!model || !before || !after) throw new Error(`Expected two requests to ${name}`);

	const provider = providerFor(model);
	return Array.from({ length: REQUESTS }, () => {
		const start = performance.now();
		const lost = provider.tailText(before, provider.vanishedTail(before, after));
		const marked = amended(after, provider, { noteBlocks: provider.blocksAfter(after, PROMPT) });
		const headed = amended(marked, provider, { headMarker: true });
		const isLawful = provider.isLawful(marked) && (headed === marked || provider.isLawful(headed));
		const ms = performance.now() - start;
		if (!lost || marked === after || !isLawful) throw new Error(`The note was not repaired on ${name}`);
		return ms;
	});
}
