/** Turns a request's blocks into what the model sees: thinking checked, tokens counted, prefixes named. */
import { type Block, HEAD, type Link, PrefixHasher } from "./prefix.ts";
import type { Rejection } from "./rejection.ts";
import { type Binding, SignatureChecker } from "./signatures.ts";
import { countTokens } from "./tokens.ts";
import type { Item, Switches } from "./types.ts";

export type ThinkingFlaw = "forged" | "edited" | "mismatch";

export interface ThinkingRule {
	/** Older models forget their thinking at each new user prompt. */
	currentTurnOnly: boolean;
	/** What happens to thinking whose prefix has changed. */
	onMismatch: "keep" | "drop" | "reject";
	/** Thinking stays valid behind a checkpoint that stands for exactly what came before it. */
	survivesCheckpoint?: boolean;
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
	/** The binding's prefix at the end of the tools and system text. */
	head: string;
	/** The first block for which the provider refuses the request. */
	rejection?: Rejection;
}

/** The prompt that a checkpoint was made from. */
export interface Summarized extends Pick<Prompt, "head">, Pick<Binding, "prefix"> {
	/** The size of the checkpoint. */
	tokens: number;
	endsWithReply: boolean;
}

export class PromptReader {
	#hasher = new PrefixHasher();
	#signatures = new SignatureChecker();

	read(
		blocks: Block[],
		rule: ThinkingRule,
		switches: Switches,
		findCheckpoint: (encrypted: string) => Summarized | undefined,
	): Prompt {
		const prompt: Prompt = {
			positions: [],
			items: [],
			tokens: 0,
			dropped: [],
			head: "",
			binding: { prefix: "", previous: "" },
		};
		const turnStart = rule.currentTurnOnly ? blocks.findLastIndex((block) => block.role === "user") : -1;
		let prefix = "";
		blocks.forEach((block, index) => {
			const { role, kind, callId, name, images = 0 } = block;
			if (kind === "thinking" && (index < turnStart || !this.#admit(block, rule, prompt))) return;
			const link = this.#hasher.extend(prefix, block);
			const { text, hash, block: known } = link;
			const summarized = kind === "checkpoint" ? findCheckpoint(text) : undefined;
			if (summarized && rule.survivesCheckpoint && continues(summarized, prompt.binding, blocks[index + 1])) {
				prompt.binding.prefix = summarized.prefix;
			} else if (rule.reject) {
				// The hasher knows its own copy by identity, which saves comparing the text twice.
				this.#bind(known, prompt.binding);
			}
			if (block.message === HEAD) prompt.head = prompt.binding.prefix;
			prefix = hash;

			let tokens = images * switches.imageTokens;
			if (kind === "checkpoint") tokens += summarized?.tokens ?? 0;
			else if (kind !== "effort") tokens += tokensOf(link, switches);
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

/** Counting by script reads the whole text, so it is done once. */
function tokensOf(link: Link, switches: Switches): number {
	if (link.counted?.under !== switches) link.counted = { under: switches, tokens: countTokens(link.text, switches) };
	return link.counted.tokens;
}

/** The tools and system text are unchanged, and the other party speaks next. */
function continues({ head, endsWithReply }: Summarized, { prefix }: Binding, next: Block | undefined): boolean {
	return head === prefix && next?.role !== "system" && (next?.role === "assistant") !== endsWithReply;
}
