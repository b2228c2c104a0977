/** `npm run misses:local`: the causes that the cache doctor gives for misses on a real llama.cpp server. */
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Filler } from "../../src/replay/filler.ts";
import { LOCAL_MODEL, localModels } from "../../src/replay/local.ts";
import { piOptionsFor, thermosPolicy } from "../../src/replay/policies.ts";
import { Stage } from "../../src/replay/stage.ts";
import { storedIn } from "../../src/storage/stored.ts";
import { installedServer, LlamaServer } from "./llama-server.ts";
import { SlowMachine } from "./slow-machine.ts";

const WINDOW = 65_536;
/** Enough for a miss to be large, and far from any shrink. */
const PROMPT_CHARS = 24_000;

const folder = mkdtempSync(join(tmpdir(), "pi-thermos-local-"));
const start = (port?: number): Promise<LlamaServer> =>
	LlamaServer.start(installedServer(), folder, ["-c", `${WINDOW}`, "--parallel", "1"], port);
const machineOn = (running: LlamaServer): SlowMachine => new SlowMachine(running, 1, () => ({ text: "Done." }));
let server = await start();
let machine = machineOn(server);
let minute = 1;

/** Another extension, which puts the time at the start of the system prompt. */
function clock(pi: ExtensionAPI): void {
	pi.on("before_agent_start", ({ systemPrompt }) => ({ systemPrompt: `It is minute ${minute}.\n${systemPrompt}` }));
}

async function restart(): Promise<void> {
	await server.stop();
	server = await start(Number(new URL(server.url).port));
	machine = machineOn(server);
}

const stage = new Stage(join(folder, "agent"));
try {
	const options = piOptionsFor(thermosPolicy("balanced"), WINDOW);
	stage.set({
		...options,
		extensions: [...(options.extensions ?? []), clock],
		model: LOCAL_MODEL,
		models: localModels({ baseUrl: `${server.url}/v1`, contextWindow: WINDOW }),
		simulator: { fetch: (input, init) => machine.fetch(input, init) },
	});
	const session = await stage.open();
	await stage.clock.run(session.prompt(new Filler().prose(PROMPT_CHARS)));
	const steps: [what: string, step: () => unknown, causes: string[]][] = [
		["nothing", () => {}, []],
		["a changed system prompt", () => minute++, ["system"]],
		["a pause of two hours", () => stage.clock.advance(7_200_000), []],
		["a restart of the server", restart, ["provider"]],
		["nothing", () => {}, []],
	];
	for (const [what, step, causes] of steps) {
		const known = session.sessionManager.getEntries().length;
		await step();
		await stage.clock.run(session.prompt("Go on."));
		const added = session.sessionManager.getEntries().slice(known);
		const misses = added.flatMap((entry) => storedIn(entry, "thermos:miss") ?? []);
		console.log(
			`After ${what}: ${misses.map(({ cause, tokens }) => `${cause}, ${tokens} tokens`).join("; ") || "no miss"}`,
		);
		assert.equal(session.getLastAssistantText(), "Done.");
		assert.deepEqual(
			misses.map(({ cause }) => cause),
			causes,
		);
	}
	await stage.exit();
} finally {
	await stage.strike();
	await server.stop();
	rmSync(folder, { recursive: true, force: true });
}
