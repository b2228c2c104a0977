/** Replays one session through the real Pi under one policy, on the simulator and a virtual clock. */
import type { SessionEntry, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Bill, billOf } from "./bill.ts";
import { shareStringsInClones } from "./clone.ts";
import { type Conditions, injectFault } from "./conditions.ts";
import { type Estimate, estimateReader } from "./estimate.ts";
import { Filler } from "./filler.ts";
import type { Mode } from "./host.ts";
import { LOCAL_MODEL, LOCAL_SPEED, LOCAL_SUMMARY_TOKENS, localModels } from "./local.ts";
import { resolveModel } from "./models.ts";
import { Player, TALLY_COUNTS, type Tally } from "./player.ts";
import { type Policy, piOptionsFor, type Unit } from "./policies.ts";
import { CHARS_PER_TOKEN } from "./script.ts";
import { type Session, scriptOf } from "./session.ts";
import { createSimulator, type Reply, type SimRequest } from "./simulator/index.ts";
import { Stage } from "./stage.ts";
import { SUMMARY_MS, summaryFor } from "./summaries.ts";
import type { Terms } from "./terms.ts";

export interface Job {
	session: Session;
	/** `provider/id`. */
	model: string;
	mode: Mode;
	policy: Policy;
	/** Pi exits after each answer and a new process resumes the session, as under `pi -p --continue`. */
	exits?: boolean;
	/** Default: the model's own. */
	contextWindow?: number;
	/** Default: the model's own. */
	prices?: Terms["prices"];
	/** Default: what the extension takes it to be. */
	unit?: Unit;
	/** This many responses at the start are replayed, but not counted: a fork has them from its parent. */
	inherited?: number;
	conditions?: Conditions;
	/** Where the session file and the extension's own files are left. Default: nothing is kept. */
	agentDir?: string;
}

export interface Outcome extends Tally, Bill {
	/** Summaries that took the place of history. */
	compactions: number;
	/** Tool outputs that were folded. */
	folds: number;
	/** What `/thermos` reports at the end. Only with the extension. */
	estimate?: Estimate;
	/** Only when the replay was given an agent folder to keep. */
	sessionFile?: string;
}

/** Pi takes an empty system prompt for none, and one as short as "." for a path. */
const MIN_SYSTEM_PROMPT_CHARS = 20;

/** Pads the system prompt to the recorded size. An extension's tools come on top, and so cost extra. */
function systemPrompt(baseTokens: number, tools: ToolDefinition[]): string {
	const toolChars = JSON.stringify(tools).length;
	return new Filler().prose(Math.max(MIN_SYSTEM_PROMPT_CHARS, Math.round(baseTokens * CHARS_PER_TOKEN) - toolChars));
}

/** The plot of the context stays whole. */
function tallySince(before: Tally, now: Tally): Tally {
	return { ...now, ...Object.fromEntries(TALLY_COUNTS.map((key) => [key, now[key] - before[key]])) };
}

/** By the extension's cards, because a summary edits the context too, and so does Pi. */
function foldsIn(entry: SessionEntry): number {
	return entry.type === "custom" && entry.customType === "thermos:folds" ? Object(entry.data).folds.length : 0;
}

/** The model as Pi's models.json and the simulator each have it. */
function serverFor({ model: name, contextWindow: window, prices, conditions }: Job) {
	const listed = resolveModel(name);
	const model = { ...listed, ...conditions?.listing };
	const { contextWindow = model.contextWindow, cost = model.cost } = { contextWindow: window, cost: prices };
	const { provider, id, maxTokens } = model;
	const isOwn = listed.fullName === LOCAL_MODEL;
	const local = isOwn && cost.input === 0 ? ({ ...LOCAL_SPEED, slots: "shared" } as const) : undefined;
	// Threads change no bill, and hashing them takes Pi a third of a replay.
	const compat = provider === "anthropic" ? { supportsMessageThreads: false } : undefined;
	const hosted = { providers: { [provider]: { compat, modelOverrides: { [id]: { contextWindow, cost } } } } };
	return {
		id,
		pi: {
			model: `${provider}/${id}`,
			models: isOwn ? localModels({ ...conditions?.listing, contextWindow, cost }) : hosted,
		},
		limits: { contextWindow, cost, maxTokens, local },
	};
}

/** All that the user's side says after the last reply, because another extension may add a note after an instruction. */
function lastWords({ items }: SimRequest): Pick<SimRequest, "lastUserText"> {
	const said = items.slice(items.findLastIndex(({ role }) => role === "assistant") + 1);
	return {
		lastUserText: said.flatMap(({ role, kind, text }) => (role === "user" && kind === "text" ? text : [])).join("\n"),
	};
}

async function replayOn(stage: Stage, job: Job): Promise<Outcome> {
	const { exits = false, inherited = 0, conditions: { switches, neighbours = [], fault } = {} } = job;
	const server = serverFor(job);
	const script = scriptOf(job.session);
	const player = new Player(script.steps);
	const summaryAskedBy = (request: SimRequest): Reply | undefined =>
		summaryFor(lastWords(request), server.limits.local && LOCAL_SUMMARY_TOKENS);
	const summaries = new Map<string, Reply>();
	let uncounted: { until: number; tally: Tally } | undefined;
	const simulator = createSimulator({
		// One report is no ground for failing Pi alone after each compaction inside a run.
		bindsSignedCalls: false,
		charsPerToken: CHARS_PER_TOKEN,
		checkpointLatencyMs: SUMMARY_MS,
		keepRequests: false,
		missSeed: job.session.id,
		models: { [server.id]: server.limits },
		// Pi itself sends a steering message directly after a tool result, which current servers take.
		strictRoleOrder: false,
		...switches,
		respond: (request) => {
			const summary = summaryAskedBy(request);
			if (summary) summaries.set(`${Date.now()} ${request.promptTokens}`, summary);
			else if (inherited > 0 && player.tally.responses >= inherited)
				uncounted ??= { until: Date.now(), tally: { ...player.tally } };
			return summary ?? player.respond(request);
		},
	});
	if (fault) {
		const asksForSummary = (request: SimRequest): boolean => summaryAskedBy(request) !== undefined;
		injectFault(simulator, fault, { responses: () => player.tally.responses, isSummary: asksForSummary });
	}
	const { settings, extensions = [], env } = piOptionsFor(job.policy, server.limits.contextWindow);
	const reader = estimateReader();
	const thermos = job.policy.thermos && { ...job.policy.thermos, unit: job.unit === "money" ? undefined : job.unit };
	stage.set({
		...server.pi,
		env,
		extensions: [...extensions, ...neighbours, reader.extension],
		settings: { ...settings, thermos, steeringMode: "all", images: { autoResize: false } },
		mode: job.mode,
		simulator,
		tools: player.tools,
		systemPrompt: systemPrompt(script.baseTokens, player.tools),
		persist: exits || job.agentDir !== undefined,
	});
	await player.play(stage, exits);
	const session = await stage.open();
	const estimate = await reader.read(stage.clock);
	await stage.exit();

	const since = uncounted?.until ?? 0;
	const ledger = simulator.ledger.filter(({ at }) => at >= since);
	const branch = session.sessionManager.getBranch().filter(({ timestamp }) => Date.parse(timestamp) > since);
	return {
		...(uncounted ? tallySince(uncounted.tally, player.tally) : player.tally),
		...billOf(ledger, ({ at, promptTokens }) => summaries.get(`${at} ${promptTokens}`), server.limits.cost),
		compactions: branch.filter((entry) => entry.type === "compaction").length,
		folds: branch.reduce((sum, entry) => sum + foldsIn(entry), 0),
		estimate: uncounted ? undefined : estimate,
		sessionFile: job.agentDir && session.sessionFile,
	};
}

/** One at a time in a process. */
export async function replay(job: Job, agentDir: string | undefined = job.agentDir): Promise<Outcome> {
	const stage = new Stage(agentDir);
	const restoreClone = shareStringsInClones();
	try {
		return await replayOn(stage, { ...job, agentDir });
	} finally {
		restoreClone();
		await stage.strike();
	}
}
