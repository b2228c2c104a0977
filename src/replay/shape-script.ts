/** Turns a shape into a script: the same session with made-up text. */
import { Filler } from "./filler.ts";
import { type Action, type Need, paced, type Script, type ToolCall, type Turn } from "./script.ts";
import type { AssistantEvent, Call, InputEvent, ResultEvent, Shape } from "./shape.ts";

interface Group {
	/** The response's number among all of the shape's, as in `usedAt`. */
	index: number;
	inputs: InputEvent[];
	response: AssistantEvent;
	results: ResultEvent[];
}

/** Pi's own tools. Any other is played by `task`. */
const PI_TOOLS = ["read", "bash", "edit", "write", "grep", "find", "ls"];

function groupEvents({ events }: Shape): Group[] {
	const groups: Group[] = [];
	let inputs: InputEvent[] = [];
	let index = 0;
	for (const event of events) {
		if (event.kind === "assistant") {
			if (event.usage.output > 0) {
				groups.push({ index, inputs, response: event, results: [] });
				inputs = [];
			}
			index++;
		} else if (event.kind !== "result") inputs.push(event);
		else if (groups.at(-1)?.index === index - 1) groups.at(-1)?.results.push(event);
	}
	return groups;
}

class Writer {
	readonly #filler = new Filler();
	readonly #commands = new Map<number, string>();
	readonly #needsByResponse = new Map<number, Need[]>();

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

	#action(call: Call, result: ResultEvent, place: Pick<Need, "step" | "action">): Action {
		const { chars, lines, isError, images = 0, usedAt } = result;
		const repeat = this.#call(call, 0);
		const { text, quotes } = this.#filler.output(chars, lines);
		for (const [nth, response] of usedAt.entries()) {
			const quote = quotes[nth % quotes.length];
			const others = this.#needsByResponse.get(response) ?? [];
			if (quote) this.#needsByResponse.set(response, [...others, { ...place, part: "result", quotes: [quote] }]);
		}
		const freeChars = call.argChars - JSON.stringify(repeat.arguments).length;
		return { call: this.#call(call, freeChars), repeat, result: { text, isError, images } };
	}

	turn({ index, response, results, ...group }: Group, step: number): Turn {
		const inputs = group.inputs.map(({ kind, chars, images = 0 }) => ({
			kind,
			images,
			// Providers refuse an empty message.
			text: this.#filler.prose(Math.max(chars, 1)),
		}));
		const needs = this.#needsByResponse.get(index) ?? [];
		// A call that was cut off before its result is left out; its tokens count as thinking.
		const answered = response.calls.flatMap((call, position) => {
			const result = results.find((candidate) => candidate.call === position);
			return result ? { call, result } : [];
		});
		const actions = answered.map(({ call, result }, action) => this.#action(call, result, { step, action }));
		const quoted = needs.map(({ quotes }) => `${quotes.join()}\n`).join("");
		const text = quoted + this.#filler.prose(response.textChars - quoted.length);
		const { t: start, end, usage } = response;
		const toolsEnd = actions.length > 0 ? Math.max(end, ...results.map((result) => result.t)) : end;
		return { inputs, outputTokens: usage.output, thinking: "", text, needs, actions, start, end, toolsEnd };
	}
}

export function scriptOfShape(shape: Shape): Script {
	const writer = new Writer();
	const turns = groupEvents(shape).map((group, step) => writer.turn(group, step));
	return { baseTokens: shape.baseTokens, steps: paced(turns) };
}
