/** Figures as text, the same in the verdict and in the tables below it. */

/** The first row is the heading, and the first column names the rows. */
export type Table = string[][];

export const whole = (number: number): string => Math.round(number).toLocaleString("en-US");
export const dollars = (amount: number): string =>
	amount > 0 && amount < 0.005 ? "under $0.01" : `$${amount.toFixed(2)}`;
export const seconds = (ms: number): string => (ms > 0 && ms < 500 ? "under 1 s" : `${whole(ms / 1000)} s`);

export function percent(share: number): string {
	if (share > 0 && share < 0.0005) return "under 0.1%";
	return `${(share * 100).toFixed(share === 0 || share >= 0.0995 ? 0 : 1)}%`;
}

export function counted(number: number, one: string, many = `${one}s`): string {
	return `${whole(number)} ${number === 1 ? one : many}`;
}

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Keeps a file's name or content from steering the terminal. */
export function printable(text: string): string {
	return text.replace(/\p{Cc}/gu, "\uFFFD");
}

export function plainText(table: Table): string {
	const width = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0));
	const pad = (cell: string, column: number): string =>
		column === 0 ? cell.padEnd(width(0)) : cell.padStart(width(column));
	return table.map((row) => printable(row.map(pad).join("  ").trimEnd())).join("\n");
}
