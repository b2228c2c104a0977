/** A cache miss in the user's words: what happened, and what can be done about it. */
import { oneLine } from "../context/text.ts";
import type { Unit } from "../machine/index.ts";
import type { Stored } from "../storage/stored.ts";

type Miss = Stored<"thermos:miss">;

const NAME_CHARS = 80;

/** One that the user changes, or we do. */
export function isUsualSetting({ cause, name = "" }: Pick<Miss, "cause" | "name">): boolean {
	return cause === "setting" && ["thinking level", "cache lifetime", "images"].includes(name);
}

export function causeOf({ cause, name: given }: Pick<Miss, "cause" | "name">): string {
	if (cause === "setting" && given === "images") return "the first image came in, which starts Claude's cache anew";
	const name = given && oneLine(given, NAME_CHARS);
	return {
		break: "a break outlasted the cache",
		model: "the model changed",
		account: "the key or the account changed",
		setting:
			name === "thinking level" || name === "cache lifetime"
				? `the ${name} changed`
				: `the setting ${name ?? "of a request"} changed`,
		compaction: `${name ?? "Pi"} summarized the context`,
		rewrite: name ? `pi-thermos added or left out ${name}` : "pi-thermos folded outputs or brought them back",
		jump: "you went back in the session",
		tools: name ? `the tool ${name} was added, removed or changed` : "the list of tools changed",
		system: "the system prompt changed",
		message: `${name ?? "an earlier message"} changed`,
		tail: "the cache ended on a note that the next request did not have",
		provider: "nothing changed, so the provider or a relay lost the cache",
		unknown: "the request before it could not be compared",
	}[cause];
}

export function remedyFor({ cause, name, extension }: Pick<Miss, "cause" | "name" | "extension">): string | undefined {
	if (isUsualSetting({ cause, name })) return undefined;
	const who = extension ? `It may be ${oneLine(extension, NAME_CHARS)}: ` : "If an extension does this, ";
	const remedies: Partial<Record<Miss["cause"], string>> = {
		tools: `${who}keep the tools and their descriptions the same through a session.`,
		system: `${who}put what changes, such as the time, in a message instead.`,
		message: `${who}a message should stay as it was first sent.`,
		setting: `${who}keep that setting the same through a session.`,
		tail: `${who}the note should be stored in the session, or left out.`,
		account: "Each account has a cache of its own, so keep to one for a session.",
		provider: "If you use a relay, ask whether it keeps a session on one account.",
	};
	return remedies[cause];
}

export function wordsOf({ words }: Pick<Miss, "words">): string | undefined {
	return words && `It now reads "${oneLine(words, NAME_CHARS)}".`;
}

export function noticeOf(miss: Miss, times: number, cost: number): string {
	const words = miss.words ? ` ${wordsOf(miss)}` : "";
	const happened = `the context was sent anew ${times} times because ${causeOf(miss)}, which has cost ${amountOf(cost, miss.unit)} so far.`;
	return `${happened}${words}\n${remedyFor(miss) ?? ""} /thermos misses lists them.`;
}

function amountOf(cost: number, unit: Unit): string {
	if (unit === "seconds") return `${Math.round(cost)} s of waiting`;
	if (unit === "tokens") return `${Math.round(cost / 1000)}k input tokens`;
	return `$${cost.toFixed(cost < 0.01 ? 3 : 2)}${unit === "quota" ? " of quota at API prices" : ""}`;
}
