/** What Gemini refuses in a conversation: turns out of order, and calls without a valid signature. */
import type { Answer, Call } from "../dialect.ts";
import { findUnpaired } from "../pairing.ts";
import { type Block, HEAD } from "../prefix.ts";
import type { Position } from "../prompt.ts";
import { invalid } from "../rejection.ts";

const MARK = "sim.";
const BINDING_SINCE = 4;

export function validateOrder(blocks: Block[]): void {
	if (findUnpaired(blocks, { adjacent: true })) {
		throw invalid("Please ensure that function response turn comes immediately after a function call turn.");
	}
	const roles = new Map(blocks.filter(({ message }) => message !== HEAD).map(({ message, role }) => [message, role]));
	if (
		blocks.some(({ kind, message }) => kind === "tool_call" && (roles.get(message - 1) ?? "assistant") === "assistant")
	) {
		const rule = "function call turn comes immediately after a user turn or after a function response turn";
		throw invalid(`Please ensure that ${rule}.`);
	}
}

/** It names the prompt that the call answered. Pi sends back only a signature that is base64. */
export function signCall({ promptHash }: Answer): string {
	return btoa(MARK + promptHash);
}

/** In the current turn, the first call of each reply must come back with its signature. */
export function validateSignatures(positions: Position[], { model, switches }: Call): void {
	const binds = switches.bindsSignedCalls && Number(/gemini-(\d+)/.exec(model.id)?.[1] ?? Infinity) >= BINDING_SINCE;
	const start = turnStart(positions.map(({ block }) => block));
	let past = positions[start - 1];
	let checked: number | undefined;
	positions.slice(start).forEach((position) => {
		const { role, kind, message, name, detail } = position.block;
		if (role !== "assistant") past = position;
		if (kind !== "tool_call" || checked === message) return;
		checked = message;
		if (!detail) throw invalid(`Function call \`${name}\` is missing a thought_signature.`);
		const signature = Buffer.from(String(detail), "base64").toString();
		// Any other signature is a real provider's, or the one that Google documents for skipping the check.
		if (binds && signature.startsWith(MARK) && signature !== MARK + past?.hash) {
			throw invalid("Request contains an invalid argument.");
		}
	});
}

/** A turn starts after a user's text in a content of its own. Text beside a result starts none. */
function turnStart(blocks: Block[]): number {
	const withResults = new Set(blocks.filter(({ role }) => role === "tool").map(({ message }) => message));
	return (
		blocks.findLastIndex(({ role, kind, message }) => role === "user" && kind === "text" && !withResults.has(message)) +
		1
	);
}
