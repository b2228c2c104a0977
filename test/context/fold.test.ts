import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { applyFolds, planFolds, planImageFolds } from "../../src/context/fold.ts";
import { isPlaceholder } from "../../src/context/placeholder.ts";
import { anySession, createSession, IMAGE, line, lines, TOOL } from "./session.ts";

const scope = ({ view, branch }) => ({ view, branch, access: TOOL, protectedTools: [] });
const plan = (session, options = {}) =>
	planFolds({ ...scope(session), keepChars: 0, workingSetChars: 0, cwd: "/project", ...options });
const targets = (folds) => folds.map(({ targetId }) => targetId);

function store(session, folds) {
	for (const { targetId, placeholder } of folds) session.manager.appendContextEdit(targetId, { content: placeholder });
}

describe("applyFolds", () => {
	it("gives exactly what Pi projects once the folds are stored, and changes only results", () => {
		fc.assert(
			fc.property(anySession, fc.nat(8000), fc.nat(8000), (session, keepChars, workingSetChars) => {
				const folds = plan(session, { keepChars, workingSetChars });
				fc.pre(folds.length > 0);
				const before = structuredClone(session.messages);
				const overlaid = applyFolds(before, folds);
				expect(before).toEqual(session.messages);
				expect(overlaid.filter((message, at) => message !== before[at]).map(({ role }) => role)).toEqual(
					folds.map(() => "toolResult"),
				);
				store(session, folds);
				expect(JSON.stringify(overlaid)).toBe(JSON.stringify(session.messages));
				expect(applyFolds(session.messages, folds)).toEqual(overlaid);
				expect(targets(plan(session)).filter((id) => targets(folds).includes(id))).toEqual([]);
			}),
		);
	});
});

describe("planFolds", () => {
	it("spares a result that an earlier hook has changed in the request", () => {
		const session = createSession();
		session.user("Go.");
		session.bash("env", `token=hunter2\n${lines("env")}`);
		const intact = session.bash("old");
		session.say("Done.");
		const request = JSON.parse(JSON.stringify(session.messages).replace("hunter2", "[hidden]"));
		expect(targets(plan(session, { request }))).toEqual([intact]);
	});

	it("puts superseded results first, and spares the recent, small, protected, edited and most needed", () => {
		const session = createSession();
		session.user("Go.");
		const plain = session.bash("old");
		const superseded = session.read("a.ts", lines("old a"));
		session.bash("small", "ok");
		session.run("memory", { key: "a" }, lines("memory"));
		session.manager.appendContextEdit(session.bash("edited"), { content: lines("someone else's") });
		session.read("a.ts");
		session.bash("recent");
		session.say("Done.");
		const folds = plan(session, { keepChars: 1000, workingSetChars: 4000, protectedTools: ["memory"] });
		expect(folds).toMatchObject([
			{ targetId: superseded, superseded: true, need: 0, label: "read a.ts" },
			{ targetId: plain, superseded: false, handle: plain, tool: "bash" },
		]);
		expect(folds[1].savedChars).toBe(lines("old").length - folds[1].placeholder.length);
	});

	it("spares what the model has not seen yet", () => {
		const session = createSession();
		session.bash("unseen");
		expect(plan(session)).toEqual([]);
	});

	it("does not take a failed reply for having seen a result", () => {
		const session = createSession();
		session.bash("unseen");
		session.say("", { stopReason: "error" });
		expect(plan(session)).toEqual([]);
		session.say("Seen.");
		expect(plan(session)).toHaveLength(1);
	});

	it("spares recalled output for a while, by tool or by file", async () => {
		const session = createSession();
		const original = session.bash("log");
		session.say("Done.");
		store(session, plan(session));
		const copies = [await session.recall({ handle: original }), session.read(`/cache/${original}.txt`)];
		const access = { via: "files", directory: "/cache" };
		session.chat(5);
		expect(plan(session, { access })).toEqual([]);
		session.chat(20);
		expect(targets(plan(session, { access })).sort()).toEqual(copies.sort());
	});

	describe("with no way to recall", () => {
		const files = {
			"/project/same.ts": lines("same.ts"),
			"/project/changed.ts": "new",
			"/project/part.ts": lines("p", 300),
		};
		const options = { access: { via: "none" }, readFile: (path) => files[path] };

		function sessionWith(tool) {
			const session = createSession();
			session.manager.appendMessage({ role: "system", content: "", toolsAdded: [{ name: tool }], timestamp: 0 });
			const part = lines("p", 200).split("\n").slice(100).join("\n");
			const unchanged = [
				session.read("same.ts"),
				session.read("part.ts", `${part}\n\n[100 more lines in file. Use offset=201 to continue.]`, {
					offset: 101,
					limit: 100,
				}),
			];
			session.read("changed.ts");
			session.read("deleted.ts");
			session.bash("ls");
			session.say("Done.");
			return { session, unchanged };
		}

		it("folds only reads of files that are unchanged", () => {
			const { session, unchanged } = sessionWith("read");
			expect(targets(plan(session, options)).sort()).toEqual(unchanged.sort());
			expect(plan(session, { ...options, readFile: undefined })).toEqual([]);
		});

		it("folds nothing when the model cannot read either", () => {
			expect(plan(sessionWith("ls").session, options)).toEqual([]);
		});
	});
});

describe("planImageFolds", () => {
	it("folds the oldest images, however recent, until the rest take half the limit", () => {
		const session = createSession();
		const image = { ...IMAGE, data: "A".repeat(1000) };
		session.user([image]);
		session.bash("text");
		const shots = [1, 2, 3, 4, 5, 6].map((n) => session.read(`${n}.png`, [image]));
		const folds = planImageFolds({ ...scope(session), maxImageBytes: 6000 });
		expect(targets(folds)).toEqual(shots.slice(0, 4));
		expect(folds[0].placeholder).toContain("1 image");
		expect(planImageFolds({ ...scope(session), maxImageBytes: 7000 })).toEqual([]);
		expect(planImageFolds({ ...scope(session), access: { via: "none" }, maxImageBytes: 0 })).toEqual([]);
	});
});

describe("a placeholder", () => {
	it("says what it was, how it ended, its key lines and the way back", () => {
		const session = createSession();
		const log = `${lines("log", 60)}\nTypeError: x is undefined\n${lines("more", 60)}\n79 passed, 2 failed\n\nCommand exited with code 1`;
		const id = session.bash("npm\ntest", log, { isError: true });
		session.say("Done.");
		const [{ placeholder }] = plan(session);
		expect(placeholder.split("\n")).toEqual([
			`[folded · bash npm test · exit 1 · ${log.length} chars, 124 lines · handle ${id}]`,
			`1: ${line("log", 1)}`,
			"61: TypeError: x is undefined",
			"122: 79 passed, 2 failed",
			"124: Command exited with code 1",
			"Do not guess the rest. recall with this handle returns it exactly.",
		]);
		expect([isPlaceholder(placeholder), isPlaceholder(log)]).toEqual([true, false]);
		expect(plan(session, { access: { via: "files", directory: "/c" } })[0].placeholder).toContain(`/c/${id}.txt`);
	});

	it("stays short and well formed for one line of 5 MB", () => {
		const session = createSession();
		session.bash("dump", "\ud83d error 😀".repeat(500_000));
		session.say("Done.");
		const [{ placeholder }] = plan(session);
		expect(placeholder.length).toBeLessThan(400);
		expect(placeholder.isWellFormed()).toBe(true);
	});
});
