/** Replays one shape through the real Pi under one policy, on the simulator and a virtual clock. */
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Estimate, estimateReader } from "./estimate.ts";
import { Filler } from "./filler.ts";
import type { Mode } from "./host.ts";
import { LOCAL_MODEL, LOCAL_SPEED, LOCAL_SUMMARY_TOKENS, localModels } from "./local.ts";
import { resolveModel } from "./models.ts";
import { Player, type Tally } from "./player.ts";
import { type Policy, piOptionsFor, type Unit } from "./policies.ts";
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
	/** Default: the model's own. */
	prices?: ModelLimits["cost"];
	/** Default: what the extension takes it to be. */
	unit?: Unit;
	/** This many responses at the start are replayed, but not counted: a fork has them from its parent. */
	inherited?: number;
	/** Where the session file and the extension's own files are left. Default: nothing is kept. */
	agentDir?: string;
}

/** US dollars. The first three are the session's own requests; `writes` includes input that no cache keeps. */
export type CostByKind = Record<"reads" | "writes" | "output" | "summaries" | "refreshes", number>;

export interface Outcome extends Tally {
	cost: number;
	costByKind: CostByKind;
	/** How long the session's own requests took. Only on a local server does that depend on the policy. */
	replyMs: number;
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

/** The plot of the context stays whole. */
function tallySince(before: Tally, now: Tally): Tally {
	const counts = ["responses", "uses", "usesInView", "recallMisses", "waitedMs", "overflows"] as const;
	return { ...now, ...Object.fromEntries(counts.map((key) => [key, now[key] - before[key]])) };
}

async function replayOn(stage: Stage, job: Job): Promise<Outcome> {
	const model = resolveModel(job.model);
	const { contextWindow = model.contextWindow, prices: cost = model.cost, exits = false, inherited = 0 } = job;
	const local = model.fullName === LOCAL_MODEL ? ({ ...LOCAL_SPEED, slots: "shared" } as const) : undefined;
	const player = new Player(writeScript(job.shape));
	const summaryRequests = new Set<string>();
	let uncounted: { until: number; tally: Tally } | undefined;
	const simulator = createSimulator({
		charsPerToken: CHARS_PER_TOKEN,
		checkpointLatencyMs: SUMMARY_MS,
		keepRequests: false,
		missSeed: job.shape.id,
		models: { [model.id]: { contextWindow, cost, maxTokens: model.maxTokens, local } },
		// Pi itself sends a steering message directly after a tool result, which current servers take.
		strictRoleOrder: false,
		respond: (request) => {
			const summary = summaryFor(request, local && LOCAL_SUMMARY_TOKENS);
			if (summary) summaryRequests.add(`${Date.now()} ${request.promptTokens}`);
			else if (inherited > 0 && player.tally.responses >= inherited)
				uncounted ??= { until: Date.now(), tally: { ...player.tally } };
			return summary ?? player.respond(request);
		},
	});
	const { settings, extensions = [], env } = piOptionsFor(job.policy, contextWindow);
	const reader = estimateReader();
	// Threads change no bill, and hashing them takes Pi a third of a replay.
	const compat = model.provider === "anthropic" ? { supportsMessageThreads: false } : undefined;
	const hosted = {
		providers: { [model.provider]: { compat, modelOverrides: { [model.id]: { contextWindow, cost } } } },
	};
	const thermos = job.policy.thermos && { ...job.policy.thermos, unit: job.unit === "money" ? undefined : job.unit };
	stage.set({
		env,
		extensions: [...extensions, reader.extension],
		settings: { ...settings, thermos, steeringMode: "all", images: { autoResize: false } },
		model: model.fullName,
		models: local ? localModels({ contextWindow }) : hosted,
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

	const since = uncounted?.until ?? 0;
	const ledger = simulator.ledger.filter(({ at }) => at >= since);
	const branch = session.sessionManager.getBranch().filter(({ timestamp }) => Date.parse(timestamp) > since);
	const isSummary = ({ at, promptTokens }: Exchange): boolean => summaryRequests.has(`${at} ${promptTokens}`);
	const own = ledger.filter((exchange) => !isSummary(exchange) && exchange.kind !== "refresh");
	return {
		...(uncounted ? tallySince(uncounted.tally, player.tally) : player.tally),
		cost: ledger.reduce((sum, exchange) => sum + exchange.cost, 0),
		costByKind: splitCost(ledger, isSummary, cost),
		replyMs: own.reduce((sum, { at, endedAt = at }) => sum + endedAt - at, 0),
		compactions: branch.filter((entry) => entry.type === "compaction").length,
		// Pi edits the context too, but only to leave a failed reply out.
		folds: branch.filter((entry) => entry.type === "context_edit" && entry.replacement !== null).length,
		refused: ledger.filter((exchange) => exchange.refused).length,
		estimate: uncounted ? undefined : estimate,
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
