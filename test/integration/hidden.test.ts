/** A hook that begins to hide a word late, and looks for it in one kind of message only. */
import { describe, expect, it } from "vitest";
import { handlesOf, project, readOn, refusals, run, summarizeAll, use } from "../support/originals.ts";
import { HOUR } from "../support/scenario.ts";
import { lines } from "../support/texts.ts";

const SECRET = "hunter2-0123456789-0123456789";

/** By the role of the message that holds the secret. */
const PLANTS = {
	user: (s) => s.prompt(`The key is ${SECRET}`),
	assistant: (s) => run(s, "bash", { command: `login ${SECRET}` }, lines("in")),
	toolResult: (s) => run(s, "bash", { command: "env" }, `${SECRET}\n${lines("env")}`),
	async bashExecution(s) {
		s.session.recordBashResult(`login ${SECRET}`, { output: `${SECRET}\n${lines("in")}`, exitCode: 0 });
		await s.prompt();
		await s.prompt(`/thermos drop ${handlesOf(s, "bashExecution")}`);
	},
};

describe("what a hook hides after a summary", () => {
	it.each(Object.keys(PLANTS))("is in no later request, also from recall or the next summary: %s", async (role) => {
		let isHiding = false;
		const scrub = (message) =>
			isHiding && message.role === role ? JSON.parse(JSON.stringify(message).replaceAll(SECRET, "***")) : message;
		const s = await project({
			after: [(pi) => pi.on("context", ({ messages }) => ({ messages: messages.map(scrub) }))],
		});
		await s.prompt("Start.");
		await PLANTS[role](s);
		await readOn(s);
		await summarizeAll(s);
		await use(s, "recall", { grep: "key is|login|hunter" });

		isHiding = true;
		// This request shows us the hook's change, so the recall before it follows in the next.
		await s.prompt();
		const from = s.sent().length;
		await use(s, "recall", { grep: "key is|login|0123" });
		await readOn(s);
		await s.wait(8 * HOUR);
		await summarizeAll(s);
		await s.prompt("/thermos undo --yes");
		await s.prompt();
		expect(
			s
				.sent()
				.slice(from)
				.filter(({ request }) => request?.contains(SECRET)),
		).toEqual([]);
		expect(refusals(s)).toEqual([]);
	});
});
