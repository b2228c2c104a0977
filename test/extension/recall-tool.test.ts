import { describe, expect, it } from "vitest";
import { foldAll, handlesOf, lastRequest, project, recalled, run, summarizeAll } from "../support/originals.ts";
import { lines } from "../support/texts.ts";

const THEIRS = { name: "recall", label: "Memory", description: "Notes.", parameters: { type: "object" } };
const register = (pi) => pi.registerTool({ ...THEIRS, execute: async () => ({ content: [], details: {} }) });

describe("the recall tool", () => {
	it.each([
		["recall", {}],
		["thermos_recall", { after: [register] }],
		["thermos_recall", { before: [(pi) => pi.on("session_start", () => register(pi))] }],
	])("is %s in placeholders and summaries, through a reload and a new session (%#)", async (tool, options) => {
		const s = await project(options);
		await s.clock.run(s.session.reload());
		await s.clock.run(s.host.runtime.newSession());
		await run(s, "bash", { command: "make" }, lines("log"));
		expect(await foldAll(s)).toEqual([expect.stringContaining(`Use ${tool}, or else`)]);
		expect(await summarizeAll(s)).toContain(`The ${tool} tool`);
		expect(await recalled(s, handlesOf(s, "toolResult"), { tool })).toEqual([lines("log")]);
	});

	it("adds under 200 tokens to a request, and explains each argument and when to read the file instead", async () => {
		const s = await project();
		await s.prompt();
		const definition = lastRequest(s).items.find(({ kind, text }) => kind === "tool" && text.includes('"recall"'));
		const { description, parameters } = s.session.getToolDefinition("recall");
		expect(definition.tokens).toBeLessThan(200);
		expect(description).toContain("read the file instead");
		expect(Object.values(parameters.properties).filter((argument) => !argument.description)).toEqual([]);
	});
});
