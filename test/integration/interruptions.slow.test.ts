import { describe, expect, it } from "vitest";
import { actionsOn } from "../support/actions.ts";
import { scenario } from "../support/scenario.ts";
import { fill, SITUATIONS } from "../support/situations.ts";
import { expectSound, watchFiles } from "../support/soundness.ts";

const INTERRUPTIONS = {
	Escape: (actions) => actions.escape(),
	"a prompt": (actions) => actions.prompt(),
	"another extension's run": (actions) => actions.extensionRun(),
	"another extension's edit": (actions) => actions.edit(3),
	"a model switch": (actions) => actions.switchModel("anthropic/claude-sonnet-4-6"),
	"/compact": (actions) => actions.compact(),
	"/tree": (actions) => actions.tree(2),
	"/fork": (actions) => actions.fork(0),
	"/new": (actions) => actions.newSession(),
	"/reload": (actions) => actions.reload(),
	"a kill": (actions) => actions.kill(),
};

describe.each(Object.entries(SITUATIONS))("%s", (_, { options, reach, state, has = "message" }) => {
	it.each(Object.entries(INTERRUPTIONS))("that is interrupted by %s leaves a sound session", async (_, interrupt) => {
		const s = await scenario(options);
		const actions = actionsOn(s);
		const checkFiles = watchFiles(s);
		await fill(actions);
		await reach(actions);
		expect((await s.log()).findLast(({ kind }) => kind === "step").to).toMatchObject(state);
		expect(s.entries(has)).not.toEqual([]);
		checkFiles();

		await interrupt(actions);
		await expectSound(s, actions);
		checkFiles();
	});
});
