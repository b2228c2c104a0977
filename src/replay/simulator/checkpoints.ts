/** The providers' own compaction items, and what each one stands for. */
import { randomBytes } from "node:crypto";
import type { Call, CheckpointRule } from "./dialect.ts";
import type { Prompt, Summarized } from "./prompt.ts";
import type { Item } from "./types.ts";

interface Checkpoint extends Summarized {
	account: string;
	model: string;
	covers: Item[];
}

export class Checkpoints {
	#issued = new Map<string, Checkpoint>();

	issue({ items, head, binding }: Prompt, { account, model, switches }: Call): { encrypted: string; tokens: number } {
		const conversation = items.filter(({ role, kind }) => role !== "system" && kind !== "thinking");
		const covers = conversation.flatMap((item) => (item.kind === "checkpoint" ? this.open(item.text) : [item]));
		const size = conversation.reduce((sum, item) => sum + item.tokens, 0);
		const tokens = Math.min(size, switches.checkpointTokens);
		const encrypted = `gAAAA${randomBytes(48).toString("base64url")}`;
		const ending = { head, prefix: binding.prefix, endsWithReply: conversation.at(-1)?.role === "assistant" };
		this.#issued.set(encrypted, { account, model: model.id, covers, tokens, ...ending });
		return { encrypted, tokens };
	}

	/** Refuses a checkpoint that was damaged, or issued to someone else. */
	verify(items: Item[], rule: CheckpointRule, { account, model }: Call): void {
		for (const { kind, text } of items) {
			if (kind !== "checkpoint") continue;
			const checkpoint = this.#issued.get(text);
			if (checkpoint?.account !== account || !(rule.acrossModels || checkpoint.model === model.id)) throw rule.reject();
		}
	}

	find(encrypted: string): Summarized | undefined {
		return this.#issued.get(encrypted);
	}

	open(encrypted: string): Item[] {
		const checkpoint = this.#issued.get(encrypted);
		if (!checkpoint) throw new Error(`This simulator did not issue the checkpoint "${encrypted}"`);
		return checkpoint.covers;
	}
}
