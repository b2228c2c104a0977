/** Plays a script's three parts against the real Pi: the model, its tools and the user. */
import { type ImageContent, isContextOverflow } from "@earendil-works/pi-ai";
import type { AgentSession, AgentSessionEvent, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { type Action, type Input, MAX_BREAK_MS, type Step, TOOL_NAMES } from "./script.ts";
import type { Reply, SimRequest } from "./simulator/index.ts";
import type { Stage } from "./stage.ts";
import { writingMs } from "./summaries.ts";
import { MIN_QUOTE_CHARS } from "./uses.ts";

/** The output of the round trip that fetches results again. */
const LOOK_AGAIN_TOKENS = 80;
/** A user whose run has failed this often at the same place gives up. */
const MAX_RETRIES = 3;
/** How often a user who waits for a compaction looks whether it is over. */
const POLL_MS = 100;
/** One pixel: the simulator bills every image alike. */
const IMAGE: ImageContent = {
	type: "image",
	mimeType: "image/png",
	data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
};

export interface Tally {
	responses: number;
	uses: number;
	usesInView: number;
	/** Out-of-view lines that the `recall` tool, where there is one, did not find. */
	recallMisses: number;
	/** How much later than the script has them the requests were sent, and the processes ended. */
	waitedMs: number;
	overflows: number;
	/** For each response, the seconds since the start and the tokens in its request. */
	context: [seconds: number, tokens: number][];
	/** Why the user gave up, if the session did not reach its end. */
	failure?: string;
}

function images(count: number): ImageContent[] {
	return Array.from({ length: count }, () => IMAGE);
}

function merge(inputs: Input[]): { text: string; images: ImageContent[] } {
	return {
		text: inputs.map((input) => input.text).join("\n"),
		images: inputs.flatMap((input) => images(input.images)),
	};
}

/** Starts a run with the inputs, or queues them into the one that is going. */
async function send(session: AgentSession, inputs: Input[]): Promise<void> {
	const { user, note } = Object.groupBy(inputs, (input) => input.kind);
	if (note) {
		const { text, images } = merge(note);
		const message = { customType: "note", content: [{ type: "text" as const, text }, ...images], display: true };
		await session.sendCustomMessage(message, { triggerTurn: session.isStreaming || !user });
	}
	if (user) {
		const { text, images } = merge(user);
		await session.prompt(text, { images, streamingBehavior: "steer" });
	}
}

async function recallMisses(session: AgentSession, quote: string): Promise<boolean> {
	const recall = session.agent.state.tools.find((tool) => tool.name === "recall");
	if (!recall) return false;
	// Searching for half of the name keeps an answer that only echoes the pattern from passing.
	const name = quote.slice(0, MIN_QUOTE_CHARS);
	const found = await recall.execute("check", { grep: name.slice(0, MIN_QUOTE_CHARS / 2) }).catch(() => undefined);
	return !found?.content.some((block) => block.type === "text" && block.text.includes(name));
}

export class Player {
	readonly tally: Tally = {
		responses: 0,
		uses: 0,
		usesInView: 0,
		recallMisses: 0,
		waitedMs: 0,
		overflows: 0,
		context: [],
	};
	readonly tools: ToolDefinition[] = TOOL_NAMES.map((name) => ({
		name,
		label: name,
		description: name,
		parameters: Type.Object({}),
		execute: () => this.#execute(),
	}));
	readonly #script: Step[];
	readonly #start = Date.now();
	#session!: AgentSession;
	/** When the next request would be sent if nothing held it up. */
	#dueAt = this.#start;
	/** When the last response and its tools were done. */
	#doneAt = this.#start;
	#usesChecked = false;
	/** The response under way: a step, or none for a look at results that were out of view. */
	#playing: { step?: Step; actions: Action[] } = { actions: [] };
	#lastError = "";

	constructor(script: Step[]) {
		this.#script = script;
	}

	get #next(): Step | undefined {
		return this.#script[this.tally.responses];
	}

	/** The user's part, to the end of the idle hours that follow the last response. */
	async play(stage: Stage, exits: boolean): Promise<void> {
		const prompted = new Map<Step, number>();
		for (let step = this.#next; step; step = this.#next) {
			const tries = prompted.get(step) ?? 0;
			if (tries > MAX_RETRIES) {
				this.tally.failure = `Response ${this.tally.responses + 1} keeps failing: ${this.#lastError}`;
				return;
			}
			prompted.set(step, tries + 1);
			await stage.clock.advance(Math.max(0, this.#dueAt - Date.now()));
			const session = this.#follow(await stage.open());
			while (session.isCompacting) await stage.clock.advance(POLL_MS);
			const startsRun = tries === 0 && step.pauseMs !== undefined;
			await stage.clock.run(send(session, startsRun ? step.inputs : [{ kind: "user", text: "Go on.", images: 0 }]));
			if (exits) await this.#awaitExit(stage);
		}
		await stage.clock.advance(MAX_BREAK_MS);
	}

	#follow(session: AgentSession): AgentSession {
		if (session !== this.#session) session.subscribe((event) => this.#observe(event));
		this.#session = session;
		return session;
	}

	/** Whoever started the process has its answer only once it has ended, and the break begins then. */
	async #awaitExit(stage: Stage): Promise<void> {
		await stage.exit();
		const lateMs = Math.max(0, Date.now() - this.#doneAt);
		this.tally.waitedMs += lateMs;
		this.#dueAt += lateMs;
	}

	/** The model's part, for every request but a summary. */
	async respond(request: SimRequest): Promise<Reply> {
		const step = this.#next;
		if (!step) throw new Error("A request came after the end of the session");
		this.tally.waitedMs += Math.max(0, Date.now() - this.#dueAt);

		const lost = this.#usesChecked ? [] : await this.#checkUses(step, request);
		if (lost.length > 0) {
			this.#playing = { actions: lost };
			const toolCalls = lost.map((action) => action.repeat);
			return { toolCalls, outputTokens: LOOK_AGAIN_TOKENS, latencyMs: writingMs(LOOK_AGAIN_TOKENS) };
		}
		this.#playing = { step, actions: [...step.actions] };
		this.tally.context[this.tally.responses] = [Math.round((Date.now() - this.#start) / 1000), request.promptTokens];
		const { thinking, text, actions, responseMs, outputTokens } = step;
		return { thinking, text, toolCalls: actions.map((action) => action.call), outputTokens, latencyMs: responseMs };
	}

	/** Returns the results that the step needs and the request lacks. */
	async #checkUses({ uses }: Step, request: SimRequest): Promise<Action[]> {
		this.#usesChecked = true;
		const lost = uses.filter(({ quote }) => !request.contains(quote));
		this.tally.uses += uses.length;
		this.tally.usesInView += uses.length - lost.length;
		for (const { quote } of lost) if (await recallMisses(this.#session, quote)) this.tally.recallMisses++;
		return lost.map((use) => use.source);
	}

	/** The script moves on only when a response has arrived whole, so that a retry gets the same step again. */
	#observe(event: AgentSessionEvent): void {
		if (event.type !== "message_end" || event.message.role !== "assistant") return;
		const { stopReason, errorMessage } = event.message;
		const { step } = this.#playing;
		this.#doneAt = Date.now();
		this.#dueAt = this.#doneAt;
		if (stopReason !== "stop" && stopReason !== "toolUse") {
			this.#lastError = errorMessage ?? stopReason;
			if (isContextOverflow(event.message)) this.tally.overflows++;
		} else if (step) {
			this.tally.responses++;
			this.#usesChecked = false;
			this.#doneAt += step.toolMs;
			this.#dueAt = this.#doneAt + (this.#next?.pauseMs ?? 0);
		}
	}

	/** The tools' part. Pi starts a response's calls in order and runs them side by side. */
	async #execute(): ReturnType<ToolDefinition["execute"]> {
		const { step, actions } = this.#playing;
		const action = actions.shift();
		if (!action) throw new Error("The script has no result for this call");
		const isLast = actions.length === 0;
		if (step?.toolMs) await new Promise((resolve) => setTimeout(resolve, step.toolMs));

		const next = this.#next;
		const runGoesOn = next !== undefined && next.pauseMs === undefined;
		if (step && isLast && runGoesOn) await send(this.#session, next.inputs);
		const { text, isError, images: count } = action.result;
		const terminate = step !== undefined && !runGoesOn;
		return { content: [{ type: "text", text }, ...images(count)], details: undefined, isError, terminate };
	}
}
