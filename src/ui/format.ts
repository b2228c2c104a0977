/** Numbers as people read them. */
import type { Unit } from "../machine/index.ts";

/** Enough to recognize what was typed, a path included. */
export const ECHO_CHARS = 80;

export function tokens(count: number): string {
	if (count < 999.5) return String(Math.round(count));
	if (count < 9950) return `${(count / 1e3).toFixed(1)}k`;
	return count < 999_500 ? `${Math.round(count / 1e3)}k` : `${(count / 1e6).toFixed(1)}M`;
}

/** Cards and records from before there were units have dollars or tokens. */
export function unitOf({ unit, priced = true }: { unit?: Unit; priced?: boolean }): Unit {
	return unit ?? (priced ? "usd" : "tokens");
}

export function tokensOf(count: number, window: number): string {
	return `${tokens(count)}${Number.isFinite(window) ? ` of ${tokens(window)}` : ""} tokens`;
}

export function amount(cost: number, unit: Unit): string {
	return figure(cost, unit) + caveatOf(unit);
}

/** An amount without its caveat, for where that is said once for several. */
export function figure(cost: number, unit: Unit): string {
	if (unit === "tokens") return `${tokens(cost)} tokens`;
	return unit === "seconds" ? wait(cost) : dollars(cost);
}

/** Nobody on a plan pays these dollars. */
export function caveatOf(unit: Unit): string {
	return unit === "quota" ? " at API prices" : "";
}

/** Finer than `duration`, because waits are compared with each other. */
function wait(seconds: number): string {
	if (seconds > 0 && seconds < 0.05) return "<0.1s";
	if (seconds > 0 && seconds < 9.95) return `${seconds.toFixed(1)}s`;
	const whole = Math.round(seconds);
	return whole < 60 || whole >= 3600 || whole % 60 === 0
		? duration(whole)
		: `${Math.floor(whole / 60)}m ${whole % 60}s`;
}

function dollars(cost: number): string {
	if (cost > 0 && cost < 0.00005) return "<$0.0001";
	// Two significant digits at least, or a comparison of small sums would show the same figure twice.
	return `$${cost.toFixed(cost === 0 || cost >= 0.0995 ? 2 : cost >= 0.00995 ? 3 : 4)}`;
}

/** Never rounds up to all or down to nothing. */
export function percent(share: number): string {
	const rounded = Math.round(share * 100);
	return `${share > 0 && share < 1 ? Math.min(Math.max(rounded, 1), 99) : rounded}%`;
}

export function duration(seconds: number): string {
	if (seconds < 59.5) return `${Math.round(seconds)}s`;
	const minutes = Math.round(seconds / 60);
	if (minutes < 60) return `${minutes}m`;
	const hours = Math.floor(minutes / 60);
	if (hours >= 48) return `${Math.round(hours / 24)}d`;
	return minutes % 60 === 0 ? `${hours}h` : `${hours}h ${minutes % 60}m`;
}

export function timeOfDay(at: number): string {
	return new Date(at).toTimeString().slice(0, "00:00:00".length);
}
