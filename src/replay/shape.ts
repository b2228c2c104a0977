/** A shape is a session with its text removed: only sizes, times and token counts. Stored as JSON Lines. */
import { type Static, Type } from "typebox";
import { checked, FileError, type Line } from "../files/json-lines.ts";

const SHAPE_VERSION = 1;
/** The most characters in one message: replay makes up as many, and no context window holds a fifth of this. */
const MAX_CHARS = 20_000_000;
/** Providers refuse a request long before it has this many images. */
const MAX_IMAGES = 1000;

const Size = Type.Integer({ minimum: 0, maximum: MAX_CHARS });
const Images = Type.Optional(Type.Integer({ minimum: 0, maximum: MAX_IMAGES }));
const Index = Type.Integer({ minimum: 0 });
/** Milliseconds from the start of the session. */
const Time = Type.Number();

const Header = Type.Object({
	shape: Type.Literal(SHAPE_VERSION),
	id: Type.String(),
	provider: Type.String(),
	model: Type.String(),
	api: Type.Optional(Type.String()),
	/** The system prompt and the tools. */
	baseTokens: Size,
});

/** What the user typed, or a note: any other message that enters the context. */
const InputEvent = Type.Object({ kind: Type.Enum(["user", "note"]), t: Time, chars: Size, images: Images });

/** Calls with the same `target` are about the same file or command. */
const Call = Type.Object({ tool: Type.String(), argChars: Size, target: Index });

const AssistantEvent = Type.Object({
	kind: Type.Literal("assistant"),
	t: Time,
	end: Time,
	textChars: Size,
	usage: Type.Object({ output: Size }),
	calls: Type.Array(Call),
});

const ResultEvent = Type.Object({
	kind: Type.Literal("result"),
	t: Time,
	/** An index into the last response's calls, or -1. */
	call: Type.Integer({ minimum: -1 }),
	chars: Size,
	lines: Size,
	isError: Type.Boolean(),
	images: Images,
	/** The responses that relied on this result, counting every assistant event from 0. */
	usedAt: Type.Array(Index),
});

export type InputEvent = Static<typeof InputEvent>;
export type Call = Static<typeof Call>;
export type AssistantEvent = Static<typeof AssistantEvent>;
export type ResultEvent = Static<typeof ResultEvent>;
export type ShapeEvent = InputEvent | AssistantEvent | ResultEvent;
export type Shape = Omit<Static<typeof Header>, "shape"> & { events: ShapeEvent[] };

/** A response with no output is not replayed. */
export function isPlayed(event: ShapeEvent): boolean {
	return event.kind === "assistant" && event.usage.output > 0;
}

function parseEvent(line: Line): ShapeEvent[] {
	const { kind } = checked(Type.Object({ kind: Type.String() }), line);
	switch (kind) {
		case "user":
		case "note":
			return [checked(InputEvent, line)];
		case "assistant":
			return [checked(AssistantEvent, line)];
		case "result":
			return [checked(ResultEvent, line)];
		// Replay leaves compactions to the policy, and runs on one model.
		case "compaction":
		case "model":
			return [];
		default:
			throw new FileError(line, `unknown kind of event ${JSON.stringify(kind)}`);
	}
}

export function parseShape(header: Line, lines: Iterable<Line>): Shape {
	const { id, provider, model, api, baseTokens } = checked(Header, header);
	return { id, provider, model, api, baseTokens, events: Array.from(lines, parseEvent).flat() };
}
