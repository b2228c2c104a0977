/** The size of a request's messages. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { MIN_FOLD_CHARS } from "../context/fold.ts";
import { imagesOf, sizeOf, type View } from "../context/view.ts";
import type { LastRequest, Measure } from "./state.ts";

export const NOTHING: Measure = { chars: 0, fixedChars: 0, foldableChars: 0, imageBytes: 0 };

export function measure(messages: readonly AgentMessage[], start: Measure = NOTHING): Measure {
	const total = { ...start };
	for (const message of messages) {
		const size = sizeOf(message);
		total.chars += size;
		if (message.role === "system") total.fixedChars += size;
		if (message.role === "toolResult" && size >= MIN_FOLD_CHARS) total.foldableChars += size;
		if (message.role !== "toolResult" && message.role !== "user") continue;
		for (const image of imagesOf(message.content)) total.imageBytes += image.data.length;
	}
	return total;
}

export function measureView(view: View): Measure {
	return measure(view.flatMap((entry) => entry.messages));
}

/** Reads only what is new, if the request that ended where it did before is still there. Pi hands us copies each time. */
export function measureAfter(last: LastRequest | undefined, messages: readonly AgentMessage[]): Measure {
	const sent = last?.transcript?.messages ?? [];
	const [then, now] = [sent.at(-1), messages[sent.length - 1]];
	const extendsIt = last && then && then.role === now?.role && then.timestamp === now.timestamp;
	return extendsIt ? measure(messages.slice(sent.length), last.size) : measure(messages);
}
