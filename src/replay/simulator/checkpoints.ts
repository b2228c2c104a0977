/** OpenAI's opaque compaction items, and what each one stands for. */
import { randomBytes } from "node:crypto";
import type { Call } from "./dialect.ts";
import { invalid } from "./rejection.ts";
import type { Item } from "./types.ts";

interface Checkpoint {
	account: string;
	model: string;
	covers: Item[];
	tokens: number;
}

export const UNVERIFIED = {
	message: "The encrypted content could not be verified. Reason: Encrypted content could not be decrypted or parsed.",
	code: "invalid_encrypted_content",
};

export class Checkpoints {
	#issued = new Map<string, Checkpoint>();

	issue(items: Item[], { account, model, switches }: Call): { encrypted: string; tokens: number } {
		const conversation = items.filter(({ role, kind }) => role !== "system" && kind !== "thinking");
		const covers = conversation.flatMap((item) => (item.kind === "checkpoint" ? this.open(item.text) : [item]));
		const size = conversation.reduce((sum, item) => sum + item.tokens, 0);
		const tokens = Math.min(size, switches.checkpointTokens);
		const encrypted = `gAAAA${randomBytes(48).toString("base64url")}`;
		this.#issued.set(encrypted, { account, model: model.id, covers, tokens });
		return { encrypted, tokens };
	}

	/** Refuses a checkpoint that was damaged, or issued to another account or model. */
	verify(items: Item[], { account, model }: Call): void {
		for (const { kind, text } of items) {
			if (kind !== "checkpoint") continue;
			const checkpoint = this.#issued.get(text);
			if (checkpoint?.account !== account || checkpoint.model !== model.id) {
				throw invalid(UNVERIFIED.message, UNVERIFIED.code);
			}
		}
	}

	tokens(encrypted: string): number {
		return this.#issued.get(encrypted)?.tokens ?? 0;
	}

	open(encrypted: string): Item[] {
		const checkpoint = this.#issued.get(encrypted);
		if (!checkpoint) throw new Error(`This simulator did not issue the checkpoint "${encrypted}"`);
		return checkpoint.covers;
	}
}
