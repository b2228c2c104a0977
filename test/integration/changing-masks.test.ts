/** What other extensions hide, when the branch, the hook or the moment is not the usual one. */
import { describe, expect, it } from "vitest";
import { handlesOf, lastRequest, project, run, summarizeAll, summaryIn, use } from "../support/originals.ts";
import { HOUR, MINUTE, NARRATIVE } from "../support/scenario.ts";
import { beforeBreak } from "../support/situations.ts";
import { lines } from "../support/texts.ts";

const SECRET = "hunter2-0123456789-0123456789";
const scrubbed = (value) => JSON.parse(JSON.stringify(value).replaceAll(SECRET, "***"));
const scrubbing = (isIt) => (pi) =>
	pi.on("context", ({ messages }) => ({ messages: messages.map((one) => (isIt(one) ? scrubbed(one) : one)) }));

describe("after a jump to before we learned of it, recall still hides", () => {
	it("a result", async () => {
		const s = await project({ after: [scrubbing(({ toolName }) => toolName === "bash")] });
		const handle = await run(s, "bash", { command: "env" }, `${SECRET}\n${lines("env")}`);
		await s.clock.run(s.session.navigateTree(handle));
		await s.prompt();
		expect(await use(s, "recall", { handle })).toContain("***\n");
	});

	it("a prompt that is sent again", async () => {
		const s = await project({ after: [scrubbing(({ role }) => role === "user")] });
		await s.prompt("Start.");
		await s.prompt(`The key is ${SECRET}`);
		await s.clock.run(s.session.navigateTree(handlesOf(s, "user").at(-1)));
		await s.prompt(`The key is ${SECRET}`);
		expect(await use(s, "recall", { grep: "key is" })).toContain("The key is ***");
	});
});

describe("history that a hook leaves out of one request", () => {
	/** `ask` sends a prompt without the conversation before it, and then one with it. */
	async function withAside(...others) {
		let isAside = false;
		const aside = (pi) => pi.on("context", ({ messages }) => (isAside ? { messages: messages.slice(-1) } : undefined));
		const s = await project({ after: [aside, ...others] });
		const ask = async () => {
			isAside = true;
			await s.prompt("A side question.");
			isAside = false;
			await s.prompt();
		};
		return { s, ask };
	}

	it.each(["before", "after"])("can be recalled, if it is folded %s that", async (when) => {
		const { s, ask } = await withAside();
		const handle = await run(s, "bash", { command: "make" }, lines("make"));
		if (when === "after") await ask();
		await s.prompt(`/thermos drop ${handle}`);
		if (when === "before") await ask();
		await s.restart();
		expect(await use(s, "recall", { handle })).toContain("line number 50");
	});

	it("is in the next summary's request", async () => {
		const { s, ask } = await withAside();
		await s.work(60_000, { tokensPerRound: 3000, prompt: "First task." });
		await ask();
		await s.wait(8 * HOUR);
		const from = s.sent().length;
		await s.compact();
		expect(s.sent()[from].request.contains("First task.")).toBe(true);
	});

	it("leaves the summary as it was", async () => {
		const { s, ask } = await withAside();
		await s.work(30_000, { prompt: "Port src/lexer_v2.ts." });
		s.summarize = () => ({ text: `${NARRATIVE}\nPorting src/lexer_v2.ts now.` });
		await summarizeAll(s);
		await ask();
		expect(summaryIn(lastRequest(s))).toContain("Porting src/lexer_v2.ts now.");
	});

	it("comes back without what a payload hook hides", async () => {
		const { s, ask } = await withAside((pi) => pi.on("before_provider_request", ({ payload }) => scrubbed(payload)));
		const handle = await run(s, "bash", { command: "env" }, `${SECRET}\n${lines("env")}`);
		await ask();
		await s.prompt();
		const { content } = await s.session
			.getToolDefinition("recall")
			.execute("call", { handle }, undefined, undefined, s.session.extensionRunner.createContext());
		expect(JSON.stringify(content)).not.toContain(SECRET);
	});
});

describe("a summary in a break, with a secret in the last reply,", () => {
	async function afterSecret(options) {
		const s = await beforeBreak(options);
		s.replies.push({ text: `The key is ${SECRET}` });
		await s.prompt();
		s.summarize = (request) => ({ text: `${NARRATIVE}\n${request.contains(SECRET) ? SECRET : ""}` });
		await s.wait(6 * MINUTE);
		expect(s.parked("thermos:held")).toHaveLength(1);
		return s;
	}

	it("is dropped when that reply is redacted", async () => {
		const s = await afterSecret();
		s.session.sessionManager.appendContextEdit(handlesOf(s, "assistant").at(-1), { content: "The key is ***" });
		await s.wait(3 * HOUR);
		await s.prompt();
		expect(lastRequest(s).contains(SECRET)).toBe(false);
	});

	it("does not take that reply past a hook", async () => {
		const s = await afterSecret({ after: [scrubbing(({ role }) => role === "assistant")] });
		await s.wait(3 * HOUR);
		await s.prompt();
		expect(s.sent().filter(({ request }) => request?.contains(SECRET))).toEqual([]);
	});
});
