/** Another extension ends requests with a note that it never stores, and one marker keeps the conversation cached. */
import { describe, expect, it } from "vitest";
import { noting, said, text, WITH_MARKERS, withNote } from "../support/doctor.ts";
import { GPT, lastTurn, readShare, setCredential, totalCost, warnings } from "../support/providers.ts";
import { CLAUDE, openScenario } from "../support/scenario.ts";
import { BEDROCK, dropResults, missesOf, on, only, RELAY, task } from "../support/wire.ts";

const inLast = (change) => (messages, count) =>
	messages.with(-1, { ...messages.at(-1), content: change(messages.at(-1).content, `Note ${count}.`) });

/** It moves the conversation's marker onto its note, as Pi would have set it. */
function inPayload(pi) {
	let count = 0;
	pi.on("before_provider_request", ({ payload }) => {
		const note = `Note ${++count}.`;
		if (payload.input) return { ...payload, input: [...payload.input, { role: "user", content: note }] };
		const content = payload.modelId
			? [{ text: note }, { cachePoint: { type: "default" } }]
			: [{ ...text(note), cache_control: { type: "ephemeral" } }];
		const unmarked = (message) =>
			JSON.parse(JSON.stringify(message), (key, value) => {
				if (Array.isArray(value)) return value.filter((block) => !block.cachePoint);
				return key === "cache_control" ? undefined : value;
			});
		const [head, ...rest] = payload.messages;
		const first = ["system", "developer"].includes(head.role) ? head : unmarked(head);
		return { ...payload, messages: [first, ...rest.map(unmarked), { role: "user", content }] };
	});
}

const rounds = (s, count = 8) => s.work(1000 * count, { tokensPerRound: 1000 });
const repairs = (s) => s.entries("thermos:repair").map(({ data }) => data.on);

/** The last request has its note, and has read all but the last `behind` rounds. */
function expectRead(s, behind = 1) {
	const turns = s.sent("turn");
	expect(turns.filter(({ status }) => status !== 200)).toEqual([]);
	expect(turns.at(-1).request.contains("Note ")).toBe(true);
	expect(turns.at(-1).usage.cacheRead).toBeGreaterThan(turns.at(-1 - behind).promptTokens - 100);
}

describe.each(WITH_MARKERS)("on %s", (model) => {
	it.each([
		["context", () => noting(withNote)],
		["context_with_system", () => noting(withNote, "context_with_system")],
		["before_provider_request", () => inPayload],
	])("a note from %s costs no miss, from the first request on", async (_, extension) => {
		const s = await on(model, { after: [extension()] });
		await rounds(s, 4);
		expectRead(s);
		expect(s.sent("turn")[1].usage.cacheRead).toBeGreaterThan(s.sent("turn")[0].promptTokens - 100);
		expect([missesOf(s), warnings(s), repairs(s)]).toEqual([[], [], [true]]);
	});

	it("the cache is read across `pi -p --continue`, with one request in each process", async () => {
		const s = await on(model, { mode: "print", after: [noting(withNote)] });
		for (let count = 0; count < 3; count++) await s.prompt(s.filler.prose(20_000)).then(() => s.restart());
		expectRead(s);
		expect([missesOf(s), repairs(s)]).toEqual([[], [true]]);
	});
});

describe.each([CLAUDE, GPT])("on %s the cache is read behind", (model) => {
	const many = (messages, count) =>
		Array.from({ length: 1 + ((count * 2) % 5) }, () => count).reduce(withNote, messages);
	it.each([
		["one to five notes", many, 1],
		["a note at the end of a result", inLast((parts, note) => parts.with(-1, text(`${parts.at(-1).text} ${note}`))), 2],
		["a note at the start of a result", inLast((parts, note) => [text(`${note} ${parts[0].text}`)]), 2],
		["a note with every other request", (messages, count) => (count % 2 ? withNote(messages, count) : messages), 1],
	])("%s", async (_, change, behind) => {
		const s = await on(model, { after: [noting(change)] });
		await rounds(s, 6);
		expectRead(s, behind);
	});
});

describe("the marker", () => {
	it.each([
		[
			"only a prompt has a note",
			(messages, count) => (messages.at(-1).role === "user" ? withNote(messages, count) : messages),
		],
		[
			"a note comes before the prompt",
			(messages, count) =>
				messages.at(-1).role === "user" ? messages.toSpliced(-1, 0, said(`Note ${count}.`)) : messages,
		],
		[
			"each result keeps its note",
			(messages) =>
				messages.map((it) =>
					it.role === "toolResult" ? { ...it, content: [text(`${it.content[0].text} Seen.`)] } : it,
				),
		],
	])("costs next to nothing where %s, and claims no saving", async (_, change) => {
		const costs = [];
		for (const disabled of [[], ["cacheRepair"]]) {
			const thermos = { disabledMoves: [...only().disabledMoves, ...disabled] };
			const s = await openScenario({ thermos, after: [noting(change)] });
			for (let count = 0; count < 3; count++) await rounds(s, 5);
			costs.push(totalCost(s.sent()));
			expect(repairs(s).at(-1)).not.toBe(true);
			await s.finish();
		}
		expect(costs[0] / costs[1]).toBeLessThan(1.04);
	});

	it("stays within four under a sign-in, where Pi uses all of them", async () => {
		const s = await on(CLAUDE, { ...RELAY, after: [noting(withNote)] });
		setCredential(s, "anthropic", { type: "api_key", key: "sk-ant-oat-simulated" });
		await rounds(s, 3);
		expect(JSON.stringify(lastTurn(s).request.body).match(/cache_control/g)).toHaveLength(4);
		expectRead(s);
	});

	it.each([2, 3])("goes before the one on GPT's system prompt where %i breakpoints are taken", async (taken) => {
		const marked = (item) => ({
			...item,
			content: [{ ...item.content[0], prompt_cache_breakpoint: { mode: "explicit" } }],
		});
		const rules = Array.from({ length: taken }, (_, n) =>
			marked({ role: "user", content: [{ type: "input_text", text: `Rule ${n}` }] }),
		);
		const marking = (pi) =>
			pi.on("before_provider_request", ({ payload }) => {
				const first = payload.input.findIndex(({ role }) => role === "user");
				return { ...payload, input: payload.input.toSpliced(first, 0, ...rules) };
			});
		const s = await on(GPT, { after: [noting(withNote), marking] });
		await rounds(s, 4);
		expect(JSON.stringify(lastTurn(s).request.body).match(/prompt_cache_breakpoint/g)).toHaveLength(3);
		expect([readShare(lastTurn(s)) > 0.7, repairs(s)]).toEqual(taken === 2 ? [true, [true]] : [false, []]);
	});

	it.each([CLAUDE, BEDROCK])("lets a summary on %s read the cache, also after a restart", async (model) => {
		const s = await on(model, { after: [noting(withNote)] });
		for (const between of [() => {}, () => s.restart()]) {
			await task(s, String(s.sent().length));
			await between();
			await s.compact();
		}
		expect(s.sent("cached").map((summary) => readShare(summary) > 0.85)).toEqual([true, true]);
	});

	it("shows in the saving, which is what Pi alone pays more", async () => {
		const costs = [];
		for (const plain of [true, false]) {
			const s = await openScenario({ plain, thermos: only(), after: [noting(withNote)] });
			await rounds(s, 12);
			costs.push(plain ? totalCost(s.sent()) : (await s.log()).findLast(({ baseline }) => baseline).baseline);
			await s.finish();
		}
		expect(costs[1] / costs[0]).toBeCloseTo(1, 1);
	});
});

it.each([
	["a summary", [], true, (s) => s.compact()],
	["a fold", [], true, dropResults],
	["a summary", ["cacheRepair"], false, (s) => s.compact()],
])("GPT-5.6 reads its system prompt after %s, with %j disabled: %s", async (_, disabled, reads, shrink) => {
	const thermos = { nativeCheckpoint: "never", disabledMoves: [...only().disabledMoves, ...disabled] };
	const s = await on("openai/gpt-5.6-sol", { thermos });
	await s.work(11_000, { tokensPerRound: 500 });
	await shrink(s);
	await s.prompt();
	expect(lastTurn(s).usage.cacheRead > s.sent("turn")[0].promptTokens - 100).toBe(reads);
});
