/** What other extensions' hooks make of our requests, and what follows from that for requests of our own. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { findMasks, type Mask, maskedBranch, maskedView, textsIn } from "../context/masks.ts";
import type { Branch, View } from "../context/view.ts";
import { storedIn } from "../storage/stored.ts";
import { amended } from "./cache.ts";
import { type Chore, type Observation, store, warn } from "./observation.ts";
import { isOn, type ModelScene, type Scene } from "./scene.ts";

const BYPASS_NOTICE =
	"making no summaries or refreshes, because they could bypass another extension that changes your requests. Pi compacts as it does alone.";

export function observeLastWord(scene: Scene): Observation | undefined {
	return isOn(scene) && scene.profile?.lastWord === false ? { chores: [warn(BYPASS_NOTICE, "lastWord")] } : undefined;
}

/** The turn's messages as they leave the last hook. */
export function observeHookedMessages(scene: Scene, messages: AgentMessage[]): Observation | undefined {
	const { turn, cache } = scene.state;
	const transcript = turn && cache.last?.transcript;
	if (!cache.last || !transcript) return undefined;
	const given = transcript.messages;
	return {
		seen: { cache: amended(cache, cache.last.number, { transcript: { ...transcript, messages } }) },
		chores: scene.host.hasContextHooks() ? maskRecords(scene, given, textsIn(given), textsIn(messages)) : [],
	};
}

/** The strings of the turn's payload before the first hook and after the last. */
export function observeHookedStrings(scene: Scene, before: string[], after: string[]): Observation {
	const messages = scene.state.cache.last?.transcript?.messages ?? [];
	return { chores: maskRecords(scene, messages, before, after) };
}

/** A hook may word its mask differently each time, so a text is recorded again only when less of it is shown. */
function maskRecords(scene: Scene, messages: AgentMessage[], before: string[], after: string[]): Chore[] {
	// Recall works while we are off. What a context manager leaves out is no secret, and recall is there to return it.
	const found = scene.state.others.length > 0 ? [] : findMasks(messages, before, after);
	if (found.length === 0) return [];
	const known = masksOn(scene.host.branch());
	const texts = found.filter(({ digest, shown }) => shown.length < (known.get(digest)?.shown.length ?? Infinity));
	return texts.length > 0 ? [store("thermos:masked", { texts })] : [];
}

/** By digest. */
function masksOn(branch: Branch): Map<string, Mask> {
	const masks = branch.flatMap((entry) => storedIn(entry, "thermos:masked")?.texts ?? []);
	return new Map(masks.map((mask) => [mask.digest, mask]));
}

/** The branch with each text as the model was shown it. Whatever the model gets back is taken from this. */
export function asShown(branch: Branch): Branch {
	return maskedBranch(branch, masksOn(branch));
}

/**
 * What a request of ours may hold of the context. No `context` hook runs for it, and no payload hook if `summaryModel`
 * is another provider's.
 */
export function allowedIn({ host, profile }: ModelScene, view: View): View {
	const masks = masksOn(host.branch());
	const missesHooks = host.hasContextHooks() || (profile.settings.summaryModel !== undefined && host.hasPayloadHooks());
	return masks.size > 0 || missesHooks ? maskedView(view, masks) : view;
}
