/** The cache's countdown in Pi's footer. */
import { type CacheClock, cachedRequest, clockOf, isAlive, keepsChanging } from "../session/cache.ts";
import { nextRequest, type Sight, sightOf } from "../session/preview.ts";
import { isOn, type State } from "../session/state.ts";
import { muted, NO_COLOR, type Phrase, paintPhrases, type Span, separator, span } from "./panel.ts";
import type { Session } from "./session.ts";
import { burdenOf, hasModel, switchOf } from "./words.ts";

const STATUS_KEY = "thermos";
const SECOND = 1000;
const MINUTE = 60 * SECOND;

interface Reading {
	phrases: Phrase[];
	/** When time alone changes the text. */
	changesAt?: number;
}

/** The cache's clock, while the next request can expect to read the context from it. */
export function runningClock({ state, world }: Sight): CacheClock | undefined {
	return state.position.cache === "cold" || keepsChanging(state) ? undefined : clockOf(state.cache, world.profile);
}

/** Whole minutes, and seconds only in the last one: a number that moves draws the eye. */
export function countdown({ expiresAt, coolsAt, lifetime }: CacheClock): {
	text: string;
	isLate: boolean;
	changesAt: number;
} {
	const now = Date.now();
	const unit = expiresAt - now > MINUTE ? MINUTE : SECOND;
	const units = Math.ceil((expiresAt - now) / unit);
	const tick = expiresAt - (units - 1) * unit;
	const text = `expires in ${lifetime.source === "estimated" ? "~" : ""}${units}${unit === MINUTE ? "m" : "s"}`;
	return { text, isLate: now >= coolsAt, changesAt: now >= coolsAt ? tick : Math.min(tick, coolsAt) };
}

function workSign({ position: { work }, wishes }: State): Span | undefined {
	if (work.startsWith("compacting")) return span("accent", "writing a summary…");
	if (work === "holding") return muted("summary ready");
	return wishes.some(({ type }) => type !== "pins") ? muted("the next request folds") : undefined;
}

/** Pricing a message weighs the whole context, so it is done only while the user could send one. */
function uncached(sight: Sight): string | undefined {
	const { state, world } = sight;
	if (!hasModel(world) || !state.cache.last?.used) return undefined;
	if (keepsChanging(state)) return "the cache keeps missing: /thermos misses";
	const what =
		cachedRequest(state.cache, world.profile) && !isAlive(state.cache, world) ? "cache expired" : "not cached";
	if (state.position.running) return what;
	return `${what}; the next message ${burdenOf(nextRequest(sight), world.profile.tariff.unit)}`;
}

function read(sight: Sight, ticking: boolean): Reading {
	const { state } = sight;
	if (!isOn(state)) return { phrases: [span("dim", `thermos ${switchOf(state)}`)] };
	const sign = workSign(state);
	const clock = runningClock(sight);
	if (!clock) {
		const text = uncached(sight);
		return { phrases: [text && span("dim", `${ticking ? "○ " : ""}${text}`), sign] };
	}
	if (!ticking) return { phrases: [state.position.cache === "warm" ? "context cached" : "cache expires soon", sign] };
	if (clock.expiresAt === Infinity) return { phrases: [[span("success", "● "), muted("context cached")], sign] };
	const { text, isLate, changesAt } = countdown(clock);
	const cache = isLate ? span("warning", `◐ cache ${text}`) : [span("success", "● "), muted(`cache ${text}`)];
	return { phrases: [cache, sign], changesAt };
}

/** An RPC client gets the states without the countdown, and a headless run gets nothing. */
export class Footer {
	readonly #session: Session;
	#shown: string | undefined;
	#timer: ReturnType<typeof setTimeout> | undefined;
	#due = false;

	constructor(session: Session) {
		this.#session = session;
		if (!session.ctx.hasUI) return;
		session.open.watchers.add(() => this.#updateSoon());
		this.#updateSoon();
	}

	/** One hook may bring several inputs, and the footer looks once after all of them. */
	#updateSoon(): void {
		if (this.#due) return;
		this.#due = true;
		queueMicrotask(() => {
			this.#due = false;
			this.#update();
		});
	}

	#update(): void {
		const session = this.#session;
		const { turn, cache, position } = session.open.state;
		// How long a request is cached for is settled only with its payload.
		const isUnsettled = position.turnOpen && !turn?.ended && !cache.last?.payload;
		clearTimeout(this.#timer);
		if (session.open.closed || isUnsettled) return;
		try {
			const ticking = session.mode === "tui";
			const { phrases, changesAt } = read(
				position.running ? sightOf(session.open.state, session.open.glance()) : session.look(),
				ticking,
			);
			const paint = ticking ? session.ctx.ui.theme : NO_COLOR;
			this.#show(paintPhrases(phrases, paint).join(separator(paint)) || undefined);
			if (changesAt) this.#timer = setTimeout(() => this.#update(), changesAt - Date.now()).unref();
		} catch (error) {
			session.open.report(error);
		}
	}

	close(): void {
		clearTimeout(this.#timer);
		try {
			this.#show(undefined);
		} catch {
			// The host has disposed of the session, and of its footer with it.
		}
	}

	#show(text: string | undefined): void {
		if (text !== this.#shown) this.#session.ctx.ui.setStatus(STATUS_KEY, text);
		this.#shown = text;
	}
}
