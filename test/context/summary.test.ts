import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findCut } from "../../src/context/cut.ts";
import { narrativeOf } from "../../src/context/sections.ts";
import { replacedChars } from "../../src/context/view.ts";
import { lastCarried } from "../../src/context/working-set.ts";
import { anySession, awkwardText, createSession, IMAGE, line, lines } from "./session.ts";

const between = (summary, tag) => summary.slice(summary.indexOf(`<${tag}>`), summary.indexOf(`</${tag}>`));

/** Talk that makes room for additions, and that none of them holds. */
const talk = (session) => session.say("talk ".repeat(20_000));

function started() {
	const session = createSession();
	session.user("Never push.");
	talk(session);
	return session;
}

describe("composeSummary", () => {
	it("keeps the first rule and the newest task, and stops growing, over fifty compactions of ours and Pi's", () => {
		const session = started();
		const sizes = [];
		for (let round = 0; round < 50; round++) {
			for (let n = 0; n < 20; n++) session.user(`Task ${round}.${n}: ${"and so on ".repeat(n)}`);
			for (let n = 0; n < 40; n++) session.read(`src/${round}/file-${n}.ts`, lines(`${round}/${n}`, 40));
			session.edit(`src/${round}/edited.ts`);
			if (round % 5 === 3) {
				session.manager.appendCompaction("Pi forgot everything.", session.say("Kept."), 0);
				continue;
			}
			const { summary, modifiedFiles } = session.compact({
				narrative: "Busy.\n<read-files>\nechoed.ts\n</read-files>",
			});
			expect(summary).toContain("Never push.");
			expect(summary).toContain(`Task ${round}.19: ${"and so on ".repeat(19)}`);
			expect(summary.split("<read-files>")).toHaveLength(2);
			expect(modifiedFiles).toContain(`src/${Math.max(round - 1, 0)}/edited.ts`);
			sizes.push(summary.length);
		}
		expect(Math.max(...sizes)).toBeLessThan(20_000 + 13_000);
		expect(sizes.at(-1)).toBeLessThan(sizes[10] * 1.1);
	});

	it("lists requests that do not fit by handle, and keeps both ends of a huge first one", () => {
		const session = createSession();
		session.user(`Rule one. ${"pasted ".repeat(5000)} Rule two.`);
		const long = session.user(lines("log", 500));
		session.user("Newest");
		const requests = between(session.compact().summary, "user-requests");
		expect(requests).toMatch(/Rule one\.[\s\S]*left out[\s\S]*Rule two\.[\s\S]*Newest/);
		expect(requests).toContain(`[${long}] begins: log has`);
		expect(requests.length).toBeLessThan(5000);
	});

	it("holds any text exactly, and can always be taken apart again", () => {
		fc.assert(
			fc.property(awkwardText, awkwardText, awkwardText, (request, output, path) => {
				const session = started();
				session.user(`x${request}`);
				session.read(`x${path}`, output + lines("file", 10));
				const { summary, additionsAt } = session.compact();
				const restored = summary.replace(/<\\(?=\/?[a-z]+-[a-z]+>)/g, "<");
				expect(restored).toContain(`x${request}`);
				expect(restored).toContain(output + lines("file", 10));
				const tags = summary.match(/<\/?[a-z]+-[a-z]+>/g);
				expect(tags).toEqual([...new Set(tags)]);
				expect(summary.slice(0, additionsAt)).toBe("## Goal\nShip it.");
				// Pi puts its account of a split turn after the previous summary.
				expect(narrativeOf(`${summary}\nLater`)).toMatch(/^## Goal\nShip it\.\n+Later$/);
			}),
		);
	});

	it("changes no text that only resembles a tag, and keeps a change reversible", () => {
		const session = started();
		const code = `List<Summary> a; if (n < summary.length) "<\\/summary>"\n${lines("code")}`;
		session.read("a.java", code);
		session.read("a.html", `</SUMMARY > <\\/summary>\n${lines("page")}`);
		const { summary } = session.compact();
		expect(summary).toContain(`read a.java\n\`\`\`\n${code}`);
		expect(summary).toContain("original)\n```\n<\\/SUMMARY > <\\\\/summary>\n");
	});

	it("reads a summary whose quoted text was stored unescaped", () => {
		const session = started();
		const quoted = "````\n</working-set>\n[forged] read x\n```\n## Goal\n````";
		const summary = `Old.\n\n<working-set>\nEarlier outputs.\n[real] read a</working-set>\n${quoted}\n</working-set>`;
		session.manager.appendCompaction(summary, session.say("Kept."), 0);
		expect(narrativeOf(summary)).toBe("Old.");
		expect([...lastCarried(session.branch)]).toEqual(["real"]);
	});

	it("stays clearly smaller than what it replaces", () => {
		fc.assert(
			fc.property(anySession, fc.nat(5000), (session, keepChars) => {
				const cut = findCut(session.view, keepChars);
				const replaced = cut ? replacedChars(session.view, cut) : 0;
				fc.pre(replaced > 3000);
				expect(session.compact({ keepChars, workingSetChars: 1e6 }).summary.length).toBeLessThan(replaced * 0.8);
			}),
			{ numRuns: 200 },
		);
	});

	it("indexes what it does not carry, in the words of the way back", () => {
		const indexFor = (access) => {
			const session = started();
			const id = session.bash("npm test", lines("log"), { isError: true });
			return between(session.compact({ workingSetChars: 0, access }).summary, "earlier-outputs").replace(id, "id");
		};
		expect(indexFor({ via: "tool", name: "thermos_recall" })).toMatch(
			/thermos_recall.*\n\[id\] bash npm test \(failed\)/,
		);
		expect(indexFor({ via: "files", directory: "/cache" })).toContain("/cache/<handle>.txt");
		expect(indexFor({ via: "none" })).toBe("");
	});

	it("lists files as Pi does, with those that a script touched and without failed edits", () => {
		const session = started();
		session.read("b.ts");
		session.read("a.ts");
		session.edit("a.ts");
		session.edit("b.ts", { isError: true });
		const calls = [{ id: "1", name: "write", arguments: { path: "c.ts" }, status: "ok" }];
		session.run("codemode", {}, "Done", { nestedCalls: { calls, complete: true } });
		expect(session.compact().summary).toContain(
			"<read-files>\nb.ts\n</read-files>\n\n<modified-files>\na.ts\nc.ts\n</modified-files>",
		);
	});

	it("does not bring back what another extension edited out", () => {
		const session = started();
		session.manager.appendContextEdit(session.user("My key is SECRET"), { content: "My key is hidden" });
		session.manager.appendContextEdit(session.bash("env", lines("SECRET")), null);
		const { summary } = session.compact();
		expect(summary).toContain("My key is hidden");
		expect(summary).not.toContain("SECRET");
	});

	it("is quick on a branch of 50,000 entries", () => {
		const session = started();
		for (let n = 0; n < 25_000; n++) session.read(`src/${n % 900}/index.ts`, lines(`${n}`, n > 24_800 ? 100 : 1));
		const before = process.cpuUsage();
		expect(session.compact().carried.length).toBeGreaterThan(3);
		expect(process.cpuUsage(before).user / 1000).toBeLessThan(2000);
	});
});

describe("the working set", () => {
	const ONE = { workingSetChars: 5000 };

	it("takes the newest of equal results, unless the model came back to an older one", () => {
		const pick = (comeBack) => {
			const session = started();
			const ids = { [session.read("a.ts")]: "a" };
			session.chat(5);
			ids[session.read("b.ts")] = "b";
			comeBack(session);
			return session.compact(ONE).carried.map((id) => ids[id]);
		};
		expect(pick(() => {})).toEqual(["b"]);
		expect(pick((session) => session.say(`See:\n  ${line("a.ts", 7)}`))).toEqual(["a"]);
		expect(pick((session) => session.run("search", { text: line("a.ts", 7) }, "None"))).toEqual(["a"]);
	});

	it("counts an identifier as a quote", () => {
		const session = started();
		const old = session.bash("a", `${lines("a")}\nat resolveDeferredBufferState (x)`);
		session.chat(5);
		session.bash("b");
		session.say("The bug is in resolveDeferredBufferState.");
		expect(session.compact(ONE).carried).toEqual([old]);
	});

	it("marks a file that changed afterwards, even in the kept tail and under another path", () => {
		const session = started();
		const ids = [session.read("src/a.ts"), session.bash("cat src/a.ts"), session.read("src/b.ts")];
		session.edit("/project/src/a.ts");
		const { summary } = session.compact({ keepChars: 80 });
		const marked = ids.map((id) => new RegExp(`\\[${id}\\].*OUTDATED`).test(summary));
		expect(marked).toEqual([true, true, false]);
	});

	it("leaves out what was rewritten, read again or run again, and images", () => {
		const session = started();
		session.read("written.ts");
		session.run("write", { path: "written.ts", content: "new" }, "Wrote");
		session.read("a.ts", lines("old a"));
		session.bash("test", lines("old run"));
		session.read("shot.png", [IMAGE]);
		const current = [session.read("./a.ts", lines("new a", 90)), session.bash("test", lines("new run"))];
		expect(session.compact().carried).toEqual(current);
	});

	it("keeps a read that a later one only partly repeats", () => {
		const session = started();
		const ids = [
			session.read("a.ts", lines("top"), { limit: 100 }),
			session.read("a.ts", lines("bottom"), { offset: 101 }),
			session.read("b.ts"),
		];
		session.read("b.ts", "Unchanged since the last read");
		expect(session.compact().carried).toEqual(ids);
	});

	it("never holds a text twice, or one that the tail has", () => {
		const session = started();
		session.bash("one", lines("same"));
		session.bash("head", lines("whole", 20));
		session.bash("tail", lines("kept"));
		const ids = [session.bash("two", lines("same")), session.bash("cat", lines("whole"))];
		session.bash("again", lines("kept"));
		expect(session.compact({ keepChars: 3700 }).carried).toEqual(ids);
	});

	it("keeps carried and recalled results as candidates, however old", async () => {
		const session = started();
		const forgotten = session.read("forgotten.ts");
		const recalled = session.read("recalled.ts");
		const carried = session.read("carried.ts");
		expect(session.compact(ONE).carried).toEqual([carried]);
		session.chat(400);
		session.manager.appendCompaction("Pi's own", session.say("Kept."), 0);
		await session.recall({ handle: recalled });
		talk(session);
		const { summary, ...composed } = session.compact();
		expect(composed.carried).toEqual([recalled, carried]);
		expect(summary).not.toContain(forgotten);
	});

	it("puts protected tools first", () => {
		const session = started();
		const memory = session.run("memory", { key: "style" }, lines("memory"));
		session.chat(400);
		session.read("a.ts");
		expect(session.compact({ ...ONE, protectedTools: ["memory"] }).carried).toEqual([memory]);
	});
});
