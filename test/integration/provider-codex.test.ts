import { stripVTControlCharacters } from "node:util";
import { describe, expect, it } from "vitest";
import { CODEX, GPT, lastTurn, readShare } from "../support/providers.ts";
import { MINUTE } from "../support/scenario.ts";
import { stubCodexSocket } from "../support/stand-ins.ts";
import { expectReplay, expectText, on, task } from "../support/wire.ts";

/** Pi's default transport, which scenarios otherwise turn off. */
async function onSocket(options) {
	const s = await on(CODEX, options);
	const sockets = stubCodexSocket(s.sim);
	s.session.agent.transport = "auto";
	return { s, sockets };
}

const continues = ({ frames }) => frames.map((frame) => frame.previous_response_id !== undefined);

describe("Codex's socket", () => {
	it("carries only the turns, and continues while a summary and a checkpoint are written beside it", async () => {
		const thermos = { nativeCheckpoint: "always", maxContextTokens: 25_000, disabledMoves: ["fold"] };
		const { s, sockets } = await onSocket({ thermos });
		await s.work(32_000, { tokensPerRound: 2000, ms: 10_000 });
		const turns = s.sent("turn");
		const [summary] = s.sent("cached");
		expect(readShare(summary)).toBeGreaterThan(0.9);
		expect(turns.filter(({ at }) => at > summary.at && at < summary.at + 45_000).length).toBeGreaterThan(1);

		// Only the first request, and the first on the checkpoint, go in full.
		const first = turns.findIndex(({ request }) => request.items.some(({ kind }) => kind === "checkpoint"));
		expect(sockets.map(continues)).toEqual([turns.map((_, index) => index !== 0 && index !== first)]);
		expectReplay(s);
	});

	it("continues after a refresh", async () => {
		const { s, sockets } = await onSocket({
			settings: { cacheWarming: "streaming" },
			thermos: { disabledMoves: ["backgroundSummary", "idleSummary"] },
		});
		s.queueWork(40_000);
		s.call("The build passed.", { ms: 4.8 * MINUTE });
		await s.prompt();
		expect(s.sent("refresh")).toHaveLength(1);
		expect(sockets.map(continues)).toEqual([s.sent("turn").map((_, index) => index > 0)]);
	});

	it("goes on with the text when a checkpoint is rejected over it", async () => {
		const { s, sockets } = await onSocket();
		await task(s, "one");
		await s.compact();
		s.sim.inject("reject-checkpoint", { times: Infinity });
		await s.prompt();
		expect(sockets.flatMap(({ frames }) => frames)).toHaveLength(s.sent("turn").length);
		expect(s.sent("turn").at(-2).status).toBe(400);
		expect(lastTurn(s).status).toBe(200);
		expectText(s);
	});
});

describe("the footer", () => {
	it.each([
		[CODEX, "cache expires in ~5m"],
		[GPT, "cache expires in 30m"],
	])("marks a lifetime as an estimate only where it is one: %s shows %s", async (model, text) => {
		const s = await on(model);
		await task(s, "one", 2000);
		expect(stripVTControlCharacters(s.host.status.get("thermos"))).toContain(text);
	});
});
