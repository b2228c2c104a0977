import { describe, expect, it, vi } from "vitest";
import { providerFor } from "../../src/providers/index.ts";
import { afterTwoTurns, compact, create, filesSeen, NOTES } from "./compaction.ts";
import { filler, openConversation, user } from "./conversation.ts";

describe("a checkpoint", () => {
	it.each([
		["openai/gpt-5.6-luna", "short", "/v1/responses"],
		["openai/gpt-5.6-luna", "long", "/v1/responses"],
		["openai/gpt-6.2-sol", "short", "/v1/responses"],
		["openai/gpt-6.2-sol", "long", "/v1/responses"],
		["azure/gpt-6.2-sol", "short", "/openai/v1/responses"],
		["openai-codex/gpt-6.2-sol", "short", "/backend-api/codex/responses"],
	])("on %s (%s) comes from %s, replays, and is built on by the next", async (name, tier, path) => {
		const chat = await afterTwoTurns(name, { tier });
		const { checkpoint, usage, exchange } = await compact(chat, "First narrative");
		expect(new URL(exchange.request.url).pathname).toBe(path);
		expect(chat.provider.checkpoints.isIntact(checkpoint)).toBe(true);
		expect(chat.provider.cost(usage, tier, exchange.usage.cacheWriteLong)).toBeCloseTo(exchange.cost, 9);

		await chat.turn("c.ts");
		expect(filesSeen(chat)).toEqual(["a.ts", "b.ts", "c.ts"]);
		const { request, promptTokens } = chat.last();
		expect([filler("system"), NOTES, "First narrative", "summary>"].map(request.contains)).toEqual([
			true,
			true,
			false,
			false,
		]);

		await chat.summarize();
		expect(chat.last().usage.cacheRead).toBe(promptTokens);

		await compact(chat, "Second narrative");
		await chat.turn("d.ts");
		expect(filesSeen(chat)).toEqual(["a.ts", "b.ts", "c.ts", "d.ts"]);
		const { items } = chat.last().request;
		expect(items.filter(({ kind }) => kind === "checkpoint")).toHaveLength(1);
		expect(items.filter(({ text }) => text.includes(NOTES))).toHaveLength(1);
		expect(items.filter(({ text }) => text === "Read a.ts")).toHaveLength(1);
	});

	it.each(["openai/gpt-6.2-sol", "openai/gpt-5.6-luna", "azure/gpt-6.2-sol"])(
		"is made from the warm prefix on %s",
		async (name) => {
			const chat = await afterTwoTurns(name);
			const { usage } = await compact(chat, "Narrative");
			expect(usage.cacheRead).toBe(chat.simulator.ledger[1].promptTokens);
		},
	);

	it("is asked for without the output cap, which near a full window is below the trigger's floor", async () => {
		const chat = await afterTwoTurns();
		chat.options.maxTokens = 9000;
		const { exchange } = await compact(chat, "Narrative");
		expect(exchange.request.body).not.toHaveProperty("max_output_tokens");
	});

	it("is followed by the tools and the effort, ahead of the notes, alike on every request", async () => {
		const chat = await afterTwoTurns();
		await compact(chat, "Narrative");
		const following = () => {
			const place = chat.captured.input.findIndex(({ type }) => type === "compaction");
			return chat.captured.input.slice(place + 1, place + 4);
		};
		for (const reasoning of ["high", "low"]) {
			chat.options.reasoning = reasoning;
			await chat.turn("c.ts");
			expect(following()).toEqual([
				{ ...chat.captured.input[0], type: "additional_tools" },
				{ type: "configuration_update", reasoning: { effort: "high" } },
				{ role: "user", content: [{ type: "input_text", text: expect.stringContaining(NOTES) }] },
			]);
		}
	});

	it("restates no effort once thinking is off", async () => {
		const chat = await afterTwoTurns("openai/gpt-6-sol");
		await compact(chat, "Narrative");
		chat.options.reasoning = undefined;
		await chat.turn("c.ts");
		expect(JSON.stringify(chat.captured)).not.toContain("configuration_update");
	});

	it("holds after a fold and a change of thinking level, which follows it", async () => {
		const chat = await afterTwoTurns();
		await compact(chat, "Narrative");
		const result = chat.messages.findIndex(({ role }) => role === "toolResult");
		chat.messages[result] = { ...chat.messages[result], content: [{ type: "text", text: "folded" }] };
		chat.options.reasoning = "low";
		await chat.turn("c.ts");
		expect(filesSeen(chat)).toEqual(["a.ts", "folded", "c.ts"]);
		expect(chat.captured.input.at(-1)).toEqual({ type: "configuration_update", reasoning: { effort: "low" } });
	});

	it("keeps the user's messages beside it, but not one that is too long", async () => {
		const chat = await afterTwoTurns();
		const { checkpoint } = await create(chat, [...chat.messages, user(filler("pasted", 2000))]);
		expect(checkpoint.items.slice(0, 3).map((item) => item.content?.[0].text ?? item.type)).toEqual([
			"Read a.ts",
			"Read b.ts",
			"compaction",
		]);
	});

	it("is not replayed without its own summary, nor when damaged", async () => {
		const chat = await afterTwoTurns();
		const { checkpoints } = chat.provider;
		const { checkpoint } = await compact(chat, "Narrative");
		chat.replay = (payload) => payload;
		await chat.turn("Narrative");
		expect(checkpoints.replay(chat.captured, checkpoint, { narrative: "Narrative" })).toBeDefined();
		for (const narrative of ["Older", "Read", ""]) {
			expect(checkpoints.replay(chat.captured, checkpoint, { narrative })).toBeUndefined();
		}
		const items = checkpoint.items.map((item) =>
			item.encrypted_content ? { ...item, encrypted_content: "cut" } : item,
		);
		for (const damage of [{ version: 2 }, { identity: "you" }, { items }, { items: [] }, { digest: "" }]) {
			expect(checkpoints.isIntact({ ...checkpoint, ...damage })).toBe(false);
		}
		expect(checkpoints.isIntact(null)).toBe(false);
	});

	it.each(["openai/gpt-6.2-sol", "openai-codex/gpt-6.2-sol"])("is known to be rejected by %s", async (name) => {
		const chat = await afterTwoTurns(name);
		await compact(chat, "Narrative");
		const { isRejection } = chat.provider.checkpoints;
		const failure = async (fault) => {
			chat.simulator.inject(fault);
			return (await chat.send({ messages: chat.messages }, { onPayload: chat.shape })).errorMessage;
		};
		expect(isRejection(await failure("reject-checkpoint"))).toBe(true);
		expect(isRejection(await failure(400))).toBe(false);
		expect(isRejection("The encrypted content for item rs_01 could not be verified.")).toBe(false);
	});
});

describe("an endpoint that refuses the trigger", () => {
	const PREFIX_FIELDS = ["tools", "reasoning"];

	/** Returns the bodies that were sent. */
	function refusing(chat, isRefused) {
		const bodies = [];
		vi.stubGlobal("fetch", (url, init) => {
			const body = JSON.parse(init.body);
			bodies.push(body);
			const refused =
				body.input.at(-1).type === "compaction_trigger" || (String(url).includes("/compact") && isRefused(body));
			const error = { message: `Refusal ${bodies.length}` };
			return refused ? Response.json({ error }, { status: 400 }) : chat.simulator.fetch(url, init);
		});
		return bodies;
	}

	it("is asked on the compact route with the session's prefix, and its answer is replayed whole", async () => {
		const chat = await afterTwoTurns("azure/gpt-5.1");
		const pasted = filler("pasted", 2000);
		chat.messages.splice(1, 0, user(pasted));
		const bodies = refusing(chat, () => false);
		const { exchange } = await compact(chat, "Narrative");
		expect(new URL(exchange.request.url).pathname).toBe("/openai/v1/responses/compact");
		for (const field of PREFIX_FIELDS) expect(bodies[1]).toHaveProperty(field, chat.captured[field] ?? "missing");
		await chat.turn("c.ts");
		expect(filesSeen(chat)).toEqual(["a.ts", "b.ts", "c.ts"]);
		expect(chat.captured.input.filter(({ content }) => (content?.[0].text ?? content) === pasted)).toHaveLength(1);
	});

	it("is asked once more without the fields that its reference does not list", async () => {
		const chat = await afterTwoTurns("azure/gpt-5.1");
		const bodies = refusing(chat, (body) => "tools" in body);
		await compact(chat, "Narrative");
		expect(bodies.map((body) => PREFIX_FIELDS.some((field) => field in body))).toEqual([true, true, false]);
	});

	it.each([
		["azure/gpt-5.1", 3],
		["openai/gpt-6.2-sol", 1],
	])("reports the first refusal on %s, after %i requests", async (name, requests) => {
		const chat = await afterTwoTurns(name);
		const bodies = refusing(chat, () => true);
		expect((await create(chat, chat.messages)).error).toContain("Refusal 1");
		expect(bodies).toHaveLength(requests);
	});
});

describe.each(["openai/gpt-5.5", "openai-codex/gpt-6.2-sol"])("a failed request to %s", (name) => {
	it("gives an error for a refusal, a throw and an abort", async () => {
		const chat = await afterTwoTurns(name);
		chat.simulator.inject(500);
		expect(await create(chat, chat.messages)).toEqual({ error: expect.any(String) });
		const send = () => Promise.reject(new Error("broken"));
		expect(await create(chat, chat.messages, { send })).toEqual({ error: "broken" });
		expect((await create(chat, chat.messages, { signal: AbortSignal.abort() })).error).toMatch(/abort/i);
	});

	it("times out", async () => {
		const chat = await afterTwoTurns(name);
		chat.simulator.inject("hang");
		vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
		const arrived = new Promise((onExchange) => chat.simulator.configure({ onExchange }));
		const pending = create(chat, chat.messages);
		await arrived;
		await vi.advanceTimersByTimeAsync(180_000);
		expect((await pending).error).toBe("no answer in 180 seconds");
	});
});

it("books the usage of an answer without a compaction item", async () => {
	const chat = await afterTwoTurns();
	const send = (context, options) => chat.send(context, { ...options, onPayload: undefined });
	const { error, usage } = await create(chat, [...chat.messages, user("Hello")], { send });
	expect(error).toBe("expected one compaction item, got 0");
	expect(usage.cost.total).toBeCloseTo(chat.last().cost, 9);
});

describe("where checkpoints may go", () => {
	it("is never a proxy or a gateway", async () => {
		const { registry } = await openConversation("openai/gpt-6.2-sol");
		for (const provider of ["openai", "openai-codex"]) {
			const model = registry.find(provider, "gpt-6.2-sol");
			for (const baseUrl of ["https://proxy.test/v1", model.baseUrl.replace(".com", ".com.test"), "nonsense"]) {
				expect(providerFor({ ...model, baseUrl }).checkpoints).toBeUndefined();
			}
		}
		expect(providerFor(registry.find("opencode-go", "gpt-6-luna")).checkpoints).toBeUndefined();
		vi.stubEnv("AZURE_OPENAI_BASE_URL", "https://proxy.test/openai/v1");
		expect(providerFor({ ...registry.find("azure", "gpt-6.2-sol") }).checkpoints).toBeUndefined();
	});

	it("is checked again when the credential brings the endpoint", async () => {
		const chat = await openConversation("azure/gpt-6.2-sol", { env: { AZURE_OPENAI_RESOURCE_NAME: undefined } });
		chat.options.env = { AZURE_OPENAI_BASE_URL: "https://proxy.test/openai/v1" };
		expect((await create(chat, [user("Hello")])).error).toBe("proxy.test is not an official endpoint");
		expect(chat.simulator.ledger).toEqual([]);
	});

	it("depends on model, endpoint, deployment and account, but not on the token of the day", async () => {
		const { registry } = await openConversation("openai/gpt-6.2-sol");
		const identity = (provider, auth, id = "gpt-6.2-sol") =>
			providerFor(registry.find(provider, id)).checkpoints.identity(auth);
		const login = (chatgpt_account_id, iat) => ({
			apiKey: `h.${btoa(JSON.stringify({ iat, "https://api.openai.com/auth": { chatgpt_account_id } }))}.s`,
		});
		expect(identity("openai-codex", login("a", 1))).toBe(identity("openai-codex", login("a", 2)));
		const key = { apiKey: "sk-1" };
		const all = [
			identity("openai-codex", login("a", 1)),
			identity("openai-codex", login("b", 1)),
			identity("openai", key),
			identity("openai", key, "gpt-5.5"),
			identity("openai", { apiKey: "sk-2" }),
			identity("openai", { ...key, headers: { "OpenAI-Organization": "org" } }),
			identity("openai", { ...key, baseUrl: "https://proxy.test/v1" }),
			identity("azure", key),
			identity("azure", { ...key, env: { AZURE_OPENAI_RESOURCE_NAME: "other" } }),
			identity("azure", { ...key, env: { AZURE_OPENAI_DEPLOYMENT_NAME_MAP: "gpt-6.2-sol=mine" } }),
		];
		expect(new Set(all).size).toBe(all.length);
		for (const hash of all) expect(hash).toMatch(/^[0-9a-f]{64}$/);
	});
});
