import { estimateTokens } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { BranchReader } from "../../src/context/branch.ts";
import { contentOf, isSent, sizeOf, sum } from "../../src/context/messages.ts";
import { sentFor } from "../../src/context/piece.ts";
import { NO_SUMMARY } from "../../src/context/rewrite.ts";
import { blocks, IMAGE, lines, reply } from "../support/texts.ts";
import { anySteps, createSession, play } from "./session.ts";

const said = (messages) =>
	messages
		.filter((message) => message.role !== "system" && isSent(message))
		.map((message) => ({ role: message.role, content: blocks(contentOf(message)) }));
const messagesOf = (pieces) => pieces.filter(({ kind }) => kind !== "call").map(sentFor);

function readAtOnce({ manager }) {
	const reader = new BranchReader();
	for (const entry of manager.getBranch()) reader.read(entry);
	return reader.context();
}

describe("whatever happens to a session", () => {
	const forAnySession = (check) => fc.assert(fc.property(anySteps, check), { seed: 1, numRuns: 300 });

	it("the pieces in view are Pi's own projection, but for the strays, and add up to its size", () => {
		forAnySession((steps) => {
			play(steps, (session) => {
				const { shown, strays, size } = session.context;
				const { entries } = session.manager.buildSessionProjection();
				const isStray = (id) => strays.some(({ entryId }) => entryId === id);
				const projected = entries.flatMap(({ sourceEntry, messages }) => (isStray(sourceEntry.id) ? [] : messages));
				expect(said(messagesOf(shown.filter(({ entryId }) => !isStray(entryId))))).toEqual(said(projected));

				const request = session.request().filter(({ role, timestamp }) => role !== "user" || timestamp > 0);
				expect(said(request)).toEqual(said(messagesOf(shown)));
				const commands = shown.filter(({ message, state }) => message.command && state === "folded");
				expect(size).toBe(sum(request, sizeOf) - sum(commands, ({ message }) => message.command.length));
			});
		});
	});

	it("reading it at once gives the same as reading it entry by entry", () => {
		const facts = ({ pieces, shown, strays, size, staleThinking, imageBytes, shrinks, changes }) => ({
			pieces: pieces.map(({ use, ...piece }) => piece),
			ids: [shown, strays].map((some) => some.map(({ id }) => id)),
			rest: [size, staleThinking, imageBytes, shrinks, changes],
		});
		forAnySession((steps) => {
			const session = play(steps, ({ context }) => context);
			expect(facts(readAtOnce(session))).toEqual(facts(session.context));
		});
	});
});

describe("a rewrite", () => {
	it("leaves no result without its call, wherever the writing of it is cut short", () => {
		const session = createSession();
		const first = session.user("Go.");
		for (const name of ["a", "b"]) session.runAll(["bash", { command: name }, "One"], ["read", { path: name }, "Two"]);
		const before = session.manager.getBranch().length;
		session.summarize({ stays: [first] });
		const written = session.manager.getBranch().slice(before);
		expect(written.filter(({ type }) => type === "context_edit")).toHaveLength(6);
		for (const { id } of written) {
			session.manager.branch(id);
			const { shown } = readAtOnce(session);
			expect(shown.filter(({ exchange }) => !shown.some(({ id }) => id === exchange))).toEqual([]);
		}
	});

	it("that was cut short does not make another extension's next edit ours", async () => {
		const session = createSession();
		const handle = session.bash("env", "hunter2");
		session.record("thermos:rewrite", { what: "fold", whole: [], folded: [handle], gone: [], fetches: 0 });
		session.redact(handle, "[redacted]");
		expect(await session.answerText({ handle })).not.toContain("hunter2");
	});

	it("back to no summary gives the request from before", () => {
		const session = createSession();
		const handles = [session.user("Go."), session.call("bash", { command: "ls" }), session.result("bash", "a.ts")];
		const before = session.request();
		session.summarize({ stays: [] });
		const details = { thermos: { version: 1, additionsAt: 0, restored: true } };
		session.rewrite(
			"restore",
			handles.map((handle) => [handle, "whole"]),
			{ text: NO_SUMMARY, details },
		);
		expect(session.request().slice(0, -1)).toEqual(before);
	});

	it("stores what has strayed since the last, so that it holds without us too", () => {
		const session = createSession();
		const first = session.user("Go.");
		const handle = session.bash("env", "hunter2");
		const other = session.bash("ls");
		session.summarize({ stays: [first, other] });
		session.redact(handle, "[redacted]");
		expect(session.context.strays.map(({ id }) => id)).toContain(handle);
		session.fold(other);
		expect(JSON.stringify(session.manager.buildSessionProjection().messages)).not.toContain("[redacted]");
	});
});

describe("an edit that changes nothing", () => {
	it("does not bring back a result whose call has gone", () => {
		const session = createSession();
		const first = session.user("Go.");
		const handle = session.bash("ls");
		session.summarize({ stays: [first] });
		const before = session.request();
		session.redact(handle, blocks(lines("ls")));
		expect(session.request()).toEqual(before);
	});
});

describe("a seam", () => {
	const rolesAfter = (build, manners) => {
		const session = createSession();
		session.summarize({ stays: build(session) });
		return session
			.request(manners)
			.filter(isSent)
			.map(({ role }) => role)
			.slice(1, -1);
	};

	it("parts a result from a prompt where the server needs that, also across messages that are never sent", () => {
		const build = (session) => {
			const stays = [session.bash("one")];
			session.shell("ls", "private", { excludeFromContext: true });
			stays.push(session.bash("two"));
			session.say("Half a rep", { stopReason: "aborted" });
			session.say("This one goes.");
			return stays;
		};
		const rounds = ["assistant", "toolResult", "assistant", "toolResult"];
		expect(rolesAfter(build, { needsReplyAfterResult: true })).toEqual([...rounds, "assistant"]);
		expect(rolesAfter(build, {})).toEqual(rounds);
	});

	it("parts an answer from a later reply", () => {
		const build = (session) => [session.say("The plan."), session.user("Yes.") && session.bash("make")];
		expect(rolesAfter(build, {})).toEqual(["assistant", "user", "assistant", "toolResult"]);
	});
});

describe("sizeOf", () => {
	it("agrees with Pi's estimate of messages without calls", () => {
		const messages = [
			{ role: "user", content: [...blocks(lines("prompt")), IMAGE] },
			reply([{ type: "thinking", thinking: lines("thought") }, ...blocks(lines("reply"))]),
			{ role: "toolResult", content: blocks(lines("result")) },
			{ role: "custom", content: lines("note") },
			{ role: "bashExecution", command: "ls -l", output: lines("output") },
			{ role: "compactionSummary", summary: lines("summary") },
		];
		expect(messages.map((message) => Math.ceil(sizeOf(message) / 4))).toEqual(messages.map(estimateTokens));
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
