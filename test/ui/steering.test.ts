/** What the user can see of the context, and steer. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { MASKERS, SECRET } from "../support/neighbours.ts";
import { MINUTE, scenario } from "../support/scenario.ts";
import { ASKED, capture, complete, ESCAPES, flat, footer, run, SMALL, sees, TAGS, windowOf } from "./screen.ts";

const numberOf = (text) => Number.parseFloat(text) * (text.endsWith("k") ? 1000 : 1);

/** Has the model read a file, by default of some 3k tokens, and returns its text. */
function reading(s, path, chars = 9600) {
	const { text } = s.filler.output(chars, chars / 100);
	mkdirSync(join(s.host.cwd, path, ".."), { recursive: true });
	writeFileSync(join(s.host.cwd, path), text);
	s.replies.push({ toolCalls: [{ name: "read", arguments: { path } }] });
	return text;
}

const handleOf = (s, text) =>
	s
		.entries("message")
		.findLast(({ message }) => JSON.stringify(message.content).includes(JSON.stringify(text).slice(1, 60))).id;

/** A scenario whose picker is answered by `s.keys`. `s.screens` has what it showed at first and after each key. */
async function withPicker(options) {
	const custom = (factory) =>
		new Promise((done) => {
			const picker = factory({ terminal: { columns: 100 } }, TAGS, undefined, done);
			const screen = () => picker.render(100).join("\n");
			s.screens = [screen(), ...s.keys.map((key) => picker.handleInput(key) ?? screen())];
		});
	const s = await scenario({ ...ASKED, ...options, ui: { custom } });
	return s;
}

const [DOWN, ENTER, ESCAPE] = ["\x1b[B", "\r", "\x1b"];

describe("/thermos context", () => {
	it("has parts that add up to what the provider counts and bills, and names the largest pieces of every kind", async () => {
		const s = await scenario({ ...ASKED, mode: "rpc" });
		const [, atFirst] = /In all (\S+)/.exec(await run(s, "context"));
		await s.work(40_000, SMALL);
		expect(Math.abs(numberOf(atFirst) / s.sent()[0].promptTokens - 1)).toBeLessThan(0.2);
		await s.compact();
		s.session.recordBashResult("make", { output: s.filler.output(29_000, 300).text, exitCode: 0 });
		s.replies.push({ toolCalls: [{ name: "write", arguments: { path: "big.txt", content: s.filler.prose(32_000) } }] });
		await s.work(12_000, { tokensPerRound: 12_000, prompt: `Read this. ${s.filler.prose(25_000)}` });
		const report = await run(s, "context");
		await s.prompt();

		const rows = [...report.matchAll(/([A-Z][a-z ]+) ([\d.]+k?) \d+% <?\$([\d.]+) /g)];
		const [, , total, cost] = rows.pop();
		const names = [
			"System prompt",
			"Tools",
			"Summary",
			"Your messages",
			"Replies",
			"Tool calls",
			"Tool results",
			"Other messages",
		];
		expect(rows.map(([, name]) => name)).toEqual(expect.arrayContaining(names));
		const { promptTokens, usage } = s.sent().at(-1);
		expect(Math.abs(numberOf(total) - promptTokens)).toBeLessThan(600);
		expect(Math.abs(rows.reduce((sum, row) => sum + numberOf(row[2]), 0) - promptTokens)).toBeLessThan(1500);
		expect(Number(cost)).toBeCloseTo((usage.cacheRead * s.session.model.cost.cacheRead) / 1e6, 3);
		expect(report).toMatch(
			/Largest 12k probe part-10 \w+ 10k call to write big.txt \w+\.1 \S+ ! make \w+ \S+ user message "Read this/,
		);
	});

	it("is a picker in the terminal, where one key pins, drops or opens a piece", async () => {
		const s = await withPicker();
		const [large] = await s.work(8000, { tokensPerRound: 8000 });
		const [small] = await s.work(4000, SMALL);
		s.keys = ["p", "d", DOWN, "d", "d", ENTER, ESCAPE, ESCAPE];
		expect(await run(s, "context")).toMatch(/8\.\dk probe part-0 \w+ pinned .* probe part-1 \w+ folded/);
		const [first, pinned, refused, , dropped, again, opened, back] = s.screens.map(flat);
		expect(first).toMatch(/→ 8\.\dk probe part-0 4\.\dk probe part-1/);
		expect(pinned).toMatch(/→ 8\.\dk pinned probe part-0 .* stays in full/);
		expect(refused).toContain("Nothing was dropped");
		expect(dropped).toMatch(/→ \d+ folded probe part-1 .* The next message then costs/);
		expect(again).toContain("is folded already");
		expect([opened, back].map((screen) => screen.includes(flat(small.split("\n")[0])))).toEqual([true, false]);
		expect(await sees(s, large, small)).toEqual([true, false]);

		s.keys = ["p", ESCAPE];
		await run(s, "context");
		expect(await run(s, "pin")).toContain("Nothing is pinned");
	});

	it("shows neither what another extension hides nor escape codes", async () => {
		const s = await withPicker({ before: [MASKERS["a copy of the payload"]] });
		s.call(`token=${SECRET} ${ESCAPES}\n${s.filler.output(9000, 100).text}`);
		reading(s, `keys/${SECRET}.txt`, 3000);
		await s.prompt(`${SECRET} is the password${ESCAPES}.`);
		s.keys = ["o", ESCAPE, ESCAPE];
		const said = [
			await run(s, "context"),
			await run(s, "preview"),
			await complete(s, "pin "),
			await complete(s, "drop "),
			await run(s, "drop keys"),
		];
		expect(s.screens[1]).toContain("token=");
		expect([...s.screens, ...said].join()).not.toMatch(new RegExp(`${SECRET}|owned\x07|\u202e`));
	});
});

describe("/thermos preview", () => {
	it("shows the waiting summary after a resume, and what it says stays and goes does so", async () => {
		const s = await scenario({
			thermos: { cacheRetention: "short", maxContextTokens: 40_000, disabledMoves: ["fold"] },
		});
		expect(await run(s, "preview")).toContain("too little to summarize");
		const outputs = await s.work(30_000, { tokensPerRound: 2000 });
		expect(await run(s, "preview")).toMatch(
			/^thermos (If a summary were written now|A summary is being written) 3\dk → about [12]\dk/,
		);
		outputs.push(...(await s.work(2000, { tokensPerRound: 2000 })));
		await s.wait(10 * MINUTE);
		await s.restart();

		const pattern =
			/A summary is waiting \S+ → about (\S+) tokens Stays (.*) Goes (.*) Summary ## Goal Finish the parser/;
		const [, after, stays, goes] = pattern.exec(await run(s, "preview"));
		await s.compact();
		await s.prompt();
		const { request, promptTokens } = s.sent("turn").at(-1);
		const sent = (list) =>
			[...list.matchAll(/k probe part-(\d+)/g)].map(([, index]) => request.contains(outputs[index]));
		expect(new Set(sent(stays))).toEqual(new Set([true]));
		expect(new Set(sent(goes))).toEqual(new Set([false]));
		expect(Math.abs(numberOf(after) - promptTokens)).toBeLessThan(2000);
	});
});

describe("/thermos drop", () => {
	it("takes a file's results out at the price that it names, across a resume, until it is undone", async () => {
		const s = await scenario(ASKED);
		const [a, b, other] = ["lib/a.js", "lib/b.js", "library.js"].map((path) => reading(s, path));
		await s.work(8000, SMALL);
		const pattern =
			/^The next request drops 2 results: 19k → (\d+)k tokens. The next message then costs about (\S+) in place of .* less\./;
		const [, size, price] = pattern.exec(await run(s, "drop lib"));
		expect(footer(s)).toBe(`○ not cached; the next message costs about ${price}`);
		await s.restart();
		expect(await sees(s, a, b, other)).toEqual([false, false, true]);
		const { promptTokens, cost } = s.sent().at(-1);
		expect(Math.abs(size * 1000 - promptTokens)).toBeLessThan(1000);
		expect(Math.abs(price.slice(1) / cost - 1)).toBeLessThan(0.08);

		s.replies.push({ toolCalls: [{ name: "recall", arguments: { handle: handleOf(s, a) } }] });
		expect(await sees(s, a, b)).toEqual([true, false]);
		await run(s, "undo --yes");
		expect(await sees(s, b)).toEqual([true]);
	});

	it("takes paths as users type them, and several at once", async () => {
		const s = await scenario(ASKED);
		const spellings = {
			"a.js": "@a.js",
			"b.js": "./b.js",
			"my c.js": "my c.js",
			"my d.js": '@"my d.js"',
			"my e.js": "my\\ e.js",
			"f/f.js": "f/",
			"@g/g.js": "@g/g.js",
			"h.js": join(s.host.cwd, "h.js"),
		};
		const texts = [...Object.keys(spellings), "my i.js", "j.js"].map((path) =>
			reading(s, path.replace(/^@/, "./@"), 3000),
		);
		await s.prompt();
		expect(await complete(s, "drop my")).toHaveLength(4);
		expect([await complete(s, "drop f"), await complete(s, "drop a.js")]).toEqual([[], []]);
		for (const typed of Object.values(spellings)) expect(await run(s, `drop ${typed}`)).toContain("drops 1 result");
		expect(await run(s, `drop 'my i.js' ${handleOf(s, texts.at(-1))}`)).toContain("drops 2 results");
		expect(await sees(s, ...texts)).not.toContain(true);
	});

	it("says what it cannot drop, and why", async () => {
		const s = await scenario(ASKED);
		const [kept, plain] = ["src/kept.js", "src/plain.js"].map((path) => reading(s, path));
		s.replies.push({
			toolCalls: [{ name: "write", arguments: { path: "src/new.js", content: s.filler.prose(6400) } }],
		});
		s.call("A short answer.");
		await s.prompt("My own words.");
		await run(s, "pin src/kept.js");
		writeFileSync(join(s.host.cwd, "unread.js"), "");
		const refusals = {
			"": "Say what",
			"src/kept.js": "is kept in full. Run /thermos unpin src/kept.js first.",
			"src/new.js": "2.0k tokens of src/new.js stay: they are a call's arguments",
			[handleOf(s, "My own words.")]: "it is your own message",
			[handleOf(s, "A short answer.")]: "a placeholder would be no shorter",
			"unread.js": "The context holds no read of unread.js",
			"src/plain.js 0123abcd": '"0123abcd" is no file, folder or handle',
		};
		for (const [typed, words] of Object.entries(refusals)) expect(await run(s, `drop ${typed}`)).toContain(words);
		expect(s.entries("context_edit")).toEqual([]);

		expect(await run(s, "drop src")).toMatch(
			/drops 1 result \(read src\/plain.js\).* is kept in full.* a call's arguments/,
		);
		expect(await run(s, "drop src/plain.js")).toBe("Nothing was dropped. src/plain.js is folded already.");
		expect(await sees(s, kept, plain)).toEqual([true, false]);
		await run(s, "off");
		expect(await run(s, "drop src")).toBe("Nothing is dropped while pi-thermos is off.");
	});

	it("goes with the next request when it is typed twice while the model works", async () => {
		const s = await scenario(ASKED);
		const files = ["a.js", "b.js"].map((path) => reading(s, path));
		s.call("slow", { ms: MINUTE });
		const working = s.session.prompt("Go on.");
		await s.wait(30_000);
		for (const path of ["a.js", "b.js"]) expect(await run(s, `drop ${path}`)).toContain("drops 1 result");
		await s.clock.run(working);
		const held = s.sent("turn").map(({ request }) => files.filter((file) => request.contains(file)).length);
		expect(held).toEqual([0, 1, 2, 0]);
	});

	it("survives a resume when it is typed during the last reply", async () => {
		const s = await scenario(ASKED);
		const file = reading(s, "a.js");
		s.replies.push({ text: "Done.", latencyMs: MINUTE });
		const working = s.session.prompt("Go on.");
		await s.wait(30_000);
		await run(s, "drop a.js");
		await s.clock.run(working);
		await s.restart();
		expect(await sees(s, file)).toEqual([false]);
	});

	it("works headless with pin and undo, each in a process of its own", async () => {
		const s = await scenario({ ...ASKED, mode: "print" });
		const stderr = capture(process.stderr);
		const file = reading(s, "a.js");
		await s.prompt();
		const seen = [];
		for (const command of ["drop a.js", "undo --yes", "drop a.js", "pin a.js"]) {
			await s.restart({ mode: seen.length < 2 ? "print" : "json" });
			await run(s, command);
			await s.restart();
			seen.push(...(await sees(s, file)));
		}
		expect(seen).toEqual([false, true, false, true]);
		expect(stderr()).toEqual(seen.map(() => expect.stringContaining("The next message then costs about $")));
	});
});

describe("/thermos pin", () => {
	it("keeps a file and a result through folds and a summary, until they are unpinned", async () => {
		const s = await scenario(ASKED);
		const file = reading(s, "db/schema.sql");
		const [result, other] = await s.work(8000, SMALL);
		await run(s, `pin db ${handleOf(s, result)}`);
		await s.restart();
		const inView = async () => {
			await s.work(32_000, SMALL);
			return [file, result, other].map((text) => s.sent("turn").at(-1).request.contains(text));
		};

		await run(s, "fold");
		expect(await inView()).toEqual([true, true, false]);
		await s.compact();
		expect(await inView()).toEqual([true, true, false]);
		expect(await run(s, "context")).toMatch(/Pinned 7\.\dk .* Pinned db/);
		await run(s, "unpin --all");
		await s.compact();
		expect(await sees(s, file, result, other)).toEqual([false, false, false]);
	});

	it.each([
		["our summary", 0],
		["Pi's summary", 10],
	])("brings back with the next request a file that %s took out, at the price that it names", async (_, minutes) => {
		const s = await scenario(ASKED);
		const [file, other] = ["a.js", "b.js"].map((path) => reading(s, path, 30_000));
		await s.work(40_000, SMALL);
		await s.wait(minutes * MINUTE);
		await s.compact();
		expect(await sees(s, file)).toEqual([false]);
		const [, price] = /stays in full .* comes back with the next request.* costs about \$(\S+)/.exec(
			await run(s, "pin a.js"),
		);
		await s.restart();
		expect(await sees(s, file, other)).toEqual([true, false]);
		expect(Math.abs(price / s.sent().at(-1).cost - 1)).toBeLessThan(0.1);
	});

	it("brings a file back once pi-thermos is on again, and promises nothing that has no room", async () => {
		const s = await scenario({ ...ASKED, models: windowOf(60_000) });
		const [file] = [reading(s, "a.js"), reading(s, "huge.js", 45_000)];
		await s.prompt();
		await run(s, "drop a.js");
		await run(s, "off");
		expect(await run(s, "pin a.js")).toContain("takes effect when pi-thermos is on");
		expect(await run(s, "on")).toContain("comes back with the next request");
		expect(await sees(s, file)).toEqual([true]);
		expect(await run(s, "pin huge.js")).toMatch(
			/^Pinned huge.js. Pinned text may take \d+k tokens .* no room to keep it/,
		);
	});

	it("takes each spelling of a path once, a handle, and nothing else", async () => {
		const s = await scenario(ASKED);
		reading(s, "db/my schema.sql");
		await s.work(2000, { tokensPerRound: 2000 });
		const { id: handle } = s.entries("message").at(-2);
		expect(await complete(s, "pin ")).toEqual(["pin db/my schema.sql", expect.any(String), `pin ${handle}`]);
		expect(
			[await complete(s, "pin d"), await complete(s, "pin db")].map((items) => items.includes("pin db/my schema.sql")),
		).toEqual([true, false]);

		expect(await run(s, 'pin @"./db/my schema.sql"')).toMatch(/^Pinned db\/my schema.sql. It stays in full/);
		expect(await run(s, `pin ${join(s.host.cwd, "db/my schema.sql")}`)).toContain("pinned already");
		expect(await run(s, `pin ${handle}`)).toContain(`Pinned ${handle} (probe part-0).`);
		expect(await run(s, "pin db/*.sql")).toContain("Globs go in the protectedPaths setting");
		expect(await run(s, `pin x${ESCAPES}`)).toContain("is no file, folder or handle");
		expect(await run(s, "unpin db")).toContain('"db" is not one of the pins');
		expect(s.host.notifications.slice(-3).map(({ type }) => type)).toEqual(["warning", "warning", "warning"]);

		await s.restart();
		expect(await run(s, "pin")).toBe(`Pinned: db/my schema.sql, ${handle}.`);
		expect(await complete(s, "unpin db/")).toEqual(["unpin db/my schema.sql"]);
		expect(await run(s, "unpin ./db/my schema.sql")).toBe("Unpinned db/my schema.sql.");
		expect(await run(s, "unpin --all")).toBe(`Unpinned ${handle}.`);
	});
});

describe("/thermos priority", () => {
	it("holds for this session, also after a resume, until it is set back", async () => {
		const s = await scenario({ ...ASKED, thermos: { ...ASKED.thermos, priority: "cost" } });
		await s.prompt();
		expect(await run(s, "priority fast")).toContain("Expected context, balanced, cost or default");
		expect(await complete(s, "priority co")).toEqual(["priority context", "priority cost"]);
		expect(await run(s, "priority context")).toContain("The priority is context, for this session.");
		await s.restart();
		expect(await run(s)).toContain("priority context");

		expect(await run(s, "priority default")).toContain("The priority is cost, from your settings.");
	});
});
