/** Plays a script's three parts against the real Pi: the model, its tools and the user. */
import { type ImageContent, isContextOverflow } from "@earendil-works/pi-ai";
import type { AgentSession, AgentSessionEvent, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { editsBlind, editsOf, escapesRecall, fetchesFor, unmet } from "./fetches.ts";
import { Filler } from "./filler.ts";
import { type Action, CHARS_PER_TOKEN, type Input, MAX_BREAK_MS, type Step, writtenChars } from "./script.ts";
import type { Reply, SimRequest } from "./simulator/index.ts";
import type { Stage } from "./stage.ts";
import { writingMs } from "./summaries.ts";

/** The tools that every session has, whether or not it calls them. */
const USUAL_TOOLS = ["read", "bash", "edit", "write"];
/** The output of the round trip that fetches text again. */
const FETCH_TOKENS = 80;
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

const NO_COUNTS = {
	responses: 0,
	/** Each is one response's need of one earlier call or result. */
	uses: 0,
	usesInView: 0,
	/** Responses that first had to fetch something. */
	fetches: 0,
	/** Responses that edit a file, and those of them whose text to replace was out of view. */
	edits: 0,
	blindEdits: 0,
	/** Uses out of view that the `recall` tool, where there is one, did not find. */
	recallMisses: 0,
	/** How much later than the script has them the requests were sent, and the processes ended. */
	waitedMs: 0,
	overflows: 0,
};
type Count = keyof typeof NO_COUNTS;
export const TALLY_COUNTS = Object.keys(NO_COUNTS) as Count[];

export interface Tally extends Record<Count, number> {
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
		// A recorded prompt is text, even if it starts as a command does.
		await session.prompt(text, { images, streamingBehavior: "steer", expandPromptTemplates: false });
	}
}

export class Player {
	readonly tally: Tally = { ...NO_COUNTS, context: [] };
	/** They replace Pi's own, so no recorded call is ever carried out. */
	readonly tools: ToolDefinition[];
	readonly #script: Step[];
	readonly #filler = new Filler();
	readonly #start = Date.now();
	#session!: AgentSession;
	/** When the next request would be sent if nothing held it up. */
	#dueAt = this.#start;
	/** When the last response and its tools were done. */
	#doneAt = this.#start;
	#needsChecked = false;
	/** The response under way: a step, or none for a fetch. */
	#playing: { step?: Step; actions: Action[] } = { actions: [] };
	#lastError = "";

	constructor(script: Step[]) {
		this.#script = script;
		const called = script.flatMap(({ actions }) => actions.map(({ call }) => call.name));
		this.tools = [...new Set([...USUAL_TOOLS, ...called])].map((name) => ({
			name,
			label: name,
			description: name,
			parameters: Type.Object({}),
			execute: () => this.#execute(),
		}));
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

		const fetches = this.#needsChecked ? [] : await this.#checkNeeds(step, request);
		if (fetches.length > 0) {
			this.#playing = { actions: fetches };
			const toolCalls = fetches.map((action) => action.call);
			return { toolCalls, outputTokens: FETCH_TOKENS, latencyMs: writingMs(FETCH_TOKENS) };
		}
		this.#playing = { step, actions: [...step.actions] };
		this.tally.context[this.tally.responses] = [Math.round((Date.now() - this.#start) / 1000), request.promptTokens];
		const { text, actions, responseMs, outputTokens } = step;
		const thinking =
			step.thinking + this.#filler.prose(Math.round(outputTokens * CHARS_PER_TOKEN) - writtenChars(step));
		return { thinking, text, toolCalls: actions.map((action) => action.call), outputTokens, latencyMs: responseMs };
	}

	/** Counts the step's needs, and returns the calls that fetch what the request lacks. */
	async #checkNeeds(step: Step, { items }: SimRequest): Promise<Action[]> {
		const { tally } = this;
		this.#needsChecked = true;
		const missing = unmet(step.needs, items);
		tally.uses += step.needs.length;
		tally.usesInView += step.needs.length - missing.length;
		tally.edits += Number(editsOf(step).length > 0);
		if (missing.length === 0) return [];
		tally.fetches++;
		tally.blindEdits += Number(editsBlind(step, missing));
		for (const need of missing) tally.recallMisses += Number(await escapesRecall(this.#session, need));
		return fetchesFor(missing, this.#script);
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
			this.#needsChecked = false;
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
