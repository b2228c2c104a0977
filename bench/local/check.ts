/** `npm run check:local`: `/thermos check` against a real llama.cpp server, with its prompt cache on and off. */
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Finding } from "../../src/check/findings.ts";
import { checkReportIn } from "../../src/files/places.ts";
import { LOCAL_MODEL, localModels } from "../../src/replay/local.ts";
import { piOptionsFor, thermosPolicy } from "../../src/replay/policies.ts";
import { Stage } from "../../src/replay/stage.ts";
import { summaryFor } from "../../src/replay/summaries.ts";
import { installedServer, LlamaServer } from "./llama-server.ts";
import { lastUserText } from "./session.ts";
import { SlowMachine } from "./slow-machine.ts";

/** The tiny model spells these words letter by letter, so the conversation takes three quarters of the window. */
const WINDOW = 32_768;
const SUMMARY_TOKENS = 100;
const ANSWER = { thinking: "Add the three.", text: "It is 151." };

const CASES: [flags: string[], results: Finding["result"][]][] = [
	[["--cache-prompt"], ["works", "works", "works", "works", "not offered"]],
	[["--no-cache-prompt"], ["fails", "fails", "fails", "works", "not offered"]],
];

async function checkOn(server: LlamaServer, agentDir: string): Promise<Finding[]> {
	const stage = new Stage(agentDir);
	try {
		stage.set({
			...piOptionsFor(thermosPolicy("balanced"), WINDOW),
			model: LOCAL_MODEL,
			models: localModels({ baseUrl: `${server.url}/v1`, contextWindow: WINDOW }),
			simulator: new SlowMachine(server, 1, (request) => {
				return summaryFor({ lastUserText: lastUserText(request) }, SUMMARY_TOKENS) ?? ANSWER;
			}),
			mode: "print",
		});
		await stage.clock.run((await stage.open()).prompt("/thermos check --yes"));
		await stage.exit();
		return JSON.parse(readFileSync(checkReportIn(agentDir), "utf8")).findings;
	} finally {
		await stage.strike();
	}
}

for (const [flags, expected] of CASES) {
	console.error(`\nllama-server ${flags.join(" ")}`);
	const folder = mkdtempSync(join(tmpdir(), "pi-thermos-local-"));
	const server = await LlamaServer.start(installedServer(), folder, [...flags, "-c", `${WINDOW}`, "--parallel", "1"]);
	try {
		const findings = await checkOn(server, join(folder, "agent"));
		assert.deepEqual(
			findings.map(({ result }) => result),
			expected,
		);
	} finally {
		await server.stop();
		rmSync(folder, { recursive: true, force: true });
	}
}
