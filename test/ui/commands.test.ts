import { get } from "node:http";
import { createAgentSessionFromServices, SessionManager } from "@earendil-works/pi-coding-agent";
import { describe, expect, it } from "vitest";
import { SUBCOMMANDS } from "../../src/ui/subcommands.ts";
import { authorOf, HOUR, MINUTE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { ASKED, capture, complete, drawEntry, ESCAPES, footer, run, SMALL, sees } from "./screen.ts";

const NAMES = SUBCOMMANDS.map(({ name }) => name);

describe("/thermos", () => {
	it("completes and lists its subcommands, and names them when it gets another", async () => {
		const s = await scenario(ASKED);
		expect(await complete(s, "")).toEqual(NAMES);
		expect(await complete(s, "o")).toEqual(["on", "off"]);
		expect(await run(s, "help")).toMatch(new RegExp(NAMES.join(" .+ ")));
		expect(await run(s, "off now")).toBe("/thermos off takes nothing after it.");
		expect(await run(s, "of")).toBe(`/thermos has no "of". Expected one of: ${NAMES.join(", ")}.`);
		await run(s, `x${ESCAPES}`);
		expect(s.host.notifications.at(-1).message).not.toMatch(/[\p{Cc}\u202e]/u);
		expect(await run(s)).toMatch(/^thermos on .* Cache nothing has been sent yet .* Too little for \/compact yet/);
	});

	it.each([
		["would read from the cache", ASKED, 1, "cached"],
		["would be left to Pi", ASKED, 10, "pi"],
		[
			"would summarize without the cache",
			{ thermos: { ...ONLY_WHEN_ASKED, summaryModel: "anthropic/claude-sonnet-5-5" } },
			10,
			"plain",
		],
	])("says beforehand that /compact %s", async (words, options, minutes, author) => {
		const s = await scenario(options);
		await s.work(40_000, SMALL);
		await s.wait(minutes * MINUTE);
		expect(await run(s)).toContain(`Compact /compact now ${words}`);
		await s.compact();
		expect(authorOf(s.sent().at(-1).request)).toBe(author);
	});

	it("offers nothing after a command that is typed in full, and never --yes", async () => {
		const s = await scenario(ASKED);
		const full = [...NAMES, "undo ", "why ", "replay ", "priority cost", "why --rules", "replay cancel "];
		for (const typed of [...full, "undo -", "check --y", "cache-flag --"])
			expect([typed, await complete(s, typed)]).toEqual([typed, []]);
		expect(await complete(s, "why -")).toEqual(["why --rules"]);
		expect(await complete(s, "replay c")).toEqual(["replay cancel"]);
	});

	it("says by what size the context shrinks, and afterwards why it did, also after a resume", async () => {
		const s = await scenario({
			thermos: { cacheRetention: "short", maxContextTokens: 40_000, minContextTokens: 39_000 },
		});
		await s.work(12_000, SMALL);
		expect(await run(s)).toContain("shrinks at 40k or sooner");
		expect(await run(s, "why")).toContain(
			"Nothing has been folded or summarized yet. Now A context under 39k tokens is left alone.",
		);
		await s.work(40_000, SMALL);
		expect(Math.max(...s.sent("turn").map(({ promptTokens }) => promptTokens))).toBeLessThan(41_000);
		await s.restart();
		expect(await run(s, "why")).toMatch(/Last [\d:]+ (Folded|Compacted).* → .* The context was near its size limit/);
	});

	it("gives the user's own command as the reason for a fold and for its undo", async () => {
		const s = await scenario(ASKED);
		await s.work(12_000, SMALL);
		await run(s, "fold");
		await s.prompt();
		expect(await run(s, "why")).toMatch(/Last [\d:]+ Folded \d outputs .* You asked for it\. Now/);
		await run(s, "undo --yes");
		expect(await run(s, "why")).toMatch(/Last [\d:]+ Brought back .* Now Since your undo/);
		expect(await run(s, "log")).toMatch(/folded outputs \d+k → \S+ tokens .* brought earlier context back/);
	});

	it("acts on the session that it is typed in, where two share the extension", async () => {
		const s = await scenario({ ...ASKED, logless: true });
		const { services } = s.host.runtime;
		const sessionManager = SessionManager.inMemory(s.host.cwd);
		const { session: other } = await s.clock.run(
			createAgentSessionFromServices({ services, sessionManager, model: s.session.model }),
		);
		await s.clock.run(other.bindExtensions({ mode: "print" }));
		const stderr = capture(process.stderr);
		await run(s, "off");
		await s.clock.run(other.prompt("/thermos"));
		other.dispose();
		expect(stderr()).toEqual([expect.stringMatching(/^thermos {2}on /)]);
		expect([footer(s), await run(s)]).toEqual(["thermos off", expect.stringMatching(/^thermos off/)]);
	});

	it("gives the rules and the costs weighed, and the log with its file", async () => {
		const s = await scenario({
			thermos: { cacheRetention: "short", disabledMoves: ["backgroundSummary", "idleSummary"] },
		});
		await s.work(60_000);
		await s.wait(5 * MINUTE);
		expect(await run(s, "why")).toMatch(
			/Expiry [\d:]+ Keeping the cache alive .* Refresh the cache \(cheapest\) Let the cache expire \(\+\$/,
		);
		await s.wait(2 * HOUR);
		expect(await run(s, "why --rules")).toMatch(/The cache expired.* Remedy Compact before .* cachedPath: too late/);
		const log = await run(s, "log");
		expect(log.match(/refreshed the cache \d+k tokens \$0\.01/g)).toHaveLength(s.sent("refresh").length);
		expect(log).toMatch(/let the cache expire .* the cache expired File .*decisions\.jsonl$/);
	});

	it("says how often the cache was still there", async () => {
		const s = await scenario(ASKED);
		await s.work(10_000);
		for (const minutes of [3, 4, 7, 200]) {
			await s.wait(minutes * MINUTE);
			await s.prompt();
		}
		expect(await run(s, "why")).toMatch(
			/After a break of 2m to 5m, the cache was still there 2 of 2 times .* 5m to 10m, .* 0 of 1 time .* over 2h, .* 0 of 1/,
		);
	});

	it("remembers off and quiet for the session, and still shows a fallback when quiet", async () => {
		const s = await scenario(ASKED);
		await s.work(40_000);
		await run(s, "quiet");
		await run(s, "off");
		await s.restart();
		expect(await run(s)).toMatch(/^thermos off .* quiet .* Pi compacts by itself/);
		await run(s, "on");
		const shows = async (minutes) => {
			await s.work(40_000, SMALL);
			await s.wait(minutes * MINUTE);
			await s.compact();
			return drawEntry(s, s.entries("thermos:compaction").at(-1)) !== undefined;
		};
		expect([await shows(0), await shows(10)]).toEqual([false, true]);
		await run(s, "quiet");
		expect(await shows(0)).toBe(true);
	});

	it("says what the next request will fold, or why nothing can be", async () => {
		const s = await scenario(ASKED);
		expect(await run(s, "fold")).toContain("Nothing to fold: every tool output is recent");
		const outputs = await s.work(12_000, SMALL);
		await run(s, "off");
		expect(await run(s, "fold")).toBe("Nothing is folded while pi-thermos is off.");
		await run(s, "on");
		expect(await sees(s, outputs)).toEqual([true]);

		expect(await run(s, "fold")).toMatch(
			/^The next request folds 3 outputs: 14k → [\d.]+k tokens. The next message then costs/,
		);
		expect(await sees(s, ...outputs)).toEqual([false, false, false]);
	});

	it("forgets a fold that waits for the model's turn when it is switched off", async () => {
		const s = await scenario(ASKED);
		const outputs = await s.work(12_000, SMALL);
		s.call("slow", { ms: MINUTE });
		const working = s.session.prompt("Go on.");
		await s.wait(30_000);
		await run(s, "fold");
		expect(footer(s)).toContain("the next request folds");
		await run(s, "off");
		await run(s, "on");
		await s.clock.run(working);
		expect(await sees(s, outputs)).toEqual([true]);
	});

	it("folds nothing that the model could not get back", async () => {
		const s = await scenario({ ...ASKED, allowedTools: ["probe"] });
		await s.work(30_000);
		expect(await run(s, "fold")).toContain("no way to get an output back");
	});

	it("says why it is paused", async () => {
		const rival = (pi) => pi.registerCommand("dual-compact", { handler: async () => {} });
		const s = await scenario({ before: [rival] });
		expect(footer(s)).toBe("thermos paused");
		expect(await run(s)).toMatch(/^thermos paused .* pi-dual-compaction manages the context too/);
		expect(await run(s, "on")).toContain("stays paused");
	});

	it("serves one inspector until the session closes", async () => {
		const s = await scenario(ASKED);
		const status = (url) =>
			new Promise((resolve) => {
				get(url, { agent: false }, (response) => resolve(response.resume().statusCode)).on("error", ({ code }) =>
					resolve(code),
				);
			});
		const [url] = /http:\S+/.exec(await run(s, "inspect"));
		expect(await run(s, "inspect")).toContain(url);
		expect(await status(url)).toBe(200);
		await s.clock.run(s.host.runtime.newSession());
		expect(await status(url)).toBe("ECONNREFUSED");
	});

	it.each(["print", "json"])("writes plain text to stderr in %s mode", async (mode) => {
		const s = await scenario({ ...ASKED, mode });
		await s.work(10_000);
		const [stderr, stdout] = [process.stderr, process.stdout].map(capture);
		// A replay starts processes of its own, and has its own tests.
		const names = NAMES.filter((name) => name !== "replay");
		for (const name of names) await run(s, name);
		expect(stdout()).toEqual([]);
		expect(stderr()).toHaveLength(names.length);
		const text = stderr().join("");
		expect(text).toMatch(/^thermos {2}on · .*\nCache {4}expires in 5m/);
		expect(text).toContain("Run: pi-thermos inspect");
		expect(text).not.toMatch(/[^\P{Cc}\n]|▎/u);
	});

	it("sends plain text to an RPC client", async () => {
		const s = await scenario({ ...ASKED, mode: "rpc" });
		await run(s);
		expect(s.host.notifications).toEqual([{ type: "info", message: expect.stringMatching(/^thermos {2}on · /) }]);
	});
});
