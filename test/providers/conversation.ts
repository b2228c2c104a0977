import { rmSync } from "node:fs";
import { join } from "node:path";
import { getBuiltinModels, getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import { ModelRegistry, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { expect, onTestFinished, vi } from "vitest";
import { providerFor } from "../../src/providers/index.ts";
import { SIMULATED_AWS, splitModelName, writeAgentDir } from "../../src/replay/agent-dir.ts";
import { createSimulator, takeOverAgents } from "../../src/replay/simulator/index.ts";
import { amended } from "../../src/session/changes.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

/** Nothing of the developer's own may lead a request past the simulator. */
const OWN_ENV = {
	PI_CACHE_RETENTION: undefined,
	AZURE_OPENAI_RESOURCE_NAME: "simulated",
	AWS_PROFILE: undefined,
	GOOGLE_CLOUD_PROJECT: undefined,
	GCLOUD_PROJECT: undefined,
	NO_PROXY: "*",
	no_proxy: "*",
};
const READ = { name: "read", description: "Reads a file", parameters: { type: "object", properties: {} } };

export const BEDROCK = "amazon-bedrock/us.anthropic.claude-opus-5-5";
export const CLAUDE_OVER_CHAT = {
	providers: {
		gateway: {
			api: "openai-completions",
			baseUrl: "https://gateway.test/v1",
			models: [{ id: "claude-sonnet-4-6", reasoning: true, compat: { cacheControlFormat: "anthropic" } }],
		},
	},
};
export const CATALOG = getBuiltinProviders().flatMap((provider) => getBuiltinModels(provider));

export function providerOf(name, changes = {}) {
	const model = CATALOG.find(({ provider, id }) => `${provider}/${id}` === name);
	expect(model, name).toBeDefined();
	return providerFor({ ...model, ...changes });
}

export const user = (content) => ({ role: "user", content, timestamp: 0 });
export const filler = (label, lines = 400) => `${label}: one of many lines of text\n`.repeat(lines);

/** Makes any mutation, by our code or by Pi's adapter, throw. */
export function frozen(value) {
	if (value instanceof Uint8Array || value instanceof AbortSignal) return value;
	if (typeof value === "object" && value !== null) for (const inner of Object.values(value)) frozen(inner);
	return Object.freeze(value);
}

/** What Pi's own adapter builds. The request is stopped before it is sent. */
export async function payloadOf(api, messages, options = {}) {
	const provider = {
		api,
		baseUrl: "http://unused.invalid",
		apiKey: "unused",
		models: [{ id: "m", input: ["text", "image"] }],
	};
	for (const [variable, value] of Object.entries({ ...OWN_ENV, ...SIMULATED_AWS })) vi.stubEnv(variable, value);
	onTestFinished(() => vi.unstubAllEnvs());
	const folder = scratchFolder({ "models.json": { providers: { test: provider } } });
	const paths = { authPath: join(folder, "auth.json"), modelsPath: join(folder, "models.json") };
	const registry = new ModelRegistry(await ModelRuntime.create(paths));
	const headers = { authorization: "unused" };
	let payload: unknown;
	const onPayload = (built) => {
		payload = JSON.parse(JSON.stringify(built), (_key, value) => Object.freeze(value));
		throw new Error("Captured");
	};
	const { errorMessage } = await registry
		.streamSimple(registry.find("test", "m"), { messages }, { onPayload, headers, ...options })
		.result();
	expect(errorMessage).toContain("Captured");
	return payload;
}

/** A conversation through Pi's real registry and adapter with a simulated provider, kept as the extension keeps it. */
export async function openConversation(name, { tier = "short", reasoning = "high", models, env = {} } = {}) {
	let calls = 0;
	const simulator = createSimulator({
		checkpointLatencyMs: 0,
		respond: ({ items, toolNames: [tool] }) =>
			items.findLast(({ kind }) => kind !== "effort").text.match(/^Read/m)
				? { thinking: "I should look.", toolCalls: [{ id: `call_${++calls}`, name: tool, arguments: {} }] }
				: { thinking: "That is enough.", text: "Done." },
	});
	const dir = writeAgentDir({ model: name, models });
	vi.stubGlobal("fetch", simulator.fetch);
	onTestFinished(takeOverAgents(simulator.fetch));
	const variables = { ...OWN_ENV, ...dir.env, ...env };
	for (const [variable, value] of Object.entries(variables)) vi.stubEnv(variable, value);
	onTestFinished(() => {
		vi.unstubAllGlobals();
		vi.unstubAllEnvs();
		vi.useRealTimers();
		rmSync(dir.path, { recursive: true, force: true });
	});
	const paths = { authPath: join(dir.path, "auth.json"), modelsPath: join(dir.path, "models.json") };
	const registry = new ModelRegistry(await ModelRuntime.create(paths));
	const { provider: providerId, id } = splitModelName(name);
	const model = registry.find(providerId, id);
	const provider = providerFor(model);

	const chat = {
		simulator,
		registry,
		model,
		provider,
		/** Pi takes any other key for `openai` as a ChatGPT sign-in. */
		options: {
			sessionId: "session-1",
			reasoning,
			transport: "sse",
			...(providerId === "openai" && { apiKey: "sk-1" }),
		},
		messages: [{ role: "system", content: filler("system"), toolsAdded: [READ], timestamp: 0 }],
		captured: undefined,
		replay: (payload) => payload,
		shape: (payload) =>
			amended(chat.replay(payload), provider, {
				longCache: tier === "long" ? { cwd: "/project" } : undefined,
				routing: { sessionId: "session-1", oauth: false },
			}),
		send: (context, options) => registry.streamSimple(model, context, { ...chat.options, ...options }).result(),
		last: () => simulator.ledger.at(-1),

		async request(options = {}) {
			const onPayload = (payload) => {
				chat.captured = frozen(chat.shape(frozen(payload)));
				return chat.captured;
			};
			const reply = await chat.send({ messages: chat.messages }, { onPayload, ...options });
			expect(reply.errorMessage).toBeUndefined();
			chat.messages.push(reply);
			return reply;
		},

		/** One prompt, one tool call with its result, and the answer. */
		async turn(file) {
			chat.messages.push(user(`Read ${file}`));
			const call = (await chat.request()).content.at(-1);
			const content = [{ type: "text", text: filler(file) }];
			chat.messages.push({
				role: "toolResult",
				toolCallId: call.id,
				toolName: "read",
				content,
				isError: false,
				timestamp: 0,
			});
			return chat.request();
		},

		/** A side request as a cached summary makes it. Returns the proof; after a mismatch nothing is sent. */
		async summarize(prove = (rebuilt) => provider.extend(chat.captured, rebuilt), options = {}) {
			let proof: unknown;
			const onPayload = (payload) => {
				proof = prove(frozen(chat.shape(payload)));
				if (proof.mismatch) throw new Error("mismatch");
				return proof.payload;
			};
			const messages = [...chat.messages, user("Summarize.")];
			const reply = await chat.send({ messages }, { ...provider.sideOptions, maxTokens: 4000, onPayload, ...options });
			expect(reply.errorMessage ?? "").toMatch(proof?.mismatch ? /mismatch/ : /^$/);
			return proof;
		},
	};
	return chat;
}
