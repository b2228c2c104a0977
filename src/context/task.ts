/**
 * What the task consists of, and so stays whatever its need. One rule: files can be read again, but nobody can be asked
 * to repeat themselves, so every other voice keeps its latest words. The user comes first, then the model's answers,
 * then rules; each tool with a state of its own and each extension shares what is left.
 */
import { fileShownBy } from "./files.ts";
import { contentOf, sum, textOf } from "./messages.ts";
import { isClosing, type Piece, type Weighed } from "./piece.ts";

/** A voice goes back until it has `enough` tokens and `least` messages. One message may take it past that, up to `most`. */
interface Cap {
	enough: number;
	least: number;
	most: number;
}

const CAPS: Record<string, Cap> = {
	/** Nudges and one-word answers use up little, and no one notification takes all, so the prompt before them is reached. */
	user: { enough: 3000, least: 2, most: 25_000 },
	/** A plan or a question, that the user's next words may answer. */
	model: { enough: 1000, least: 1, most: 8000 },
	/** A skill of the 500 lines that its format advises at most. */
	rules: { enough: 6000, least: 1, most: 8000 },
};
/** For each other voice, and for all of them: a to-do list with its updates, or a few answers to questions. */
const OTHER: Cap = { enough: 2000, least: 1, most: 2500 };
const ALL_OTHERS = 6000;
/** Prompts that begin with the same so many characters, numbers aside, are taken to come from a template. */
const OPENING_CHARS = 24;
/** The latest commands show how the work stands. Their outputs may be folded. */
const COMMANDS = 1500;

/**
 * No window holds so many replies, so Pi alone has lost what is older. It also walks every entry since the oldest that
 * stays, at each request. Only the user's last prompt outlasts this.
 */
const OLDEST_REPLIES = 2000;

/** Pi's tools for the project's files and shell, and ours. What they return can be had again. */
const WORKSPACE_TOOLS = new Set([
	"read",
	"edit",
	"write",
	"grep",
	"find",
	"ls",
	"bash",
	"powershell",
	"recall",
	"thermos_recall",
]);
/** Skills, and the files of rules that Pi itself loads from the working directory but not from the folders below it. */
const RULES_FILE = /(?:^|[\\/])(?:SKILL|AGENTS|CLAUDE|skills[\\/][^\\/]+)\.md$/;
/** As Pi expands `/skill:name`. */
const SKILL_PROMPT = /^<skill name="/;

type Exchange = readonly Weighed[];

/** One thing that a voice has said. */
interface Saying {
	voice: string;
	/** A prompt, an answer or a note, or the calls of one tool with their results. */
	own: readonly Weighed[];
	/** All that has to stay with it, folded if need be. */
	exchange: Exchange;
	/** The same for two that differ in nothing but numbers, or that a template began. */
	form: string;
}

/** Sets `keep` on the pieces of the task, up to `room` tokens in all, and `wanted` on those that find no room. */
export function markTask(pieces: readonly Weighed[], room: number): void {
	const exchanges = [...Map.groupBy(pieces, ({ piece }) => piece.exchange).values()].reverse();
	const sayings = exchanges.flatMap((exchange, index) => sayingsIn(exchange, exchanges[index - 1]));
	const since = (pieces.at(-1)?.piece.replies ?? 0) - OLDEST_REPLIES;
	const prompt = sayings.find(({ voice }) => voice === "user");
	const current = sayings.filter((saying) => saying === prompt || (saying.own[0]?.piece.replies ?? 0) >= since);
	const voices = Map.groupBy(current, ({ voice }) => voice);
	let left = room;
	const keep = (chosen: readonly Pick<Saying, "own" | "exchange">[]): void => {
		for (const saying of chosen) {
			if (costOf(saying) > left) continue;
			left -= costOf(saying);
			for (const weighed of saying.exchange) weighed.keep ??= "exchange";
			for (const weighed of saying.own) weighed.keep = "whole";
		}
	};
	for (const [voice, cap] of Object.entries(CAPS)) keep(latest(voices.get(voice) ?? [], cap));
	// The first prompt often sets the rules for all that follow.
	keep((voices.get("user") ?? []).slice(-1).filter((first) => costOf(first) <= OTHER.most));
	// An answer stays only with the message that follows it, however often the user has said that.
	const following = exchanges.filter((_, index) =>
		exchanges[index + 1]?.some(({ piece, keep }) => keep && isClosing(piece)),
	);
	keep(following.map((exchange) => ({ own: [], exchange })).filter((next) => costOf(next) <= OTHER.most));

	const others = [...voices].flatMap(([voice, said]) => (voice in CAPS ? [] : [latest(said, OTHER)]));
	left = Math.min(left, ALL_OTHERS);
	keep(inTurns(others));
	for (const [voice, said] of voices) {
		for (const { own } of voice === "rules" ? said : said.slice(0, 1)) for (const weighed of own) weighed.wanted = true;
	}
	markCommands(exchanges, Math.min(COMMANDS, room / 4));
}

/** An answer takes its form from the `next` message, so that the plan before a "yes" outranks the reports before nudges. */
function sayingsIn(exchange: Exchange, next: Exchange | undefined): Saying[] {
	const { piece } = exchange[0] as Weighed;
	const openingOf = (some: Exchange = []): string =>
		formOf(wordsOf(some.slice(0, 1)).slice(0, 200)).slice(0, OPENING_CHARS);
	const whole = (voice: string, form: string): Saying => ({ voice, own: exchange, exchange, form });
	if (piece.kind === "prompt") {
		const isSkill = SKILL_PROMPT.test(textOf(contentOf(piece.message)));
		return [whole("user", openingOf(exchange)), ...(isSkill ? [whole("rules", wordsOf(exchange))] : [])];
	}
	if (isClosing(piece)) return [whole("model", openingOf(next))];
	if (piece.message.role === "custom") return [whole(`note ${piece.message.customType}`, formOf(wordsOf(exchange)))];
	if (piece.message.role === "branchSummary") return [whole("branch", piece.id)];
	return [...Map.groupBy(exchange, ({ piece }) => voiceOf(piece.call))].flatMap(([voice, own]) =>
		voice ? { voice, own, exchange, form: formOf(wordsOf(own).slice(0, 1000)) } : [],
	);
}

function voiceOf(call: Piece["call"]): string | undefined {
	if (!call) return undefined;
	if (/skill/i.test(call.name) || RULES_FILE.test(fileShownBy(call) ?? "")) return "rules";
	return WORKSPACE_TOOLS.has(call.name) ? undefined : `tool ${call.name}`;
}

/**
 * Of one voice's sayings, newest first. What it has said again since is passed over, and what only has the form of a
 * later one goes last: so updates do not crowd out the items of a list, nor nudges the prompt.
 */
function latest(said: readonly Saying[], { enough, least, most }: Cap): Saying[] {
	const alike = [...Map.groupBy(said, ({ form }) => form).values()];
	const firsts = new Set(alike.map(([first]) => first));
	const seen = new Set<string>();
	const taken: Saying[] = [];
	let tokens = 0;
	for (const saying of said.toSorted((a, b) => Number(firsts.has(b)) - Number(firsts.has(a)))) {
		if (tokens >= enough && (taken.length >= least || !firsts.has(saying))) break;
		// A call is the model's own words, such as a plan that it asks the user to approve.
		if (sum(saying.own, ({ piece, tokens }) => (piece.kind === "call" ? 0 : tokens)) > most) continue;
		// Sizes tell a picture from the same words without one.
		const words = `${saying.own.map(({ piece }) => piece.size)} ${wordsOf(saying.own)}`;
		if (seen.has(words)) continue;
		seen.add(words);
		taken.push(saying);
		tokens += sum(saying.own, (one) => one.tokens);
	}
	return taken;
}

function wordsOf(some: readonly Weighed[]): string {
	return some
		.map(({ piece }) =>
			piece.kind === "call" ? JSON.stringify(piece.call?.arguments) : textOf(contentOf(piece.message)),
		)
		.join();
}

function formOf(words: string): string {
	return words.replace(/\b[a-z]{0,12}\d\w*/gi, "0");
}

/** Each voice's newest, then each one's second newest, so that no talkative one crowds out the rest. Small ones go first. */
function inTurns(voices: readonly Saying[][]): Saying[] {
	const queued = voices.flatMap((said) => {
		let tokens = 0;
		return said.map((saying) => {
			tokens += costOf(saying);
			return { saying, tokens };
		});
	});
	return queued.sort((a, b) => a.tokens - b.tokens).map(({ saying }) => saying);
}

/** The tokens that keeping it adds to what is kept already. */
function costOf({ own, exchange }: Pick<Saying, "own" | "exchange">): number {
	const tokensAs = (keep: Weighed["keep"], { tokens, foldedTokens }: Weighed): number =>
		keep === "whole" ? tokens : keep ? Math.min(tokens, foldedTokens) : 0;
	return sum(
		exchange,
		(one) => tokensAs(own.includes(one) ? "whole" : (one.keep ?? "exchange"), one) - tokensAs(one.keep, one),
	);
}

/** With no gaps, so that an earlier run is never the last one in view. */
function markCommands(exchanges: readonly Exchange[], room: number): void {
	let left = room;
	for (const exchange of exchanges.filter((pieces) => pieces.some(({ piece }) => isCommand(piece)))) {
		left -= sum(exchange, ({ tokens, foldedTokens }) => Math.min(tokens, foldedTokens));
		if (left < 0) return;
		for (const weighed of exchange) weighed.keep ??= "exchange";
	}
}

function isCommand({ call, message }: Piece): boolean {
	return call?.name === "bash" || call?.name === "powershell" || message.role === "bashExecution";
}
