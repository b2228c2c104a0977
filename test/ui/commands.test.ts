import { expect, test } from "vitest";
import { ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";

test("off, on and fold", async () => {
	const s = await scenario({ thermos: ONLY_WHEN_ASKED });
	await s.work(30_000);
	await s.prompt("/thermos off");
	await s.prompt("/thermos fold");
	expect(s.host.notifications.at(-1).message).toContain("while pi-thermos is off");
	await s.prompt("/thermos on");
	await s.prompt("/thermos fold");
	expect(s.host.notifications.at(-1).message).toContain("The next request folds");
	await s.prompt();
	expect(s.entries("thermos:folds")).toHaveLength(1);
});
