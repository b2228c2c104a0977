/** JSON that people write by hand, and the limit on any JSON that we read. */
import { createRequire } from "node:module";

/** Session entries nest about ten deep; thousands would overflow the stack of whatever walks them. */
export const MAX_NESTING = 200;
export const TOO_DEEP = `nested more than ${MAX_NESTING} levels deep`;

/**
 * Throws at the first mistake, with its line, which `JSON.parse` mostly leaves out.
 * `relaxed` is the dialect of Pi's models.json: line comments and trailing commas, but no block comments.
 */
export function checkSyntax(json: string, { relaxed = false } = {}): void {
	// Loaded here, so that sound settings do not wait for it at Pi's start.
	const { printParseErrorCode, visit }: typeof import("jsonc-parser") = createRequire(import.meta.url)("jsonc-parser");
	const fail = (line: number, cause: string): never => {
		throw new Error(`line ${line + 1}: ${cause}`);
	};
	const open = (_offset: number, _length: number, line: number, _column: number, path: () => unknown[]): void => {
		if (path().length >= MAX_NESTING) fail(line, TOO_DEEP);
	};
	visit(
		json,
		{
			onObjectBegin: open,
			onArrayBegin: open,
			onError: (code, _offset, _length, line) => fail(line, inWords(printParseErrorCode(code))),
			onComment(offset, _length, line) {
				if (!relaxed) fail(line, "this file cannot have comments");
				if (json.startsWith("/*", offset)) fail(line, "Pi reads only // comments");
			},
		},
		{ allowTrailingComma: relaxed },
	);
}

function inWords(errorCode: string): string {
	return errorCode.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
}
