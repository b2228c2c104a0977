/**
 * A virtual clock: replaces the global timers and `Date`, so that hours of a session pass in milliseconds.
 * `setImmediate`, `performance.now`, `AbortSignal.timeout` and `node:timers/promises` stay real.
 */
import { tracingChannel } from "node:diagnostics_channel";

export interface Clock {
	now(): number;
	/** Waits, with time standing still, for promises, in-process streams, file I/O, module loads and child processes. */
	settle(): Promise<void>;
	/** Moves time forward timer by timer, settling before and after each. */
	advance(ms: number): Promise<void>;
	/** Moves time forward without firing timers, as a sleeping laptop does. They fire late, at the next step. */
	jump(ms: number): void;
	/** Moves time forward only as far as it takes for `work` to settle. */
	run<T>(work: Promise<T>): Promise<T>;
	/** How many timers are waiting, and how many of them would keep a process alive. */
	timers(): { pending: number; referenced: number };
	uninstall(): void;
}

/** Any fixed instant would do: it makes two runs give the same timestamps. */
const DEFAULT_START = Date.UTC(2026, 0, 5, 9);
/** Node turns a delay beyond a signed 32-bit integer into 1 ms. */
const MAX_DELAY_MS = 2 ** 31 - 1;
/** Real time after which work with no timer and no I/O left to wake it is called stuck. */
const STALL_MS = 20_000;
/** Node's names for real work that ends by itself. */
const REAL_WORK = new Set(["Immediate", "FSReqCallback", "FSReqPromise", "CloseReq", "ProcessWrap"]);

const real = { setTimeout, clearTimeout, setInterval, clearInterval, Date };

type Callback = (...args: unknown[]) => void;

class Timer {
	at = 0;
	referenced = true;
	readonly id: number;
	readonly fire: () => void;
	readonly refresh: () => Timer;

	constructor(id: number, fire: () => void, schedule: () => void) {
		this.id = id;
		this.fire = fire;
		this.refresh = () => {
			schedule();
			return this;
		};
	}
	ref(): this {
		this.referenced = true;
		return this;
	}
	unref(): this {
		this.referenced = false;
		return this;
	}
	hasRef(): boolean {
		return this.referenced;
	}
	[Symbol.toPrimitive](): number {
		return this.id;
	}
}

/** The `import()` calls that begin from now on and have not ended. Node lists them among no resources. */
function watchImports(): { pending: Set<unknown>; stop(): void } {
	const { start, asyncEnd } = tracingChannel("module.import");
	const pending = new Set<unknown>();
	const begin = (load: unknown): void => void pending.add(load);
	const end = (load: unknown): void => void pending.delete(load);
	start.subscribe(begin);
	asyncEnd.subscribe(end);
	return {
		pending,
		stop() {
			start.unsubscribe(begin);
			asyncEnd.unsubscribe(end);
		},
	};
}

async function drainRealWork(imports: ReadonlySet<unknown>): Promise<void> {
	// Two quiet turns in a row, because finished I/O reaches its callback one turn later.
	for (let quiet = 0, turns = 0; quiet < 2; turns++) {
		// Slow work is waited for asleep, not spinning.
		await new Promise((resolve) => (turns < 50 ? setImmediate(resolve) : real.setTimeout(resolve, 1)));
		const isBusy = imports.size > 0 || process.getActiveResourcesInfo().some((name) => REAL_WORK.has(name));
		quiet = isBusy ? 0 : quiet + 1;
	}
}

function virtualDate(now: () => number): DateConstructor {
	return new Proxy(real.Date, {
		construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [now()], subclass),
		get: (target, key) => (key === "now" ? now : Reflect.get(target, key)),
	});
}

export function installClock(start: number = DEFAULT_START): Clock {
	if (globalThis.Date !== real.Date) throw new Error("A virtual clock is already installed");
	const waiting = new Map<number, Timer>();
	const imports = watchImports();
	let now = start;
	let lastId = 0;
	let settling: Promise<void> | undefined;

	function add(repeats: boolean, callback: Callback, ms: number | undefined, args: unknown[]): Timer {
		const delay = ms !== undefined && ms >= 1 && ms <= MAX_DELAY_MS ? Math.trunc(ms) : 1;
		const schedule = (): void => {
			timer.at = now + delay;
			waiting.set(timer.id, timer);
		};
		const fire = (): void => {
			if (repeats) schedule();
			else waiting.delete(timer.id);
			callback(...args);
		};
		const timer = new Timer(++lastId, fire, schedule);
		return timer.refresh();
	}

	function clear(timer: Timer | NodeJS.Timeout | number | undefined): void {
		if (timer instanceof Timer || typeof timer === "number") waiting.delete(Number(timer));
		else real.clearTimeout(timer);
	}

	/** Fires the earliest timer that is due by `limit`, the oldest first among equals. */
	function step(limit: number): boolean {
		let next: Timer | undefined;
		for (const timer of waiting.values()) if (timer.at <= limit && (!next || timer.at < next.at)) next = timer;
		if (!next) return false;
		now = Math.max(now, next.at);
		next.fire();
		return true;
	}

	// Callers share one wait: two would each take the other's `setImmediate` for work.
	function settle(): Promise<void> {
		settling ??= drainRealWork(imports.pending).finally(() => {
			settling = undefined;
		});
		return settling;
	}

	async function advance(ms: number): Promise<void> {
		const until = now + ms;
		do await settle();
		while (step(until));
		now = Math.max(now, until);
	}

	async function run<T>(work: Promise<T>): Promise<T> {
		let done = false;
		const finish = (): void => {
			done = true;
		};
		work.then(finish, finish);
		let lastProgress = performance.now();
		for (await settle(); !done; await settle()) {
			if (step(Number.POSITIVE_INFINITY)) lastProgress = performance.now();
			else if (performance.now() - lastProgress > STALL_MS)
				throw new Error("Stuck: no timer or I/O is left to wait for");
			else await new Promise((resolve) => real.setTimeout(resolve, 1));
		}
		return work;
	}

	Object.assign(globalThis, {
		setTimeout: (callback: Callback, ms?: number, ...args: unknown[]) => add(false, callback, ms, args),
		setInterval: (callback: Callback, ms?: number, ...args: unknown[]) => add(true, callback, ms, args),
		clearTimeout: clear,
		clearInterval: clear,
		Date: virtualDate(() => now),
	});

	return {
		now: () => now,
		settle,
		advance,
		run,
		jump: (ms) => {
			now += ms;
		},
		timers: () => ({
			pending: waiting.size,
			referenced: [...waiting.values()].filter((timer) => timer.referenced).length,
		}),
		uninstall: () => {
			imports.stop();
			Object.assign(globalThis, real);
		},
	};
}
