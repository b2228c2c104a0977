/** A script is a session as steps for a model, its tools and a user. */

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
	/** What the model sends to see the result again. Default: the same call. */
	repeat?: ToolCall;
	result: { text: string; isError: boolean; images: number };
}

/** What the user typed, or a note: any other message that enters the context. */
export interface Input {
	kind: "user" | "note";
	text: string;
	images: number;
}

/** What a response repeats of one earlier call or result. */
export interface Need {
	/** The index of the step that made the call. */
	step: number;
	/** The index among that step's actions. */
	action: number;
	part: "arguments" | "result";
	quotes: string[];
}

/** One response, with what leads up to it and the tools that it calls. */
export interface Content {
	inputs: Input[];
	outputTokens: number;
	/** As far as it is known. The rest of the output is made up as more of it. */
	thinking: string;
	text: string;
	needs: Need[];
	actions: Action[];
}

/** With its times as they were recorded, in milliseconds. */
export interface Turn extends Content {
	start: number;
	end: number;
	toolsEnd: number;
}

export interface Step extends Content {
	/** The idle time before the inputs start a run, or `undefined` if this step goes on with the last one's run. */
	pauseMs: number | undefined;
	responseMs: number;
	toolMs: number;
}

export interface Script {
	/** The system prompt and the tools. */
	baseTokens: number;
	steps: Step[];
}

export function stringsIn(value: unknown): string[] {
	if (typeof value === "string") return [value];
	return typeof value === "object" && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

export function textOfPart({ call, result }: Action, part: Need["part"]): string {
	return part === "result" ? result.text : stringsIn(call.arguments).join("\n");
}

/** Of the thinking, the text and the calls' arguments. */
export function writtenChars({ thinking, text, actions }: Pick<Content, "thinking" | "text" | "actions">): number {
	return actions.reduce((sum, { call }) => sum + JSON.stringify(call.arguments).length, thinking.length + text.length);
}

function span(from: number, to: number): number {
	return Math.round(Math.min(Math.max(to - from, 0), MAX_BREAK_MS));
}

/** Turns the recorded times into durations, and tells a break from a slow tool. */
export function paced(turns: Turn[]): Step[] {
	let pauseMs: number | undefined = 0;
	return turns.map(({ start, end, toolsEnd, ...turn }, index) => {
		const step = { ...turn, pauseMs, responseMs: span(start, end) };
		// Something has to start a run, and providers refuse an empty message.
		if (pauseMs !== undefined && turn.inputs.length === 0) step.inputs = [{ kind: "note", text: ".", images: 0 }];
		if (turn.actions.length === 0 && turn.text.trim() === "") step.text = ".";

		const next = turns[index + 1];
		const nextStart = next?.start ?? toolsEnd;
		const idleMs = span(toolsEnd, nextStart);
		const runGoesOn = next && turn.actions.length > 0 && (next.inputs.length === 0 || idleMs < STEERING_MS);
		pauseMs = runGoesOn ? undefined : idleMs;
		return { ...step, toolMs: span(end, runGoesOn ? nextStart : toolsEnd) };
	});
}
