/** Which cache tier a request asks for. We patch payloads and never set the environment, so child processes stay short. */
import type { Quote } from "../ledger/ledger.ts";
import { chooseTier } from "../policy/index.ts";
import { grantFor, outlookOf } from "./assess.ts";
import type { Observation } from "./observation.ts";
import { allows, mayRefresh, maySummarizeIdle } from "./profile.ts";
import { hasModel, isOn, type ModelScene, type Scene } from "./scene.ts";
import type { LastRequest } from "./state.ts";

/** How long GPT-5.6 and later keep a system prompt that asks for it. */
const PREFIX_SECONDS = 12 * 60 * 60;

/** Looks at the request as the statechart has let it go out. `PI_CACHE_RETENTION` leaves nothing to choose. */
export function observeTier(scene: Scene, wasCold: boolean): Observation | undefined {
	const { last, before } = scene.state.cache;
	if (!hasModel(scene) || !last || !isOn(scene) || !scene.host.hasUI) return undefined;
	const { profile } = scene;
	const { tariff, settings } = profile;
	if (profile.pi.tier || tariff.longCovers === "none" || settings.cacheRetention === "short") return undefined;

	// Moving a live cache to another tier would write all of it again, and so would a new key for a live prefix.
	const rewrites = wasCold || before?.edited === true;
	const staysPut =
		before?.model === profile.key && (!rewrites || (tariff.longCovers === "prefix" && before.tier === "long"));
	const isAsked = settings.cacheRetention === "long";
	if (!(staysPut ? before.tier === "long" : isAsked || longPays(scene, last, before))) return undefined;

	const written = tariff.longCovers === "prefix" ? (last.tokens * last.size.fixedChars) / last.size.chars : last.tokens;
	const cost = staysPut ? 0 : tariff.longPremium(last.tokens) * written;
	const quote: Quote = { kind: "long_cache", tariff, cost, stake: staysPut || isAsked ? undefined : cost };
	const grant = grantFor(scene, quote);
	return {
		event: {
			type: "tier",
			permitted: isAsked || allows(profile, "longCache"),
			affordable: grant.outcome === "granted",
		},
		evidence: { grant },
		plan: { useLongCache: quote },
	};
}

function longPays(scene: ModelScene, { tokens, size }: LastRequest, before: LastRequest | undefined): boolean {
	const { profile } = scene;
	const { tariff, provider } = profile;
	const covers = tariff.longCovers === "prefix" ? "prefix" : "conversation";
	const { move } = chooseTier(outlookOf(scene, { size: tokens, measured: size }), {
		covers,
		shortSeconds: tariff.lifetime("short", false).seconds,
		longSeconds: covers === "prefix" ? PREFIX_SECONDS : tariff.lifetime("long", false).seconds,
		premium: tariff.longPremium(tokens),
		canRefresh:
			mayRefresh(profile, false) &&
			scene.now >= (profile.learned.refreshRefusedUntil ?? 0) &&
			(!before?.payload || provider.refresh(before.payload) !== undefined),
		canSummarize: maySummarizeIdle(profile),
	});
	// On a plan the long cache is a bet on the user's breaks like any other, and needs their word.
	return move === "long" && !profile.awaitsConsent;
}
