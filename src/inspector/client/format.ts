/** Numbers, times and names as the page writes them. */
import type { Unit } from "../../machine/index.ts";

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const TIME = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
const dates = (options: Intl.DateTimeFormatOptions): ((at: number) => string) =>
	new Intl.DateTimeFormat(undefined, options).format;

export const capitalized = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

export const count = (value: number): string => whole.format(value);
export const shortCount = (value: number): string => short.format(value);
export const tokens = (value: number): string => `${count(value)} tokens`;

/** Cents, or two significant digits of a smaller sum. */
function dollars(value: number): string {
	const size = Math.abs(value);
	if (size > 0 && size < 0.00005) return "<$0.0001";
	return `$${value.toFixed(size === 0 || size >= 0.0995 ? 2 : size >= 0.00995 ? 3 : 4)}`;
}

export function duration(seconds: number): string {
	const rounded = Math.round(seconds);
	return rounded < 60 ? `${rounded} s` : `${Math.floor(rounded / 60)} min ${rounded % 60} s`;
}

export function amount(value: number, unit: Unit): string {
	if (unit === "tokens") return tokens(value);
	if (unit === "seconds") return duration(value);
	return unit === "quota" ? `${dollars(value)} of quota` : dollars(value);
}

/** Empty for nothing. Units are never added to each other. */
export function amounts(byUnit: Partial<Record<Unit, number>>): string {
	return Object.entries(byUnit)
		.flatMap(([unit, value]) => (value ? amount(value, unit as Unit) : []))
		.join(" and ");
}

/** For a chart's margin, where the lane names the unit. */
export function shortAmount(value: number, unit: Unit): string {
	if (unit === "seconds") return `${shortCount(value)} s`;
	return unit === "tokens" ? shortCount(value) : dollars(value);
}

export const clock = dates({ ...TIME, second: "2-digit" });
export const minute = dates(TIME);
export const day = dates({ month: "short", day: "numeric" });
export const dayAndTime = (at: number): string => `${day(at)}, ${minute(at)}`;

/** An event's facts or an effect's arguments. */
export const argumentsOf = ({ type, ...rest }: { type: string }): [string, unknown][] => Object.entries(rest);
