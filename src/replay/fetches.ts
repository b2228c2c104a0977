/** What a response needs and its request lacks, and the round trip that fetches it again. */
import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { type Action, type Need, type Step, stringsIn, textOfPart } from "./script.ts";
import type { Item } from "./simulator/index.ts";

/** In one round trip a model fetches the few sources that hold most of what it lacks. */
const MAX_SOURCES = 3;
/** Enough of a line to find it, and less than a search shows of it. */
const SEARCHED_CHARS = 80;
const REGEX_SYNTAX = /[\\^$.*+?()[\]{}|]/g;

/** A call's arguments travel as JSON. */
function holds(text: string, quote: string): boolean {
	if (text.includes(quote)) return true;
	const escaped = JSON.stringify(quote).slice(1, -1);
	return escaped !== quote && text.includes(escaped);
}

/** The needs that the request does not meet, each with the quotes that are nowhere in it. */
export function unmet(needs: Need[], items: Pick<Item, "text">[]): Need[] {
	return needs.flatMap((need) => {
		// A need's quotes mostly stand together, and near the end.
		let holder = "";
		const quotes = need.quotes.filter((quote) => {
			const found = holds(holder, quote) ? holder : items.findLast(({ text }) => holds(text, quote))?.text;
			holder = found ?? holder;
			return found === undefined;
		});
		return quotes.length > 0 ? { ...need, quotes } : [];
	});
}

export function editsOf({ actions }: Step): Action[] {
	return actions.filter(({ call }) => call.name === "edit");
}

/** Whether the step replaces text that is among the missing. */
export function editsBlind(step: Step, missing: Need[]): boolean {
	const changes = editsOf(step).flatMap(({ call }) => [call.arguments, call.arguments.edits].flat());
	const replaced = changes.flatMap((change) => stringsIn(Object(change).oldText)).join("\n");
	return missing.some(({ quotes }) => quotes.some((quote) => replaced.includes(quote)));
}

/** A result comes back by its own call, and what the model wrote by a read. */
export function fetchesFor(missing: Need[], steps: Step[]): Action[] {
	const largest = missing.toSorted((a, b) => b.quotes.length - a.quotes.length).slice(0, MAX_SOURCES);
	return largest.map(({ step, action, part }) => {
		const source = steps[step]?.actions[action] as Action;
		if (part === "result") return { ...source, call: source.repeat ?? source.call };
		const { path = `notes/${step}-${action}` } = source.call.arguments;
		const result = { text: textOfPart(source, part), isError: false, images: 0 };
		return { call: { name: "read", arguments: { path } }, result };
	});
}

/** Whether there is a `recall` tool, and its search does not find what is missing. */
export async function escapesRecall(session: AgentSession, { quotes: [quote = ""] }: Need): Promise<boolean> {
	const recall = session.agent.state.tools.find((tool) => tool.name === "recall");
	if (!recall) return false;
	// The pattern lacks the last character, so an answer that only echoes it does not pass.
	const wanted = [...quote].slice(0, SEARCHED_CHARS);
	const grep = wanted.slice(0, -1).join("").replace(REGEX_SYNTAX, "\\$&");
	const found = await recall.execute("check", { grep }).catch(() => undefined);
	return !found?.content.some((block) => block.type === "text" && holds(block.text, wanted.join("")));
}
