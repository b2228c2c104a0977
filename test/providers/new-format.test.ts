import { appendFileSync, cpSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, it } from "vitest";
import { providerFor, repairPairs } from "../../src/providers/index.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const ROOT = join(import.meta.dirname, "../..");
const FILE = `
import { noted, pairsAt } from "../pairs.ts";

export const acme = {
	apis: ["acme"],
	...pairsAt(["chat", "turns"], {
		openAfter: (turn) => turn.asks ?? [],
		resultId: (turn) => turn.answers,
		asText: ({ says }) => ({ says: noted(says, (words) => ({ words })) }),
	}),
	prefix: () => ({
		model: ["engine"],
		items: ["chat", "turns"],
		outputCaps: [["limits", "reply"]],
		opaqueKeys: ["seal"],
		refreshCap: () => 2,
	}),
};`;
const REGISTRY_LINE = 'export { acme } from "./acme.ts";\n';

it("gives a format with one file and one line in the registry its proof, refresh and pairing repair", () => {
	const copy = scratchFolder({ "package.json": { type: "module" }, "src/providers/wire/acme.ts": FILE });
	cpSync(join(ROOT, "src/providers"), join(copy, "src/providers"), { recursive: true });
	symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
	appendFileSync(join(copy, "src/providers/wire/index.ts"), REGISTRY_LINE);
	const added = createRequire(import.meta.url)(join(copy, "src/providers/index.ts"));

	const model = { api: "acme", provider: "acme", id: "one", baseUrl: "", cost: { input: 0 } };
	const request = (turns, reply, mood) => ({ engine: "one", chat: { mood, turns }, limits: { reply } });
	const first = { says: "Go", seal: "SECRET" };
	const captured = request([first], 100, "calm");
	const turns = [first, { says: "Summarize" }];
	const provider = added.providerFor(model);
	expect(providerFor(model).proof).toBe("none");
	expect(provider.extend(captured, request(turns, 50))).toEqual({ payload: request(turns, 50, "calm") });
	expect(provider.extendFrom(provider.fingerprint(captured), request(turns, 50, "calm"))).toHaveProperty("payload");
	expect(provider.extendFrom(provider.fingerprint(captured), request(turns, 50, "cross"))).toHaveProperty("mismatch");
	expect(provider.extend(captured, request(turns.with(0, { ...first, seal: "OTHER" }), 50))).toEqual({
		mismatch: { where: "chat.turns[0].seal", sent: "[hidden]", rebuilt: "[hidden]" },
	});
	expect(provider.refresh(captured)).toEqual(request([first], 2, "calm"));

	const broken = request([{ asks: [1] }, { answers: 2, says: "LOST" }, { answers: 1, says: "REAL" }]);
	expect(repairPairs(broken)).toBe(broken);
	expect(added.repairPairs(broken).chat.turns.slice(1)).toEqual([
		{ answers: 1, says: "REAL" },
		{ says: [{ words: expect.stringMatching(/no longer in the conversation.*LOST/s) }] },
	]);
});
