/** Opens a session of 3962f8a/ in Pi, and reports what the model and the user then get. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { linesOf } from "../support/pi-process.ts";
import { CLAUDE, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const GPT = "openai/gpt-5.6-sol";

/** As when the sessions were written. Two tokens a character make a large context out of little text. */
export const SETUP = {
	cwd: "/",
	systemPrompt: "You are a coding agent.",
	allowedTools: ["probe", "read", "recall"],
	settings: { cacheWarming: "off", compaction: { keepRecentTokens: 150 } },
	simulator: { charsPerToken: 0.5 },
	thermos: ONLY_WHEN_ASKED,
};

const HOUSE = { id: "house", reasoning: true, contextWindow: 1_000_000, maxTokens: 64_000 };

/** Each session, with what it changes in `SETUP`. */
export const SESSIONS = {
	summary: {},
	folds: {},
	"undone-summary": {},
	"restored-summary": {},
	"undone-folds": {},
	supplement: {},
	masked: {},
	held: {},
	off: {},
	charge: { model: GPT },
	tier: { model: "openai/gpt-6.2-sol" },
	checkpoint: { model: GPT },
	retired: { model: GPT },
	"claude-checkpoint": { thermos: { ...ONLY_WHEN_ASKED, nativeCheckpoint: "always" } },
	// A relay that hides which model it serves, on an account that refuses stale thinking.
	unbound: {
		model: "relay/house",
		models: { providers: { relay: { baseUrl: "https://relay.example", api: "anthropic-messages", models: [HOUSE] } } },
		simulator: { ...SETUP.simulator, recentAccount: true },
		after: [(pi) => pi.on("before_provider_request", ({ payload }) => ({ ...payload, model: "claude-opus-5-5" }))],
	},
};

export const pathOf = (name) => join(import.meta.dirname, "3962f8a", name);
export const textOf = (name) => readFileSync(pathOf(name), "utf8");
export const entriesOf = (session) => linesOf(pathOf(`${session}.jsonl`));

/** Opens a copy of the session ten seconds after its last entry. `s.totals()` asks as another extension would. */
export async function reopen(session, changes = {}) {
	const file = `${session}.jsonl`;
	const agentDir = scratchFolder({ [file]: textOf(file) });
	return open({ ...SETUP, ...SESSIONS[session], agentDir, ...changes }, entriesOf(session).at(-1).timestamp, file);
}

/** The session with a held summary, and a prompt that takes it over its cap, so that a summary has to be used. */
export async function reopenHeld() {
	// What was learned under `SETUP` tells how its text is counted.
	const agentDir = scratchFolder({
		"held.jsonl": textOf("held.jsonl"),
		"thermos/learned.json": textOf("../written/learned.generated.json"),
	});
	const s = await reopen("held", { agentDir, thermos: { ...ONLY_WHEN_ASKED, maxContextTokens: 22_000 } });
	return { s, overflow: () => s.prompt(s.filler.prose(4400)).then(() => s.prompt()) };
}

/** Starts Pi ten seconds after `time`, on `file` in the agent folder or else on a new session. */
export async function open(options, time, file) {
	const apis = [];
	const s = await scenario({ model: CLAUDE, ...options, before: [(pi) => void apis.push(pi)] });
	s.clock.jump(new Date(time).getTime() + 10_000 - Date.now());
	await s.restart({ sessionFile: file && join(options.agentDir, file) });
	s.totals = () => new Promise((reply) => apis.at(-1).events.emit("thermos:totals", { reply }));
	return s;
}

/** The messages of the request for one more prompt. */
export async function nextRequest(s) {
	const sent = s.sent().length;
	await s.prompt("And now?");
	return s
		.sent()
		[sent].request.items.filter(({ role, kind }) => role !== "system" && kind !== "effort")
		.map(({ role, kind, text }) => ({ role, kind, text }));
}

/** Recall's answer for each handle. */
export async function recalled(s, handles) {
	s.replies.push({ toolCalls: handles.map((handle) => ({ name: "recall", arguments: { handle } })) });
	await s.prompt();
	const answers = s.entries("message").filter(({ message }) => message.toolName === "recall");
	return Object.fromEntries(answers.map(({ message }, index) => [handles[index], message.content[0].text]));
}
