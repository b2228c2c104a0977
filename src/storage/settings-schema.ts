/** The one description of our settings: it validates them, and the JSON Schema and the docs' table are made from it. */
import { type Static, Type } from "typebox";

/** Our key in Pi's settings.json. */
export const SETTINGS_KEY = "thermos";

/** A model id may itself contain slashes; a provider's name may not. */
const ModelName = Type.String({ pattern: "^[^/\\s]+/\\S+$", title: '"provider/model-id"' });

export const PRIORITIES = ["context", "balanced", "cost"] as const;

const perModelProperties = {
	priority: Type.Enum(PRIORITIES, {
		default: "balanced",
		description:
			"`context` keeps the most in view and saves less; `cost` saves the most, and the model has to fetch more again.",
	}),
	compactBeforeExpiry: Type.Optional(
		Type.Boolean({
			description:
				"Whether a summary may be written while you are away, just before the cache expires. Unset means yes, unless Pi's `cacheWarming` is `off` or `streaming`.",
		}),
	),
	minContextTokens: Type.Integer({
		minimum: 0,
		default: 0,
		description: "A smaller context is not shrunk unasked.",
	}),
	maxContextTokens: Type.Optional(
		Type.Integer({ minimum: 1, description: "A context of this size is shrunk, whatever that costs." }),
	),
	unit: Type.Optional(
		Type.Enum(["money", "quota", "time"], { description: "What a request costs you, where pi-thermos cannot tell." }),
	),
};

export const SettingsSchema = Type.Object(
	{
		enabled: Type.Boolean({
			default: true,
			description: "`false` starts every session off. `/thermos on` still turns one session on.",
		}),
		...perModelProperties,
		modelOverrides: Type.Record(
			ModelName,
			Type.Partial(Type.Object(perModelProperties), { additionalProperties: false }),
			{
				additionalProperties: false,
				default: {},
				description:
					"`priority`, `compactBeforeExpiry`, `minContextTokens`, `maxContextTokens` and `unit` for single models, keyed by `provider/model-id`.",
			},
		),
		cacheRetention: Type.Enum(["auto", "long", "short"], {
			default: "auto",
			description:
				"Which cache tier interactive sessions ask for. `auto` chooses from the length of your breaks. `PI_CACHE_RETENTION` wins over it.",
		}),
		nativeCheckpoint: Type.Enum(["auto", "always", "never"], {
			default: "auto",
			description:
				"Whether the provider's own checkpoint is stored beside the portable summary. Claude's needs `always` or a passed `/thermos check`.",
		}),
		summaryModel: Type.Optional(
			Type.With(ModelName, {
				description:
					"The model that writes a summary when the cache cannot be used. Unset means the session's own model.",
			}),
		),
		summaryThinkingLevel: Type.Enum(["off", "minimal", "low", "medium", "high", "xhigh", "max"], {
			default: "off",
			description: "The thinking level of a summary that is written without the cache.",
		}),
		protectedTools: Type.Array(Type.String({ minLength: 1, title: "a tool's name" }), {
			default: [],
			description: "Tools whose results stay in full.",
		}),
		protectedPaths: Type.Array(Type.String({ minLength: 1, title: "a path or glob" }), {
			default: [],
			description: "Globs of files whose text, once read, stays through folds and summaries.",
		}),
		summaryInstructions: Type.Optional(
			Type.String({ description: "What to ask of every summary. Files that it asks to keep stay in full." }),
		),
		disabledMoves: Type.Array(
			Type.Enum(["refresh", "backgroundSummary", "idleSummary", "fold", "workingSet", "longCache", "cacheRepair"]),
			{ default: [], description: "Moves that are never made unasked." },
		),
	},
	{ additionalProperties: false },
);

/** The settings with their defaults filled in. In a file, every key is optional. */
export type Settings = Static<typeof SettingsSchema>;

export type Priority = Settings["priority"];

export type Move = Settings["disabledMoves"][number];
