/** The sections of a summary for instructions and pins: each text whole, or by its handle when it does not fit. */
import { argumentsText, labelOf, shortened } from "./calls.ts";
import { type Disk, warningFor } from "./disk.ts";
import { findOriginal } from "./handles.ts";
import { INSTRUCTION_CHARS, instructionsIn, isAnswer, type KeepRules, pinnedIn } from "./keep.ts";
import type { Output } from "./outputs.ts";
import { hiddenIn } from "./placeholder.ts";
import { skillsInvoked } from "./requests.ts";
import { quotation, section, type Tag } from "./sections.ts";
import { stalenessAgainst } from "./staleness.ts";
import { fitting, headAndTail, plural } from "./text.ts";
import { type Branch, imagesOf, textOf } from "./view.ts";

/** An answer such as "2" means nothing without its question and options. */
const QUESTION_CHARS = 800;
/** What a handle and two fences add. */
const FRAME_CHARS = 24;
/** For the handles of what did not fit. */
const LISTED_CHARS = 1000;

const INSTRUCTIONS =
	"Skills, rules and the user's answers from earlier, word for word. They still apply to their tasks.";
const PINNED = "The user asked to keep these in full.";

interface Item {
	handle: string;
	/** Its place in the branch. */
	index: number;
	label: string;
	/** Undefined for what a summary cannot hold. */
	text: string | undefined;
	output?: Output;
}

export interface KeptInput extends KeepRules, Disk {
	branch: Branch;
	outputs: readonly Output[];
	cut: number;
	/** The results that the kept messages show in full. */
	inView: ReadonlySet<string>;
	maxChars: number;
}

export interface KeptSections {
	text: string;
	/** The handles of what is there in full. */
	carried: string[];
	texts: string[];
}

export function keptSections(input: KeptInput): KeptSections {
	const { branch, outputs, cut, inView, maxChars } = input;
	const hidden = hiddenIn(branch);
	const isDue = ({ id }: Output): boolean => !inView.has(id) && !hidden.has(id);
	const pinned = [...pinnedIn(outputs, input).filter(isDue).map(itemOf), ...pinnedMessages(input, hidden)];
	const skills = skillsInvoked(branch, cut).map(({ name, ...skill }) => ({
		...skill,
		label: `skill ${shortened(name)}`,
	}));
	const found = instructionsIn(outputs).filter(isDue).map(itemOf);
	const answers = found.filter(({ output }) => output && isAnswer(output));
	const rules = [...found.slice(answers.length), ...skills].sort((a, b) => b.index - a.index);
	const instructions = [...answers, ...rules].filter(({ handle }) => !pinned.some((item) => item.handle === handle));
	if (pinned.length + instructions.length === 0) return { text: "", carried: [], texts: [] };

	const stalenessOf = stalenessAgainst(outputs);
	const render = ({ handle, label, text = "", output }: Item): string => {
		const warning = output && warningFor({ ...output, ...stalenessOf(output) }, input);
		return quotation(`[${handle}] ${label}${warning ? ` (${warning})` : ""}`, text);
	};
	const first = fill("pinned-outputs", PINNED, pinned, maxChars, render);
	const room = Math.min(INSTRUCTION_CHARS, maxChars - first.text.length);
	const second = fill("standing-instructions", INSTRUCTIONS, instructions, room, render);
	const taken = [...first.taken, ...second.taken];
	return {
		text: second.text + first.text,
		carried: taken.map(({ output, handle }) => output?.id ?? handle),
		texts: taken.map(({ text }) => text ?? ""),
	};
}

function itemOf(output: Output): Item {
	const { id, index, call, callHandle, result } = output;
	const item = { handle: id, index, label: labelOf(call), output };
	if (call.name === "write") return { ...item, handle: callHandle, text: String(call.arguments.content) };
	if (imagesOf(result.content).length > 0) return { ...item, text: undefined };
	const question = isAnswer(output) ? `${headAndTail(argumentsText(call), QUESTION_CHARS)}\n\nAnswer:\n` : "";
	return { ...item, label: question ? shortened(call.name) : item.label, text: question + textOf(result.content) };
}

/** The pinned handles that are no tool result: a message, or the arguments of a call. */
function pinnedMessages({ branch, outputs, cut, pins = [] }: KeptInput, hidden: ReadonlySet<string>): Item[] {
	return pins.flatMap((handle) => {
		const id = handle.replace(/\.\d+$/, "");
		const index = branch.findLastIndex((entry) => entry.id === id);
		if (index < 0 || index >= cut || hidden.has(id) || outputs.some((output) => output.id === id)) return [];
		const original = findOriginal(branch, handle);
		return original ? { handle, index, label: original.label, text: original.text } : [];
	});
}

/** Takes the items in their order for as long as they fit, and shows them oldest first. */
function fill(
	tag: Tag,
	introduction: string,
	items: readonly Item[],
	maxChars: number,
	render: (item: Item) => string,
): { text: string; taken: Item[] } {
	if (items.length === 0) return { text: "", taken: [] };
	const size = ({ text, label }: Item): number =>
		text === undefined ? Infinity : text.length + label.length + FRAME_CHARS;
	const taken = fitting(items, maxChars, size).sort((a, b) => a.index - b.index);
	const rows = items.filter((item) => !taken.includes(item)).map(({ handle, label }) => `[${handle}] ${label}`);
	const listed = fitting(rows, LISTED_CHARS, (row) => row.length + 1);
	const more = rows.length > listed.length ? [`and ${plural(rows.length - listed.length, "other")}`] : [];
	const rest =
		rows.length > 0 ? ["No room for these. Fetch one again before work that it bears on:", ...listed, ...more] : [];
	return { text: section(tag, [introduction, ...taken.map(render), ...rest]), taken };
}
