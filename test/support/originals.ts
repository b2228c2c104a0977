/** What the model of a scenario sees, and how it gets originals back: only ever through the provider's requests. */
import { crc32, deflateSync } from "node:zlib";
import { expect, onTestFinished } from "vitest";
import { ONLY_WHEN_ASKED, openScenario } from "./scenario.ts";
import { blocks, bodyOf } from "./texts.ts";

/** Options under which a few thousand characters are enough to fold or summarize, and only a request does it. */
export const SMALL = { thermos: ONLY_WHEN_ASKED, settings: { compaction: { keepRecentTokens: 50 } } };

/** The options that give the usual model another window. */
export function windowOf(contextWindow) {
	const overrides = { "claude-opus-5-5": { contextWindow } };
	return { models: { providers: { anthropic: { modelOverrides: overrides } } }, simulator: { models: overrides } };
}

/** A scenario under `SMALL` whose `bash`, `read` and `todo` return what `queue` was given. Call `finish()` on it. */
export async function openProject({ thermos, tools = [], ...options } = {}) {
	const outputs = new Map();
	const canned = ["bash", "read", "todo"].map((name) => ({
		name,
		label: name,
		description: `Runs ${name}.`,
		parameters: { type: "object", properties: {} },
		execute: async (_id, args) => ({ content: blocks(outputs.get(JSON.stringify(args))), details: undefined }),
	}));
	const s = await openScenario({
		...SMALL,
		thermos: { ...SMALL.thermos, ...thermos },
		tools: [...canned, ...tools],
		...options,
	});
	/** Queues a reply that makes these calls, each as `[name, arguments, output]`. */
	s.queue = (calls, reply = {}) => {
		for (const [, args, output] of calls) outputs.set(JSON.stringify(args), output);
		s.replies.push({ toolCalls: calls.map(([name, args]) => ({ name, arguments: args })), ...reply });
	};
	return s;
}

export async function project(options?) {
	const s = await openProject(options);
	onTestFinished(() => s.finish());
	return s;
}

/** One prompt with one call in a `project`. Returns the result's handle. */
export async function run(s, name, args, output, prompt?) {
	s.queue([[name, args, output]]);
	await s.prompt(prompt);
	return handlesOf(s, "toolResult").at(-1);
}

/** One prompt whose reads push all before them out of a summary's tail, and are not worth keeping themselves. */
export async function readOn(s, prompt = "Go on.", count = 3) {
	for (let n = 0; n < count; n++)
		s.queue([["read", { path: `other/${s.sent().length}-${n}.txt` }, s.filler.prose(6000)]]);
	await s.prompt(prompt);
}

export const lastRequest = (s) => s.sent("turn").at(-1).request;
export const resultsIn = (request) => request.items.filter(({ kind }) => kind === "tool_result");
export const placeholdersIn = (request) =>
	resultsIn(request).flatMap(({ text }) => (text.startsWith("[folded") ? text : []));
export const handleIn = (placeholder) => / handle (\w+)\]/.exec(placeholder)[1];
export const summaryIn = (request) => request.items.find(({ text }) => text.includes("<summary>"))?.text;
export const sectionOf = (summary, tag) => new RegExp(`^<${tag}>\n(.*)\n</${tag}>$`, "ms").exec(summary)?.[1];
export const refusals = (s) => s.sim.ledger.flatMap(({ refused, error }) => (refused ? error : []));

/** The entry ids of the branch's messages with this role, oldest first. */
export const handlesOf = (s, role) =>
	s.entries("message").flatMap(({ id, message }) => (message.role === role ? id : []));

/** Has the model call a tool once for each set of arguments, in one reply. Returns the results as the provider got them. */
export async function useAll(s, name, argumentSets) {
	s.replies.push({ toolCalls: argumentSets.map((args) => ({ name, arguments: args })) });
	await s.prompt();
	return resultsIn(lastRequest(s)).slice(-argumentSets.length);
}

export async function use(s, name, args) {
	return (await useAll(s, name, [args]))[0].text;
}

/** Follows the pages of each original to its end, as the answers tell the model to. */
export async function recallPages(s, handles, { tool = "recall", ...args } = {}) {
	const pages = handles.map(() => []);
	let reading = handles.map((handle, at) => ({ at, args: { ...args, handle } }));
	while (reading.length > 0) {
		const answers = await useAll(
			s,
			tool,
			reading.map(({ args }) => args),
		);
		reading = reading.flatMap(({ at, args }, nth) => {
			pages[at].push(bodyOf(answers[nth]));
			const next = /^[^\n]* · more with offset=(\d+)/.exec(answers[nth].text);
			return next ? { at, args: { ...args, offset: Number(next[1]) } } : [];
		});
	}
	return pages;
}

export async function recalled(s, handles, options?) {
	return (await recallPages(s, handles, options)).map((pages) => pages.join(""));
}

/** A prompt long enough to be the whole recent tail under `SMALL`. */
export const moveOn = (s) => s.prompt(`Now for something else. ${s.filler.prose(400)}`);

/** Folds every result that can be, whatever the policy thinks of it, and returns the placeholders in the next request. */
export async function foldAll(s) {
	await moveOn(s);
	await s.prompt(`/thermos drop ${handlesOf(s, "toolResult").join(" ")}`);
	await s.prompt();
	return placeholdersIn(lastRequest(s));
}

/** Summarizes all that came before, and returns the summary in the next request. */
export async function summarizeAll(s) {
	await moveOn(s);
	await s.compact();
	await s.prompt();
	return summaryIn(lastRequest(s));
}

/** The provider's own verdict that nothing in the earlier request has changed. */
export function expectToExtend(later, earlier) {
	expect(later.usage.cacheRead).toBe(earlier.promptTokens);
}

function chunk(type, data) {
	const body = Buffer.concat([Buffer.from(type), data]);
	const framed = Buffer.concat([Buffer.alloc(4), body, Buffer.alloc(4)]);
	framed.writeUInt32BE(data.length);
	framed.writeUInt32BE(crc32(body), body.length + 4);
	return framed;
}

/** A real PNG of one grey pixel, padded to about `bytes` of base64. */
export function png(shade, bytes = 0) {
	const file = Buffer.concat([
		Buffer.from("89504e470d0a1a0a", "hex"),
		chunk("IHDR", Buffer.from("00000001000000010800000000", "hex")),
		chunk("IDAT", deflateSync(Buffer.from([0, shade]))),
		chunk("paDd", Buffer.alloc(bytes * 0.75, shade)),
		chunk("IEND", Buffer.alloc(0)),
	]);
	return { type: "image", mimeType: "image/png", data: file.toString("base64") };
}
