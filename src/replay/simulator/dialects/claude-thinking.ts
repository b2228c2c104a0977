/** How Claude checks the thinking that it is sent, on every route to it. */
import { claudeVersion } from "../catalog.ts";
import type { Call } from "../dialect.ts";
import type { ThinkingFlaw, ThinkingRule } from "../prompt.ts";
import { invalid } from "../rejection.ts";
import type { MessagesBody } from "./anthropic-blocks.ts";

const ERRORS: Record<ThinkingFlaw, string> = {
	forged: "Invalid `signature` in `thinking` block",
	edited: "`thinking` blocks cannot be modified. They must remain as they were in the original response.",
	mismatch: "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
};

export function claudeThinkingRule(thinking: MessagesBody["thinking"], { model, switches }: Call): ThinkingRule {
	const { family, version } = claudeVersion(model.id);
	const binds = version >= (family === "fable" ? 5.1 : 5.5) && thinking !== undefined && thinking.type !== "disabled";
	const strict = switches.recentAccount || (family === "fable" && version >= 5.2);
	const asked = thinking?.block_binding?.prefix_mismatch_behavior ?? (strict ? "error" : undefined);
	const onMismatch = asked === "drop_block" ? "drop" : "reject";
	return {
		currentTurnOnly: version > 0 && version < (family === "opus" ? 4.5 : 4.6),
		onMismatch: binds && asked ? onMismatch : "keep",
		survivesCheckpoint: true,
		reject: (flaw, block) => invalid(`${block.ref}: ${ERRORS[flaw]}`),
	};
}
