/** Gateways that refuse one change of ours, each in its own way, and a session that has to get by on them. */
import { expect } from "vitest";
import { repairPairs } from "../../src/providers/index.ts";
import { GPT, intercept } from "./providers.ts";
import { CLAUDE, HOUR } from "./scenario.ts";
import { ending, GEMINI, NO_RETRIES, notices, on, only, RELAY, task } from "./wire.ts";

const DEEPSEEK = "deepseek/deepseek-flash";
const LONG = { thermos: { cacheRetention: "long" } };
const has = (text) => (body) => body.includes(text);
const error = (status, message) => () => Response.json({ error: { message } }, { status });
const stream = (text) => () => new Response(text, { headers: { "content-type": "text/event-stream" } });
const hook = (change) => ({ after: [(pi) => pi.on("context", ({ messages }) => ({ messages: change(messages) }))] });

async function summarize(s) {
	await task(s, "one");
	await s.compact();
}

/** For each change: the model and options under which it is made, what brings it about, and how it shows in a body. */
export const CHANGES = {
	"Claude's hour": { model: CLAUDE, options: LONG, shows: has('"ttl":"1h"') },
	"Kimi's hour": { model: "moonshotai/kimi-k3", options: LONG, shows: has("prompt_cache_options") },
	"the project's key": { model: GPT, options: LONG, shows: has('"pi-thermos-') },
	"the routing id": { model: CLAUDE, options: RELAY, shows: has('"user_id"') },
	"a breakpoint on the system prompt": { model: GPT, shows: has("prompt_cache_breakpoint") },
	"a marker before a note": {
		model: CLAUDE,
		options: { ...RELAY, ...hook((messages) => [...messages, { role: "user", content: "A note.", timestamp: 0 }]) },
		shows: (body) => !body.includes('"A note.","cache_control"'),
	},
	"a checkpoint": { model: GPT, before: summarize, shows: has('"type":"compaction"') },
	"a prompt that stays behind a summary": { model: DEEPSEEK, before: summarize, shows: has('"Do one."') },
	"a result as text": {
		model: DEEPSEEK,
		options: hook((messages) => messages.filter(({ content }) => content?.[0]?.text !== "I will be lost.")),
		before: (s) => s.call("An orphan.", { text: "I will be lost." }),
		shows: has("[Output of a tool call"),
	},
	"the note after an edit": {
		model: GEMINI,
		options: { thermos: { ...only("fold"), maxContextTokens: 25_000 }, simulator: { bindsSignedCalls: false } },
		before: (s) => s.queueWork(28_000, { tokensPerRound: 4000 }),
		shows: has("(Automatic note"),
	},
};

export const REFUSALS = {
	"400 and no reason": error(400, "Bad request."),
	"422 in another language": error(422, "请求参数有误"),
	"403 from a firewall": () => new Response("<h1>Blocked</h1>", { status: 403 }),
	"401": error(401, "This client is not allowed."),
	"429": error(429, "No deployments available."),
	"500": error(500, "Internal server error"),
	"503": error(503, "No channel for this request."),
	"an error in the stream": stream('event: error\ndata: {"type":"error","error":{"message":"Nope."}}\n\n'),
	"an empty stream": stream(""),
	"a closed connection": () => Promise.reject(new TypeError("fetch failed")),
};

/** Returns the bodies that it refuses. Like some servers, it takes a result without its call. */
export function refuse(s, shows, answer) {
	const refused = [];
	intercept(s, (_url, init, send) => {
		if (shows(init.body)) return refused.push(init.body) && answer();
		init.body = JSON.stringify(repairPairs(JSON.parse(init.body)));
		return send();
	});
	return refused;
}

/** Every prompt is answered with Pi's retries off, the user is told once, and after a restart nothing is refused. */
export async function expectTakenBack(change, refusal) {
	const { model, options, before, shows } = CHANGES[change];
	const s = await on(model, { ...options, settings: { ...NO_RETRIES, compaction: { keepRecentTokens: 2500 } } });
	await before?.(s);
	const refused = refuse(s, shows, REFUSALS[refusal]);
	for (let count = 0; count < 4; count++) {
		await s.prompt(`Prompt ${count}.`);
		expect([ending(s), s.replies]).toEqual(["stop", []]);
		// The long cache is asked for only when the cache is cold.
		if (options === LONG) await s.wait(13 * HOUR);
	}
	const { length } = refused;
	expect(length).toBeGreaterThan(1);
	expect(notices(s).filter((notice) => notice.includes("refused"))).toHaveLength(1);
	await s.restart();
	await s.prompt();
	expect([ending(s), refused.length]).toEqual(["stop", length]);
	expect(s.entries("thermos:undo")).toEqual([]);
}
