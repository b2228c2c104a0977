/** The reducer by itself: inputs in, effects out, with no Pi, clock or provider. */
import { getBuiltinModel } from "@earendil-works/pi-ai/providers/all";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { describe, expect, it } from "vitest";
import { BranchReader } from "../../src/context/branch.ts";
import { PRIORS } from "../../src/policy/index.ts";
import { profileOf } from "../../src/session/profile.ts";
import { reduce } from "../../src/session/reduce.ts";
import { newState } from "../../src/session/state.ts";
import { loadSettings } from "../../src/storage/settings.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { lines, reply } from "../support/texts.ts";

const BEGIN = { type: "begin", parked: [], unrecorded: 0 };
const PREPARE = { type: "prepare", atBoundary: false };
const REQUEST = { type: "request", messages: [] };
const FOLD = { type: "wish", wish: { type: "fold" } };
const OFF = { type: "prefer", chosen: { enabled: false } };
const CHARGE = { type: "charged", charge: { kind: "refresh", terms: { model: {} }, reported: {}, cost: 0.01 } };

/** A session of twelve large reads on a cold cache, where a fold pays. */
function worldWith({ settings, ...changes } = {}) {
	const manager = SessionManager.inMemory("/project");
	manager.appendMessage({ role: "user", content: "Read the logs.", timestamp: 0 });
	for (let log = 0; log < 12; log++) {
		manager.appendMessage(reply([{ type: "toolCall", id: `${log}`, name: "read", arguments: { path: `${log}.log` } }]));
		manager.appendMessage({
			role: "toolResult",
			toolCallId: `${log}`,
			toolName: "read",
			content: [{ type: "text", text: lines(`log ${log}`, 900) }],
		});
	}
	const reader = new BranchReader();
	for (const entry of manager.getBranch()) reader.read(entry);
	const around = { now: 0, piSettings: {}, credential: { subscription: false }, isKnown: true, learned: PRIORS };
	const chosen = { ...loadSettings(scratchFolder()).settings, ...settings };
	const profile = profileOf(getBuiltinModel("anthropic", "claude-opus-5-5"), { ...around, settings: chosen });
	return {
		...{ now: 0, profile, writer: profile, context: reader.context(), cwd: "/project", sessionId: "one", hasUI: true },
		...{ standing: { spent: 1, baseline: 1, allowance: 0.07 }, access: { via: "tool", name: "recall", isSaved: true } },
		...{
			thinkingLevel: "off",
			auth: { oauth: false },
			neighbours: [],
			shapers: [],
			toolOwners: new Map(),
			lastWord: true,
		},
		...{ sideRequests: [], changedFiles: [] },
		...changes,
	};
}

/** What the last of the inputs brings about, beside its steps in the log and what is learned. */
function effectsOf(world, inputs) {
	const start = { state: newState(), effects: [] };
	const { effects } = inputs.reduce(({ state }, input) => reduce(state, world, input), start);
	return effects.map(({ type }) => type).filter((type) => !["step", "learn", "tell"].includes(type));
}

describe("a rewrite", () => {
	it.each([
		["comes before a request where it pays", {}, [BEGIN, PREPARE], ["rewrite"]],
		["never comes by itself outside a run", {}, [PREPARE], []],
		["comes at once for a command", {}, [FOLD], ["rewrite"]],
		["waits while a turn is open", {}, [BEGIN, REQUEST, FOLD], []],
		[
			"and then comes, though it would not by itself",
			{ settings: { disabledMoves: ["fold"] } },
			[BEGIN, REQUEST, FOLD, PREPARE],
			["rewrite"],
		],
		["does not come while off", {}, [OFF, BEGIN, PREPARE], []],
		["does not come with its move disabled", { settings: { disabledMoves: ["fold"] } }, [BEGIN, PREPARE], []],
		["does not come below minContextTokens", { settings: { minContextTokens: 500_000 } }, [BEGIN, PREPARE], []],
		["needs a way back, even for a command", { access: { via: "none" } }, [FOLD], []],
	])("%s", (_, changes, inputs, effects) => {
		expect(effectsOf(worldWith(changes), inputs)).toEqual(effects);
	});
});

describe("what we record", () => {
	it.each([
		["waits in our folder while nobody is there", [CHARGE], ["park"]],
		["and after a run", [BEGIN, { type: "end" }, CHARGE], ["park"]],
		["goes to the session during a run", [BEGIN, CHARGE], ["book"]],
		["and for a command", [OFF], ["book"]],
	])("%s", (_, inputs, effects) => {
		expect(effectsOf(worldWith(), inputs)).toEqual(effects);
	});
});

it("leaves the state that it was given as it is", () => {
	const world = worldWith();
	let state = newState();
	for (const input of [BEGIN, PREPARE, REQUEST, CHARGE, FOLD, { type: "end" }, OFF]) {
		const before = JSON.stringify(state);
		const next = reduce(state, world, input).state;
		expect(JSON.stringify(state)).toBe(before);
		state = next;
	}
});
