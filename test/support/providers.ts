/** What the tests of checkpoints and of single providers share. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ONLY_WHEN_ASKED, scenario } from "./scenario.ts";

export const GPT = "openai/gpt-6.2-sol";
/** It has no effort markers, and drops its reasoning at each user message. */
export const OLD_GPT = "openai/gpt-5.5";
export const AZURE = "azure/gpt-6.2-sol";
export const CODEX = "openai-codex/gpt-6.2-sol";

const AZURE_ENV = {
	AZURE_OPENAI_RESOURCE_NAME: "simulated",
	AZURE_OPENAI_BASE_URL: undefined,
	AZURE_OPENAI_DEPLOYMENT_NAME_MAP: undefined,
};

/** A session on this model in which the engine makes no move of its own, unless `thermos.disabledMoves` is given. */
export function on(model, { thermos, env, ...options } = {}) {
	return scenario({ model, thermos: { ...ONLY_WHEN_ASKED, ...thermos }, env: { ...AZURE_ENV, ...env }, ...options });
}

/** One prompt whose every message is unique. The default size is just enough for Pi to agree to a compaction. */
export async function task(s, name, tokens = 32_000, tokensPerRound = 4000) {
	const outputs = s.queueWork(tokens, { tokensPerRound, thinking: `Thinking about ${name}.` });
	s.replies.push({ text: `Finished ${name}.` });
	await s.prompt(`Do ${name}.`);
	return outputs;
}

/** A session with one task and one compaction behind it. */
export async function compacted(model, options) {
	const s = await on(model, options);
	await task(s, "one");
	await s.compact();
	return s;
}

export const lastTurn = (s) => s.sent("turn").at(-1);
export const readShare = ({ usage, promptTokens }) => usage.cacheRead / promptTokens;
export const totalCost = (exchanges) => exchanges.reduce((sum, { cost }) => sum + cost, 0);
export const warnings = (s) =>
	s.host.notifications.filter(({ type }) => type === "warning").map(({ message }) => message);

/** The encrypted contents that an exchange carried. */
export const checkpointsIn = ({ request }) =>
	request.items.filter(({ kind }) => kind === "checkpoint").map(({ text }) => text);

/** The encrypted content of the newest compaction. */
export const storedCheckpoint = (s) =>
	s
		.entries("compaction")
		.at(-1)
		.details.thermos?.checkpoint?.items.find(({ type }) => type === "compaction").encrypted_content;

/** What the engine logged as the cost of each reply. */
export async function loggedCosts(s) {
	return (await s.log()).filter(({ event }) => event?.type === "reply").map(({ cost }) => cost);
}

/** For how many seconds after its start the engine believes that the last turn stays cached. */
export async function believedSeconds(s) {
	const { expiresAt } = (await s.log()).findLast(({ event }) => event?.type === "reply");
	return (expiresAt - lastTurn(s).at) / 1000;
}

export function setCredential(s, provider, credential) {
	const path = join(s.agentDir, "auth.json");
	writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, "utf8")), [provider]: credential }));
}

/** Lets a test change the provider's HTTP responses. Call it before `restart()` to keep it in force after that. */
export function intercept(s, change) {
	const simulated = s.sim.fetch;
	s.sim.fetch = (url, init) => change(String(url), init, () => simulated(url, init));
	globalThis.fetch = s.sim.fetch;
}
