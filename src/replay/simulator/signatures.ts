/** Thinking signatures. They carry all that is needed to check them, so a session outlives its simulator. */
import { digest } from "./prefix.ts";

/** What a thinking block was written after. */
export interface Binding {
	/** The hash of the prompt, thinking and effort markers aside. */
	prefix: string;
	/** The id of the last thinking block that the model saw, or "". */
	previous: string;
}

interface Signed extends Binding {
	id: string;
	text: string;
}

const MARK = "sim.";
/** More thinking blocks than a few full contexts hold. */
const MAX_REMEMBERED = 20_000;

export function sign(text: string, { prefix, previous }: Binding): string {
	const body = `${MARK}${prefix}.${previous}.${digest(text)}`;
	return `${body}.${digest(body)}`;
}

export class SignatureChecker {
	#verified = new Map<string, Signed>();

	/** `foreign` is a signature from a real provider, as in a recorded session, which cannot be checked. */
	check(signature: string, text: string): Signed | "foreign" | "forged" | "edited" {
		const known = this.#verified.get(signature);
		if (known?.text === text) return known;
		if (!signature.startsWith(MARK)) return "foreign";
		const [, prefix = "", previous = "", , id = ""] = signature.split(".");
		if (digest(signature.slice(0, signature.lastIndexOf("."))) !== id) return "forged";
		if (sign(text, { prefix, previous }) !== signature) return "edited";
		if (this.#verified.size >= MAX_REMEMBERED) this.#verified.clear();
		const signed = { prefix, previous, id, text };
		this.#verified.set(signature, signed);
		return signed;
	}
}
