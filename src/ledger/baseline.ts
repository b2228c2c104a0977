/**
 * The session's twin: the same conversation in Pi alone. It is told what really happened, in order, and works out
 * what each request would have cost there. docs/commands.md states the method.
 */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { serializedChars } from "../context/pi-estimate.ts";
import { sizeOf } from "../context/view.ts";
import { lifetimeOf, type Profile, promptTokens, toTokens } from "../extension/profile.ts";
import type { TokenUsage } from "../machine/index.ts";
import type { Tier } from "../providers/index.ts";
import { piKeptChars, piTier, piWarming, priceOf } from "./plain-pi.ts";

export interface Request {
	profile: Profile;
	at: number;
	usage: TokenUsage;
	tier: Tier;
	/** It is the first on a context that we shrank. */
	shrunk: boolean;
	/** The run goes on after its reply. */
	inRun: boolean;
}

/** What happened between two requests. */
class Pause {
	/** We were on, so Pi's real warmer was not in charge. */
	ours = false;
	/** We touched the cache. */
	helped = false;
	/** We shrank the context for a request that the twin never made. */
	shrunk = false;
	/** By Pi's real warmer. */
	refreshes = 0;
	/** Of the messages that the twin has too. */
	addedChars = 0;
	/** The twin's size after a compaction of its own. */
	compactedTo: number | undefined;
	/** Pi really compacted, so both contexts are the same again. */
	levelled = false;
}

export class Baseline {
	/** How many more tokens its context holds than the real one. */
	extra = 0;
	thinking = true;
	/** Of the newest real summary. The billed output is longer, because it includes thinking. */
	summaryChars: number | undefined;
	pause = new Pause();
	/** The twin's last request, and the size of the real one. */
	#last: (Request & { size: number; realSize: number }) | undefined;
	readonly #chars = { fixed: 0, messages: 0, serialized: 0 };

	add(message: AgentMessage): void {
		const chars = sizeOf(message);
		this.pause.addedChars += chars;
		if (message.role === "system") this.#chars.fixed += chars;
		else {
			this.#chars.messages += chars;
			this.#chars.serialized += serializedChars([message]);
		}
	}

	/** A request that the twin never makes still keeps the real cache warm. */
	skip({ usage, shrunk }: Request): void {
		if (this.#last) this.#last.realSize = promptTokens(usage);
		this.pause.shrunk ||= shrunk;
	}

	/** Returns what the twin pays for this request and for the pause before it. */
	request(real: Request): number {
		const { profile, usage } = real;
		const warming = this.warmUntil(real.at);
		const overflows = profile.autoCompaction && this.#sizeNow(profile) > profile.ceiling;
		const compaction = overflows && this.extra > 0 && !this.pause.levelled ? this.compact(profile) : 0;

		const realSize = promptTokens(usage);
		const parted = real.shrunk || this.pause.shrunk || this.pause.compactedTo !== undefined;
		const size = this.pause.levelled ? realSize : parted ? this.#sizeNow(profile) : realSize + this.extra;
		const cacheRead = Math.min(Math.max(this.#cached(real, warming.ms), 0), size);
		// An automatic cache reports no writes.
		const input = usage.cacheWrite > 0 ? Math.min(usage.input, size - cacheRead) : size - cacheRead;
		const twins = { input, output: usage.output, cacheRead, cacheWrite: size - cacheRead - input };

		this.extra = size - realSize;
		this.#last = { ...real, size, realSize };
		this.pause = new Pause();
		return warming.cost + compaction + priceOf(profile, twins, piTier(profile, real.tier));
	}

	/** What Pi's warmer spends from the last request until then, and how much longer that keeps the cache. */
	warmUntil(at: number): { cost: number; ms: number } {
		if (!this.#last) return { cost: 0, ms: 0 };
		const { profile, size, inRun, tier } = this.#last;
		const wereOn = this.pause.ours || tier !== piTier(profile, tier);
		const gap = { ms: at - this.#last.at, inRun, thinking: this.thinking };
		const { refreshes, ms } = wereOn ? piWarming(profile, size, gap) : { refreshes: this.pause.refreshes, ms: 0 };
		return { cost: refreshes * priceOf(profile, { cacheRead: size, output: 1 }), ms };
	}

	/** Returns what Pi's compaction costs the twin now. */
	compact(profile: Profile): number {
		const { fixed, messages, serialized } = this.#chars;
		const kept = toTokens(profile, fixed + piKeptChars(profile));
		const replaced = this.#sizeNow(profile) - kept;
		if (replaced <= 0) return 0;
		const output = profile.learned.summaryTokens;
		this.pause.compactedTo = kept + (this.summaryChars ? toTokens(profile, this.summaryChars) : output);
		this.pause.addedChars = 0;
		return priceOf(profile, { input: (replaced * serialized) / messages, output });
	}

	#sizeNow(profile: Profile): number {
		return (this.pause.compactedTo ?? this.#last?.size ?? 0) + toTokens(profile, this.pause.addedChars);
	}

	/** The twin has the real request's luck with the cache, except where we made the difference. */
	#cached({ profile, at, usage, shrunk }: Request, warmedMs: number): number {
		const last = this.#last;
		if (last?.profile.key !== profile.key || this.pause.levelled) return usage.cacheRead;
		if (this.pause.compactedTo !== undefined) return Math.min(usage.cacheRead, toTokens(profile, this.#chars.fixed));

		const tier = piTier(profile, last.tier);
		const alive = at - last.at < warmedMs + 1000 * lifetimeOf(profile, tier, true).seconds;
		const hit = !shrunk && usage.cacheRead >= last.realSize / 2;
		if (hit) {
			const owedToUs = !alive && (this.pause.helped || tier !== last.tier);
			return owedToUs ? 0 : last.size - (last.realSize - usage.cacheRead);
		}
		const caches = last.usage.cacheRead + last.usage.cacheWrite > 0;
		if (alive) return caches && (shrunk || warmedMs > 0) ? last.size : usage.cacheRead;
		return this.pause.helped || tier !== last.tier ? 0 : usage.cacheRead;
	}
}
