/** Numbers and times as the page writes them. */

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (value: number): string => whole.format(value);
export const shortCount = (value: number): string => short.format(value);
export const tokens = (value: number): string => `${count(value)} tokens`;
export const dollars = (value: number): string => `$${value.toFixed(value === 0 || Math.abs(value) >= 1 ? 2 : 4)}`;
/** Always to four places, because the alternatives of one step can be a hair apart. */
export const cost = (value: number, priced: boolean): string => (priced ? `$${value.toFixed(4)}` : tokens(value));

export const clock = (at: number): string => new Date(at).toLocaleTimeString(undefined, { hourCycle: "h23" });

export const dayAndTime = (at: number): string =>
	new Date(at).toLocaleString(undefined, {
		month: "short",
		day: "numeric",
		hour: "2-digit",
		minute: "2-digit",
		hourCycle: "h23",
	});

export function duration(seconds: number): string {
	const rounded = Math.round(seconds);
	return rounded < 60 ? `${rounded} s` : `${Math.floor(rounded / 60)} min ${rounded % 60} s`;
}

/** An event's facts or an effect's arguments. */
export const argumentsOf = ({ type, ...rest }: { type: string }): [string, unknown][] => Object.entries(rest);
