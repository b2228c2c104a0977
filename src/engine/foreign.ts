/** Compactions that Pi or another extension wrote. */
import { sidesOf, supplementFor } from "../context/supplement.ts";
import { charsOf, isReply } from "../context/view.ts";
import { detailsOf } from "../storage/stored.ts";
import type { Observation } from "./observation.ts";
import { hasModel, isOn, type Scene } from "./scene.ts";
import { additionsFor } from "./summary.ts";

/** Only until the model has replied on it: after that, a change would cost the cache and the later thinking. */
export function observeForeign(scene: Scene): Observation | undefined {
	const { host, state } = scene;
	const { compaction, supplement, rewrittenAt, lastReplyAt } = state.history;
	if (!compaction || supplement !== undefined || rewrittenAt <= lastReplyAt || detailsOf(compaction)) return undefined;
	if (!hasModel(scene) || !isOn(scene)) return undefined;
	if (host.after(compaction.id)?.some((entry) => entry.type === "message" && isReply(entry.message))) return undefined;

	const sides = sidesOf(compaction, host.branch(), host.view());
	const sizes = { replaced: charsOf(sides.replaced), kept: charsOf(sides.kept) };
	const text = supplementFor(compaction, sides, additionsFor(scene, sizes, state.focus));
	return {
		event: { type: "foreign" },
		seen: { focus: undefined },
		plan: { supplement: { compactionId: compaction.id, text } },
	};
}
