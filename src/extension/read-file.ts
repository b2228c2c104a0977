import { readFileSync, statSync } from "node:fs";

/** A file's text, to compare with what the model was shown. Undefined when it cannot be read. */
export function readFile(path: string): string | undefined {
	try {
		// Reading a pipe or a device could block Pi for good.
		return statSync(path).isFile() ? readFileSync(path, "utf8") : undefined;
	} catch {
		return undefined;
	}
}
