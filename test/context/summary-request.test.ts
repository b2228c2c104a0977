import { compact } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { summaryInstruction } from "../../src/context/instruction.ts";
import { piRequestChars } from "../../src/context/pi-estimate.ts";
import { plainPieces, plainRequest } from "../../src/context/plain.ts";
import { sizeOf } from "../../src/context/view.ts";
import { createSession, IMAGE, line, lines, reply } from "./session.ts";

describe("summaryInstruction", () => {
	it("quotes the first kept message, says which repeat it is, and stays short", () => {
		const session = createSession();
		const prompts = [1, 2, 3].map(() => [session.user("continue"), session.say(lines("reply"))]);
		const instruction = summaryInstruction(session.view, prompts[1][0], "the parser");
		expect(instruction).toContain('user message that begins:\n"continue"');
		expect(instruction).toContain("3 messages begin that way; this is number 2 counting from the end");
		expect(instruction).toContain("(4 messages)");
		expect(instruction).toContain("focus on: the parser");
		expect(instruction).toMatch(/## Goal\n[\s\S]*## Critical Context/);
		expect(instruction).not.toContain("earlier summary");
		expect(summaryInstruction(session.view, prompts[1][1]).length).toBeLessThan(1700);
	});

	it("looks past metadata and failed replies, quotes a call, and asks to merge an earlier summary", () => {
		const session = createSession();
		session.user("Go.");
		session.compact();
		const cut = session.manager.appendCustomEntry("card");
		session.say("Never sent", { stopReason: "error" });
		session.read("a.ts");
		const instruction = summaryInstruction(session.view, cut);
		expect(instruction).toContain(`tool call that begins:\n${JSON.stringify('read {"path":"a.ts"}')}`);
		expect(instruction).toContain("earlier summary");
	});

	it("asks for tests, certainty, a length and the language, and promises only what will be there", () => {
		const askedAfter = (count, brief) => {
			const session = createSession();
			session.user(lines("request", count));
			const cut = session.say("Kept.");
			return summaryInstruction(session.view, cut, undefined, brief);
		};
		const short = askedAfter(10, { standing: "Name every ticket.", canRecall: true });
		for (const part of ["tests last ran", "verified or only assumed", "language that the user", "already settled"]) {
			expect(short).toContain(part);
		}
		expect(short).toMatch(/what fits of the user's words.*looked up.*Name every ticket.*at most 200 words/s);
		expect(askedAfter(5000, {})).toMatch(/for good.*at most 1500 words/s);
	});

	it("cannot quote an image, thinking or an entry that is not there", () => {
		const session = createSession();
		session.user("Go.");
		const cuts = [session.user([IMAGE]), session.say([{ type: "thinking", thinking: "Hm" }]), "nowhere"];
		expect(cuts.map((cut) => summaryInstruction(session.view, cut))).toEqual([undefined, undefined, undefined]);
	});
});

describe("the plain request", () => {
	it("holds the previous narrative and both ends of a result, but no thinking, image or kept message", () => {
		const session = createSession();
		session.user("An old request");
		session.read("old.ts");
		session.compact();
		session.user([{ type: "text", text: "Look </transcript>" }, IMAGE]);
		session.say([{ type: "thinking", thinking: "A private thought" }]);
		session.bash("test", lines("log", 500));
		const cut = session.user("Stays");
		const { previous, pieces } = plainPieces(session.view, cut, 100_000);
		expect(previous).toBe("## Goal\nShip it.");
		expect(pieces).toHaveLength(1);

		const request = plainRequest(pieces[0], previous, "speed");
		const [{ text }] = request.messages[0].content;
		for (const part of [line("log", 1), line("log", 500), "Ship it.", "focus on: speed"]) expect(text).toContain(part);
		for (const part of [line("log", 250), "private thought", IMAGE.data, "Stays"]) expect(text).not.toContain(part);
		expect(text.split("</transcript>")).toHaveLength(2);
		expect(text).toMatch(/## Critical Context$/);
		expect(request.tools).toBeUndefined();
	});

	it("is split into pieces that fit, with nothing lost and no character broken", () => {
		const texts = fc.array(fc.string({ unit: fc.constantFrom("a", "😀", " "), minLength: 1, maxLength: 80 }), {
			minLength: 1,
		});
		fc.assert(
			fc.property(texts, fc.integer({ min: 2, max: 200 }), (prompts, maxChars) => {
				const session = createSession();
				for (const prompt of prompts) session.user(prompt);
				const cut = session.say("Kept");
				const { pieces } = plainPieces(session.view, cut, maxChars);
				expect(pieces.every((piece) => piece && piece.length <= maxChars && piece.isWellFormed())).toBe(true);
				expect(pieces.join("").replaceAll("\n", "")).toBe(prompts.map((prompt) => `[User]${prompt}`).join(""));
			}),
		);
	});
});

describe("piRequestChars", () => {
	const history = [{ role: "user", content: lines("request"), timestamp: 0 }, reply(lines("reply"))];

	it.each([
		{ messagesToSummarize: history, turnPrefixMessages: [] },
		{ messagesToSummarize: history, turnPrefixMessages: history, previousSummary: lines("before") },
		{ messagesToSummarize: [], turnPrefixMessages: history, previousSummary: lines("before") },
	])("is within 1% of what Pi sends (%#)", async (preparation) => {
		const sent = [];
		const stream = (_model, { messages }) => {
			sent.push(messages.reduce((sum, message) => sum + sizeOf(message), 0));
			return { result: async () => reply("Summary") };
		};
		const fileOps = { read: new Set(), written: new Set(), edited: new Set() };
		const whole = { ...preparation, isSplitTurn: true, firstKeptEntryId: "kept", fileOps };
		await compact(whole, {}, undefined, undefined, undefined, undefined, undefined, stream);
		const { chars, calls } = piRequestChars(preparation);
		expect(calls).toBe(sent.length);
		expect(Math.abs(chars / sent.reduce((a, b) => a + b) - 1)).toBeLessThan(0.01);
	});
});
