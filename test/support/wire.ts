/** Small sessions for the tests of what goes over the wire, and what their requests must hold after a summary. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { checkpointsIn, lastTurn, on as onFullSize, storedCheckpoint, task as taskInRounds } from "./providers.ts";
import { ONLY_WHEN_ASKED } from "./scenario.ts";

export const BEDROCK = "amazon-bedrock/us.anthropic.claude-opus-5-5";
export const GEMINI = "google/gemini-4-argon";
export const MISTRAL = "mistral/mistral-medium-latest";
export const RELAY = { models: { providers: { anthropic: { baseUrl: "https://relay.example" } } } };
export const NO_RETRIES = { retry: { enabled: false } };

/** The settings under which the engine makes only these moves of its own. */
export const only = (...moves) => ({
	disabledMoves: ONLY_WHEN_ASKED.disabledMoves.filter((move) => !moves.includes(move)),
});

/** A session in which a few thousand tokens are enough for a compaction. */
export function on(model, { settings, ...options } = {}) {
	return onFullSize(model, { ...options, settings: { compaction: { keepRecentTokens: 2500 }, ...settings } });
}

export const task = (s, name, tokens = 8000) => taskInRounds(s, name, tokens, Math.max(tokens / 4, 2000));

export async function compacted(model, options) {
	const s = await on(model, options);
	await task(s, "one");
	await s.compact();
	return s;
}

/** Folds every result that the model has seen, as the user's command does. */
export async function dropResults(s) {
	const results = s.entries("message").filter(({ message }) => message.role === "toolResult");
	await s.prompt(`/thermos drop ${results.map(({ id }) => id).join(" ")}`);
}

export const ending = (s) => s.session.messages.at(-1).stopReason;
export const notices = (s) => s.host.notifications.map(({ message }) => message);
export const missesOf = (s) => s.entries("thermos:miss").map(({ data }) => data);
export const fileOf = (s, name) => readFileSync(join(s.agentDir, "thermos", name), "utf8");
/** As it was last saved. */
export const learnedOf = (s, model) => JSON.parse(fileOf(s, "learned.json")).models[model];

const label = (role, text) => `${role}: ${text.slice(0, 80)}`;
const isPrompt = (line) => line.startsWith("user");

/** The prompts, answers and tool results of session entries. */
function spokenIn(entries) {
	return entries.flatMap(({ message }) => {
		if (!["user", "assistant", "toolResult"].includes(message?.role)) return [];
		const role = message.role === "toolResult" ? "tool" : message.role;
		return message.content.filter(({ type }) => type === "text").map(({ text }) => label(role, text));
	});
}

/** The same of a request's items, without what we put between them. */
export function spokenBy(items) {
	const isOurs = ({ text }) => /<summary>|^Notes kept beside|^\(Automatic note|^Noted\.$|^\[No message from/.test(text);
	return items
		.filter((item) => item.role !== "system" && ["text", "tool_result"].includes(item.kind) && !isOurs(item))
		.map(({ role, text }) => label(role, text));
}

/** The session before and after its newest cut, without the answer to the last request. */
export function aroundCut(s) {
	const branch = s.session.sessionManager.getBranch();
	const { details, firstKeptEntryId } = s.entries("compaction").at(-1);
	const cut = branch.findIndex(({ id }) => id === (details?.thermos?.cut ?? firstKeptEntryId));
	return { covered: spokenIn(branch.slice(0, cut)), later: spokenIn(branch.slice(cut)).slice(0, -1) };
}

/** These items are some messages from before the cut, in their order, and then each later one once. Results may be folded. */
export function expectAfterCut(s, items) {
	const { covered, later } = aroundCut(s);
	const sent = spokenBy(items);
	const isFolded = (line) => line.startsWith("tool: [folded");
	const kept = sent.slice(0, sent.length - later.length).filter((line) => !isFolded(line));
	const tail = sent.slice(sent.length - later.length);
	expect(tail.map((line, index) => (isFolded(line) && later[index].startsWith("tool") ? later[index] : line))).toEqual(
		later,
	);
	expect(covered.reduce((found, line) => found + Number(line === kept[found]), 0)).toBe(kept.length);
}

/** The last turn had the newest checkpoint, which holds the whole session up to the cut and nothing after it. */
export function expectReplay(s) {
	const turn = lastTurn(s);
	const { items } = turn.request;
	const { covered, later } = aroundCut(s);
	expect(turn.status).toBe(200);
	expect(checkpointsIn(turn)).toEqual([storedCheckpoint(s)]);
	expect(turn.request.contains("<summary>")).toBe(false);

	const opened = spokenBy(s.sim.openCheckpoint(storedCheckpoint(s)));
	const isSaid = (line) => !line.startsWith("tool");
	expect(new Set(opened.filter(isSaid))).toEqual(new Set(covered.filter(isSaid)));
	expect(opened.filter((line) => later.includes(line) && !covered.includes(line))).toEqual([]);

	// OpenAI keeps prompts readable beside each checkpoint.
	const place = items.findIndex(({ kind }) => kind === "checkpoint");
	const readable = spokenBy(items.slice(0, place));
	expect(readable).toEqual(covered.filter((line) => isPrompt(line) && readable.includes(line)));
	expectAfterCut(s, items.slice(place));
}

/** The last turn had the newest text summary and no opaque item. */
export function expectText(s) {
	const turn = lastTurn(s);
	expect(turn.status).toBe(200);
	expect(JSON.stringify(turn.request.body)).not.toContain("gAAAA");
	const summaries = turn.request.items.filter(({ text }) => text.includes("<summary>"));
	expect(summaries).toMatchObject([{ text: expect.stringContaining(s.entries("compaction").at(-1).summary) }]);
	expectAfterCut(s, turn.request.items);
}
