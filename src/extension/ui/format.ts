/** Numbers as people read them. */

export function tokens(count: number): string {
	const size = Math.abs(count);
	if (size < 999.5) return String(Math.round(count));
	if (size < 9950) return `${(count / 1e3).toFixed(1)}k`;
	return size < 999_500 ? `${Math.round(count / 1e3)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export function count(number: number, noun: string, plural = `${noun}s`): string {
	return `${number} ${number === 1 ? noun : plural}`;
}
