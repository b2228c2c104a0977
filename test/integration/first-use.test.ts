/** Modules that load on first use, when several first uses come at once. */
import { describe, expect, it } from "vitest";
import { ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";

const FINDINGS = ["alpha 101", "beta 202", "gamma 303", "delta 404"];

async function withFindings() {
	const s = await scenario({ thermos: ONLY_WHEN_ASKED, firstUse: true });
	for (const finding of FINDINGS) s.call(`Found ${finding}.`);
	await s.prompt();
	return s;
}

const resultsOf = (s, tool) => s.entries("message").filter(({ message }) => message.toolName === tool);
const recalling = (calls) => ({ toolCalls: calls.map((args) => ({ name: "recall", arguments: args })) });
const commands = (s, names) => Promise.all(names.map((name) => s.session.prompt(`/thermos ${name}`)));

describe("the first uses in a process", () => {
	it.each([
		["handle", (id) => ({ handle: id })],
		["word", (_, word) => ({ grep: word })],
		["regular expression", (_, word) => ({ grep: `${word}\\s+\\d+` })],
	])("are four recalls by %s in one reply", async (_, argumentsFor) => {
		const s = await withFindings();
		const calls = resultsOf(s, "probe").map(({ id }, index) => argumentsFor(id, FINDINGS[index].split(" ")[0]));
		s.replies.push(recalling(calls));
		await s.prompt();
		expect(resultsOf(s, "recall").map(({ message }) => message)).toMatchObject(
			FINDINGS.map((finding) => ({ isError: false, content: [{ text: expect.stringContaining(finding) }] })),
		);
	});

	it.each([
		["status", "status"],
		["status", "why", "log"],
	])("are /thermos %s and /thermos %s at once", async (...names) => {
		const s = await withFindings();
		const earlier = s.host.notifications.length;
		await s.clock.run(commands(s, names));
		const together = s.host.notifications.splice(earlier).map(({ message }) => message);

		for (const name of names) await s.prompt(`/thermos ${name}`);
		const inTurn = s.host.notifications.slice(earlier);
		expect(inTurn.map(({ type }) => type)).toEqual(names.map(() => "info"));
		expect(together.sort()).toEqual(inTurn.map(({ message }) => message).sort());
	});
});
