/** A Pi extension that shows the demo's next step above the editor. */
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";

const STEPS = [
	"Type anything and press enter. The model is simulated, so nothing is spent.",
	"Now step away and watch the footer: a summary is written just before the cache expires, which also renews it once. When it has expired, send another message.",
	"That message went out on the summary. Try ctrl+o, /thermos and /thermos context. Once the cache has expired again, run /compact.",
	"With the cache gone, Pi's own compaction ran, and the card says why. Try /thermos why, log and inspect. ctrl+d quits.",
];

function stepOf(branch: readonly SessionEntry[]): number {
	const compactions = branch.filter((entry) => entry.type === "compaction");
	if (compactions.some(({ fromHook }) => !fromHook)) return 3;
	if (compactions.length > 0) return 2;
	return Number(branch.some((entry) => entry.type === "message" && entry.message.role === "assistant"));
}

export default function guide(pi: ExtensionAPI): void {
	const show = (_event: unknown, { ui, sessionManager }: ExtensionContext): void => {
		const step = stepOf(sessionManager.getBranch());
		ui.setWidget("demo", [`${ui.theme.fg("accent", `Demo ${step + 1}/${STEPS.length}`)}  ${STEPS[step]}`]);
	};
	pi.on("session_start", show);
	pi.on("agent_settled", show);
	pi.on("session_compact", show);
}
