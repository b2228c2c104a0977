/** What we know of the provider's cache: the request that filled it, and when it was last touched. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import type { Fingerprint, Lifetime, Payload, Tier } from "../providers/index.ts";
import { lifetimeOf, type Profile, toTokens } from "./profile.ts";

export interface Sent {
	model: string;
	/** The start of the last request or refresh that read this prefix. A provider's clock runs from there. */
	at: number;
	tier: Tier;
	reportedTier?: Tier;
	chars: number;
	fixedChars: number;
	/** An estimate until the reply reports it. */
	tokens: number;
	replyTokens: number;
	/** The provider is known to cache it. */
	used: boolean;
	/** The history no longer extends it. */
	edited: boolean;
	/** What else the cache depends on. A miss after a change of it says nothing about the provider. */
	setup?: string;
	/** Absent in a resumed session, which has only the fingerprint. */
	transcript?: { messages: AgentMessage[]; leafId: string | null };
	payload?: Payload;
	fingerprint?: Fingerprint;
}

export interface CacheClock {
	lifetime: Lifetime;
	/** When to decide what to do about the expiry. */
	coolsAt: number;
	/** A timer that fires after this is late: a request would probably find the cache gone and pay to rewrite it. */
	lateAt: number;
	expiresAt: number;
}

/** As Pi's own warmer: act at 90% of the lifetime, and no closer to its end than ten seconds. */
const ACT_AT_SHARE = 0.9;
const LEAST_MARGIN_MS = 10_000;

export class CacheWatch {
	last: Sent | undefined;
	/** The request before one that is in flight. If that one fails, this is still what the provider has. */
	before: Sent | undefined;
	/** A proof failed for this model, so plans of our own should not count on the next one. */
	unprovable: string | undefined;
	/** The expiry that the policy has already been asked about. */
	decidedExpiry: number | undefined;
	/** The `at` of the last request that was recorded in the session. */
	rememberedAt: number | undefined;

	begin(sent: Sent, rewrites: boolean): void {
		// A fingerprint also fails on a changed setting, which says nothing about a request that we hold whole.
		if (!this.last?.payload) this.unprovable = undefined;
		this.before = this.last && { ...this.last, edited: this.last.edited || rewrites };
		this.last = sent;
	}

	end(reachedProvider: boolean): void {
		if (!reachedProvider) this.last = this.before;
		this.before = undefined;
	}

	markEdited(): void {
		for (const sent of [this.last, this.before]) if (sent) sent.edited = true;
	}

	/** The last request, if the next one to this model would extend it. */
	prefixFor({ key }: Profile): Sent | undefined {
		return this.last?.model === key && !this.last.edited ? this.last : undefined;
	}

	/** Undefined when nothing is believed to be cached for this model. */
	clock(profile: Profile): CacheClock | undefined {
		const sent = this.prefixFor(profile);
		if (!sent?.used) return undefined;
		const lifetime = lifetimeOf(profile, sent.reportedTier ?? sent.tier, sent.reportedTier !== undefined);
		const ms = lifetime.seconds * 1000;
		const margin = Math.min(Math.max(ms * (1 - ACT_AT_SHARE), LEAST_MARGIN_MS), ms / 2);
		const expiresAt = sent.at + Math.round(ms);
		return { lifetime, coolsAt: Math.round(expiresAt - margin), lateAt: expiresAt - margin / 2, expiresAt };
	}

	isAlive(profile: Profile): boolean {
		return Date.now() < (this.clock(profile)?.expiresAt ?? 0);
	}

	/** The tokens of a context of this size: the provider's own count for the last request, and an estimate of the rest. */
	estimate(profile: Profile, chars: number): number {
		const sent = this.prefixFor(profile);
		return sent && chars >= sent.chars ? sent.tokens + toTokens(profile, chars - sent.chars) : toTokens(profile, chars);
	}
}
