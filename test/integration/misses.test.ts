/** The cache doctor: one cause for each large miss. */
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { codexToken } from "../replay/simulator/conversation.ts";
import { EVERY_FORMAT, editing, IMAGE, noting, WITH_MARKERS, withNote } from "../support/doctor.ts";
import { AZURE, CODEX, GPT, lastTurn, readShare, setCredential, warnings } from "../support/providers.ts";
import { CLAUDE, HOUR, MINUTE } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";
import { BEDROCK, fileOf, learnedOf, missesOf, on, only, task } from "../support/wire.ts";

const SYSTEM = "coding assistant";
const TOOL = "Inspects one part";
const DEEPSEEK = "deepseek/deepseek-flash";
/** Makes a large context of little text. */
const DENSE = { simulator: { charsPerToken: 0.8 } };

/** The misses of the prompt after this step. */
async function missesAfter(s, step) {
	const known = missesOf(s).length;
	await step();
	await s.prompt();
	return missesOf(s).slice(known);
}

function signIn(s, model) {
	const [provider] = model.split("/");
	const access = codexToken("other");
	const oauth = { type: "oauth", access, refresh: "r", expires: Date.UTC(2100, 0), accountId: "other" };
	setCredential(s, provider, model === CODEX ? oauth : { type: "api_key", key: "sk-another" });
}

it.each(EVERY_FORMAT)("gives each miss on %s its cause", async (model) => {
	const edits = new Map();
	const s = await on(model, { ...DENSE, after: [editing(edits)], thermos: { nativeCheckpoint: "never" } });
	await task(s, "one");
	const [first] = s.entries("message").filter(({ message }) => message.role === "toolResult");
	const causes = {
		none: [() => {}],
		system: [() => edits.set(SYSTEM, "clock at 9:41"), { words: expect.stringContaining("clock at 9:41") }],
		tools: [() => edits.set(TOOL, "Counts 7 parts"), { name: "probe", words: expect.stringContaining("Counts 7") }],
		message: [() => edits.set("Do one.", "Do it."), { name: "a user message" }],
		provider: [() => s.sim.restart(), {}],
		// Bedrock's credentials are in the environment.
		...(model !== BEDROCK && { account: [() => signIn(s, model), {}] }),
		break: [() => s.wait(7 * HOUR), {}],
		rewrite: [() => s.prompt(`/thermos drop ${first.id}`), {}],
		compaction: [() => s.compact(), { name: "pi-thermos" }],
		model: [() => s.switchTo(model === CLAUDE ? GPT : CLAUDE), {}],
	};
	for (const [cause, [step, details]] of Object.entries(causes)) {
		expect(await missesAfter(s, step), cause).toMatchObject(details ? [{ cause, ...details }] : []);
	}
	expect(warnings(s)).toEqual([]);
});

describe("a miss", () => {
	it.each(["anthropic/claude-sonnet-4-6", "openai/gpt-5.6-sol", BEDROCK])(
		"after a change of the thinking level on %s is the user's own, and gets no notice",
		async (model) => {
			const s = await on(model, DENSE);
			await task(s, "one", 4000);
			for (const level of ["high", "low"]) {
				const misses = await missesAfter(s, () => s.session.setThinkingLevel(level));
				expect(misses).toMatchObject([{ cause: "setting", name: "thinking level" }]);
			}
			expect(warnings(s)).toEqual([]);
		},
	);

	it.each([...WITH_MARKERS, AZURE])("behind a note that is not repaired on %s is put down to that", async (model) => {
		const thermos = { disabledMoves: [...only().disabledMoves, "cacheRepair"] };
		const s = await on(model, { ...DENSE, thermos, after: [noting(withNote)] });
		await task(s, "one");
		expect(new Set(missesOf(s).map(({ cause }) => cause))).toEqual(new Set(["tail"]));
		expect(warnings(s)).toEqual([expect.stringContaining("a note that the next request did not have")]);
	});

	it.each([CLAUDE, DEEPSEEK])("is not put down to a note that did no harm on %s, however large", async (model) => {
		const long = (messages, count) => withNote(messages, `${count} `.repeat(6000));
		const s = await on(model, { ...DENSE, after: [noting(long)] });
		await task(s, "one", 4000);
		expect(missesOf(s)).toEqual([]);
		expect(await missesAfter(s, () => s.sim.restart())).toMatchObject([{ cause: "provider" }]);
	});

	it("is put down to Pi's compaction and to a change of ours", async () => {
		const s = await on(GPT, { ...DENSE, thermos: { cacheRetention: "long", nativeCheckpoint: "never" } });
		await task(s, "one");
		s.sim.configure({ refuses: { fields: ["ttl"], named: true } });
		expect(await missesAfter(s, () => {})).toMatchObject([{ cause: "rewrite", name: "the longer cache" }]);
		s.sim.inject(500);
		expect(await missesAfter(s, () => s.compact())).toMatchObject([{ cause: "compaction", name: "Pi" }]);
	});

	it.each(["steering", "a restart"])("is none where a model drops its reasoning, after %s", async (what) => {
		const s = await on("openai/gpt-5.5", DENSE);
		s.queueWork(8000, { tokensPerRound: 2000, thinking: "Next.", ms: 10_000 });
		const running = s.session.prompt("Go on.");
		await s.wait(55_000);
		if (what === "steering") await s.session.steer("And the docs.");
		await s.clock.run(running);
		if (what === "a restart") await s.restart().then(() => s.prompt());
		expect([readShare(lastTurn(s)) < 0.5, missesOf(s)]).toEqual([true, []]);
	});

	it("is put down to going back, once the cache of that point is gone", async () => {
		const s = await on(CLAUDE, DENSE);
		await task(s, "one", 4000);
		const leaf = s.session.sessionManager.getLeafId();
		await s.compact();
		await s.prompt();
		s.sim.restart();
		await s.clock.run(s.session.navigateTree(leaf));
		expect(await missesAfter(s, () => {})).toMatchObject([{ cause: "jump" }]);
	});

	it("is put down to Claude's first image, and not to the second", async () => {
		const s = await on(CLAUDE, { ...DENSE, settings: { images: { autoResize: false } } });
		await task(s, "one", 4000);
		expect(await missesAfter(s, () => s.call([IMAGE]))).toMatchObject([{ cause: "setting", name: "images" }]);
		s.sim.inject("cache-miss", { when: ({ items }) => items.filter(({ images }) => images > 0).length === 2 });
		expect(await missesAfter(s, () => s.call([IMAGE]))).toMatchObject([{ cause: "provider" }]);
	});

	it.each([
		["system", SYSTEM],
		["tools", TOOL],
		["message", "Do one."],
	])("after a restart is still put down to the %s", async (cause, old) => {
		const edits = new Map();
		const s = await on(CLAUDE, { ...DENSE, mode: "print", after: [editing(edits)] });
		await task(s, "one", 4000);
		edits.set(old, "Other");
		expect(await missesAfter(s, () => s.restart())).toMatchObject([{ cause }]);
	});

	it("with a known cause teaches nothing about the cache", async () => {
		const edits = new Map();
		const s = await on(DEEPSEEK, { ...DENSE, after: [editing(edits)] });
		await task(s, "one", 4000);
		for (let minute = 1; minute < 5; minute++) {
			await missesAfter(s, () => edits.set(SYSTEM, `clock at ${minute}`) && s.wait(2 * MINUTE));
		}
		await s.restart();
		expect(learnedOf(s, DEEPSEEK)).toMatchObject({ sightings: { short: [] }, evidence: {} });
	});
});

describe("a cause that repeats", () => {
	/** An extension in a file, which has a name, with the time at the start of the system prompt. */
	function clock(name, event = "before_provider_request") {
		const path = join(scratchFolder(), `${name}.js`);
		const stamp = `JSON.parse(JSON.stringify(payload).replace("${SYSTEM}", "clock at " + ++count))`;
		const handler = event === "before_provider_request" ? `({ payload }) => ${stamp}` : "() => {}";
		writeFileSync(path, `let count = 0; export default (pi) => pi.on("${event}", ${handler});`);
		return path;
	}

	it.each([CLAUDE, DEEPSEEK])("gets one notice on %s, with its price and its extension", async (model) => {
		const s = await on(model, { ...DENSE, after: [clock("what-time")] });
		await task(s, "one");
		const [first, second, ...later] = missesOf(s);
		expect(later.length).toBeGreaterThan(0);
		expect(warnings(s)).toEqual([
			expect.stringMatching(/2 times because the system prompt changed.*It may be what-time/s),
		]);
		expect(Number(/\$([\d.]+)/.exec(warnings(s)[0])[1])).toBeCloseTo(first.cost + second.cost, 2);
		expect(s.host.status.get("thermos") ?? "").not.toContain("cache expires");
	});

	it("names no extension where two could have done it", async () => {
		const s = await on(CLAUDE, { ...DENSE, after: [clock("what-time"), clock("other", "context")] });
		await task(s, "one");
		expect(warnings(s)).toEqual([expect.stringContaining("If an extension does this")]);
	});

	it("costs what the hit would have saved", async () => {
		const s = await on(CLAUDE, DENSE);
		await task(s, "one", 4000);
		const [miss] = await missesAfter(s, () => s.sim.restart());
		const missed = lastTurn(s).cost;
		await s.prompt();
		expect(miss.cost / (missed - lastTurn(s).cost)).toBeCloseTo(1, 1);
	});
});

it.each(["a turn", "a summary"])("quotes nowhere a text that another extension hides before %s", async (next) => {
	const edits = new Map();
	const s = await on(CLAUDE, { ...DENSE, after: [editing(edits)] });
	await s.prompt("The passwords are swordfish and marlin.");
	await task(s, "one");
	for (const secret of ["swordfish", "marlin"]) {
		edits.set(secret, "[hidden]");
		if (next === "a turn") await s.prompt();
	}
	if (next === "a summary") await s.compact();
	await s.prompt("/thermos misses");
	const log = await s.log();
	expect(log.filter(({ miss, mismatch }) => miss?.cause === "message" || mismatch)).not.toEqual([]);
	await s.prompt("/thermos check --yes");
	const { notifications } = s.host;
	const ours = s.session.sessionManager.getEntries().filter(({ customType }) => /:(miss|compaction)$/.test(customType));
	await s.restart();
	const files = globSync(join(s.agentDir, "thermos/**/*.json*")).map((file) => readFileSync(file, "utf8"));
	expect(files).toContain(fileOf(s, "check.json"));
	expect(JSON.stringify([notifications, ours, files])).not.toMatch(/swordfish|marlin/);
});
