/** Turns a request's blocks into what the model sees: thinking checked, tokens counted, prefixes named. */
import { type Block, PrefixHasher } from "./prefix.ts";
import type { Rejection } from "./rejection.ts";
import { type Binding, SignatureChecker } from "./signatures.ts";
import type { Item, Switches } from "./types.ts";

export type ThinkingFlaw = "forged" | "edited" | "mismatch";

export interface ThinkingRule {
	/** Older models forget their thinking at each new user prompt. */
	currentTurnOnly: boolean;
	/** What happens to thinking whose prefix has changed. */
	onMismatch: "keep" | "drop" | "reject";
	/** Absent where the provider does not sign thinking. */
	reject?: (flaw: ThinkingFlaw, block: Block) => Rejection;
}

export interface Position {
	block: Block;
	/** Names the prefix that ends here. */
	hash: string;
	/** Tokens up to and including this block. */
	end: number;
}

export interface Prompt {
	positions: Position[];
	items: Item[];
	tokens: number;
	dropped: Block[];
	/** What new thinking is bound to. */
	binding: Binding;
	/** The first block for which the provider refuses the request. */
	rejection?: Rejection;
}

export function countTokens(text: string, { charsPerToken }: Switches): number {
	return Math.ceil(text.length / charsPerToken);
}

export class PromptReader {
	#hasher = new PrefixHasher();
	#signatures = new SignatureChecker();

	read(
		blocks: Block[],
		rule: ThinkingRule,
		switches: Switches,
		checkpointTokens: (encrypted: string) => number,
	): Prompt {
		const prompt: Prompt = { positions: [], items: [], tokens: 0, dropped: [], binding: { prefix: "", previous: "" } };
		const turnStart = rule.currentTurnOnly ? blocks.findLastIndex((block) => block.role === "user") : -1;
		let prefix = "";
		blocks.forEach((block, index) => {
			const { role, kind, callId, name, images = 0 } = block;
			if (kind === "thinking" && (index < turnStart || !this.#admit(block, rule, prompt))) return;
			const { text, hash, block: known } = this.#hasher.extend(prefix, block);
			// The hasher knows its own copy by identity, which saves comparing the text twice.
			if (rule.reject) this.#bind(known, prompt.binding);
			prefix = hash;

			let tokens = images * switches.imageTokens;
			if (kind === "checkpoint") tokens += checkpointTokens(text);
			else if (kind !== "effort") tokens += countTokens(text, switches);
			prompt.tokens += tokens;
			prompt.items.push({ role, kind, text, callId, name, images, tokens });
			prompt.positions.push({ block, hash, end: prompt.tokens });
		});
		return prompt;
	}

	#bind(block: Block, binding: Binding): void {
		if (block.kind === "thinking" || block.kind === "effort") return;
		binding.prefix = this.#hasher.extend(binding.prefix, block).hash;
	}

	/** Whether the model gets to see a thinking block. */
	#admit(block: Block, rule: ThinkingRule, prompt: Prompt): boolean {
		if (!rule.reject) return true;
		const signed = this.#signatures.check(block.signature ?? "", block.text);
		if (signed === "foreign") return true;
		if (typeof signed === "string") {
			prompt.rejection ??= rule.reject(signed, block);
			return true;
		}
		const { binding } = prompt;
		// Thinking may be removed from the front of a conversation, but not from its middle.
		const follows = binding.previous === "" || binding.previous === signed.previous;
		if (rule.onMismatch === "keep" || (follows && signed.prefix === binding.prefix)) {
			binding.previous = signed.id;
			return true;
		}
		if (rule.onMismatch === "reject") prompt.rejection ??= rule.reject("mismatch", block);
		else prompt.dropped.push(block);
		return false;
	}
}
