/** Sessions in Pi's real session manager, read and rewritten by `src/context` alone: no Pi runs, and no policy chooses. */
import { SessionManager } from "@earendil-works/pi-coding-agent";
import * as fc from "fast-check";
import { BranchReader } from "../../src/context/branch.ts";
import { isFoldable } from "../../src/context/piece.ts";
import { pinnedIn } from "../../src/context/pins.ts";
import { placeholderFor } from "../../src/context/placeholder.ts";
import { recall } from "../../src/context/recall/recall.ts";
import { draftsOf } from "../../src/context/rewrite.ts";
import { sendable } from "../../src/context/sendable.ts";
import { ADDITIONS_SIZE, additionsFor } from "../../src/context/summary/additions.ts";
import { weigh } from "../../src/context/weigh.ts";
import { draftOf } from "../../src/storage/stored.ts";
import { blocks, bodyOf, IMAGE, lines, reply } from "../support/texts.ts";

export const TOOL = { via: "tool", name: "recall", isSaved: true };
export const NO_RULES = { cwd: "/project", pins: [], protectedPaths: [], protectedTools: [] };
export const MANNERS = {
	model: { provider: "anthropic", id: "claude" },
	takesStaleThinking: true,
	takesKeptPieces: true,
};
export const NARRATIVE = "## Goal\nShip it.";
const METER = { tokensPerByte: 0.25, bindsThinking: false };

/** Every call has the same id, which is the worst that a server can do. */
export function createSession(manager = SessionManager.inMemory("/project")) {
	const reader = new BranchReader();
	let time = 0;
	const append = (message) => manager.appendMessage({ ...message, timestamp: ++time });
	const session = {
		manager,
		get context() {
			const added = [];
			for (let id = manager.getLeafId(); id !== reader.leafId; id = added.at(-1).parentId)
				added.push(manager.getEntry(id));
			for (const entry of added.reverse()) reader.read(entry);
			return reader.context();
		},
		/** The next request's messages. */
		request: (manners = {}) =>
			sendable(manager.buildSessionProjection().messages, session.context, { ...MANNERS, ...manners }),
		piece: (handle) => session.context.pieces.find(({ id }) => id === handle),

		user: (content) => append({ role: "user", content }),
		say: (content, rest?) => append(reply(content, rest)),
		note: (content, customType = "note") => manager.appendCustomMessageEntry(customType, content, true),
		shell: (command, output, rest?) => append({ role: "bashExecution", command, output, exitCode: 0, ...rest }),
		call: (name, args) =>
			session.say([{ type: "toolCall", id: "call", name, arguments: args }], { stopReason: "toolUse" }),
		result: (toolName, content, rest?) =>
			append({ role: "toolResult", toolCallId: "call", toolName, content: blocks(content), isError: false, ...rest }),
		/** A call and its result. Returns the result's handle. */
		run(name, args, content, rest?) {
			session.call(name, args);
			return session.result(name, content, rest);
		},
		/** One reply with several calls, each as `[name, arguments, output]`. Returns the results' handles. */
		runAll(...calls) {
			session.say(calls.map(([name, args], n) => ({ type: "toolCall", id: `c${n}`, name, arguments: args })));
			return calls.map(([name, , output], n) => session.result(name, output, { toolCallId: `c${n}` }));
		},
		read: (path, content = lines(path), args = {}) => session.run("read", { path, ...args }, content),
		bash: (command, content = lines(command), rest?) => session.run("bash", { command }, content, rest),
		edit: (path, rest?) => session.run("edit", { path, edits: [{ oldText: "a", newText: "b" }] }, "Edited", rest),

		answer: (args, around = {}) =>
			recall(session.context, args, { room: Infinity, hasChanged: () => false, ...around }),
		answerText: async (args, around?) =>
			(await session.answer(args, around)).content.map(({ text }) => text).join("\n"),
		/** As the model's own call, whose result stays in the session. */
		async recall(args) {
			const { content, details } = await session.answer(args);
			return session.run("recall", args, content, { details });
		},

		/** As another extension does it. */
		redact: (handle, content) => manager.appendContextEdit(handle, content === null ? null : { content }),
		record: (kind, data) => store(manager, [draftOf(kind, data)]),

		weigh({ room = 200_000, ...rules } = {}) {
			const { context } = session;
			return weigh(context, METER, pinnedIn(context.shown, { ...NO_RULES, ...rules }), room);
		},
		rewrite(what, states, summary?) {
			const { context } = session;
			const rewrite = { what, states: new Map(states), summary, tokensBefore: 0, tokensAfter: 0, fetches: 0 };
			store(
				manager,
				draftsOf(context, rewrite, (piece) => placeholderFor(piece, context.masks, TOOL)),
			);
		},
		fold: (...handles) =>
			session.rewrite(
				"fold",
				handles.map((handle) => [handle, "folded"]),
			),
		/** Summarizes all so far. What `stays` does not name by its handle goes, unless it is of the task or pinned. */
		summarize({ narrative = NARRATIVE, stays = undefined, rules = {}, details = {}, ...leaving } = {}) {
			const cut = session.user("Go on.");
			const weighed = session.weigh(rules);
			const kept = weighed.filter(({ piece, keep }) => (stays ? [...stays, cut].includes(piece.id) : keep));
			const exchanges = new Set(kept.map(({ piece }) => piece.exchange));
			const gone = weighed.filter(({ piece }) => !exchanges.has(piece.exchange));
			const folded = weighed.filter(
				({ piece, keep }) => !stays && keep === "exchange" && isFoldable(piece) && piece.size > 500,
			);
			const states = new Map([
				...folded.map(({ piece }) => [piece.entryId, "folded"]),
				...gone.map(({ piece }) => [piece.entryId, "gone"]),
			]);
			const stateOf = (piece) => states.get(piece.entryId) ?? piece.state;
			const given = { context: session.context, stateOf, gone, access: TOOL, changed: [], room: ADDITIONS_SIZE };
			const { text, ...files } = additionsFor({ ...given, ...leaving });
			const thermos = { version: 1, additionsAt: narrative.length, cut, ...details };
			session.rewrite("summary", states, { text: narrative + text, details: { ...files, thermos } });
			return narrative + text;
		},
	};
	return session;
}

function store(manager, drafts) {
	for (const { type, ...draft } of drafts) {
		if (type === "custom") manager.appendCustomEntry(draft.customType, draft.data);
		else if (type === "context_edit") manager.appendContextEdit(draft.targetId, draft.replacement);
		else manager.appendCompaction(draft.summary, draft.firstKeptEntryId, 0, draft.details, true);
	}
}

const pick = (items, seed) => items.filter((_, index) => (seed >> (index % 16)) & 1);
const entriesOf = ({ context }) => context.pieces.filter(({ kind }) => kind !== "call" && kind !== "summary");
const editable = (session) =>
	entriesOf(session).filter(({ message }) => message.role !== "bashExecution" && message.role !== "branchSummary");
const one = (items, seed) => items[seed % items.length];

/** Each takes a text of its own and a number to choose by. */
const STEPS = {
	user: (session, text, seed) => session.user(seed % 3 ? text : [IMAGE]),
	say: (session, text) => session.say([{ type: "thinking", thinking: text }, ...blocks(text)]),
	failed: (session, text) => session.say(text, { stopReason: "aborted" }),
	note: (session, text) => session.note(text),
	card: (session, text) => session.manager.appendCustomEntry("card", { text }),
	system: (session, text) => session.manager.appendMessage({ role: "system", content: text, timestamp: 0 }),
	unanswered: (session) => session.call("bash", { command: "sleep 9" }),
	shell: (session, text, seed) => session.shell("ls", text, { excludeFromContext: seed % 3 === 0 }),
	branch: ({ manager }, text) => manager.branchWithSummary(manager.getLeafId(), text),
	round: (session, text, seed) =>
		session.runAll(...Array.from({ length: 1 + (seed % 3) }, (_, n) => ["bash", { command: `run ${n}` }, text])),
	fold: (session, _, seed) => session.fold(...pick(session.context.shown.filter(isFoldable), seed).map(({ id }) => id)),
	summary: (session, _, seed) => session.summarize({ stays: pick(entriesOf(session), seed).map(({ id }) => id) }),
	restore(session, _, seed) {
		const { compaction } = session.context;
		const exchanges = pick(entriesOf(session), seed).map(({ exchange }) => exchange);
		const back = entriesOf(session).filter(({ exchange }) => exchanges.includes(exchange));
		const details = { thermos: { version: 1, additionsAt: 0, restored: true } };
		session.rewrite(
			"restore",
			back.map(({ id }) => [id, "whole"]),
			compaction && { text: compaction.summary, details },
		);
	},
	"Pi's summary": (session, text, seed) =>
		session.manager.appendCompaction(text, one(session.manager.getBranch(), seed).id, 0),
	removal: (session, _, seed) => session.redact(one(editable(session), seed).id, null),
	redaction: (session, _, seed) => session.redact(one(editable(session), seed).id, "[redacted]"),
	"partial redaction"(session, _, seed) {
		const { id, message } = one(editable(session), seed);
		session.redact(id, pick(blocks(message.content), seed >> 3));
	},
};

const step = fc.tuple(fc.constantFrom(...Object.keys(STEPS), "round", "round", "summary", "fold"), fc.nat(2 ** 16));
export const anySteps = fc.array(step, { minLength: 1, maxLength: 30, size: "max" });

/** Plays all that can happen to a session, by anyone, and calls `look` after each step. */
export function play(steps, look) {
	const session = createSession();
	session.user("Start.");
	for (const [at, [name, seed]] of steps.entries()) {
		STEPS[name](session, lines(`step ${at}`, 1 + (seed % 4)), seed);
		look(session);
	}
	return session;
}

/** Follows the pages of an original to its end. */
export async function recallWhole(session, args, around?) {
	const pages = [];
	for (let offset = 0; offset !== undefined; ) {
		const [block] = (await session.answer({ ...args, offset }, around)).content;
		pages.push(bodyOf(block));
		const next = /^[^\n]* · more with offset=(\d+)/.exec(block.text);
		offset = next ? Number(next[1]) : undefined;
	}
	return pages;
}
