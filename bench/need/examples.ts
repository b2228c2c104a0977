/** What a recorded session teaches of need: each call and result at many moments, and whether it was needed after them. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { BranchReader } from "../../src/context/branch.ts";
import { isName } from "../../src/context/marks.ts";
import { featuresOf } from "../../src/context/need.ts";
import { CARRIED_REQUESTS } from "../../src/policy/index.ts";
import { quotesIn } from "../../src/replay/needs.ts";
import { type Script, type Step, textOfPart } from "../../src/replay/script.ts";
import type { Example } from "./logistic.ts";

/** Moments closer together than this teach the same. */
const EVERY_REPLIES = 12;
/** An older piece has met several rewrites, and is hardly ever still in view. */
const OLDEST_REPLIES = 200;

/** The ids are those that `neededAt` gives the pieces. */
function entriesOf({ inputs, text, actions }: Step, step: number): SessionEntry[] {
	const calls = actions.map(({ call }, action) => ({ type: "toolCall", id: `${action}`, ...call }));
	const messages = [
		...inputs.map((input, nth) => ({ id: `prompt-${step}-${nth}`, role: "user", content: input.text })),
		{ id: `arguments-${step}`, role: "assistant", content: [{ type: "text", text }, ...calls] },
		...actions.map(({ result }, action) => ({
			id: `result-${step}.${action + 1}`,
			role: "toolResult",
			toolCallId: `${action}`,
			content: [{ type: "text", text: result.text }],
		})),
	];
	return messages.map((message) => ({ type: "message", id: message.id, message }) as unknown as SessionEntry);
}

/** The replies that need each piece. A name that the model has used before stays in its call, or in a summary's list. */
function neededAt({ steps }: Script): Map<string, number[]> {
	const said = new Set<string>();
	const needed = new Map<string, number[]>();
	for (const [reply, { needs, actions }] of steps.entries()) {
		for (const { part, step, action, quotes } of needs) {
			const id = `${part}-${step}.${action + 1}`;
			if (quotes.some((quote) => !said.has(quote))) needed.set(id, [...(needed.get(id) ?? []), reply]);
		}
		for (const name of actions.flatMap((one) => quotesIn(textOfPart(one, "arguments"))).filter(isName)) said.add(name);
	}
	return needed;
}

export function examplesIn(script: Script): Example[] {
	const needed = neededAt(script);
	const reader = new BranchReader();
	return script.steps.flatMap((step, now) => {
		for (const entry of entriesOf(step, now)) reader.read(entry);
		if ((now + 1) % EVERY_REPLIES > 0) return [];
		const context = reader.context();
		return context.pieces.flatMap((piece) => {
			const age = context.replies - piece.replies;
			if (!piece.use || !piece.call || age === 0 || age > OLDEST_REPLIES) return [];
			const outcome = needed.get(piece.id)?.some((reply) => reply > now && reply <= now + CARRIED_REQUESTS) ?? false;
			return { features: featuresOf(piece, piece.use, context), outcome };
		});
	});
}
