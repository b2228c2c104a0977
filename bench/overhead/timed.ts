/** The extension, for Pi's loader, with the time of each of its hooks published in milliseconds. */
import { channel } from "node:diagnostics_channel";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Surround } from "../../src/extension/neighbours.ts";
import thermos, { loadExtension } from "../../src/index.ts";

type Hook = (...args: unknown[]) => unknown;

const spent = channel("thermos:hook");

function timed(hook: Hook): Hook {
	return (...args) => {
		const start = performance.now();
		const stop = (): void => spent.publish(performance.now() - start);
		const result = hook(...args);
		if (result instanceof Promise) return result.finally(stop);
		stop();
		return result;
	};
}

// The steps round other extensions' hooks do not go through `pi.on`.
const { Neighbours } = await loadExtension();
const { surround } = Neighbours.prototype;
Neighbours.prototype.surround = function (steps: Surround): boolean {
	const timedSteps = Object.fromEntries(Object.entries(steps).map(([name, step]) => [name, timed(step)]));
	return surround.call(this, { ...steps, ...timedSteps });
};

export default function timedThermos(pi: ExtensionAPI): Promise<void> {
	const on = (name: string, hook: Hook): unknown => (pi.on as Hook)(name, timed(hook));
	return thermos({ ...pi, on } as ExtensionAPI);
}
