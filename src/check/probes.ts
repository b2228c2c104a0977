/** Tries, on one made-up conversation, each thing that pi-thermos relies on a provider for. */
import type { AssistantMessage, Message } from "@earendil-works/pi-ai";
import { hasThinking, sizeOf, sum } from "../context/messages.ts";
import { lastSignature, withoutThinking } from "../context/sendable.ts";
import { summaryInstruction } from "../context/summary/instruction.ts";
import { judgeSummary } from "../context/summary/verdict.ts";
import { promptTokens } from "../policy/index.ts";
import type { Payload, PrefixProof, SendOptions } from "../providers/index.ts";
import { answered, folded, opening, QUESTIONS, resultsFor, summarized, user } from "./conversation.ts";
import type { Finding, Outcome } from "./findings.ts";
import { figure, type Reading, reading } from "./reading.ts";
import { type Rig, Trial } from "./trial.ts";

/** A best-effort cache can take a moment to hold what was just written. */
const RETRY_PAUSE_MS = 2000;
/** No tokenizer makes less of the conversation, so below this the model was not given it. */
const LEAST_TOKENS_PER_CHAR = 0.1;
/** A refresh asks for 16 tokens at most. One that writes many times that costs like a turn. */
const REFRESH_OUTPUT_TOKENS = 256;
const NARRATIVE = "The clerk had the manifest read, and asked for a sum.";
const NOTES = "Files read: manifest.txt";

/** A turn that the provider has answered. */
interface Turn {
	asked: Message[];
	/** With the answer. */
	messages: Message[];
	/** Undefined where a custom provider shows none. */
	payload: Payload | undefined;
	reply: AssistantMessage;
}

type Attempt = (trial: Trial, turn: Turn) => Promise<Outcome>;

export async function runProbes(rig: Rig): Promise<Finding[]> {
	const trial = new Trial(rig);
	let turn: Turn | undefined;
	const cache = await trial.find("cache", () => writeAndHit(trial, (answer) => (turn = answer)));
	const findings = [cache];
	const attempts: [Finding["probe"], Attempt][] = [
		["summary", onCache(cache, cachedSummary)],
		["refresh", onCache(cache, refresh)],
		["fold", fold],
		["checkpoint", checkpoint],
	];
	const untested: Outcome = { result: "untested", note: "it builds on the first request" };
	for (const [probe, attempt] of attempts) {
		findings.push(await trial.find(probe, () => (turn ? attempt(trial, turn) : untested)));
	}
	return findings;
}

async function ask(
	trial: Trial,
	asked: Message[],
	change = (payload: Payload) => payload,
	options: SendOptions = {},
): Promise<Turn> {
	let payload: Payload | undefined;
	const onPayload = (built: unknown): Payload => {
		payload = trial.rig.shape(change(built as Payload));
		return payload;
	};
	const reply = await trial.send(asked, { ...options, onPayload });
	return { asked, messages: [...asked, answered(reply)], payload, reply };
}

/** As in a session, a request that fails with a change of ours goes again without. */
async function askFirst(trial: Trial, asked: Message[]): Promise<Turn> {
	let built: Payload | undefined;
	const turn = await ask(trial, asked, (payload) => (built = payload));
	if (!turn.reply.errorMessage || turn.payload === built) return turn;
	trial.rig.withdraw();
	return ask(trial, asked);
}

/** The first outcome that is no failure by chance, or the last. */
async function tried(trial: Trial, attempt: () => Promise<Reading>): Promise<Outcome> {
	for (let count = 1; ; count++) {
		const { byChance, ...outcome } = await attempt();
		if (!byChance || count === trial.rig.limits.tries) {
			return count > 1 ? { ...outcome, note: `${outcome.note}, at try ${count}` } : outcome;
		}
		await new Promise((resolve) => setTimeout(resolve, RETRY_PAUSE_MS));
	}
}

/** `keep` is given each turn that the later probes can build on. */
async function writeAndHit(trial: Trial, keep: (turn: Turn) => void): Promise<Outcome> {
	const { id, limits, provider } = trial.rig;
	const first = await askFirst(trial, [...opening(id, limits.chars), user(QUESTIONS.first)]);
	const { usage, errorMessage: error } = first.reply;
	// Nothing of ours is in it yet, so whatever is wrong says nothing about the cache.
	if (error) return { result: "untested", note: "the first request failed", error };
	if (promptTokens(usage) < limits.chars * LEAST_TOKENS_PER_CHAR) {
		return { result: "untested", note: `the provider counted ${figure(promptTokens(usage))} tokens, too few to go by` };
	}
	keep(first);
	if (provider.hitChance === 0) return { result: "not offered", note: "this model has no cache to count on" };
	const outcome = await tried(trial, async () => {
		const second = await ask(trial, [...first.messages, user(QUESTIONS.second)]);
		const { errorMessage } = second.reply;
		if (errorMessage) return { result: "untested", note: "the next request failed", error: errorMessage };
		keep(second);
		return reading(trial, second.reply, first.reply);
	});
	return { ...outcome, note: `sent ${figure(promptTokens(usage))} tokens, then ${outcome.note}` };
}

/** For what is worth nothing without a cache hit, and cannot be built without the payload. */
function onCache(cache: Finding, attempt: (trial: Trial, turn: Turn, payload: Payload) => Promise<Outcome>): Attempt {
	return async (trial, turn) => {
		if (trial.rig.provider.proof === "none" || !turn.payload) {
			return { result: "not offered", note: "this API gives no way to prove that a request would hit the cache" };
		}
		return cache.result === "works"
			? attempt(trial, turn, turn.payload)
			: { result: cache.result, note: "it needs the cache" };
	};
}

/** The last question and its answer are kept. */
function cutOf({ asked }: Turn): number {
	return asked.length - 1;
}

function cachedSummary(trial: Trial, turn: Turn, captured: Payload): Promise<Outcome> {
	const { provider, shape } = trial.rig;
	const size = sum(turn.messages.slice(1), sizeOf);
	const messages = [...turn.messages, user(summaryInstruction({ size, hasPrevious: false, canRecall: false }))];
	return tried(trial, async () => {
		let proof: PrefixProof | undefined;
		const onPayload = (rebuilt: unknown): Payload => {
			proof = provider.extend(captured, shape(rebuilt as Payload));
			// Throwing here is the only way to keep Pi's adapter from sending.
			if ("mismatch" in proof) throw new Error("Not sent");
			return proof.payload;
		};
		const reply = await trial.send(messages, { onPayload });
		if (proof && "mismatch" in proof) {
			return { result: "fails", note: `its request differs from the last one at ${proof.mismatch.where}` };
		}
		const verdict = judgeSummary(reply, size);
		if (!("flaw" in verdict)) {
			const outcome = reading(trial, reply, turn.reply);
			return { ...outcome, note: `${outcome.note}, and wrote ${figure(reply.usage.output)}` };
		}
		if (verdict.flaw === "provider_error") return trial.erred("its request", reply.errorMessage ?? "");
		// A session's summary has a far higher cap.
		if (verdict.flaw === "summary_cut_off") return { result: "untested", note: "it ran into the check's output cap" };
		return { result: "fails", note: `the model wrote no usable summary (${verdict.flaw})`, byChance: true };
	});
}

async function refresh(trial: Trial, turn: Turn, captured: Payload): Promise<Outcome> {
	const { provider } = trial.rig;
	if (!provider.refresh(captured))
		return { result: "not offered", note: "a thinking budget or the sign-in rules out a short reply" };
	return tried(trial, async () => {
		const reply = await trial.send(turn.asked, { onPayload: (built) => provider.refresh(captured, built as Payload) });
		if (reply.errorMessage) return trial.erred("its request", reply.errorMessage);
		const { output } = reply.usage;
		if (output <= REFRESH_OUTPUT_TOKENS) return reading(trial, reply, turn.reply);
		return { result: "fails", note: `its output cap was ignored: the model wrote ${figure(output)} tokens` };
	});
}

/** As a session's request goes out after a rewrite of its history. */
function afterRewrite({ rig: { provider, model } }: Trial, messages: Message[]): Message[] {
	const isKept = provider.keepsStaleThinking(model.reasoning);
	const kept = messages.map((message) =>
		message.role === "assistant" && !isKept ? withoutThinking(message) : message,
	);
	return [...kept, user(QUESTIONS.last)];
}

function thinks(messages: Message[]): boolean {
	return messages.some((message) => message.role === "assistant" && hasThinking(message));
}

async function fold(trial: Trial, turn: Turn): Promise<Outcome> {
	if (!trial.rig.provider.needsUserAfterEdit) return foldBefore(trial, turn, []);
	// The model has to make the call itself, since only its own are signed.
	const question = user(QUESTIONS.tides);
	const { reply } = await ask(trial, [...turn.messages, question]);
	if (reply.errorMessage)
		return { result: "untested", note: "the request for a call failed", error: reply.errorMessage };
	if (reply.stopReason !== "toolUse") {
		const outcome = await foldBefore(trial, turn, []);
		return { ...outcome, note: `${outcome.note}; not inside a run, since the model called no tool` };
	}
	// Where such a request is refused, it is only at times.
	for (let count = 1; ; count++) {
		const outcome = await foldBefore(trial, turn, [question, reply, ...resultsFor(reply)]);
		if (outcome.result !== "works" || count === trial.rig.limits.tries) {
			return { ...outcome, note: `${outcome.note}, inside a run` };
		}
	}
}

/** Folds the turn's result, with an unfinished `run` after it. */
async function foldBefore(trial: Trial, turn: Turn, run: Message[]): Promise<Outcome> {
	const { asked, reply } = await ask(trial, afterRewrite(trial, [...folded(turn.messages), ...run]));
	if (reply.errorMessage) return trial.erred("the request after it", reply.errorMessage);
	const [before, after] = [promptTokens(turn.reply.usage), promptTokens(reply.usage)];
	const sent = thinks(asked) ? "with the thinking after it" : "without the thinking after it";
	const note = `${figure(before)} tokens became ${figure(after)}, ${thinks(turn.messages) ? sent : "and no thinking followed it"}`;
	return { result: after < before ? "works" : "fails", note };
}

async function checkpoint(trial: Trial, turn: Turn): Promise<Outcome> {
	const { provider, identity, shape } = trial.rig;
	const { checkpoints } = provider;
	if (!checkpoints || !identity) return { result: "not offered", note: "none is known for this model and endpoint" };
	const made = await checkpoints.create({
		send: (context, options) => trial.send([...context.messages], options),
		messages: turn.messages.slice(0, cutOf(turn)),
		shape,
		captured: turn.payload,
		identity,
	});
	const { checkpoint: stored, usage, error = "" } = made;
	// An answer that was billed is the provider's last word.
	if (!stored)
		return usage ? { result: "fails", note: "the answer held none", error } : trial.erred("its request", error);

	const messages = afterRewrite(trial, summarized(turn.messages, cutOf(turn), `${NARRATIVE}\n\n${NOTES}`));
	const summary = { narrative: NARRATIVE, keptThinking: lastSignature(messages) };
	let replayed: Payload | undefined;
	const replay = (payload: Payload): Payload => {
		replayed = checkpoints.replay(payload, stored, summary);
		return replayed ?? payload;
	};
	// As a session's turn does, it tries a thread. Claude's takes no checkpoint, and Pi has to recover from that.
	const { reply } = await ask(trial, messages, replay, { disableContinuation: false });
	if (reply.errorMessage) return trial.erred("its replay", reply.errorMessage);
	if (!replayed) return { result: "fails", note: "its replay found no summary to take the place of" };
	const read = usage
		? `made with ${figure(usage.cacheRead)} of ${figure(promptTokens(usage))} tokens from the cache, and `
		: "";
	return { result: "works", note: `${read}replayed in a request of ${figure(promptTokens(reply.usage))}` };
}
