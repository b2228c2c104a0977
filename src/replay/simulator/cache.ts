/** The provider's prompt cache: which tokens of a request are read, written or neither. */
import type { WritePrices } from "./billing.ts";
import type { Block } from "./prefix.ts";
import type { Position } from "./prompt.ts";
import type { Lifetimes, SimUsage, Switches } from "./types.ts";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

interface BaseRule {
	/** Shorter prefixes are silently not cached. */
	minimum: number;
	lifetimes: Lifetimes;
	/** Absent where a write is billed and reported as plain input. */
	writePrices?: WritePrices;
	/** How often a warm prefix misses. Absent where the provider promises a hit. */
	missRate?: number;
}

export interface Breakpoint {
	position: Position;
	long: boolean;
	/** Where it looks for an earlier entry, longest prefix first. */
	lookback: Position[];
	/** It looks, but is past the provider's limit on writes. */
	readOnly?: boolean;
}

/** Entries exist only where a request put a breakpoint. */
export interface BreakpointRule extends BaseRule {
	/** In prompt order. */
	breakpoints: Breakpoint[];
	/** The settings that must match for an entry that ends with this block. */
	settings(block: Block): string;
}

/** Any prefix is cached, in whole intervals. */
export interface AutomaticRule extends BaseRule {
	interval: number;
	/** How much of a cached prefix a hit reads. Default: all. */
	hitShare?: number;
	/** The most that is cached. */
	maximum?: number;
	/** The end of a request, and the point where two requests part, are stored to the token. */
	exactEnds?: boolean;
	long: boolean;
	settings: string;
}

export type CacheRule = BreakpointRule | AutomaticRule;

export interface Visit {
	/** The account and model. */
	owner: string;
	at: number;
	/** When the response starts, and other requests can read what this one wrote. */
	readableAt: number;
	miss: boolean;
	downgrade: boolean;
	/** No entry outlives this, whatever its tier. */
	maxLifetimeMs: number;
	switches: Switches;
}

export type CacheUsage = Omit<SimUsage, "input" | "output">;

interface Entry {
	readableAt: number;
	expiresAt: number;
	long: boolean;
	/** What a hit here reads. */
	tokens: number;
}

type Shelf = Map<string, Entry>;

export class PromptCache {
	#shelves = new Map<string, Shelf>();
	#sweptAt = 0;

	visit(positions: Position[], rule: CacheRule, visit: Visit): CacheUsage {
		this.#sweep(visit.at);
		const usage =
			"breakpoints" in rule
				? this.#visitBreakpoints(positions, rule, visit)
				: this.#visitAutomatic(positions, rule, visit);
		return rule.writePrices ? usage : { ...usage, cacheWrite: 0, cacheWriteLong: 0 };
	}

	#visitBreakpoints(positions: Position[], rule: BreakpointRule, visit: Visit): CacheUsage {
		const shelfOf = (position: Position): Shelf => this.#shelf(visit, rule.settings(position.block));
		const entryAt = (position: Position): Entry | undefined => readable(shelfOf(position).get(position.hash), visit);
		const breakpoints = rule.breakpoints
			.filter(({ position }) => position.end >= rule.minimum)
			.map((breakpoint) => ({ ...breakpoint, long: breakpoint.long && !visit.downgrade }));

		const hits = breakpoints.flatMap(({ lookback, long }) => {
			const needsLong = long && visit.switches.tierUpgrade === "rewrite";
			const position = lookback.find((candidate) => {
				const entry = entryAt(candidate);
				return entry && (entry.long || !needsLong);
			});
			return position ? [position] : [];
		});
		const cacheRead = Math.max(0, ...hits.map(({ end }) => end));
		const renewed = visit.switches.renewsInnerEntries ? positions.filter(({ end }) => end <= cacheRead) : hits;
		for (const position of renewed) {
			const entry = entryAt(position);
			if (entry) renew(entry, rule, visit);
		}

		let end = cacheRead;
		let longEnd = cacheRead;
		for (const { position, long, readOnly } of breakpoints) {
			// A breakpoint inside the hit is not paid for, so it cannot buy the long tier.
			const paid = position.end > cacheRead;
			if (readOnly || (!paid && entryAt(position))) continue;
			store(shelfOf(position), position.hash, { long: long && paid, tokens: position.end }, rule, visit);
			if (paid) end = position.end;
			if (paid && long) longEnd = position.end;
		}
		return { cacheRead, cacheWrite: end - cacheRead, cacheWriteLong: longEnd - cacheRead };
	}

	#visitAutomatic(positions: Position[], rule: AutomaticRule, visit: Visit): CacheUsage {
		const shelf = this.#shelf(visit, rule.settings);
		const shared = positions.findLast(({ hash }) => readable(shelf.get(hash), visit));
		const hit = shared && shelf.get(shared.hash);
		const cacheRead = Math.floor((hit?.tokens ?? 0) * (rule.hitShare ?? 1));
		// The first write fixes the tier of a prefix and of all that extends it.
		const long = hit ? hit.long : rule.long && !visit.downgrade;

		let end = cacheRead;
		for (const position of positions) {
			const exact = rule.exactEnds && (position === shared || position === positions.at(-1));
			const whole = exact ? position.end : position.end - (position.end % rule.interval);
			const tokens = Math.min(whole, rule.maximum ?? whole);
			if (tokens < rule.minimum) continue;
			end = Math.max(end, tokens);
			const entry = readable(shelf.get(position.hash), visit);
			if (entry) {
				entry.tokens = Math.max(entry.tokens, tokens);
				renew(entry, rule, visit);
			} else store(shelf, position.hash, { long, tokens }, rule, visit);
		}
		return { cacheRead, cacheWrite: end - cacheRead, cacheWriteLong: long ? end - cacheRead : 0 };
	}

	#shelf({ owner }: Visit, settings: string): Shelf {
		const key = `${owner} ${settings}`;
		const shelf = this.#shelves.get(key) ?? new Map();
		this.#shelves.set(key, shelf);
		return shelf;
	}

	/** Forgets dead entries, seldom enough to cost nothing. */
	#sweep(now: number): void {
		if (now - this.#sweptAt < HOUR) return;
		this.#sweptAt = now;
		for (const [key, shelf] of this.#shelves) {
			for (const [hash, entry] of shelf) if (entry.expiresAt <= now) shelf.delete(hash);
			if (shelf.size === 0) this.#shelves.delete(key);
		}
	}
}

function readable(entry: Entry | undefined, { at, miss }: Visit): Entry | undefined {
	return entry && !miss && entry.readableAt <= at && at < entry.expiresAt ? entry : undefined;
}

function store(
	shelf: Shelf,
	hash: string,
	fields: Pick<Entry, "long" | "tokens">,
	rule: CacheRule,
	visit: Visit,
): void {
	const entry = { ...fields, readableAt: visit.readableAt, expiresAt: 0 };
	renew(entry, rule, visit);
	shelf.set(hash, entry);
}

function renew(entry: Entry, rule: CacheRule, { at, switches, maxLifetimeMs }: Visit): void {
	const tier = entry.long ? "longMs" : "shortMs";
	entry.expiresAt = Math.max(
		entry.expiresAt,
		at + (switches.lifetimes?.[tier] ?? Math.min(rule.lifetimes[tier], maxLifetimeMs)),
	);
}
