import { estimateTokens } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { replacedChars, sizeOf } from "../../src/context/view.ts";
import { anySession, createSession, IMAGE, reply } from "./session.ts";

describe("sizeOf", () => {
	it("agrees with Pi's estimate of every message that is sent", () => {
		fc.assert(
			fc.property(anySession, ({ messages }) => {
				for (const message of messages.filter(({ stopReason }) => stopReason !== "aborted")) {
					expect(Math.ceil(sizeOf(message) / 4)).toBe(estimateTokens(message));
				}
			}),
		);
	});

	it("counts a system message's prompt, sections and tools", () => {
		const toolsAdded = [{ name: "read", description: "Reads", parameters: { required: ["path", 1, null, true] } }];
		const sections = { rules: "Be brief." };
		expect(sizeOf({ role: "system", content: "Hello", sections, toolsAdded })).toBe(
			5 + JSON.stringify(sections).length + JSON.stringify(toolsAdded).length,
		);
	});

	it("counts an image the same whatever its bytes, and a failed reply as nothing", () => {
		const withImage = (data) => sizeOf({ role: "user", content: [{ ...IMAGE, data }] });
		expect(withImage("x".repeat(1e6))).toBe(withImage("x"));
		expect(sizeOf(reply("Half a thought", { stopReason: "error" }))).toBe(0);
	});
});

describe("replacedChars", () => {
	it("counts the previous summary and the turns before the cut, but not the system prompt", () => {
		const session = createSession();
		session.manager.appendMessage({ role: "system", content: "A long prompt", timestamp: 0 });
		session.user("gone");
		session.manager.appendCompaction("12345", session.user("123"), 0);
		expect(replacedChars(session.view, session.view[1].sourceEntry.id)).toBe(5);
		const cut = session.say("kept");
		expect(replacedChars(session.view, cut)).toBe(8);
		expect(() => replacedChars(session.view, "nowhere")).toThrow("not in the context");
	});
});
