/** Turns a shape into a script: the same session with made-up text, as steps for a model, its tools and a user. */
import { Filler } from "./filler.ts";
import type { AssistantEvent, Call, InputEvent, ResultEvent, Shape } from "./shape.ts";

/** Measured on Claude 4.5 and 4.6. The simulator counts by the same figure. */
export const CHARS_PER_TOKEN = 3.2;
/** Every cache is long dead by then. It is also the idle time after the last response. */
export const MAX_BREAK_MS = 3 * 60 * 60 * 1000;
/** A message that reached the model this soon after its tools finished was queued while they ran. */
const STEERING_MS = 5000;

export interface ToolCall {
	name: string;
	arguments: Record<string, unknown>;
}

export interface Action {
	call: ToolCall;
	/** The call without the text that it writes: what the model sends to see the result again. */
	repeat: ToolCall;
	result: { text: string; isError: boolean; images: number };
}

export interface Input {
	kind: InputEvent["kind"];
	text: string;
	images: number;
}

/** One response, with what leads up to it and the tools that it calls. */
export interface Step {
	inputs: Input[];
	/** The idle time before the inputs start a run, or `undefined` if this step goes on with the last one's run. */
	pauseMs: number | undefined;
	responseMs: number;
	outputTokens: number;
	thinking: string;
	text: string;
	/** The earlier results that the response relies on, each with the line of it that `text` repeats. */
	uses: { quote: string; source: Action }[];
	actions: Action[];
	toolMs: number;
}

interface Turn {
	/** The response's number among all of the shape's, as in `usedAt`. */
	index: number;
	inputs: InputEvent[];
	response: AssistantEvent;
	results: ResultEvent[];
}

/** Pi's own tools. Any other is played by `task`. */
const PI_TOOLS = ["read", "bash", "edit", "write", "grep", "find", "ls"];
export const TOOL_NAMES = [...PI_TOOLS, "task"];

function groupTurns({ events }: Shape): Turn[] {
	const turns: Turn[] = [];
	let inputs: InputEvent[] = [];
	let index = 0;
	for (const event of events) {
		if (event.kind === "assistant") {
			if (event.usage.output > 0) {
				turns.push({ index, inputs, response: event, results: [] });
				inputs = [];
			}
			index++;
		} else if (event.kind !== "result") inputs.push(event);
		else if (turns.at(-1)?.index === index - 1) turns.at(-1)?.results.push(event);
	}
	return turns;
}

function span(from: number, to: number): number {
	return Math.round(Math.min(Math.max(to - from, 0), MAX_BREAK_MS));
}

class Writer {
	readonly #filler = new Filler();
	readonly #commands = new Map<number, string>();
	readonly #usesByResponse = new Map<number, Step["uses"]>();

	#command({ target, argChars }: Call): string {
		const start = `node scripts/check-${target}.js `;
		const command =
			this.#commands.get(target) ?? start + this.#filler.prose(argChars - start.length - '{"command":""}'.length);
		this.#commands.set(target, command);
		return command;
	}

	/** The call with `chars` characters in its free-text argument, if it has one. */
	#call(call: Call, chars: number): ToolCall {
		const name = PI_TOOLS.includes(call.tool) ? call.tool : "task";
		const path = `src/components/module-${call.target}.ts`;
		const text = (size: number): string => this.#filler.prose(Math.floor(size));
		switch (name) {
			case "bash":
				return { name, arguments: { command: this.#command(call) } };
			case "edit":
				return { name, arguments: { path, edits: [{ oldText: text(chars / 2), newText: text(chars / 2) }] } };
			case "write":
				return { name, arguments: { path, content: text(chars) } };
			case "grep":
			case "find":
				return { name, arguments: { pattern: `module-${call.target}`, path: "src" } };
			case "task":
				return { name, arguments: { name: `job-${call.target}`, prompt: text(chars) } };
			default:
				return { name, arguments: { path } };
		}
	}

	#action(call: Call, { chars, lines, isError, images = 0, usedAt }: ResultEvent): Action {
		const repeat = this.#call(call, 0);
		const { text, quotes } = this.#filler.output(chars, lines);
		const source = {
			call: this.#call(call, call.argChars - JSON.stringify(repeat.arguments).length),
			repeat,
			result: { text, isError, images },
		};
		for (const [nth, response] of usedAt.entries()) {
			const quote = quotes[nth % quotes.length];
			if (quote) this.#usesByResponse.set(response, [...(this.#usesByResponse.get(response) ?? []), { quote, source }]);
		}
		return source;
	}

	input({ kind, chars, images = 0 }: Omit<InputEvent, "t">): Input {
		// Providers refuse an empty message.
		return { kind, images, text: this.#filler.prose(Math.max(chars, 1)) };
	}

	response({ index, response, results }: Turn): Pick<Step, "thinking" | "text" | "uses" | "actions"> {
		const uses = this.#usesByResponse.get(index) ?? [];
		// A call that was cut off before its result is left out; its tokens count as thinking.
		const actions = response.calls.flatMap((call, position) => {
			const result = results.find((candidate) => candidate.call === position);
			return result ? [this.#action(call, result)] : [];
		});
		const quoted = uses.map(({ quote }) => `${quote}\n`).join("");
		const text = quoted + this.#filler.prose(Math.max(response.textChars - quoted.length, actions.length > 0 ? 0 : 1));
		const explained = actions.reduce((sum, { call }) => sum + JSON.stringify(call.arguments).length, text.length);
		const thinking = this.#filler.prose(Math.round(response.usage.output * CHARS_PER_TOKEN) - explained);
		return { thinking, text, uses, actions };
	}
}

export function writeScript(shape: Shape): Step[] {
	const writer = new Writer();
	const turns = groupTurns(shape);
	let pauseMs: number | undefined = 0;
	return turns.map((turn, position) => {
		const { t, end, usage } = turn.response;
		const inputs = turn.inputs.map((input) => writer.input(input));
		// Something has to start a run.
		if (pauseMs !== undefined && inputs.length === 0) inputs.push(writer.input({ kind: "note", chars: 0 }));
		const step = { inputs, pauseMs, responseMs: span(t, end), outputTokens: usage.output, ...writer.response(turn) };

		const next = turns[position + 1];
		const toolsEnd = step.actions.length > 0 ? Math.max(end, ...turn.results.map((result) => result.t)) : end;
		const nextStart = next?.response.t ?? toolsEnd;
		const idleMs = span(toolsEnd, nextStart);
		const runGoesOn = next && step.actions.length > 0 && (next.inputs.length === 0 || idleMs < STEERING_MS);
		pauseMs = runGoesOn ? undefined : idleMs;
		return { ...step, toolMs: span(end, runGoesOn ? nextStart : toolsEnd) };
	});
}
