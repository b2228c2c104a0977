/** How Claude checks the thinking that it is sent, on every route to it. */
import { claudeVersion } from "../catalog.ts";
import type { Call } from "../dialect.ts";
import type { Block } from "../prefix.ts";
import type { ThinkingFlaw, ThinkingRule } from "../prompt.ts";
import { invalid } from "../rejection.ts";
import type { MessagesBody } from "./anthropic-blocks.ts";

const ERRORS: Record<ThinkingFlaw, string> = {
	forged: "Invalid `signature` in `thinking` block",
	edited: "`thinking` blocks cannot be modified. They must remain as they were in the original response.",
	mismatch: "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
};

/** From these versions on, an old account too is refused unless it asks for a drop. */
const ALWAYS_STRICT_SINCE: Record<string, number> = { fable: 5.2, mythos: 5.1, sonnet: 5.6 };

function bindsThinking(id: string): boolean {
	const { family, version } = claudeVersion(id);
	return version >= (family === "fable" || family === "mythos" ? 5.1 : 5.5);
}

function isOn(thinking: MessagesBody["thinking"]): boolean {
	return thinking !== undefined && thinking.type !== "disabled";
}

/** Before thinking was bound, that of the tool turn in progress had to come back. */
export function validateOpenTurn(thinking: MessagesBody["thinking"], blocks: Block[], call: Call): void {
	if (!isOn(thinking) || bindsThinking(call.model.id)) return;
	const turn = blocks.slice(blocks.findLastIndex(({ role }) => role === "user") + 1);
	const thinks = new Set(turn.filter(({ kind }) => kind === "thinking").map(({ message }) => message));
	const bare = turn.find(({ kind, message, callId }) => {
		return kind === "tool_call" && !thinks.has(message) && call.thoughtBefore(callId);
	});
	if (!bare) return;
	throw invalid(`messages.${bare.message}: Expected \`thinking\` or \`redacted_thinking\`, but found \`tool_use\`.`);
}

export function claudeThinkingRule(thinking: MessagesBody["thinking"], { model, switches }: Call): ThinkingRule {
	const { family, version } = claudeVersion(model.id);
	const binds = bindsThinking(model.id) && isOn(thinking);
	const strict = switches.recentAccount || version >= (ALWAYS_STRICT_SINCE[family] ?? Infinity);
	const asked = thinking?.block_binding?.prefix_mismatch_behavior ?? (strict ? "error" : undefined);
	const onMismatch = asked === "drop_block" ? "drop" : "reject";
	return {
		currentTurnOnly: version > 0 && version < (family === "opus" ? 4.5 : 4.6),
		onMismatch: binds && asked ? onMismatch : "keep",
		survivesCheckpoint: true,
		reject: (flaw, block) => invalid(`${block.ref}: ${ERRORS[flaw]}`),
	};
}
