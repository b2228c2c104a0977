/**
 * The real Pi with the real extension, on the simulator and a virtual clock.
 * When the test ends, the scenario checks that no handler threw, that its log is a path of the TLA+ model, that the
 * session and our ledger booked what the simulator billed, and that each break kept to its budget.
 */
import { existsSync, globSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Type } from "typebox";
import { expect, onTestFinished } from "vitest";
import { assertPathOfModel } from "../../formal/trace.ts";
import { installClock } from "../../src/replay/clock.ts";
import { Filler } from "../../src/replay/filler.ts";
import { startPi } from "../../src/replay/host.ts";
import { createSimulator } from "../../src/replay/simulator/index.ts";
import { expectBillBooked, watchEntries } from "./bill.ts";
import { expectBreaksInBudget, expectTotalBilled, watchLedger } from "./ledger.ts";

/** Pi loads it by this path, as it does for a user. */
export const EXTENSION = join(import.meta.dirname, "../../src/index.ts");

const projects = new Map();

/** Pi keeps an extension's modules while its folder stays the same, and loading them takes longer than most scenarios. */
function projectOfFile() {
	const { testPath } = expect.getState();
	if (!projects.has(testPath)) projects.set(testPath, mkdtempSync(join(tmpdir(), "thermos-project-")));
	return projects.get(testPath);
}

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const CLAUDE = "anthropic/claude-opus-5-5";
export const NARRATIVE = "## Goal\nFinish the parser.\n\n## Next Steps\n1. Run the tests.";
/** Leaves the context alone unless it is asked, so that a test sees only the moves that it makes itself. */
export const ONLY_WHEN_ASKED = { disabledMoves: ["backgroundSummary", "idleSummary", "fold", "refresh", "longCache"] };

export const CHARS_PER_TOKEN = 3.2;

/** Ours or Pi's. An applied summary has the same headings, but Pi wraps it in a tag. */
export function asksForSummary({ kind, lastUserText }) {
	const isInstruction =
		/## (Goal|Original Request)/.test(lastUserText) && !lastUserText.trimEnd().endsWith("</summary>");
	return kind === "reply" && isInstruction;
}

/** Who a request came from: the session's own turn, our cached or plain summary, Pi's summary, or a refresh. */
export function authorOf(request) {
	if (request.kind !== "reply") return request.kind;
	if (!asksForSummary(request)) return "turn";
	if (request.toolNames.length > 0) return "cached";
	return request.lastUserText.includes("<transcript>") ? "plain" : "pi";
}

/**
 * Takes the options of `startPi`, and: `thermos` (our settings), `simulator` (its switches), `before` and `after`
 * (extensions loaded around ours), `plain: true` (Pi alone), `expectErrors` (our own errors are part of the test),
 * `logless` (no decision log can be written), `extension` (what to load in place of ours), `firstUse` (Pi loads every
 * module anew, which it otherwise does for the first scenario of a file).
 */
export async function scenario(options = {}) {
	const s = await openScenario(options);
	onTestFinished(() => s.finish());
	return s;
}

/** As `scenario`, for a test that runs several in a row. Call `finish()` on each. */
export async function openScenario(options = {}) {
	const { thermos: settings, simulator, before = [], after = [], extension = EXTENSION, ...others } = options;
	const { plain, logless, expectErrors, firstUse, ...piOptions } = others;
	const cwd = firstUse || options.agentDir ? undefined : projectOfFile();
	const agentDir = options.agentDir ?? mkdtempSync(join(tmpdir(), "thermos-test-"));
	const filler = new Filler();
	const outputs = new Map();
	const entries = watchEntries();
	const parkedBefore = new Set(parked().map((entry) => JSON.stringify(entry)));
	const ledger = watchLedger(() => s.sim, readLog, parked);
	const clock = installClock();
	let isShared = false;
	let finishing: Promise<void> | undefined;

	const probe = {
		name: "probe",
		label: "Probe",
		description: "Inspects one part of the project.",
		parameters: Type.Object({ part: Type.String() }),
		async execute(_id, { part }, signal) {
			const { content, ms } = outputs.get(part);
			if (ms > 0) {
				await new Promise((resolve) => {
					const timer = setTimeout(resolve, ms);
					signal?.addEventListener("abort", () => resolve(clearTimeout(timer)));
				});
			}
			return { content, details: undefined };
		},
	};

	const start = ({ extensions = [...before, ...(plain ? [] : [extension]), ...after], ...changes } = {}) =>
		startPi({
			model: CLAUDE,
			persist: true,
			cwd,
			...piOptions,
			agentDir,
			settings: { ...piOptions.settings, ...(settings && { thermos: settings }) },
			simulator: s.sim,
			extensions: [entries.extension, ...extensions, ...(logless ? [] : [ledger.extension])],
			tools: [probe, ...(piOptions.tools ?? [])],
			env: { XDG_CACHE_HOME: join(agentDir, "cache"), ...piOptions.env },
			...changes,
		});

	const s = {
		clock,
		agentDir,
		filler,
		/** The model's next replies. With none left it says that it is done. */
		replies: [],
		/** Answers each summary request, ours or Pi's. Replace it to plant a bad one. */
		summarize: (_request) => ({ text: NARRATIVE, outputTokens: 3700, latencyMs: 45_000 }),
		sim: createSimulator({
			respond: (request) =>
				asksForSummary(request)
					? s.summarize(request)
					: { latencyMs: 5000, ...(s.replies.shift() ?? { text: "Done." }) },
			...simulator,
		}),
		host: undefined,
		get session() {
			return s.host.session;
		},

		/** Queues a reply that calls a tool, which gives this text or content after `ms`. */
		call(output, { ms = 0, ...reply } = {}) {
			const part = `part-${outputs.size}`;
			outputs.set(part, { content: typeof output === "string" ? [{ type: "text", text: output }] : output, ms });
			s.replies.push({ text: `Looking at ${part}.`, toolCalls: [{ name: "probe", arguments: { part } }], ...reply });
		},
		/** Queues tool rounds that add about this many tokens, and returns their outputs. */
		queueWork(tokens, { tokensPerRound = 10_000, ...round } = {}) {
			return Array.from({ length: Math.ceil(tokens / tokensPerRound) }, () => {
				const chars = Math.round(tokensPerRound * CHARS_PER_TOKEN);
				const { text } = filler.output(chars, Math.ceil(chars / 80));
				s.call(text, round);
				return text;
			});
		},
		prompt: (text = "Go on.") => clock.run(s.session.prompt(text)),
		/** One prompt whose tool rounds add about this many tokens. Returns their outputs. */
		async work(tokens, { prompt, ...rounds } = {}) {
			const texts = s.queueWork(tokens, rounds);
			await s.prompt(prompt);
			return texts;
		},
		compact: (instructions) => clock.run(s.session.compact(instructions)),
		wait: (ms) => clock.advance(ms),
		async switchTo(name) {
			const [provider, ...id] = name.split("/");
			await clock.run(s.session.setModel(s.host.runtime.services.modelRuntime.getModel(provider, id.join("/"))));
		},
		/** Quits Pi and opens the same session file again, with changed options for `startPi`. */
		async restart(changes = {}) {
			const { sessionFile, model } = s.session;
			await close();
			s.host = await clock.run(start({ sessionFile, model: `${model.provider}/${model.id}`, ...changes }));
		},
		/** Leaves this Pi open while `work` goes on with the session in a second one, which is then closed. */
		async elsewhere(work) {
			const first = s.host;
			isShared = true;
			s.host = await clock.run(start({ sessionFile: first.session.sessionFile }));
			await work();
			await close();
			s.host = first;
		},

		/** The provider's exchanges by `authorOf`, or all of them. */
		sent: (author) => s.sim.ledger.filter(({ request }) => !author || (request && authorOf(request) === author)),
		entries: (type) =>
			s.session.sessionManager.getBranch().filter((entry) => (entry.customType ?? entry.type) === type),
		/** What waits in our folder for the next run. */
		parked: (type) => parked().filter((entry) => (entry.customType ?? entry.type) === type),
		/** The compactions with a new summary. One that only brings pieces back repeats the summary before it. */
		summaries: () => s.entries("compaction").filter(({ details }) => !details?.thermos?.restored),
		cards: () => s.entries("thermos:compaction").map((entry) => entry.data),
		/** The decision log, as far as it has been written. */
		async log() {
			await clock.settle();
			return readLog();
		},
		async effects() {
			return (await s.log()).flatMap((record) => record.effects ?? []);
		},

		/** Closes Pi and checks the log. Only the first call does anything. */
		finish() {
			finishing ??= finish();
			return finishing;
		},
	};

	function parked() {
		const files = globSync(join(agentDir, "thermos", "parked", "*", "*.json")).sort();
		return files.map((file) => JSON.parse(readFileSync(file, "utf8")).entry);
	}

	function readLog() {
		const path = join(agentDir, "thermos", "decisions.jsonl");
		const lines = [`${path}.1`, path].filter(existsSync).flatMap((file) => readFileSync(file, "utf8").split("\n"));
		return lines.filter(Boolean).map((line) => JSON.parse(line));
	}

	async function finish() {
		try {
			await close();
			const log = await s.log();
			if (!plain && !logless) assertPathOfModel(log);
			const sender = ({ request }) => request && authorOf(request);
			const isNew = ({ id, parentId, timestamp, ...entry }) => !parkedBefore.has(JSON.stringify(entry));
			if (piOptions.persist !== false)
				expectBillBooked([...entries.added(), ...parked()].filter(isNew), s.sim.ledger, sender);
			for (const opening of isShared ? [] : ledger.openings) {
				expectTotalBilled(opening, sender);
				expectBreaksInBudget(opening, sender, simulator?.models);
			}
			if (!expectErrors) expect(log.filter((record) => record.kind === "error")).toEqual([]);
		} finally {
			clock.uninstall();
			if (cwd) rmSync(cwd, { recursive: true, force: true });
			if (!options.agentDir) rmSync(agentDir, { recursive: true, force: true });
		}
	}

	async function close() {
		await clock.run(s.host.close());
		expect(s.host.errors).toEqual([]);
	}

	try {
		s.host = await clock.run(start());
	} catch (error) {
		clock.uninstall();
		throw error;
	}
	return s;
}
