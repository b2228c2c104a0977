/** The terms on which a session is replayed: its own model or the nearest, at its own prices and window, in its unit. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { LOCAL_MODEL, LOCAL_SPEED } from "./local.ts";
import { canSimulate, listedModel, nearestModel, resolveModel } from "./models.ts";
import type { Unit } from "./policies.ts";
import type { ByTokenKind } from "./recording.ts";
import type { Source } from "./sources.ts";

type Prices = Model<Api>["cost"];

/** What the user's own files in Pi's agent folder say about a model. */
export interface Setup {
	baseUrl?: string;
	contextWindow?: number;
	cost?: Partial<Prices>;
	/** Signed in with an account instead of a key. */
	signedIn?: boolean;
	unit?: Unit;
}

export interface Terms {
	/** `provider/id`. */
	model: string;
	contextWindow: number;
	/** Default: the model's own. */
	prices?: Prices;
	unit: Unit;
	/** Says what stands in for the session's own model, as the end of "The session was …". */
	standIn?: string;
}

/** These providers sell only plans. */
const PLAN_PROVIDER = /codex|copilot|-coding|-plan|opencode-go|bridge|antigravity|gemini-cli/;
/** Signing in to these still pays by the token. */
const SIGN_IN_WITHOUT_PLAN = ["anthropic", "openrouter"];
const LOCAL_PROVIDER = /llama|lm-?studio|vllm|mlx|local/i;
const LOCAL_ADDRESS =
	/\/\/(?:localhost\b|(?:0|10|127|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.[\d.]+(?:[:/]|$)|\[::1\]|[^/:]+\.(?:local|lan)\b)/;
/** Nobody runs these on a machine of their own, so a local address is only a relay. */
const HOSTED_ONLY = /claude|gpt-\d|gemini|grok|cloud/i;
/** Pi's default for a model of the user's own, and the usual sizes above it. */
const USUAL_WINDOWS = [128_000, 200_000, 262_144, 400_000, 1_000_000];

/** A session is local only on evidence. With neither that nor a price, it is weighed as a plan's is. */
function unitOf(
	{ provider, model }: Source["session"],
	{ unit, signedIn, baseUrl = "" }: Setup,
	isPriced: boolean,
): Unit {
	if (unit) return unit;
	if (PLAN_PROVIDER.test(provider) || (signedIn && !SIGN_IN_WITHOUT_PLAN.includes(provider))) return "quota";
	if (isPriced) return "money";
	const isNear = LOCAL_PROVIDER.test(provider) || LOCAL_ADDRESS.test(baseUrl);
	return isNear && !HOSTED_ONLY.test(`${provider}/${model}`) ? "time" : "quota";
}

/** Undefined without an input price. A cache that was never read and has no listed price gives no discount. */
function completed({ input, output, cacheRead, cacheWrite, tiers }: Partial<Prices>, like: Prices): Prices | undefined {
	if (!input) return undefined;
	const scale = input / like.input;
	return {
		input,
		output: output || like.output * scale,
		cacheRead: cacheRead || input,
		cacheWrite: cacheWrite || like.cacheWrite * scale,
		tiers: tiers ?? [],
	};
}

function windowFor(stated: number | undefined, largestPrompt: number): number {
	return [stated ?? 0, ...USUAL_WINDOWS].find((window) => window > largestPrompt) ?? 2 * largestPrompt;
}

/** What a million tokens cost on these terms: dollars, or seconds. */
export function pricesIn({ model, prices, unit }: Terms): ByTokenKind {
	if (unit !== "time") return prices ?? resolveModel(model).cost;
	const [input, output] = [1e6 / LOCAL_SPEED.evaluated, 1e6 / LOCAL_SPEED.generated];
	return { input, output, cacheRead: 0, cacheWrite: input };
}

/** For a model that the user chose. */
export function termsOn(name: string): Terms {
	const { fullName, contextWindow } = resolveModel(name);
	return { model: fullName, contextWindow, unit: fullName === LOCAL_MODEL ? "time" : "money" };
}

export function ownTerms({ session, recording }: Source, setup: Setup = {}): Terms {
	const { provider, model: id, api } = session;
	const name = `${provider}/${id}`;
	const listed = listedModel(provider, id);
	const { model: nearest, isSame } = nearestModel(provider, id, api ?? listed?.api);
	const isOwn = canSimulate(name);
	const known = { ...listed?.cost, ...(!isOwn && recording?.prices), ...setup.cost };
	const prices = completed(known, nearest.cost);
	const unit = unitOf(session, setup, prices !== undefined);

	const stated = setup.contextWindow ?? listed?.contextWindow ?? (isSame ? nearest.contextWindow : undefined);
	const contextWindow = windowFor(stated, recording?.largestPrompt ?? 0);
	if (isOwn && unit !== "time") return { model: name, contextWindow, unit, prices: setup.cost && prices };

	const model = unit === "time" ? LOCAL_MODEL : nearest.fullName;
	const window = `${contextWindow === stated ? "a" : "an assumed"} window of ${Math.round(contextWindow / 1000)}k`;
	const at = `${model}, at ${prices ? "the session's own" : "that model's"} prices and`;
	const standIn = `replayed in place of ${name} on ${unit === "time" ? "a simulated local server with" : at} ${window}`;
	return { model, contextWindow, unit, standIn, prices: unit === "time" ? undefined : prices };
}
