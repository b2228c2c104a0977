/**
 * A virtual clock: replaces the global timers and `Date`, so that hours of a session pass in milliseconds.
 * `setImmediate`, `performance.now`, `AbortSignal.timeout` and `node:timers/promises` stay real.
 */
import { tracingChannel } from "node:diagnostics_channel";
import { createClock } from "@sinonjs/fake-timers";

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
/** Real time after which work with no timer and no I/O left to wake it is called stuck. */
const STALL_MS = 20_000;
/** Node's names for real work that ends by itself. */
const REAL_WORK = new Set(["Immediate", "FSReqCallback", "FSReqPromise", "CloseReq", "ProcessWrap"]);

const real = { setTimeout, clearTimeout, setInterval, clearInterval, Date };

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

export function installClock(start: number = DEFAULT_START): Clock {
	if (globalThis.Date !== real.Date) throw new Error("A virtual clock is already installed");
	const fake = createClock(start);
	const imports = watchImports();
	const handles = new WeakMap<object, NodeJS.Timeout>();
	let settling: Promise<void> | undefined;

	/** Node's shortest delay is 1 ms. Only the handle knows whether its timer holds the process. */
	function starting(kind: "setTimeout" | "setInterval") {
		return (callback: () => void, ms?: number, ...args: unknown[]): NodeJS.Timeout => {
			const handle = fake[kind](callback, Math.max(ms || 1, 1), ...args) as NodeJS.Timeout;
			handles.set(fake.timers?.get(Number(handle)) ?? {}, handle);
			return handle;
		};
	}

	/** A timer from before the clock was installed is a real one. */
	function clear(handle: NodeJS.Timeout | number | undefined): void {
		if (fake.timers?.has(Number(handle))) fake.clearTimeout(Number(handle));
		else real.clearTimeout(handle);
	}

	/** Fires the earliest timer that is due by `limit`. The library's own steps take no limit, so its version is pinned. */
	function step(limit: number): boolean {
		const next = fake.timerHeap?.peek();
		if (next?.callAt === undefined || next.callAt > limit) return false;
		// After a jump it is overdue, and time must not run backwards.
		next.callAt = Math.max(next.callAt, fake.now);
		fake.next();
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
		const until = fake.now + ms;
		do await settle();
		while (step(until));
		fake.now = Math.max(fake.now, until);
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
		setTimeout: starting("setTimeout"),
		setInterval: starting("setInterval"),
		clearTimeout: clear,
		clearInterval: clear,
		Date: fake.Date,
	});

	return {
		now: () => fake.now,
		settle,
		advance,
		run,
		jump: (ms) => {
			fake.now += ms;
		},
		timers: () => ({
			pending: fake.countTimers(),
			referenced: [...(fake.timers?.values() ?? [])].filter((timer) => handles.get(timer)?.hasRef()).length,
		}),
		uninstall: () => {
			imports.stop();
			Object.assign(globalThis, real);
		},
	};
}
