/** What another extension takes out of the context comes back by no route. */
import { describe, expect, it } from "vitest";
import { MaskFinder, masked, textsIn } from "../../src/context/masks.ts";
import { contentOf, stringsIn } from "../../src/context/messages.ts";
import { placeholderFor } from "../../src/context/placeholder.ts";
import { blocks, IMAGE, lines } from "../support/texts.ts";
import { createSession, NARRATIVE, TOOL } from "./session.ts";

const SECRET = "hunter2hunter2hunter2hunter2";
const SAID = `The key is ${SECRET}\n${lines("more", 20)}`;
const PICTURE = { ...IMAGE, data: SECRET };

/** Each puts the secret into a session, and returns the handles of the pieces that have it. */
const PLACES = {
	"a prompt": (session) => [session.user(SAID)],
	"a reply": (session) => [session.say(SAID)],
	"a result": (session) => [session.bash("env", SAID)],
	"a note": (session) => [session.note(SAID)],
	"a prompt's picture": (session) => [session.user([PICTURE])],
	"a result's picture": (session) => [session.read("key.png", [PICTURE])],
	"a command": (session) => [session.call("bash", { command: `login ${SECRET}` }), session.result("bash", lines("in"))],
	"a path": (session) => [session.call("read", { path: `keys/${SECRET}.txt` }), session.result("read", lines("in"))],
};
const UNEDITABLE = {
	"a ! command": (session) => [session.shell(`login ${SECRET}`, lines("in"))],
	"a ! command's output": (session) => [session.shell("env", SAID)],
};

function scrubbed(value) {
	const withoutPictures = (_, inner) => (inner?.data === SECRET ? { type: "text", text: "[no picture]" } : inner);
	return JSON.parse(JSON.stringify(value, withoutPictures).replaceAll(SECRET, "[key]"));
}

const recallAll = async (session, handles) => {
	await session.recall({ handles: [...handles, `${handles[0]}.1`] });
	await session.recall({ handle: await session.recall({ grep: "key|login" }) });
};
const foldables = (session) =>
	session.context.shown.filter(({ kind }) => kind === "result" || kind === "note").map(({ id }) => id);

/** What we have done by the time that it is hidden. */
const STAGES = {
	nothing: () => {},
	"a fold": (session) => session.fold(...foldables(session)),
	"a summary that kept it": (session, handles) => session.summarize({ stays: handles }),
	"a summary that left it out": (session) => session.summarize({ stays: [session.context.pieces[0].id] }),
	"a summary that quotes it": (session) => session.summarize({ stays: [], narrative: `${NARRATIVE}\nUse ${SECRET}.` }),
	"two summaries": (session) =>
		[1, 2].map(() => session.summarize({ stays: [], narrative: `${NARRATIVE}\n${SECRET}` })),
	"a recall": recallAll,
	"a recall that was folded": (session, handles) =>
		recallAll(session, handles).then(() => session.fold(...foldables(session).slice(-3))),
};

/** Every text that we could send or return from here on. */
async function routesOf(session, hook = (messages) => messages) {
	const texts = [];
	const look = async () => {
		const { pieces, masks } = session.context;
		// No provider is sent a result's details.
		texts.push(
			hook(session.request()).map(({ details, ...sent }) => sent),
			await session.answer({ grep: "key|login|hunter" }),
		);
		for (const piece of pieces) {
			texts.push(await session.answer({ handles: [piece.id, `${piece.id}.1`] }), placeholderFor(piece, masks, TOOL));
		}
	};
	await look();
	const { compaction, pieces } = session.context;
	const again = compaction && {
		text: compaction.summary,
		details: { thermos: { ...compaction.details.thermos, restored: true } },
	};
	session.rewrite(
		"restore",
		pieces.map(({ entryId }) => [entryId, "whole"]),
		again,
	);
	await look();
	texts.push(session.summarize({ stays: [] }));
	return stringsIn(texts).filter((text) => text.includes(SECRET));
}

function hookOn(session, hook) {
	const before = textsIn(session.request());
	session.record("thermos:masked", {
		texts: new MaskFinder().find(before, textsIn(hook(session.request())), () => before),
	});
}

async function planted(plant, stage) {
	const session = createSession();
	session.user("Go.");
	const handles = plant(session);
	await STAGES[stage](session, handles);
	return { session, handle: handles[0] };
}

describe.each(Object.keys(STAGES))("after %s, an edit hides", (stage) => {
	const isQuoted = /quotes|two/.test(stage);
	it.each(Object.keys(PLACES).filter((place) => !(isQuoted && place.endsWith("picture"))))("%s", async (place) => {
		for (const isRemoved of [false, true]) {
			const { session, handle } = await planted(PLACES[place], stage);
			session.redact(handle, isRemoved ? null : scrubbed(contentOf(session.piece(handle).message)));
			expect(await routesOf(session)).toEqual([]);
		}
	});
});

describe.each(["nothing", "a summary that kept it", "a recall"])("after %s, a hook on one message hides", (stage) => {
	// A picture that the hook leaves in another message, byte for byte, is not taken to be hidden.
	const places = Object.entries({ ...PLACES, ...UNEDITABLE }).filter(
		([place]) => !(stage === "a recall" && place.endsWith("picture")),
	);
	it.each(places)("%s", async (_, plant) => {
		const { session, handle } = await planted(plant, stage);
		const { role, timestamp } = session.piece(handle).message;
		const hook = (messages) =>
			messages.map((one) => (one.role === role && one.timestamp === timestamp ? scrubbed(one) : one));
		hookOn(session, hook);
		expect(await routesOf(session, hook)).toEqual([]);
	});
});

describe("a placeholder that another extension changes", () => {
	it("by an edit is all that is left of its original", async () => {
		const { session, handle } = await planted(PLACES["a result"], "a fold");
		session.redact(handle, scrubbed(session.piece(handle).placeholder));
		expect(await routesOf(session)).toEqual([]);
	});

	it.each([
		["a result", (message) => ({ ...message, content: blocks("[redacted]") })],
		["a ! command's output", scrubbed],
	])("in a hook takes its original with it: %s", async (place, change) => {
		const { session, handle } = await planted({ ...PLACES, ...UNEDITABLE }[place], "a fold");
		const { timestamp } = session.piece(handle).message;
		const hook = (messages) => messages.map((one) => (one.timestamp === timestamp ? change(one) : one));
		hookOn(session, hook);
		expect(await routesOf(session, hook)).toEqual([]);
	});

	it("stays recallable under a hook that masks a word in every result, since it meets the recall too", async () => {
		const { session, handle } = await planted(PLACES["a result"], "a fold");
		hookOn(session, scrubbed);
		expect(await session.answerText({ handle })).toContain(lines("more", 20));
	});
});

describe("a copy", () => {
	it("that came through a file goes with its original, and a search of the folder only if it found that", () => {
		const session = createSession();
		const handle = session.bash("env", SAID);
		const folder = "~/.cache/pi-thermos/recall/session";
		const copies = [session.read(`${folder}/${handle}.txt`, SAID), session.bash(`grep -r key ${folder}`, SECRET)];
		const other = session.bash(`grep -r port ${folder}`, "port 80");
		session.redact(handle, scrubbed(SAID));
		expect([...copies, other].map((id) => session.piece(id).redacted)).toEqual([true, true, undefined]);
		expect(JSON.stringify(session.request())).not.toContain(SECRET);
	});

	it("in a summary loses no word that is still said elsewhere, and no plain word of a whole text", () => {
		const session = createSession();
		const handle = session.bash(
			"cat log",
			`parser-v2 lexer-v3 ${"some plain words about things that went wrong here".repeat(2)}`,
		);
		session.user("Mend parser-v2.");
		session.summarize({ stays: [], narrative: "## Goal\nMend parser-v2 and lexer-v3, which went wrong." });
		session.redact(handle, null);
		expect(session.request()[0].summary).toContain("Mend parser-v2 and [withheld], which went wrong.");
	});

	it("in a summary loses a plain word that was taken out alone", () => {
		const session = createSession();
		const handle = session.user("My password is swordfish.");
		session.summarize({ stays: [], narrative: "## Goal\nLog in with the password swordfish." });
		session.redact(handle, "My password is ***.");
		expect(session.request()[0].summary).toContain("the password [withheld].");
	});

	it("in a summary of Pi's own goes too, since a search finds that long after it was replaced", async () => {
		const session = createSession();
		const handle = session.user(SAID);
		for (const text of [SECRET, NARRATIVE]) session.manager.appendCompaction(text, session.user("Go on."), 0);
		session.redact(handle, null);
		expect(await session.answerText({ grep: "hunter" })).not.toContain(SECRET);
	});
});

describe("beside hooks that hide nothing yet", () => {
	it.each(["a command", "a ! command"])(
		"a summary's lists do not repeat %s, where no hook would look for it",
		(place) => {
			const summaryOf = (isWatched) => {
				const session = createSession();
				({ ...PLACES, ...UNEDITABLE })[place](session);
				return session.summarize({ stays: [], isWatched });
			};
			expect([false, true].map((isWatched) => summaryOf(isWatched).includes(SECRET))).toEqual([true, false]);
		},
	);
});

describe("MaskFinder", () => {
	it("finds an argument in a payload that has the call as JSON", () => {
		const session = createSession();
		const args = { path: "a.env", content: `KEY="${SECRET}"\nPORT=80` };
		const { message } = session.piece(session.call("write", args));
		const [json, texts] = [JSON.stringify(args), textsIn([message])];
		session.record("thermos:masked", { texts: new MaskFinder().find([json], [scrubbed(json)], () => texts) });
		const [{ arguments: shown }] = masked(message, session.context.masks).content;
		expect(shown).toEqual({ path: "a.env", content: expect.stringContaining("[key]") });
	});
});
