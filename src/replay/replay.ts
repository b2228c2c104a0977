/** Replays one shape through the real Pi under one policy, on the simulator and a virtual clock. */
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Estimate, estimateReader } from "./estimate.ts";
import { Filler } from "./filler.ts";
import type { Mode } from "./host.ts";
import { resolveModel } from "./models.ts";
import { Player, type Tally } from "./player.ts";
import { type Policy, piOptionsFor } from "./policies.ts";
import { CHARS_PER_TOKEN, writeScript } from "./script.ts";
import type { Shape } from "./shape.ts";
import { bill } from "./simulator/billing.ts";
import { createSimulator, type Exchange, type ModelLimits } from "./simulator/index.ts";
import { Stage } from "./stage.ts";
import { SUMMARY_MS, summaryFor } from "./summaries.ts";

export interface Job {
	shape: Shape;
	/** `provider/id`. */
	model: string;
	mode: Mode;
	policy: Policy;
	/** Pi exits after each answer and a new process resumes the session, as under `pi -p --continue`. */
	exits?: boolean;
	/** Default: the model's own. */
	contextWindow?: number;
	/** Where the session file and the extension's own files are left. Default: nothing is kept. */
	agentDir?: string;
}

/** US dollars. The first three are the session's own requests; `writes` includes input that no cache keeps. */
export type CostByKind = Record<"reads" | "writes" | "output" | "summaries" | "refreshes", number>;

export interface Outcome extends Tally {
	cost: number;
	costByKind: CostByKind;
	compactions: number;
	/** Tool outputs that were folded. */
	folds: number;
	/** Requests that the provider found invalid or too long. */
	refused: number;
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

function splitCost(
	ledger: Exchange[],
	isSummary: (exchange: Exchange) => boolean,
	prices: ModelLimits["cost"],
): CostByKind {
	const total = { reads: 0, writes: 0, output: 0, summaries: 0, refreshes: 0 };
	for (const exchange of ledger) {
		const { kind, cost, usage } = exchange;
		if (kind === "refresh") total.refreshes += cost;
		else if (kind === "checkpoint" || isSummary(exchange)) total.summaries += cost;
		else {
			// The same request with free writes, which keeps it in its long-context tier.
			const free = { ...usage, input: 0, cacheWrite: usage.input + usage.cacheWrite };
			const billWith = (output: number): number => bill({ ...free, output }, prices, { short: 0, long: 0 });
			total.reads += billWith(0);
			total.output += billWith(usage.output) - billWith(0);
			total.writes += cost - billWith(usage.output);
		}
	}
	return total;
}

async function replayOn(stage: Stage, job: Job): Promise<Outcome> {
	const model = resolveModel(job.model);
	const { contextWindow = model.contextWindow, exits = false } = job;
	const player = new Player(writeScript(job.shape));
	const summaryRequests = new Set<string>();
	const simulator = createSimulator({
		charsPerToken: CHARS_PER_TOKEN,
		checkpointLatencyMs: SUMMARY_MS,
		keepRequests: false,
		models: { [model.id]: { contextWindow } },
		// Pi itself sends a steering message directly after a tool result, which current servers take.
		strictRoleOrder: false,
		respond: (request) => {
			const summary = summaryFor(request);
			if (summary) summaryRequests.add(`${Date.now()} ${request.promptTokens}`);
			return summary ?? player.respond(request);
		},
	});
	const { settings, extensions = [], env } = piOptionsFor(job.policy, contextWindow);
	const reader = estimateReader();
	// Threads change no bill, and hashing them takes Pi a third of a replay.
	const compat = model.provider === "anthropic" ? { supportsMessageThreads: false } : undefined;
	stage.set({
		env,
		extensions: [...extensions, reader.extension],
		settings: { ...settings, steeringMode: "all", images: { autoResize: false } },
		model: model.fullName,
		models: { providers: { [model.provider]: { compat, modelOverrides: { [model.id]: { contextWindow } } } } },
		mode: job.mode,
		simulator,
		tools: player.tools,
		systemPrompt: systemPrompt(job.shape.baseTokens, player.tools),
		persist: exits || job.agentDir !== undefined,
	});
	await player.play(stage, exits);
	const session = await stage.open();
	const estimate = await reader.read(stage.clock);
	await stage.exit();

	const { ledger } = simulator;
	const branch = session.sessionManager.getBranch();
	return {
		...player.tally,
		cost: ledger.reduce((sum, exchange) => sum + exchange.cost, 0),
		costByKind: splitCost(ledger, ({ at, promptTokens }) => summaryRequests.has(`${at} ${promptTokens}`), model.cost),
		compactions: branch.filter((entry) => entry.type === "compaction").length,
		// Pi edits the context too, but only to leave a failed reply out.
		folds: branch.filter((entry) => entry.type === "context_edit" && entry.replacement !== null).length,
		refused: ledger.filter((exchange) => exchange.refused).length,
		estimate,
		sessionFile: job.agentDir && session.sessionFile,
	};
}

/** One at a time in a process. */
export async function replay(job: Job, agentDir: string | undefined = job.agentDir): Promise<Outcome> {
	const stage = new Stage(agentDir);
	try {
		return await replayOn(stage, { ...job, agentDir });
	} finally {
		await stage.strike();
	}
}
