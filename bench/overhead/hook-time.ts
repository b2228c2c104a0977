/** The CPU time that Pi spends calling its extensions, measured from outside them. */
import { type AgentSession, ExtensionRunner } from "@earendil-works/pi-coding-agent";

let open = 0;
let openedAt = 0;
let spentMs = 0;

function threadMs(): number {
	const { user, system } = process.threadCpuUsage();
	return (user + system) / 1000;
}

/** One call may lie inside another, and then counts once. */
function time(owner: object, name: string): void {
	const method = Reflect.get(owner, name);
	const close = (): void => {
		if (--open === 0) spentMs += threadMs() - openedAt;
	};
	Reflect.set(owner, name, function (this: unknown, ...args: unknown[]) {
		if (open++ === 0) openedAt = threadMs();
		const result = method.apply(this, args);
		if (result instanceof Promise) return result.finally(close);
		close();
		return result;
	});
}

function untimed<Argument, Result>(work: (argument: Argument) => Result): (argument: Argument) => Result {
	return (argument) => {
		const startedAt = threadMs();
		const result = work(argument);
		spentMs -= threadMs() - startedAt;
		return result;
	};
}

/** Before Pi starts. */
export function timeRunners(): void {
	const { prototype } = ExtensionRunner;
	const { emitBoundary } = prototype;
	// Pi walks the whole branch for any handler of a turn's end. That shows in the process's time, and is no hook's.
	prototype.emitBoundary = function (event, buildContext) {
		return emitBoundary.call(this, event, untimed(buildContext));
	};
	for (const name of Object.getOwnPropertyNames(prototype)) if (name.startsWith("emit")) time(prototype, name);
}

/** An extension may put its own steps round the runner's two methods for a request, so their callers are timed too. */
export function timeRequests({ agent }: AgentSession): void {
	time(agent, "transformContext");
	time(agent, "onPayload");
}

/** The milliseconds since the last call. */
export function takeHookMs(): number {
	const ms = spentMs;
	spentMs = 0;
	return ms;
}
