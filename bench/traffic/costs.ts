/** Gives a recording's usage to the real Pi with the extension, and holds our totals to the cost that OpenRouter reported. */
import { stripVTControlCharacters } from "node:util";
import { refuse } from "../../src/files/json-lines.ts";
import { sessionRecords } from "../../src/inspector/read-session.ts";
import { estimateReader } from "../../src/replay/estimate.ts";
import { listedModel } from "../../src/replay/models.ts";
import { piOptionsFor, thermosPolicy } from "../../src/replay/policies.ts";
import type { Json } from "../../src/replay/simulator/index.ts";
import { Stage } from "../../src/replay/stage.ts";
import type { Recording } from "./recording.ts";

/** The recordings cost a cent or less, and screens round. So every price and cost is taken this many times. */
const SCALE = 1000;

/** In US dollars, by where the figure is shown. NaN where it is not. */
export type Totals = Record<"Ledger" | "/thermos" | "Inspector", number>;

/** Undefined unless every response has its cost. */
export function reportedCost({ exchanges }: Recording): number | undefined {
	const total = exchanges.reduce((sum, { response }) => sum + Object(response.usage).cost, 0);
	return Number.isNaN(total) ? undefined : total;
}

function streamed(usage: Json): Response {
	const chunks = [{ choices: [{ index: 0, delta: { content: "ok" }, finish_reason: "stop" }] }, { choices: [], usage }];
	const events = [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`);
	return new Response(events.join(""), { headers: { "content-type": "text/event-stream" } });
}

/** Without `withCost` the responses hold only their tokens, and the totals rest on our own pricing. */
export async function totalsFor({ exchanges }: Recording, withCost: boolean): Promise<Totals> {
	const id = String(exchanges[0]?.request.model);
	const listed = listedModel("openrouter", id);
	if (!listed) throw new Error(`Pi's catalog has no prices for ${id} on OpenRouter`);
	const { fullName, baseUrl, contextWindow } = listed;
	const scaled = (value: unknown, isAmount: (key: string) => boolean): Json =>
		JSON.parse(JSON.stringify(value), (key, part) => (typeof part === "number" && isAmount(key) ? part * SCALE : part));
	const cost = scaled(listed.cost, (key) => key !== "inputTokensAbove");
	const due = exchanges.map(({ response }) => {
		const usage = scaled(response.usage, (key) => key.endsWith("cost"));
		return withCost ? usage : { ...usage, cost: undefined, cost_details: undefined };
	});

	const reader = estimateReader();
	const { extensions = [] } = piOptionsFor(thermosPolicy("balanced"), contextWindow);
	let screen = "";
	const stage = new Stage(undefined);
	try {
		stage.set({
			model: fullName,
			// The recordings are of Chat Completions, also for Claude.
			models: {
				providers: { openrouter: { models: [{ id, baseUrl, api: "openai-completions", contextWindow, cost }] } },
			},
			extensions: [...extensions, reader.extension],
			simulator: { fetch: async () => streamed(due.shift() ?? {}) },
			ui: { notify: (message) => (screen = stripVTControlCharacters(message)) },
		});
		const session = await stage.open();
		for (const prompt of [...exchanges.map(() => "Go on."), "/thermos"]) await stage.clock.run(session.prompt(prompt));
		const ledger = await reader.read(stage.clock);
		const lines = session.sessionManager.getEntries().map((value, index) => ({ file: id, number: index + 1, value }));
		const records = sessionRecords(id, lines, refuse);
		await stage.exit();
		return {
			Ledger: Number(ledger?.spent) / SCALE,
			"/thermos": Number(/\$([\d.]+)\s+in\s+all/.exec(screen)?.[1]) / SCALE,
			Inspector: records.reduce((sum, record) => sum + (record.cost ?? 0), 0) / SCALE,
		};
	} finally {
		await stage.strike();
	}
}
