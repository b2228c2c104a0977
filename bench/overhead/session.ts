/** Sessions of a chosen size, for the overhead benchmark. */
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { splitModelName } from "../../src/replay/agent-dir.ts";
import { Filler } from "../../src/replay/filler.ts";
import { CHARS_PER_TOKEN } from "../../src/replay/script.ts";

export const MODEL = "anthropic/claude-opus-5-5";

/** A usual round of one call and its result adds 1,500 tokens. */
export const ROUND_CHARS: number = 1500 * CHARS_PER_TOKEN;
/** What lies behind the compaction counts by its entries, so it may as well be quick to load. */
const OLD_ROUND_CHARS = 200;
const ROUNDS_PER_PROMPT = 15;
const CHARS_PER_LINE = 60;

export interface SessionSize {
	/** Of the live context. */
	tokens: number;
	/** Older entries are added behind a compaction until there are this many. */
	entries?: number;
	/** Of each live result. */
	resultChars?: number;
}

export function outputOf(filler: Filler, chars: number): string {
	return filler.output(chars, Math.ceil(chars / CHARS_PER_LINE)).text;
}

/** Writes the session in `folder`, and returns its file. */
export function sessionOf({ tokens, entries = 0, resultChars = ROUND_CHARS }: SessionSize, folder: string): string {
	const session = SessionManager.create(folder, folder);
	const filler = new Filler();
	const liveRounds = Math.round((tokens * CHARS_PER_TOKEN) / resultChars);
	const oldRounds = Math.round(entries / (2 + 1 / ROUNDS_PER_PROMPT)) - liveRounds;
	if (oldRounds > 0) {
		addRounds(session, filler, oldRounds, OLD_ROUND_CHARS);
		const kept = session.appendMessage({ role: "user", content: "Go on.", timestamp: Date.now() });
		session.appendCompaction(filler.prose(ROUND_CHARS), kept, tokens);
	}
	addRounds(session, filler, liveRounds, resultChars);
	return session.getSessionFile() as string;
}

function addRounds(session: SessionManager, filler: Filler, rounds: number, chars: number): void {
	for (let round = 0; round < rounds; round++) {
		const timestamp = Date.now();
		const id = `call_${chars}_${round}`;
		const text = outputOf(filler, chars);
		if (round % ROUNDS_PER_PROMPT === 0) session.appendMessage({ role: "user", content: filler.prose(200), timestamp });
		session.appendMessage(callToRead(id));
		const content = [{ type: "text" as const, text }];
		session.appendMessage({ role: "toolResult", toolCallId: id, toolName: "read", content, isError: false, timestamp });
	}
}

function callToRead(id: string): AssistantMessage {
	const { provider, id: model } = splitModelName(MODEL);
	const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	return {
		role: "assistant",
		content: [{ type: "toolCall", id, name: "read", arguments: { path: `${id}.ts` } }],
		api: "anthropic-messages",
		provider,
		model,
		usage: { ...none, totalTokens: 0, cost: { ...none, total: 0 } },
		stopReason: "toolUse",
		timestamp: Date.now(),
	};
}
