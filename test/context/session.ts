import { SessionManager } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { findCut } from "../../src/context/cut.ts";
import { recall } from "../../src/context/recall.ts";
import { composeSummary } from "../../src/context/summary.ts";

export const TOOL = { via: "tool", name: "recall" } as const;
export const IMAGE = { type: "image", data: "aW1hZ2U=", mimeType: "image/png" };

const ZERO = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const USAGE = { ...ZERO, totalTokens: 0, cost: { ...ZERO, total: 0 } };

export const blocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);

export function reply(content, rest = {}) {
	const origin = { api: "anthropic-messages", provider: "anthropic", model: "claude" };
	return {
		role: "assistant",
		content: blocks(content),
		...origin,
		usage: USAGE,
		stopReason: "stop",
		timestamp: 0,
		...rest,
	};
}

/** Lines that are long enough to be quoted, and that no other name shares. */
export const line = (name, number) => `${name} has this on its line number ${number};`;
export const lines = (name, count = 100) => Array.from({ length: count }, (_, at) => line(name, at + 1)).join("\n");

/** Pi's real session manager. Every call has the same id and time, which is the worst that a server can do. */
export function createSession(manager = SessionManager.inMemory("/project")) {
	const session = {
		manager,
		get branch() {
			return manager.getBranch();
		},
		get view() {
			return manager.buildSessionProjection().entries;
		},
		get messages() {
			return manager.buildSessionProjection().messages;
		},
		user: (content) => manager.appendMessage({ role: "user", content, timestamp: 0 }),
		say: (content, rest?) => manager.appendMessage(reply(content, rest)),
		call: (name, args, id = "call") =>
			session.say([{ type: "toolCall", id, name, arguments: args }], { stopReason: "toolUse" }),
		result: (toolName, content, rest = {}) =>
			manager.appendMessage({
				role: "toolResult",
				toolCallId: "call",
				toolName,
				content: blocks(content),
				isError: false,
				timestamp: 0,
				...rest,
			}),
		/** A call and its result. Returns the result's entry id. */
		run(name, args, content, rest?) {
			session.call(name, args);
			return session.result(name, content, rest);
		},
		read: (path, content = lines(path), args = {}) => session.run("read", { path, ...args }, content),
		bash: (command, content = lines(command), rest?) => session.run("bash", { command }, content, rest),
		edit: (path, rest?) => session.run("edit", { path, edits: [{ oldText: "a", newText: "b" }] }, "Edited", rest),
		async recall(args) {
			const { content, details } = await recall(session.branch, args);
			return session.run("recall", args, content, { details });
		},
		chat(replies) {
			for (let count = 0; count < replies; count++) session.say("Working.");
		},
		/** Summarizes everything so far, or all but `keepChars`, and stores the summary. */
		compact({ keepChars = undefined, ...options } = {}) {
			const firstKeptEntryId = keepChars === undefined ? session.say("Kept.") : findCut(session.view, keepChars);
			const composed = composeSummary({
				narrative: "## Goal\nShip it.",
				branch: session.branch,
				view: session.view,
				firstKeptEntryId,
				workingSetChars: 20_000,
				access: TOOL,
				protectedTools: [],
				...options,
			});
			manager.appendCompaction(composed.summary, firstKeptEntryId, 0);
			return composed;
		},
	};
	return session;
}

/** Text with everything that is easy to damage: CRLF, astral characters, unpaired surrogates, fences and our tags. */
export const awkwardText = fc.string({
	maxLength: 60,
	size: "max",
	unit: fc.oneof(
		fc.string({ unit: "binary", minLength: 1, maxLength: 3 }),
		fc.constantFrom("\n", "\r\n", " ", "😀", "\ud83d", "\ude00", "\0", "\\", '"', "\n```\n", "\n````", "\n## Goal\n"),
		fc.constantFrom("\n</working-set>\n", "\n</user-requests>\n", "\n<read-files>\n", "\n</read-files>\n"),
	),
});

const size = fc.integer({ min: 0, max: 150 });
const step = fc.oneof(
	fc.record({ kind: fc.constantFrom("user", "say", "failed", "note", "label", "shell", "unanswered"), size }),
	fc.record({ kind: fc.constant("compact"), size }),
	{
		weight: 4,
		arbitrary: fc.record({ kind: fc.constant("round"), sizes: fc.array(size, { minLength: 1, maxLength: 3 }), size }),
	},
);

/** Sessions of parallel calls, failed replies, notes inside rounds, metadata and earlier compactions. */
export const anySession = fc.array(step, { minLength: 1, maxLength: 25, size: "max" }).map((steps) => {
	const session = createSession();
	const { manager } = session;
	session.user("Start.");
	for (const [at, { kind, size, sizes }] of steps.entries()) {
		const text = lines(`step ${at}`, size);
		if (kind === "user") session.user(text || [IMAGE]);
		if (kind === "say") session.say(text);
		if (kind === "failed") session.say(text, { stopReason: "aborted" });
		if (kind === "note") manager.appendCustomMessageEntry("note", text, true);
		if (kind === "label") manager.appendCustomEntry("card", { text });
		if (kind === "unanswered") session.call("bash", { command: "sleep 9" });
		if (kind === "shell") {
			manager.appendMessage({ role: "bashExecution", command: "ls", output: text, excludeFromContext: size % 2 === 0 });
		}
		if (kind === "compact" && findCut(session.view, size * 40)) session.compact({ keepChars: size * 40 });
		if (kind !== "round") continue;
		session.say(
			sizes.map((_, n) => ({ type: "toolCall", id: `c${n}`, name: "bash", arguments: { command: `${at} ${n}` } })),
		);
		for (const [n, count] of sizes.entries()) {
			if (size % 5 === 0) manager.appendCustomMessageEntry("note", "In between.", false);
			session.result("bash", lines(`output ${at} ${n}`, count), { toolCallId: `c${n}` });
		}
	}
	return session;
});

/** The text under a page's first line, as the model receives it from Pi's adapters. */
export function bodyOf({ text }) {
	const sent = text.replace(/\p{Surrogate}/gu, "");
	const newline = sent.indexOf("\n");
	const body = sent.slice(newline + 1);
	return sent.slice(0, newline).includes("as a JSON string") ? JSON.parse(body) : body;
}

/** Follows the pages of an original to its end. */
export async function recallWhole(branch, args) {
	const pages = [];
	for (let offset = 0; offset !== undefined; ) {
		const [block] = (await recall(branch, { ...args, offset })).content;
		pages.push(bodyOf(block));
		const next = /^[^\n]* · more with offset=(\d+)/.exec(block.text);
		offset = next ? Number(next[1]) : undefined;
	}
	return pages;
}
