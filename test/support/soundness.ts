/** What must hold of a session whatever happened to it. */
import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { masked } from "./neighbours.ts";
import { asksForSummary } from "./scenario.ts";

const SUMMARY_OPENING = "The conversation history before this point was compacted";
/** Pi learns that a context is too long only by sending it. */
const TOO_LONG = /too long|context window|context length/;
/** With the window all but full, Pi lowers the cap of its own request below the least thinking budget. */
const NO_ROOM_TO_THINK = "`max_tokens` must be greater than `thinking.budget_tokens`";
const NEARLY_FULL = 180_000;

const isPisCap = ({ request, error, promptTokens }) =>
	error === NO_ROOM_TO_THINK && promptTokens > NEARLY_FULL && !asksForSummary(request);

function expectValid(exchange) {
	const { request, refused, error } = exchange;
	if (refused && !isPisCap(exchange)) expect(error).toMatch(TOO_LONG);
	// A thread that the provider has lost cannot be read. Pi then sends the request again in full.
	if (!request) return;
	const ids = (kind) => request.items.filter((item) => item.kind === kind).map(({ callId }) => callId);
	expect(ids("tool_result")).toEqual(ids("tool_call"));
	const summaries = request.items.filter(({ role, text }) => role === "user" && text.startsWith(SUMMARY_OPENING));
	expect(summaries.length).toBeLessThanOrEqual(1);
}

/** Between two returns of the user: at most two failed summaries of our own, and one notice. */
function expectBoundedRetries(log) {
	let effects = [];
	for (const record of log.filter(({ kind }) => kind === "step")) {
		if (record.index === 0 || record.event.type === "begin") effects = [];
		effects.push(...record.effects.map(({ type }) => type));
		expect(effects.filter((type) => type === "giveUp").length).toBeLessThanOrEqual(2);
		expect(effects.filter((type) => type === "warn").length).toBeLessThanOrEqual(1);
	}
}

async function expectRecallable({ session }) {
	const tool = session.getToolDefinition("recall");
	const branch = session.sessionManager.getBranch();
	const isPruned = (id) =>
		branch.some(({ targetId, replacement }) => targetId === id && /\(pruned\)/.test(JSON.stringify(replacement)));
	for (const { id, message } of branch.filter(({ message }) => message?.toolName === "probe")) {
		const { content } = await tool.execute(
			"",
			{ handle: id },
			undefined,
			undefined,
			session.extensionRunner.createContext(),
		);
		expect(masked(content[0].text)).toContain(isPruned(id) ? "(pruned)" : masked(message.content[0].text));
	}
}

/** Returns the check that session files have only grown since the last time that it was called. */
export function watchFiles(s) {
	const seen = new Map();
	return () => {
		const { sessionFile } = s.session;
		if (existsSync(sessionFile) && !seen.has(sessionFile)) seen.set(sessionFile, "");
		for (const [file, before] of seen) {
			const now = readFileSync(file, "utf8");
			expect(now.startsWith(before)).toBe(true);
			seen.set(file, now);
		}
	};
}

/** Ends what is under way, reopens the session and sends one more prompt, to a provider that has no faults left. */
export async function expectSound(s, actions) {
	await actions.finish();
	const entries = [...actions.sessions].flatMap(({ sessionManager }) => sessionManager.getEntries());
	const prompts = new Map(entries.flatMap(({ id, message }) => (message?.role === "user" ? [[id, message]] : [])));
	const stored = [...prompts.values()].map(({ content }) => content[0].text);
	expect(stored.filter((text) => text.startsWith("Task ")).sort()).toEqual(actions.typed.toSorted());

	await s.restart();
	await s.prompt("Where are we?");
	// Pi does not take that error for an overflow, so its user has to compact.
	if (isPisCap(s.sim.ledger.at(-1))) await s.compact().then(() => s.prompt("Where are we?"));
	expect(s.entries("message").at(-1).message).toMatchObject({ role: "assistant", stopReason: "stop" });
	for (const exchange of s.sim.ledger) expectValid(exchange);
	await expectRecallable(s);
	expectBoundedRetries(await s.log());
}
