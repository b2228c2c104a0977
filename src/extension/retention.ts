/** Which cache tier a request asks for. We patch payloads and never set the environment, so child processes stay short. */
import { type Choice, chooseTier, type Outlook, rateAt } from "../policy/index.ts";
import type { Tier } from "../providers/index.ts";
import { mayRefresh, maySummarizeIdle } from "./breaks.ts";
import type { Engine } from "./engine.ts";
import { allows, lifetimeOf, type Profile } from "./profile.ts";

/** How long GPT-5.6 and later keep a system prompt that asks for it. */
const PREFIX_SECONDS = 12 * 60 * 60;

/** `outlook` is of the context as it will be sent. */
export function tierFor(engine: Engine, profile: Profile, outlook: () => Outlook, rewrites: boolean): Choice<Tier> {
	const { provider, settings } = profile;
	const fixed = (move: Tier): Choice<Tier> => ({ move, alternatives: [] });
	const fromEnvironment = process.env.PI_CACHE_RETENTION;
	if (fromEnvironment) return fixed(fromEnvironment === "long" ? "long" : "short");
	if (!engine.isOn || !engine.ctx.hasUI || provider.longRetention === "none") return fixed("short");
	const wish = settings.cacheRetention;
	if (wish === "short" || (wish === "auto" && !allows(profile, "longCache"))) return fixed("short");

	// Moving a live cache to another tier would write all of it again, and so would a new key for a live prefix.
	const { last } = engine.cache;
	const staysPut = provider.longRetention === "prefix" ? last?.tier === "long" || !rewrites : !rewrites;
	if (last?.model === profile.key && staysPut) return fixed(last.tier);
	if (wish === "long") return fixed("long");

	const view = outlook();
	const { write, writeLong } = rateAt(provider.rates().tiers, view.situation.size);
	return chooseTier(view, {
		covers: provider.longRetention,
		shortSeconds: lifetimeOf(profile, "short", false).seconds,
		longSeconds: provider.longRetention === "prefix" ? PREFIX_SECONDS : lifetimeOf(profile, "long", false).seconds,
		premium: writeLong - write,
		canRefresh: mayRefresh(profile, false) && (!last?.payload || provider.refresh(last.payload) !== undefined),
		canSummarize: maySummarizeIdle(profile),
	});
}
