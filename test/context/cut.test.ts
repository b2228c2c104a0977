import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findCut, isValidCut } from "../../src/context/cut.ts";
import { anySession, createSession, IMAGE, lines } from "./session.ts";

function orphans(messages) {
	let open = [];
	return messages.filter((message) => {
		if (message.role === "assistant") open = message.content.map(({ id }) => id);
		return message.role === "toolResult" && !open.includes(message.toolCallId);
	});
}

describe("findCut", () => {
	it("leaves every result with its call and summarizes something, in any session", () => {
		fc.assert(
			fc.property(anySession, fc.nat(20_000), (session, keepChars) => {
				const cut = findCut(session.view, keepChars);
				fc.pre(cut !== undefined);
				expect(isValidCut(session.view, cut)).toBe(true);
				const turns = () => session.messages.filter(({ role }) => role !== "compactionSummary").length;
				const before = turns();
				session.manager.appendCompaction("Summary", cut, 0);
				expect(orphans(session.messages)).toEqual([]);
				expect(turns()).toBeLessThan(before);
			}),
			{ numRuns: 300 },
		);
	});

	it("cuts inside one long run, at the round closest to the size asked for", () => {
		const session = createSession();
		session.user("Go.");
		const calls = Array.from({ length: 10 }, () => {
			const call = session.call("bash", {});
			session.result("bash", "x".repeat(1000));
			session.manager.appendCustomEntry("card", { text: lines("shown only") });
			return call;
		});
		expect(findCut(session.view, 2900)).toBe(calls[7]);
		expect(findCut(session.view, 3400)).toBe(calls[7]);
		expect(findCut(session.view, 11_000)).toBeUndefined();
	});

	it("cuts before a huge last round", () => {
		const session = createSession();
		session.user("Go.");
		session.bash("first");
		const call = session.call("bash", {});
		session.result("bash", "x".repeat(500_000));
		expect(findCut(session.view, 1000)).toBe(call);
	});

	it("prefers a message that can be quoted", () => {
		const session = createSession();
		session.user(lines("request"));
		const quotable = session.say("Send a screenshot.");
		session.user([IMAGE]);
		session.say("I see it.");
		expect(findCut(session.view, 4809)).toBe(quotable);
	});

	it("does not summarize a summary alone", () => {
		const session = createSession();
		session.user("Go.");
		session.manager.appendCompaction(lines("summary"), session.call("bash", {}), 0);
		session.result("bash", lines("output"));
		expect(findCut(session.view, 10)).toBeUndefined();
	});
});

describe("isValidCut", () => {
	it("refuses a result, anything between a call and its result, the first turn and unknown entries", () => {
		const session = createSession();
		const first = session.user("Go.");
		const call = session.call("bash", {});
		const note = session.manager.appendCustomMessageEntry("note", "Meanwhile", true);
		const whileRunning = isValidCut(session.view, note);
		const result = session.result("bash", "Done");
		const metadata = session.manager.appendCustomEntry("card");
		session.say("Done.");
		expect(whileRunning).toBe(false);
		expect([first, note, result, "nowhere"].filter((id) => isValidCut(session.view, id))).toEqual([]);
		expect([call, metadata].every((id) => isValidCut(session.view, id))).toBe(true);
	});

	it("allows the prompt after a call that was never answered", () => {
		const session = createSession();
		session.user("Go.");
		session.call("bash", {});
		const prompt = session.user("Pi was killed. Go on.");
		expect(isValidCut(session.view, prompt)).toBe(true);
	});
});
