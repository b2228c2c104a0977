/** Cycles among files. `imports` gives, for each file, the files that it imports. */
export function cyclesIn(imports: ReadonlyMap<string, readonly string[]>): string[][] {
	const cycles: string[][] = [];
	const done = new Set<string>();

	function visit(file: string, trail: string[]): void {
		if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file]);
		else if (!done.has(file)) {
			for (const imported of new Set(imports.get(file))) visit(imported, [...trail, file]);
			done.add(file);
		}
	}

	for (const file of imports.keys()) visit(file, []);
	return cycles;
}
