/** The size of what Pi's own compaction would send, to price it against ours. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { convertToLlm, serializeConversation } from "@earendil-works/pi-coding-agent";

/** Pi's system prompt and instructions for each kind of call. It does not export them; a test holds these to it. */
const PROMPT_CHARS = { first: 1220, update: 1640, turnPrefix: 920 };

export interface PiPreparation {
	messagesToSummarize: AgentMessage[];
	turnPrefixMessages: AgentMessage[];
	previousSummary?: string;
}

export function piRequestChars(preparation: PiPreparation): { chars: number; calls: number } {
	const { messagesToSummarize, turnPrefixMessages, previousSummary } = preparation;
	const sizes: number[] = [];
	if (messagesToSummarize.length > 0) {
		const prompt = previousSummary ? PROMPT_CHARS.update + previousSummary.length : PROMPT_CHARS.first;
		sizes.push(prompt + serializedChars(messagesToSummarize));
	}
	if (turnPrefixMessages.length > 0) sizes.push(PROMPT_CHARS.turnPrefix + serializedChars(turnPrefixMessages));
	return { chars: sizes.reduce((sum, size) => sum + size, 0), calls: sizes.length };
}

/** As Pi writes messages out for its summary: as text, with long tool results cut short. */
export function serializedChars(messages: AgentMessage[]): number {
	return serializeConversation(convertToLlm(messages)).length;
}
