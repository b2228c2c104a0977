import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { HOUR, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const DUAL_CONFIG = "extensions/pi-dual-compaction/config.json";
const GPT = "openai/gpt-5.5";

const wroteLong = (s) => s.sent("turn").at(-1).usage.cacheWriteLong > 0;
const asOnWindows = (value) => `\uFEFF\r\n${JSON.stringify(value, null, 2).replaceAll("\n", "\r\n")}\r\n\r\n`;

async function reloadWith(s, text) {
	writeFileSync(join(s.agentDir, "settings.json"), text);
	await s.clock.run(s.session.reload());
}

describe("our settings", () => {
	it("are read again at /reload, also as Windows saves them", async () => {
		const s = await scenario();
		await s.work(10_000);
		expect(wroteLong(s)).toBe(false);
		await reloadWith(s, asOnWindows({ thermos: { cacheRetention: "long" } }));
		// A live cache stays on its tier.
		await s.wait(HOUR);
		await s.work(10_000);
		expect([wroteLong(s), s.host.notifications]).toEqual([true, []]);
	});

	it("that spend are not taken from a project, even one whose settings Pi applies", async () => {
		const project = { thermos: { cacheRetention: "long", typo: 1 }, cachedCompaction: { cacheRetention: "long" } };
		const s = await scenario({ cwd: scratchFolder({ ".pi/settings.json": project }) });
		expect(s.session.settingsManager.getProjectSettings()).toEqual(project);
		await s.work(10_000);
		expect([wroteLong(s), s.host.notifications]).toEqual([
			false,
			[{ type: "warning", message: expect.stringContaining('"cacheRetention", "typo" in "thermos" are ignored') }],
		]);
	});

	it.each([true, false])("that say what to keep are taken from a project if it is trusted: %s", async (trusted) => {
		const cwd = scratchFolder({ ".pi/settings.json": { thermos: { summaryInstructions: "List the tickets." } } });
		const s = await scenario({ cwd, thermos: { ...ONLY_WHEN_ASKED, summaryInstructions: "Write in French." } });
		s.session.settingsManager.setProjectTrusted(trusted);
		await s.clock.run(s.session.reload());
		await s.work(40_000);
		await s.compact();
		const { request } = s.sent("cached")[0];
		expect(["Write in French.", "List the tickets."].map((text) => request.contains(text))).toEqual([true, trusted]);
		expect(s.host.notifications).toHaveLength(trusted ? 0 : 1);
	});

	it("give one warning for each mistake, and the rest holds", async () => {
		const s = await scenario({ thermos: { priorty: "cost", maxContextTokens: "many", cacheRetention: "long" } });
		await s.work(10_000);
		await s.work(10_000);
		expect(wroteLong(s)).toBe(true);
		expect(s.host.notifications).toEqual(
			[
				'pi-thermos: thermos.priorty: unknown setting. The nearest valid name is "priority".',
				'pi-thermos: thermos.maxContextTokens: expected a whole number, 1 or more, got "many".',
			].map((message) => ({ type: "warning", message })),
		);
	});

	it("in a file that is not JSON give its line, and cost no turn", async () => {
		const s = await scenario();
		await reloadWith(s, '{\n"thermos": { "priority": cost }\n}');
		await s.prompt();
		expect(s.sent("turn")).toMatchObject([{ status: 200 }]);
		expect(s.host.notifications).toEqual([
			{ type: "warning", message: expect.stringMatching(/settings\.json cannot be read.*line 2: invalid symbol/) },
		]);
	});

	it("survive Pi's own writes to the file", async () => {
		const s = await scenario({ thermos: { cacheRetention: "long" } });
		s.session.settingsManager.setTheme("light");
		await s.clock.run(s.session.settingsManager.flush());
		await s.clock.run(s.session.reload());
		await s.work(10_000);
		expect([s.session.settingsManager.getTheme(), wroteLong(s)]).toEqual(["light", true]);
	});
});

describe("enabled: false", () => {
	it("starts every session off, and /thermos on turns on only one", async () => {
		const s = await scenario({ thermos: { ...ONLY_WHEN_ASKED, enabled: false } });
		const authorsOfCompaction = async () => {
			await s.work(40_000);
			const before = { pi: s.sent("pi").length, cached: s.sent("cached").length };
			await s.compact();
			return Object.keys(before).filter((author) => s.sent(author).length > before[author]);
		};
		expect(await authorsOfCompaction()).toEqual(["pi"]);
		await s.prompt("/thermos on");
		await s.restart();
		expect(await authorsOfCompaction()).toEqual(["cached"]);
		await s.clock.run(s.host.runtime.newSession());
		expect(await authorsOfCompaction()).toEqual(["pi"]);
	});

	it("holds beside a stray comma", async () => {
		const s = await scenario();
		await reloadWith(s, '{ "thermos": { "enabled": false, } }');
		await s.work(40_000);
		await s.compact();
		expect([s.sent("cached").length, s.sent("pi").length > 0]).toEqual([0, true]);
		expect(s.host.notifications).toEqual([{ type: "warning", message: expect.stringContaining("starts off") }]);
	});

	it("spends and changes nothing, whatever the other settings say", async () => {
		const thermos = { enabled: false, maxContextTokens: 20_000, cacheRetention: "long", compactBeforeExpiry: true };
		const s = await scenario({ thermos, settings: { cacheWarming: "off" } });
		const [output] = await s.work(60_000);
		await s.wait(HOUR);
		await s.prompt();
		expect(s.sent().filter(({ cost }) => cost > 0)).toHaveLength(s.sent("turn").length);
		expect([wroteLong(s), s.sent("turn").at(-1).request.contains(output)]).toEqual([false, true]);
	});
});

describe("the settings of other extensions", () => {
	it.each([
		[{}, true],
		[{ cacheRetention: "short" }, false],
	])("cachedCompaction asks for the long cache; under %j it is used: %s", async (thermos, long) => {
		const s = await scenario({ thermos, settings: { cachedCompaction: { cacheRetention: "long" } } });
		await s.work(10_000);
		expect(wroteLong(s)).toBe(long);
	});

	it.each([
		[{}, 0],
		[{ nativeCheckpoint: "always" }, 1],
	])("pi-dual-compaction is disabled; under %j we stay on and make %i checkpoints", async (ours, checkpoints) => {
		const agentDir = scratchFolder({ [DUAL_CONFIG]: asOnWindows({ enabled: false }) });
		const s = await scenario({ agentDir, model: GPT, thermos: { ...ONLY_WHEN_ASKED, ...ours } });
		await s.work(40_000);
		await s.compact();
		expect([s.sent("cached").length, s.sent("checkpoint").length]).toEqual([1, checkpoints]);
		expect(s.host.notifications).toEqual([]);
	});

	it("pi-dual-compaction's model writes the summary when the cache is cold", async () => {
		const config = { portableSummaryModel: "openai/gpt-5.4-mini", portableSummaryThinkingLevel: "low" };
		const s = await scenario({ agentDir: scratchFolder({ [DUAL_CONFIG]: config }), thermos: ONLY_WHEN_ASKED });
		await s.work(40_000);
		await s.wait(2 * HOUR);
		await s.compact();
		expect(s.sent("plain")).toMatchObject([
			{ model: "gpt-5.4-mini", request: { body: { reasoning: { effort: "low" } } } },
		]);
	});
});
