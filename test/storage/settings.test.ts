import { symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { Value } from "typebox/value";
import { describe, expect, it } from "vitest";
import { MOVES } from "../../src/replay/policies.ts";
import { loadSettings, settingsFor } from "../../src/storage/settings.ts";
import { SettingsSchema } from "../../src/storage/settings-schema.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const DUAL_CONFIG = "extensions/pi-dual-compaction/config.json";

const DEFAULTS = {
	enabled: true,
	priority: "balanced",
	minContextTokens: 0,
	modelOverrides: {},
	cacheRetention: "auto",
	nativeCheckpoint: "auto",
	summaryThinkingLevel: "off",
	protectedTools: [],
	protectedPaths: [],
	disabledMoves: [],
};

function loadFiles(files) {
	const { settings, problems } = loadSettings(scratchFolder(files));
	return { settings, problems };
}
const load = (thermos) => loadFiles({ "settings.json": { thermos } });

describe("loadSettings", () => {
	it("gives the defaults without a file, and leaves unset what has no default", () => {
		expect(loadFiles({})).toStrictEqual({ settings: DEFAULTS, problems: [] });
	});

	it("reads every setting, also behind a byte-order mark and with CRLF", () => {
		const thermos = {
			enabled: false,
			priority: "cost",
			compactBeforeExpiry: false,
			minContextTokens: 50_000,
			maxContextTokens: 300_000,
			modelOverrides: { "openrouter/moonshotai/kimi-k3": { maxContextTokens: 100_000, unit: "time" } },
			unit: "quota",
			cacheRetention: "long",
			nativeCheckpoint: "always",
			summaryModel: "openai/gpt-5-mini",
			summaryThinkingLevel: "low",
			protectedTools: ["todo"],
			protectedPaths: ["db/*.sql"],
			summaryInstructions: "List the ticket numbers.",
			disabledMoves: ["fold"],
		};
		const text = `\uFEFF${JSON.stringify({ thermos }, null, 2).replaceAll("\n", "\r\n")}`;
		expect(loadFiles({ "settings.json": text })).toStrictEqual({ settings: thermos, problems: [] });
	});

	it("knows the same moves as replay, which may not import them", () => {
		expect(SettingsSchema.properties.disabledMoves.items.enum).toEqual(MOVES);
	});

	it.each([
		[{ minContext: 5 }, 'thermos.minContext: unknown setting. The nearest valid name is "minContextTokens".'],
		[{ constructor: 5 }, "thermos.constructor: unknown setting."],
		[
			{ priority: "costs" },
			'thermos.priority: expected one of "context", "balanced", "cost", got "costs". The nearest valid name is "cost".',
		],
		[{ summaryThinkingLevel: "none" }, "thermos.summaryThinkingLevel: expected one of"],
		[{ maxContextTokens: 0 }, "thermos.maxContextTokens: expected a whole number, 1 or more, got 0."],
		[{ summaryModel: "gpt-5" }, 'thermos.summaryModel: expected "provider/model-id", got "gpt-5".'],
		[{ protectedTools: "todo" }, `thermos.protectedTools: expected a list, each a tool's name, got "todo".`],
		[{ modelOverrides: { opus: {} } }, 'thermos.modelOverrides.opus: expected a key of the form "provider/model-id".'],
	])("explains %j once and keeps the other settings", (bad, message) => {
		expect(load({ ...bad, cacheRetention: "short" })).toStrictEqual({
			settings: { ...DEFAULTS, cacheRetention: "short" },
			problems: [expect.stringContaining(message)],
		});
	});

	it("keeps the valid parts of a list and of a model's overrides", () => {
		const { settings, problems } = load({
			disabledMoves: ["refesh", "fold"],
			modelOverrides: { "a/b": { priorty: "cost", minContextTokens: 7 } },
		});
		expect(settings.disabledMoves).toEqual(["fold"]);
		expect(settings.modelOverrides).toStrictEqual({ "a/b": { minContextTokens: 7 } });
		expect(problems).toEqual([
			expect.stringMatching(/^thermos\.disabledMoves\[0\]: .* name is "refresh"/),
			'thermos.modelOverrides["a/b"].priorty: unknown setting. The nearest valid name is "priority".',
		]);
	});

	it.each([
		['{\n"enabled": False\n}', "line 2: invalid symbol"],
		['{\r\n"enabled": false,\r\n}', "line 3: property name expected"],
		['\uFEFF{\n// mine\n"enabled": false }', "line 2: this file cannot have comments"],
		['{\n"enabled": false', "line 2: close brace expected"],
	])("names the file, line and cause for %j", (text, cause) => {
		expect(loadFiles({ "settings.json": text, [DUAL_CONFIG]: text })).toEqual({
			settings: { ...DEFAULTS, enabled: false, nativeCheckpoint: "never" },
			problems: ["settings.json", "config.json"].map((name) =>
				expect.stringContaining(`${name} cannot be read, so its settings do not apply: ${cause}`),
			),
		});
	});

	it.each([
		["line 1: nested more than 200 levels deep", `{"enabled":${"[".repeat(9000)}${"]".repeat(9000)}}`],
		["larger than 4 MB", `${" ".repeat(5_000_000)}{}`],
	])("says of pi-dual-compaction's file: %s", (cause, text) => {
		expect(loadFiles({ [DUAL_CONFIG]: text })).toEqual({
			settings: { ...DEFAULTS, nativeCheckpoint: "never" },
			problems: [expect.stringContaining(cause)],
		});
	});

	it("asks for text where a setting takes text", () => {
		expect(load({ summaryInstructions: 5 }).problems).toEqual([
			expect.stringContaining("thermos.summaryInstructions: expected text, got 5"),
		]);
	});

	it("gives valid settings and printable messages for any JSON", () => {
		const key = fc.oneof(fc.constantFrom(...Object.keys(SettingsSchema.properties), "\x1b[2J\x9b"), fc.string());
		fc.assert(
			fc.property(fc.oneof(fc.jsonValue(), fc.dictionary(key, fc.jsonValue())), (thermos) => {
				const { settings, problems } = load(thermos);
				expect(Value.Check(SettingsSchema, settings)).toBe(true);
				expect(problems.join("")).not.toMatch(/\p{Cc}/u);
			}),
		);
	});

	it("honours pi-cached-compaction's settings where ours are silent", () => {
		const cachedCompaction = { compactBeforeExpiry: false, minContextTokens: 140_000, cacheRetention: "long" };
		expect(loadFiles({ "settings.json": { cachedCompaction, thermos: { cacheRetention: "auto" } } })).toEqual({
			settings: { ...DEFAULTS, compactBeforeExpiry: false, minContextTokens: 140_000 },
			problems: [],
		});
	});

	it("honours pi-dual-compaction's file, whose off switch stops only native checkpoints", () => {
		const config = { enabled: false, portableSummaryModel: "openai/gpt-5-mini", portableSummaryThinkingLevel: "low" };
		const files = { [DUAL_CONFIG]: config, "settings.json": { thermos: { summaryThinkingLevel: "high" } } };
		expect(loadFiles(files).settings).toEqual({
			...DEFAULTS,
			nativeCheckpoint: "never",
			summaryModel: "openai/gpt-5-mini",
			summaryThinkingLevel: "high",
		});
	});

	it("changes nothing for pi-dual-compaction's default file", () => {
		const config = { enabled: true, portableSummaryModel: null, portableSummaryThinkingLevel: "off" };
		expect(loadFiles({ [DUAL_CONFIG]: config })).toStrictEqual({ settings: DEFAULTS, problems: [] });
	});
});

describe("a mistake that may be an off switch", () => {
	it.each([
		[{ thermos: { enabled: "no" } }, 'thermos.enabled: expected true or false, got "no".'],
		...["false", 0, null].map((enabled) => [{ thermos: { enabled } }, "thermos.enabled: expected true or false"]),
		...["enable", "Enabled", "enbaled", "isEnabled", "active"].map((key) => [{ thermos: { [key]: false } }, key]),
		...["disabled", "off", "paused"].map((key) => [{ thermos: { [key]: true } }, key]),
		...[false, "off", null, [{ enabled: false }]].map((thermos) => [{ thermos }, "thermos: expected an object"]),
		...["Thermos", "termos", "themros", "pi-thermos"].map((key) => [{ [key]: { enabled: false } }, key]),
		[{ "thermos.enabled": false }, 'The nearest valid name is "thermos".'],
		[{ thermos: {}, enabled: false }, 'enabled: belongs inside "thermos".'],
		[{ thermos: { mode: "off" } }, "thermos.mode"],
		[{ thermos: { disabledMoves: "refresh" } }, "thermos.disabledMoves"],
		[{ thermos: { disabledMoves: ["refesh"] } }, "thermos.disabledMoves[0]"],
		[{ thermos: { disableMoves: ["fold"] } }, "thermos.disableMoves"],
		[{ thermos: { compactBeforeExpiry: "false" } }, "thermos.compactBeforeExpiry"],
		[{ thermos: { nativeCheckpoint: "nevr" } }, "thermos.nativeCheckpoint"],
		[{ thermos: { cacheWarming: "streaming" } }, "thermos.cacheWarming"],
		[{ thermos: { modelOverrides: { "a/b": { enabled: false } } } }, '["a/b"].enabled'],
		[{ thermos: { modelOverrides: { opus: { compactBeforeExpiry: false } } } }, "modelOverrides.opus"],
		[{ cachedCompaction: { compactBeforeExpiry: "no" } }, "cachedCompaction.compactBeforeExpiry"],
		[{ cacheWarming: false }, "cacheWarming: expected one of"],
		[{ cache_warming: "off" }, 'The nearest valid name is "cacheWarming".'],
		[{ compaction: { enabled: "false" } }, "compaction.enabled"],
		[{ compaction: { enable: false } }, 'compaction."enable"'],
		[{ compaction: false }, "compaction: expected an object"],
		['{ "thermos": { "enabled": false, } }', "line 1: property name expected"],
		["[]", "expected an object"],
	])("starts the session off and says why: %j", (file, cause) => {
		const { settings, problems } = loadFiles({ "settings.json": file });
		expect([settings.enabled, problems]).toEqual([false, [expect.stringContaining(cause)]]);
		expect(problems[0]).toContain("this session starts off");
	});

	it("may be in a file that is a folder, or behind a dead link", () => {
		const linked = scratchFolder();
		symlinkSync(join(linked, "gone"), join(linked, "settings.json"));
		for (const folder of [linked, scratchFolder({ "settings.json/x": "" })]) {
			expect(loadSettings(folder).settings.enabled).toBe(false);
		}
	});

	it("is not seen in Pi's own settings, or in those of others", () => {
		const file = { theme: "none", themes: [], terminal: { showImages: false }, enabledModels: [], other: false };
		const compaction = { enabled: false, reserveTokens: 9 };
		expect(loadFiles({ "settings.json": { ...file, compaction } })).toEqual({ settings: DEFAULTS, problems: [] });
	});

	it("stops only native checkpoints when it is in pi-dual-compaction's file", () => {
		expect(loadFiles({ [DUAL_CONFIG]: { enabled: "false" } }).settings).toEqual({
			...DEFAULTS,
			nativeCheckpoint: "never",
		});
	});
});

it.each([
	[undefined, "idle"],
	["streaming", "streaming"],
	["of", "off"],
])("cacheWarming %j in the global file gives %j, whatever a project says", (cacheWarming, expected) => {
	const files = { "settings.json": { cacheWarming }, ".pi/settings.json": { cacheWarming: "off" } };
	expect(loadSettings(scratchFolder(files)).cacheWarming).toBe(expected);
});

describe("a project's settings", () => {
	const OWN = { protectedPaths: ["a", "b"], protectedTools: ["todo"], summaryInstructions: "Mine." };
	const THEIRS = { protectedPaths: ["b", "c"], protectedTools: ["plan"], summaryInstructions: "Theirs." };

	function inProject(file, { trusted = true, thermos = OWN } = {}) {
		const project = { cwd: scratchFolder({ ".pi/settings.json": file }), trusted };
		const { settings, problems } = loadSettings(scratchFolder({ "settings.json": { thermos } }), project);
		return { settings, problems: problems.map((problem) => problem.replace(project.cwd, "")) };
	}

	it("add to the user's", () => {
		const sum = { protectedPaths: ["a", "b", "c"], protectedTools: ["todo", "plan"] };
		expect(inProject({ thermos: THEIRS })).toStrictEqual({
			settings: { ...DEFAULTS, ...sum, summaryInstructions: "Mine.\n\nTheirs." },
			problems: [],
		});
		expect(inProject({ thermos: THEIRS }, { thermos: {} }).settings).toStrictEqual({ ...DEFAULTS, ...THEIRS });
	});

	it("do not apply until it is trusted", () => {
		expect(inProject({ thermos: { ...THEIRS, enabled: false } }, { trusted: false })).toStrictEqual({
			settings: { ...DEFAULTS, ...OWN },
			problems: [expect.stringMatching(/"protectedPaths", .*"enabled" in "thermos" are ignored. .* not trusted/)],
		});
	});

	it.each([
		[{ thermos: { enabled: false } }, '"enabled" in "thermos" is ignored. A project can set only protectedPaths'],
		[{ thermos: { priority: "cost", disabledMoves: ["fold"], off: true } }, '"priority", "disabledMoves", "off" in'],
		[
			{ thermos: { constructor: 1, "\x1b[2J": 1, c: 1, d: 1, e: 1, f: 1, g: 1 } },
			'"\\u001b[2J", "c", "d", "e" and 2 more',
		],
		[{ thermos: { protectedPaths: "off" } }, "thermos.protectedPaths: expected a list"],
		[{ thermos: false }, "thermos: expected an object, got false."],
		['{ "thermos": {},\n}', "cannot be read, so its settings do not apply: line 2"],
	])("change nothing, with one notice: %j", (file, notice) => {
		const { settings, problems } = inProject(file);
		expect(settings).toStrictEqual({ ...DEFAULTS, ...OWN });
		expect(problems).toEqual([expect.stringContaining(notice)]);
		expect(problems[0]).toMatch(/^.\.pi.settings\.json/);
	});

	it("hold beside a key that is ignored", () => {
		const { settings } = inProject({ thermos: { enabled: false, protectedTools: ["plan", 5] } });
		expect(settings).toMatchObject({ enabled: true, protectedTools: ["todo", "plan"] });
	});

	it.each([
		["", true],
		[{ theme: "dark", thermos: {} }, true],
		[{ theme: "dark" }, false],
		["{", false],
	])("get no notice where we miss nothing: %j, trusted: %s", (file, trusted) => {
		expect(inProject(file, { trusted })).toStrictEqual({ settings: { ...DEFAULTS, ...OWN }, problems: [] });
	});

	it("are not read from the user's own file, if the agent folder is the project's .pi", () => {
		const cwd = scratchFolder({ ".pi/settings.json": { thermos: { ...OWN, priority: "cost" } } });
		expect(loadSettings(join(cwd, ".pi"), { cwd, trusted: true })).toMatchObject({ settings: OWN, problems: [] });
	});
});

describe("settingsFor", () => {
	it("overrides only what is listed, and only for that provider's model", () => {
		const { settings } = load({ priority: "cost", modelOverrides: { "a/x/y": { minContextTokens: 9 } } });
		expect(settingsFor(settings, { provider: "a", id: "x/y" })).toEqual({ ...settings, minContextTokens: 9 });
		expect(settingsFor(settings, { provider: "b", id: "x/y" })).toEqual(settings);
	});
});
