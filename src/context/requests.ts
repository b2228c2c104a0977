/** The user's own words in a summary. A narrative may lose a rule or the current task; this section cannot. */
import { parseSkillBlock } from "@earendil-works/pi-coding-agent";
import { escapeTags, quotation, section } from "./sections.ts";
import { fitting, headAndTail, oneLine, plural } from "./text.ts";
import { type Branch, latestEdits, textOf } from "./view.ts";

/** For all the requests that are quoted. */
const QUOTED_CHARS = 14_000;
/** The first request sets the rules and the newest the task, so they stay whole while together they fit this. */
const WHOLE_ANCHORS_CHARS = 12_000;
/** One that is longer still is mostly pasted material, and keeps this much of its two ends. */
const ANCHOR_CHARS = 4000;
/** What they keep even when the summary has no room. */
const MIN_ANCHOR_CHARS = 500;
/** Some forty requests of the usual length. */
const BETWEEN_CHARS = 6000;
/** For those that did not fit, by handle and first words. */
const LISTED_CHARS = 1000;
const FIRST_WORDS_CHARS = 50;

const INTRODUCTION = "The user's messages up to here, word for word, oldest first. Earlier tasks may be finished.";

interface Request {
	id: string;
	index: number;
	text: string;
}

/** The section for the requests in the first `end` entries of the branch, within `room` if the anchors allow. */
export function requestsSection(branch: Branch, end: number, room: number): string {
	const requests = requestsIn(branch, end).map(asTyped);
	const [first, newest] = [requests[0], requests.at(-1)];
	if (!first || !newest) return "";

	const anchors = anchorSizes([...new Set([first, newest])], room);
	const lines = new Map([...anchors].map(([request, chars]) => [request, quoted(request, chars)]));
	const left = (): number => room - section("user-requests", [INTRODUCTION, ...lines.values()]).length;

	// Of equal requests ("continue") the newest is enough.
	const distinct = new Map(requests.slice(1, -1).map((request) => [request.text, request]));
	const between = requests.filter((request) => distinct.get(request.text) === request).reverse();
	const add = (cap: number, render: (request: Request) => string): void => {
		const waiting = between.filter((request) => !lines.has(request));
		const taken = fitting(waiting, Math.min(cap, left()), (request) => render(request).length + 1);
		for (const request of taken) lines.set(request, render(request));
	};
	const quotedChars = anchors.values().reduce((sum, chars) => sum + chars);
	add(Math.min(BETWEEN_CHARS, QUOTED_CHARS - quotedChars), (request) => quoted(request, BETWEEN_CHARS));
	add(LISTED_CHARS, ({ id, text }) => `[${id}] begins: ${escapeTags(oneLine(text, FIRST_WORDS_CHARS))}`);

	const missing = between.filter((request) => !lines.has(request)).length;
	return section("user-requests", [
		missing > 0 ? `${INTRODUCTION} Not listed: ${plural(missing, "message")}.` : INTRODUCTION,
		...requests.flatMap((request) => lines.get(request) ?? []),
	]);
}

/** How much of each anchor is quoted. A cut can lose a rule, so what one leaves over may keep the other whole. */
function anchorSizes(anchors: readonly Request[], room: number): Map<Request, number> {
	const share = Math.min(ANCHOR_CHARS, Math.max(MIN_ANCHOR_CHARS, room / anchors.length));
	const sizes = new Map(anchors.map((anchor) => [anchor, Math.min(anchor.text.length, share)]));
	const spare = Math.min(WHOLE_ANCHORS_CHARS, room) - sizes.values().reduce((sum, chars) => sum + chars);
	const long = anchors.filter(({ text }) => text.length > share);
	for (const anchor of fitting(long, spare, ({ text }) => text.length - share)) sizes.set(anchor, anchor.text.length);
	return sizes;
}

function quoted({ id, text }: Request, chars: number): string {
	return quotation(`[${id}]`, headAndTail(text, chars));
}

/** Pi puts a skill's whole text in place of `/skill:name`. That is kept with the other instructions. */
function asTyped(request: Request): Request {
	const skill = parseSkillBlock(request.text);
	return skill ? { ...request, text: `/skill:${skill.name} ${skill.userMessage ?? ""}`.trim() } : request;
}

/** The latest text of each skill that the user called up in the first `end` entries. */
export function skillsInvoked(
	branch: Branch,
	end: number,
): { handle: string; index: number; name: string; text: string }[] {
	const skills = requestsIn(branch, end).flatMap(({ id, index, text }) => {
		const skill = parseSkillBlock(text);
		return skill ? { handle: id, index, name: skill.name, text: skill.content } : [];
	});
	return [...new Map(skills.map((skill) => [skill.name, skill])).values()];
}

/** As the model last saw them: another extension's edit or removal stands. */
function requestsIn(branch: Branch, end: number): Request[] {
	const edits = latestEdits(branch);
	return branch.slice(0, end).flatMap((entry, index) => {
		if (entry.type !== "message" || entry.message.role !== "user") return [];
		const edit = edits.get(entry.id);
		const text = textOf(edit ? edit.replacement?.content : entry.message.content);
		return text.trim() ? { id: entry.id, index, text } : [];
	});
}
