/**
 * Pi clones its whole context before each request, and `structuredClone` copies every character of it. Strings cannot
 * change, so a replay shares them, which gives the same requests in far less time.
 */
const realClone = structuredClone;

function cloned(value: unknown): unknown {
	if (typeof value !== "object" || value === null) return typeof value === "function" ? realClone(value) : value;
	if (Array.isArray(value)) return value.map(cloned);
	if (Object.getPrototypeOf(value) !== Object.prototype) return realClone(value);
	const copy: Record<string, unknown> = { ...value };
	for (const key in copy) if (typeof copy[key] !== "string") copy[key] = cloned(copy[key]);
	return copy;
}

/** Only for data without cycles, as all in a session file is. Returns the function that puts the real one back. */
export function shareStringsInClones(): () => void {
	globalThis.structuredClone = cloned as typeof structuredClone;
	return () => {
		globalThis.structuredClone = realClone;
	};
}
