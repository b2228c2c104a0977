/** Claude's on-demand compaction: who may ask for it, the signed block, and its replay. */
import { claudeVersion } from "../catalog.ts";
import type { Answer, Call } from "../dialect.ts";
import { type Block, digest, HEAD } from "../prefix.ts";
import { invalid, type Rejection } from "../rejection.ts";
import type { MessagesBody, Part } from "./anthropic-blocks.ts";

const BETA = "compact-2026-09-04";
const MAX_INSTRUCTION_CHARS = 16_384;
/** The real block is readable. What this one stands for is in the simulator's `openCheckpoint`. */
const CONTENT = "A summary of the conversation so far.";

export function badCompactionSignature(): Rejection {
	return refusal("compaction_signature_invalid", "the `compaction` block could not be verified.");
}

/** Its content is null when the model wrote no whole summary, which is billed all the same. */
export function compactionBlock({ checkpoint, stop }: Answer): Part {
	if (!checkpoint || stop !== "end") return { type: "compaction", content: null, encrypted_content: null };
	return { type: "compaction", content: CONTENT, encrypted_content: checkpoint, signature: digest(checkpoint) };
}

export function validateCompaction(body: MessagesBody, blocks: Block[], call: Call): void {
	const replayed = blocks.filter(({ kind }) => kind === "checkpoint");
	if (!body.compaction && replayed.length === 0) return;
	if (!call.headers["anthropic-beta"]?.includes(BETA)) throw invalid(`compaction: this needs the beta ${BETA}`);
	if (body.compaction) validateRequest(body, call);
	const first = blocks.find(({ message }) => message !== HEAD);
	for (const block of replayed) {
		if (block !== first) throw refusal("compaction_block_misplaced", "it must be the first block of `messages`.");
		if (block.signature !== digest(block.text)) throw badCompactionSignature();
		if (block.detail !== CONTENT) throw refusal("compaction_content_mismatch", "the block's `content` was changed.");
	}
}

function validateRequest(body: MessagesBody, { model }: Call): void {
	if (claudeVersion(model.id).version < 4.6) throw invalid(`compaction: ${model.id} does not support compaction`);
	if (body.compaction?.type !== "summarize") throw invalid("compaction.type: Input should be 'summarize'");
	if ((body.compaction.instructions?.length ?? 0) > MAX_INSTRUCTION_CHARS) {
		throw invalid(`compaction.instructions: String should have at most ${MAX_INSTRUCTION_CHARS} characters`);
	}
	const { stop_sequences, context_management, thread, output_config, tool_choice } = body;
	const clash = Object.entries({
		stop_sequences,
		context_management,
		thread,
		"output_config.format": output_config?.format,
		"a forced tool_choice": tool_choice?.type === "any" || tool_choice?.type === "tool",
	}).find(([, value]) => value);
	if (clash) throw invalid(`compaction: cannot be used with ${clash[0]}`);
}

function refusal(code: string, message: string): Rejection {
	return invalid(`${code}: ${message}`, code);
}
