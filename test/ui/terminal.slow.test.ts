/** The real `pi` executable in a real terminal. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { setDemoStage } from "../../bench/demo/terminal/index.ts";
import { setStage } from "../../bench/demo/terminal/stage.ts";
import { Filler } from "../../src/replay/filler.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { asksForSummary, NARRATIVE, ONLY_WHEN_ASKED } from "../support/scenario.ts";
import { flat } from "./screen.ts";
import { hasTmux, openTerminal } from "./tmux.ts";

const skipped = !hasTmux && !process.env.CI;
if (skipped) process.stderr.write("Skipped the terminal tests: tmux is not on PATH.\n");

/** Would clear the screen and set the terminal's title. */
const ESCAPES = "\x1b[2J\x1b]2;owned\x07";
const FILES = ["a.txt", "b.txt", "c.txt", "d.txt", "e.txt", "f.txt"];
const PEEK = `export default (pi) => pi.registerTool({
	name: "peek", label: "Peek", description: "Peeks.", parameters: { type: "object", properties: { path: { type: "string" } } },
	execute: async (_id, { path }) => ({ content: [{ type: "text", text: "line\\n".repeat(4000) + "MARK " + path }] }),
});`;

async function open(stage, columns) {
	const terminal = await openTerminal(stage, columns, 120).catch(async (error) => {
		await stage.close();
		throw error;
	});
	onTestFinished(() => terminal.close().finally(stage.close));
	await terminal.sees("~/project");
	return terminal;
}

async function project(thermos = ONLY_WHEN_ASKED) {
	const replies = [];
	const model = { summarize: () => ({ text: NARRATIVE, outputTokens: 500 }) };
	const simulator = createSimulator({
		respond: (request) => (asksForSummary(request) ? model.summarize() : (replies.shift() ?? { text: "Done." })),
	});
	const settings = { compaction: { keepRecentTokens: 100 }, cacheWarming: "off" };
	const stage = await setStage({ simulator, lifetimeSeconds: 300, thermos, settings });
	const filler = new Filler();
	for (const file of FILES) writeFileSync(join(stage.cwd, file), filler.output(8000, 100).text);
	let prompts = 0;
	/** One prompt, answered by these calls. */
	async function ask(terminal, calls) {
		const done = `Done with prompt ${++prompts}.`;
		replies.push(...calls.map(([name, args]) => ({ toolCalls: [{ name, arguments: args }] })));
		replies.push({ text: `${filler.prose(500)}\n\n${done}` });
		await terminal.submit("Go on.");
		await terminal.sees(done);
		await terminal.idle();
	}
	return { stage, model, ask, reads: FILES.map((path) => ["read", { path }]) };
}

/** The lines from the one that holds `from` to the next empty one. */
function panel(screen, from) {
	const lines = screen.split("\n");
	const start = lines.findLastIndex((line) => line.includes(from));
	expect(start).toBeGreaterThanOrEqual(0);
	const found = lines.slice(start, lines.indexOf("", start));
	// A line that Pi had to wrap again would have no bar.
	for (const line of found) expect(line).toMatch(/^ ▎ /);
	return found;
}

describe.skipIf(skipped)("Pi's terminal", () => {
	it.each([60, 80, 140])("shows folds, a recall, a card and the reports at %i columns", async (columns) => {
		const { stage, ask, reads } = await project();
		const terminal = await open(stage, columns);
		await ask(terminal, reads);
		await terminal.sees("● cache expires in 5m");

		await terminal.submit("/thermos fold");
		await terminal.sees("The next request folds 6 outputs");
		await ask(terminal, [["recall", { grep: "^00" }], reads[0]]);
		let screen = await terminal.sees("Folded 6 outputs");
		expect(panel(screen, "Folded 6 outputs")).toHaveLength(1);
		expect(screen.match(/read a\.txt.*/g)).toEqual(["read a.txt  ▸ folded", "read a.txt"]);
		expect(screen.match(/▸ folded/g)).toHaveLength(6);
		expect(panel(screen, "Recalled").length).toBeLessThanOrEqual(2);

		await terminal.submit("/compact");
		screen = await terminal.sees("Compacted from the cache");
		expect(flat(panel(screen, "Compacted from the cache").join(" "))).toMatch(/→ .* for Pi's own .* ctrl\+o for why$/);
		await terminal.sees("○ not cached");
		await terminal.idle();

		for (const [command, title, end] of [
			["", "claude-opus-5-5 ·", "More"],
			[" why", "The reasons for", "Remedy"],
			[" log", "Events since", "File"],
			[" help", "/thermos <command>", "Spend"],
		]) {
			await terminal.submit(`/thermos${command}`);
			screen = await terminal.sees(new RegExp(`▎.*${end}`));
			expect(panel(screen, command ? title : "thermos  on").join("\n")).toContain(end);
		}

		await terminal.press("C-o");
		expect(flat(await terminal.sees("Rules"))).toContain("cachedPath: nothing in the way");
	});

	it("keeps cards, marks and recall rows through a reload, and completes subcommands", async () => {
		const { stage, ask, reads } = await project();
		const terminal = await open(stage, 80);
		await ask(terminal, reads);
		await terminal.submit("/thermos fold");
		await terminal.sees("The next request folds");
		await ask(terminal, [["recall", { grep: "no such text" }]]);
		await terminal.submit("/reload");
		await terminal.sees("Reloaded");
		const screen = await terminal.sees("▸ folded");
		expect(screen).toMatch(/Folded 6 outputs/);
		expect(screen).toContain("Recalled nothing · /no such text/");
		await terminal.sees("● cache expires in 5m");

		await terminal.type("/thermos i");
		await terminal.sees(/inspect +Watch each decision/);
	});

	it("runs typed commands at the first Enter, and steers the context by keys", async () => {
		const { stage, ask, reads } = await project();
		const terminal = await open(stage, 80);
		await ask(terminal, reads);
		async function enter(command) {
			for (const key of `/thermos ${command}`) await terminal.type(key);
			await terminal.sees(new RegExp(`^/thermos ${command.trim()} *\n─+\n~/project`, "m"));
			await terminal.press("Enter");
		}

		await enter("context");
		await terminal.sees(/→ \S+ +read a\.txt/);
		await terminal.press("d");
		await terminal.sees(/→ +\d+ +folded +read a\.txt/);
		await terminal.press("Down", "p");
		await terminal.sees(/→ \S+ +pinned +read b\.txt/);
		await terminal.press("Enter");
		await terminal.sees("esc back");
		await terminal.press("Escape");
		await terminal.sees("esc close");
		await terminal.press("Escape");
		await terminal.sees("Largest");
		await terminal.sees("read a.txt  ▸ folded");

		await enter("drop c.txt");
		await terminal.sees("read c.txt  ▸ folded");
		await enter("undo ");
		await terminal.sees("Undo?");
		await terminal.press("Enter");
		expect(await terminal.sees("Done. The context")).not.toContain("read c.txt  ▸ folded");
		await enter("pin a.txt");
		expect(await terminal.sees("comes back with the next request")).not.toContain("▸ folded");
		await enter("misses");
		await terminal.sees("No large cache misses");
	});

	it("gives the same size as Pi's own row for a summary that goes in during a run", async () => {
		const { stage, ask, reads } = await project({ disabledMoves: ["fold"], maxContextTokens: 30_000 });
		const terminal = await open(stage, 100);
		await ask(terminal, [...reads, ...reads, ...reads]);
		const screen = await terminal.sees("Compacted from the cache", "-S", "-");
		const [pis, ours] = [/Compacted from ([\d,]+) tokens/, /from the cache · (\d+)k/].map((row) => row.exec(screen)[1]);
		expect(Math.abs(pis.replace(",", "") - ours * 1000)).toBeLessThan(1000);
	});

	it("shows escape codes in a file's name and in an error as text", async () => {
		const { stage, model, ask, reads } = await project();
		const name = `odd${ESCAPES}.txt`;
		// Pi's read tool prints a name as it is. For a tool with no renderer Pi escapes it, so only our lines are tested.
		const extension = join(stage.cwd, "peek.js");
		writeFileSync(extension, PEEK);
		stage.command.push("-e", extension);
		const terminal = await open(stage, 140);
		await ask(terminal, [["peek", { path: name }], ...reads]);
		await terminal.submit("/thermos fold");
		await terminal.sees("The next request folds");
		await ask(terminal, [["recall", { grep: "^MARK" }], ["recall", { handle: `x${ESCAPES}` }], ...reads]);
		await terminal.sees("Recall failed");
		await terminal.sees("peek odd [2J ]2;owned .txt  ▸ folded");
		await terminal.sees("Recalled peek odd [2J ]2;owned .txt");

		const { summarize } = model;
		model.summarize = () => {
			model.summarize = summarize;
			return { toolCalls: [{ name: `tool${ESCAPES}`, arguments: {} }] };
		};
		await terminal.submit("/compact");
		await terminal.sees("Pi's own compaction ran");
		await terminal.idle();
		await terminal.submit("/thermos log");
		await terminal.sees("left the compaction to Pi");
		await terminal.submit("/thermos");
		await terminal.sees(/Errors +1, the newest.*tool/);
		await terminal.press("C-o");
		await terminal.sees(/▎ Error +.*tool/);
		expect(await terminal.tmux("display-message", "-p", "#{pane_title}")).not.toContain("owned");
	});

	it("takes a newcomer through every state in the demo", async () => {
		const terminal = await open(await setDemoStage(12), 80);
		await terminal.sees("Demo 1/4");
		await terminal.submit("Hello");
		for (const sign of ["Demo 2/4", "writing a summary…", "summary ready", "◐ cache expires", "○ cache expired"]) {
			await terminal.sees(sign);
		}
		await terminal.submit("Go on.");
		await terminal.sees("Demo 3/4");
		expect(flat(await terminal.sees("the flush can move"))).toMatch(
			/cheaper Written while you were away no wait .* Recalled/,
		);
		await terminal.sees("○ cache expired");
		await terminal.submit("/compact");
		await terminal.sees("Demo 4/4");
		expect(flat(await terminal.sees("Pi's own compaction ran"))).toContain("The cache expired");
	});
});
