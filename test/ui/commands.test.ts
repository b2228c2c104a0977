import { get } from "node:http";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { SUBCOMMANDS } from "../../src/ui/subcommands.ts";
import { survivalChart } from "../../src/ui/survival.ts";
import { authorOf, HOUR, MINUTE, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";
import { complete, drawEntry, ESCAPES, footer, run } from "./screen.ts";

const ASKED = { thermos: ONLY_WHEN_ASKED, settings: { cacheWarming: "off" } };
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

	it("changes nothing by looking, at any moment", async () => {
		async function story(looks) {
			const s = await openScenario({ thermos: { cacheRetention: "short", disabledMoves: ["fold"] } });
			for (const minutes of [0.2, 6, 40]) {
				await s.work(50_000);
				for (const share of [0.5, 0.5]) {
					for (const look of looks) expect(await run(s, look)).toMatch(/^thermos /);
					await s.wait(share * minutes * MINUTE);
				}
			}
			await s.prompt();
			await s.finish();
			return {
				sent: s.sent().map(({ at, kind, usage }) => [at, kind, usage]),
				entries: s.session.sessionManager.getEntries().map((entry) => entry.customType ?? entry.type),
			};
		}
		const unwatched = await story([]);
		expect(unwatched.entries).toContain("compaction");
		expect(await story(["status", "why", "log", "context", "preview"])).toEqual(unwatched);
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
		await s.work(40_000);
		await s.wait(minutes * MINUTE);
		expect(await run(s)).toContain(`Compact /compact now ${words}`);
		await s.compact();
		expect(authorOf(s.sent().at(-1).request)).toBe(author);
	});

	it.each([
		["summarize", ["fold"]],
		["fold old outputs", []],
	])("says at what size it will %s, and does so near it", async (move, disabledMoves) => {
		const s = await scenario({ thermos: { cacheRetention: "short", maxContextTokens: 60_000, disabledMoves } });
		await s.work(30_000, { tokensPerRound: 3000 });
		const [, thousands] = new RegExp(`will ${move} near (\\d+)k`).exec(await run(s));
		await s.work(45_000, { tokensPerRound: 3000 });
		const size =
			move === "summarize" ? s.sent("cached")[0].promptTokens : s.entries("thermos:folds")[0].data.tokensBefore;
		expect(Math.abs(size / 1000 / thousands - 1)).toBeLessThan(0.15);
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

	it("charts how often the cache was still there", async () => {
		const s = await scenario(ASKED);
		await s.work(10_000);
		for (const minutes of [3, 4, 7, 200]) {
			await s.wait(minutes * MINUTE);
			await s.prompt();
		}
		await run(s);
		expect(await run(s)).toContain("2m–5m ■■■■■■■■■■■■ 2 of 2 5m–10m 0 of 1 2h+ 0 of 1");
	});

	it("never hides one exception in a bar", () => {
		const short = Array.from({ length: 100 }, (_, index) => ({
			seconds: index < 50 ? 70 : 400,
			alive: (index % 50 === 0) === index >= 50,
		}));
		const [, ...bars] = survivalChart({ learned: { sightings: { short, long: [] } } });
		expect(bars.map(([[, , alive]]) => alive.text.length)).toEqual([11, 1]);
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
			await s.work(40_000);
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
		await s.work(30_000);
		await run(s, "fold");
		await run(s, "off");
		expect(await run(s, "fold")).toBe("Nothing is folded while pi-thermos is off.");
		await run(s, "on");
		await s.prompt();
		expect(s.entries("context_edit")).toEqual([]);

		expect(await run(s, "fold")).toBe(
			"The next request folds 2 outputs, about 20k tokens. The rest of the context then has to be cached again.",
		);
		expect(footer(s)).toContain("the next message folds");
		await s.prompt();
		expect(s.entries("context_edit")).toHaveLength(2);
		expect(footer(s)).not.toContain("fold");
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

	it("runs cache-flag", async () => {
		const s = await scenario(ASKED);
		expect(await run(s, "cache-flag")).toContain("Turned on the cache options");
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
		const [stderr, stdout] = [process.stderr, process.stdout].map((stream) =>
			vi.spyOn(stream, "write").mockReturnValue(true),
		);
		onTestFinished(() => void vi.restoreAllMocks());
		// A replay starts processes of its own, and has its own tests.
		const names = NAMES.filter((name) => name !== "replay");
		for (const name of names) await run(s, name);
		expect(stdout).not.toHaveBeenCalled();
		expect(stderr).toHaveBeenCalledTimes(names.length);
		const text = stderr.mock.calls.join("");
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
