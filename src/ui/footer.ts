/** The cache's countdown in Pi's footer. */
import { type CacheClock, cachedRequest, clockOf, isAlive } from "../engine/cache.ts";
import { nextRequest } from "../engine/next-request.ts";
import { hasModel, isOn, type Scene } from "../engine/scene.ts";
import { muted, NO_COLOR, type Phrase, paintPhrases, type Span, separator, span } from "./panel.ts";
import type { Session } from "./session.ts";
import { burdenOf } from "./words.ts";

const STATUS_KEY = "thermos";
const SECOND = 1000;
const MINUTE = 60 * SECOND;

interface Reading {
	phrases: Phrase[];
	/** When time alone changes the text. */
	changesAt?: number;
}

/** The cache's clock while it runs. The statechart hears of an expiry only when its own timer fires. */
export function runningClock(scene: Scene): CacheClock | undefined {
	const clock = scene.position.cache !== "cold" && hasModel(scene) ? clockOf(scene) : undefined;
	return clock && scene.now < clock.expiresAt ? clock : undefined;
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

function workSign({ position: { work }, state: { foldWanted } }: Scene): Span | undefined {
	if (work.startsWith("compacting")) return span("accent", "writing a summary…");
	if (work === "holding") return muted("summary ready");
	return foldWanted ? muted("the next message folds") : undefined;
}

/** Pricing a message reads the whole context, so it is done only while the user could send one. */
function uncached(scene: Scene): string | undefined {
	if (!hasModel(scene) || !scene.state.cache.last?.used) return undefined;
	const what = cachedRequest(scene) && !isAlive(scene) ? "cache expired" : "not cached";
	if (scene.state.activity.running) return what;
	return `${what}; the next message ${burdenOf(nextRequest(scene), scene.profile.tariff.unit)}`;
}

function read(scene: Scene, ticking: boolean): Reading {
	if (!isOn(scene))
		return { phrases: [span("dim", `thermos ${scene.position.work === "off.user" ? "off" : "paused"}`)] };
	const sign = workSign(scene);
	const clock = runningClock(scene);
	if (!clock) {
		const text = uncached(scene);
		return { phrases: [text && span("dim", `${ticking ? "○ " : ""}${text}`), sign] };
	}
	if (!ticking) return { phrases: [scene.position.cache === "warm" ? "context cached" : "cache expires soon", sign] };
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
		// An error of the footer's own would otherwise call it again.
		session.log.subscribe(({ kind }) => kind !== "error" && this.updateSoon());
		this.updateSoon();
	}

	/** A step is logged before it is carried out, so the footer looks once the hook is done. */
	updateSoon(): void {
		if (this.#due) return;
		this.#due = true;
		queueMicrotask(() => {
			this.#due = false;
			this.#update();
		});
	}

	#update(): void {
		const session = this.#session;
		clearTimeout(this.#timer);
		if (session.closed) return;
		try {
			const ticking = session.ctx.mode === "tui";
			const { phrases, changesAt } = read(session.scene(), ticking);
			const paint = ticking ? session.ctx.ui.theme : NO_COLOR;
			this.#show(paintPhrases(phrases, paint).join(separator(paint)) || undefined);
			if (changesAt) this.#timer = setTimeout(() => this.#update(), changesAt - Date.now()).unref();
		} catch (error) {
			session.report(error);
		}
	}

	close(): void {
		clearTimeout(this.#timer);
		this.#show(undefined);
	}

	#show(text: string | undefined): void {
		if (text !== this.#shown) this.#session.ctx.ui.setStatus(STATUS_KEY, text);
		this.#shown = text;
	}
}
