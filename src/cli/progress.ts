const BAR_WIDTH = 30;
/** A log gets a line for each tenth of the work, where a terminal gets one line that is redrawn. */
const LOG_STEPS = 10;

/** Draws a progress bar on stderr. Returns the function that adds finished work. */
export function showProgress(total: number): (amount: number) => void {
	const { stderr } = process;
	let done = 0;
	let logged = 0;
	function add(amount: number): void {
		done += amount;
		const share = done / total;
		const bar = `Replaying [${"#".repeat(share * BAR_WIDTH).padEnd(BAR_WIDTH, "-")}] ${Math.floor(share * 100)}%`;
		const step = Math.floor(share * LOG_STEPS);
		if (stderr.isTTY) stderr.write(`\r${bar}${done === total ? "\n" : ""}`);
		else if (step > logged) stderr.write(`${bar}\n`);
		logged = step;
	}
	if (total > 0) add(0);
	return add;
}
