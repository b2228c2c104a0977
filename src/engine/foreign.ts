/** Compactions that Pi or another extension wrote. */
import { sidesOf, supplementFor, withSupplement } from "../context/supplement.ts";
import { charsOf, isReply, type View } from "../context/view.ts";
import { detailsOf, supplementTo } from "../storage/stored.ts";
import { fixedTokens } from "./limits.ts";
import type { Observation } from "./observation.ts";
import { toChars } from "./profile.ts";
import { hasModel, isOn, type ModelScene, type Scene } from "./scene.ts";
import { additionsFor } from "./summary.ts";

/** Of the room that such a compaction made. It was paid for in full, and what we add brings the next one closer. */
const WORKING_SET_SHARE = 0.1;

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
	const additions = additionsFor(scene, sizes, state.focus);
	const workingSetChars = Math.min(additions.workingSetChars, roomMade(scene, sizes) * WORKING_SET_SHARE);
	const text = supplementFor(compaction, sides, { ...additions, workingSetChars });
	return {
		event: { type: "foreign" },
		seen: { focus: undefined },
		plan: { supplement: { compactionId: compaction.id, text } },
	};
}

/** In characters. Where the window is unknown, the context may have been full. */
function roomMade(scene: ModelScene, { replaced, kept }: { replaced: number; kept: number }): number {
	const { profile } = scene;
	const room = profile.window < Infinity ? toChars(profile, profile.ceiling - fixedTokens(scene)) - kept : 0;
	return Math.max(room, replaced);
}
