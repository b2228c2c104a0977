/** Servers that differ from what their maker documents. */
import { describe, expect, it } from "vitest";
import { converse, tokens, useFakeClock } from "./conversation.ts";

const OPUS = "anthropic/claude-opus-5-5";
const promptOf = ({ usage }) => usage.input + usage.cacheRead + usage.cacheWrite;

useFakeClock();

describe.each(["anthropic/claude-sonnet-4-6", "openai/gpt-5.5", "deepseek/deepseek-flash", "google/gemini-2.5-flash"])(
	"%s",
	(name) => {
		it("can cache without saying so", async () => {
			const chat = converse(name, { hidesCache: true });
			await chat.say("One");
			expect((await chat.say("Two")).usage).toMatchObject({ input: chat.last().promptTokens, cacheRead: 0 });
			expect(chat.last().usage.cacheRead).toBeGreaterThan(3000);
		});

		it("can report a multiple of one prompt", async () => {
			const chat = converse(name);
			await chat.say("One");
			chat.sim.inject("inflated-usage", { multiple: 3 });
			expect(promptOf(await chat.say("Two"))).toBe(3 * promptOf(chat.last()));
			expect(promptOf(await chat.say("Three"))).toBe(promptOf(chat.last()));
		});

		it("loses its cache in a restart", async () => {
			const chat = converse(name);
			await chat.say("One");
			chat.sim.restart();
			expect(await chat.say("Two")).toMatchObject({ stopReason: "stop", usage: { cacheRead: 0 } });
		});

		it("can be overloaded once", async () => {
			const chat = converse(name);
			chat.sim.inject(503);
			expect((await chat.say("One")).errorMessage).toMatch(/503.*overloaded/s);
			expect((await chat.send()).stopReason).toBe("stop");
		});

		it("can refuse to work without reasoning", async () => {
			const chat = converse(name, { requiresReasoning: true });
			expect((await chat.say('{"thinking":{"type":"disabled"}}')).stopReason).toBe("stop");
			expect((await chat.say("Two", undefined, { reasoning: undefined })).errorMessage).toContain("mandatory");
		});
	},
);

it("counts each script at its own ratio", async () => {
	const chat = converse(OPUS, { charsPerTokenByScript: { Han: 1, Cyrillic: 2 } });
	await chat.say("字".repeat(100) + "я".repeat(100) + tokens(10), { text: "字".repeat(100) }, { maxTokens: 40 });
	expect(chat.last().request.items.find(({ role }) => role === "user").tokens).toBe(160);
	expect(chat.messages.at(-1).content[0].text).toHaveLength(chat.last().usage.output);
});
