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
	disabledMoves: [],
};

const loadFiles = (files) => loadSettings(scratchFolder(files));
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
			modelOverrides: { "openrouter/moonshotai/kimi-k3": { maxContextTokens: 100_000 } },
			cacheRetention: "long",
			nativeCheckpoint: "always",
			summaryModel: "openai/gpt-5-mini",
			summaryThinkingLevel: "low",
			protectedTools: ["todo"],
			disabledMoves: ["fold"],
		};
		const text = `\uFEFF${JSON.stringify({ thermos }, null, 2).replaceAll("\n", "\r\n")}`;
		expect(loadFiles({ "settings.json": text })).toStrictEqual({ settings: thermos, problems: [] });
	});

	it("knows the same moves as replay, which may not import them", () => {
		expect(SettingsSchema.properties.disabledMoves.items.enum).toEqual(MOVES);
	});

	it("ignores a project's settings", () => {
		expect(loadFiles({ ".pi/settings.json": { thermos: { enabled: false } } }).settings.enabled).toBe(true);
	});

	it.each([
		[{ minContext: 5 }, 'thermos.minContext: unknown setting. The nearest valid name is "minContextTokens".'],
		[{ constructor: 5 }, "thermos.constructor: unknown setting."],
		[
			{ priority: "costs" },
			'thermos.priority: expected one of "context", "balanced", "cost", got "costs". The nearest valid name is "cost".',
		],
		[{ enabled: "no" }, 'thermos.enabled: expected true or false, got "no".'],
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
			settings: DEFAULTS,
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
			settings: DEFAULTS,
			problems: [expect.stringContaining(cause)],
		});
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

describe("settingsFor", () => {
	it("overrides only what is listed, and only for that provider's model", () => {
		const { settings } = load({ priority: "cost", modelOverrides: { "a/x/y": { minContextTokens: 9 } } });
		expect(settingsFor(settings, { provider: "a", id: "x/y" })).toEqual({ ...settings, minContextTokens: 9 });
		expect(settingsFor(settings, { provider: "b", id: "x/y" })).toEqual(settings);
	});
});
