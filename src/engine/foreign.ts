/** Compactions that Pi or another extension wrote. */
import { sidesOf, supplementFor, withSupplement } from "../context/supplement.ts";
import { charsOf, isReply, type View } from "../context/view.ts";
import { detailsOf, supplementTo } from "../storage/stored.ts";
import type { Observation } from "./observation.ts";
import { hasModel, isOn, type Scene } from "./scene.ts";
import { additionsFor } from "./summary.ts";

/** Pi's projection, as requests carry it. */
export function supplemented(view: View): View {
	const [first] = view;
	if (first?.sourceEntry.type !== "compaction") return view;
	const text = supplementTo(
		first.sourceEntry.id,
		view.map(({ sourceEntry }) => sourceEntry),
	);
	return text ? view.with(0, { ...first, messages: withSupplement(first.messages, text) }) : view;
}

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
