import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { jsonLines, sessionEntries } from "../replay/fixtures.ts";
import { until, workplace } from "../support/pi-process.ts";

it("/thermos replay works in the background, can be cancelled, and ends with the verdict", async () => {
	const place = await workplace({ thermos: { priority: "cost" } });
	const folder = join(place.agentDir, "sessions/--elsewhere--");
	mkdirSync(folder, { recursive: true });
	writeFileSync(join(folder, "a.jsonl"), `${jsonLines(sessionEntries(2))}{"type":[REDACTED]}\n`);
	writeFileSync(join(folder, "fork.jsonl"), jsonLines(sessionEntries(2, { id: "f", parentSession: "a.jsonl" })));
	// Whichever replay ends last, one of two sessions is done before it.
	writeFileSync(join(folder, "b.jsonl"), jsonLines(sessionEntries(3, { id: "b" })));
	writeFileSync(join(folder, "unused.jsonl"), jsonLines(sessionEntries(0)));
	const { client, events } = await place.start();
	const notices = () => events.filter(({ method }) => method === "notify").map(({ message }) => message);
	const widgets = () => events.filter(({ method }) => method === "setWidget").map(({ widgetLines }) => widgetLines);
	async function answerTo(command) {
		const before = notices().length;
		await client.prompt(command);
		return until(() => notices()[before]);
	}

	expect(await answerTo("/thermos replay cancel")).toBe("No replay is running.");
	expect(await answerTo("/thermos replay all")).toMatch(/^Expected/);
	expect(await answerTo("/thermos replay")).toMatch(/you can go on working/);
	expect(await answerTo("/thermos replay")).toMatch(/running already/);
	expect(await answerTo("/thermos replay cancel")).toBe("The replay was cancelled.");
	expect(widgets()).toEqual([[expect.stringContaining(": 0%")], undefined]);

	await answerTo("/thermos replay");
	const verdict = await until(() => notices().find((text) => text.startsWith("It makes")));
	expect(verdict).toMatch(
		/^It makes no difference: over 2 sessions, pi-thermos would have lost .* \$0\.\d\d that Pi alone/,
	);
	expect(verdict).toMatch(
		/\n.*priority "cost".*\n.*fetch.*\nLeft out:\n- [^\n]*a\.jsonl:6: [^\n]*1 damaged line[^\n]*$/,
	);
	expect(notices().filter((text) => text.startsWith("So far: It makes no difference: over 1 session"))).toHaveLength(1);
	expect(widgets()).toContainEqual([
		expect.stringMatching(/: [1-9]\d%/),
		expect.stringContaining("So far: It makes no difference: over 1"),
	]);
	expect(widgets().at(-1)).toBeUndefined();
	expect(place.sim.ledger).toEqual([]);
});
