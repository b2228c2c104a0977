// OpenAI's native checkpoints: who may be given one, how it is stored, and where it goes in a request.
import type { Api, Model } from "@earendil-works/pi-ai";
import { requestCompaction, type Surface } from "./compaction-request.ts";
import type { Auth, Checkpoint, Checkpoints, Payload } from "./types.ts";
import { at, digestOf, hostOf, isRecord, listOf } from "./wire.ts";

/** How Pi wraps a summary: one sentence, then the text between tags. */
const SUMMARY_OPENING = /^[^<]{0,200}<summary>\n/;
const SUMMARY_CLOSING = "\n</summary>";
const NOTES_OPENING = "Notes kept beside the compacted conversation above:\n\n";
/** About 8k tokens of the user's own words stay readable beside the opaque item, however long the session gets. */
const USER_MESSAGE_CHARS = 32_000;
const CREDENTIAL_HEADERS = ["authorization", "api-key"];
const ACCOUNT_HEADERS = ["openai-organization", "openai-project"];

/** Undefined when the model is known to sit behind a proxy. */
export function checkpointsOn(model: Model<Api>, surface: Surface): Checkpoints | undefined {
	// A stored credential can hold the endpoint. That is not known yet, so the request checks its URL again.
	const endpoint = surface.endpoint({});
	if (endpoint !== "" && !surface.isOfficial(endpoint)) return undefined;
	return {
		identity(auth) {
			const target = [model.provider, model.api, model.id, surface.deployment?.(auth)];
			return digestOf([target, hostOf(surface.endpoint(auth)), accountOf(auth)]);
		},
		async create(request) {
			const { items, ...outcome } = await requestCompaction(request, surface);
			if (!items) return outcome;
			const kept = [...recentUserMessages(items), ...items.filter(isCompaction)];
			const { identity } = request;
			return { ...outcome, checkpoint: { version: 1, identity, items: kept, digest: digestOf([identity, kept]) } };
		},
		isIntact,
		replay,
		// Reasoning items (rs_...) are encrypted too, and their refusal says nothing about the checkpoint.
		isRejection: (message) => /encrypted[ _]content|compaction item/i.test(message) && !/\brs_\w/.test(message),
	};
}

function accountOf(auth: Auth): unknown[] {
	const headers = new Map(Object.entries(auth.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]));
	const credentials = [auth.apiKey, ...CREDENTIAL_HEADERS.map((name) => headers.get(name))];
	return [
		...credentials.map((credential) => credential && (subjectOf(credential) ?? credential)),
		...ACCOUNT_HEADERS.map((name) => headers.get(name)),
	];
}

/** The account that an OAuth token names, which outlives the token. Undefined for an API key. */
function subjectOf(credential: string): unknown {
	try {
		const claims: unknown = JSON.parse(Buffer.from(credential.split(".")[1] ?? "", "base64url").toString());
		return at(claims, "https://api.openai.com/auth", "chatgpt_account_id") ?? at(claims, "sub");
	} catch {
		return undefined;
	}
}

function isCompaction(item: unknown): boolean {
	return at(item, "type") === "compaction" && typeof at(item, "encrypted_content") === "string";
}

/** The text that a user message starts with; empty for any other item. */
function userText(item: unknown): string {
	const content = at(item, "role") === "user" ? at(item, "content") : undefined;
	const text = Array.isArray(content) ? at(content[0], "text") : content;
	return typeof text === "string" ? text : "";
}

/** The newest that fit. An earlier summary and its notes are left out, because the new ones replace them. */
function recentUserMessages(items: Payload[]): Payload[] {
	const kept: Payload[] = [];
	let room = USER_MESSAGE_CHARS;
	for (const item of items.toReversed()) {
		const text = userText(item);
		if (text === "" || text.startsWith(NOTES_OPENING) || SUMMARY_OPENING.test(text)) continue;
		const size = JSON.stringify(item).length;
		if (size > room) continue;
		room -= size;
		kept.push(item);
	}
	return kept.reverse();
}

function isIntact(value: unknown): value is Checkpoint {
	if (!isRecord(value) || value.version !== 1 || typeof value.identity !== "string") return false;
	return isCompaction(listOf(value.items).at(-1)) && value.digest === digestOf([value.identity, value.items]);
}

/**
 * Anchors on the summary item alone, so breakpoints before it and folds after it do not matter. The effort needs no
 * restating: Pi derives it from the messages after the summary, as markers or as the request's own.
 */
function replay(payload: Payload, checkpoint: Checkpoint, { narrative }: { narrative: string }): Payload | undefined {
	if (narrative === "") return undefined;
	const input = listOf(payload.input);
	for (const [index, item] of input.entries()) {
		const text = userText(item);
		const start = SUMMARY_OPENING.exec(text)?.[0].length;
		if (start === undefined || !text.startsWith(narrative, start)) continue;
		const end = text.endsWith(SUMMARY_CLOSING) ? -SUMMARY_CLOSING.length : undefined;
		const notes = text.slice(start + narrative.length, end).trim();
		const content = [
			...(notes === "" ? [] : [{ type: "input_text", text: NOTES_OPENING + notes }]),
			...listOf(at(item, "content")).slice(1),
		];
		const rest = content.length > 0 ? [{ role: "user", content }] : [];
		return { ...payload, input: input.toSpliced(index, 1, ...checkpoint.items, ...rest) };
	}
	return undefined;
}
