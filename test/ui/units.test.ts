/** Each kind of user is told of costs in their own unit. */
import { describe, expect, it } from "vitest";
import { LOCAL, LOCAL_MODEL, LOCAL_SPEED, localModels } from "../../src/replay/local.ts";
import { HOUR, ONLY_WHEN_ASKED, scenario } from "../support/scenario.ts";
import { drawEntry, footer, lastCard, run, SMALL, uncoloured } from "./screen.ts";

/** Every screen of a session with a fold, a compaction and a long break. */
async function screensOn(unit) {
	const s = await scenario({ thermos: { ...ONLY_WHEN_ASKED, unit }, settings: { cacheWarming: "off" } });
	const footers = [];
	await s.work(12_000, SMALL);
	await run(s, "fold");
	await s.work(32_000, { tokensPerRound: 2000 });
	footers.push(footer(s));
	await run(s);
	await s.compact();
	await s.prompt();
	await s.wait(2 * HOUR);
	footers.push(footer(s));
	for (const command of ["context", "preview", "why", "log", "misses"]) await run(s, command);
	const status = await run(s);
	const cards = [...s.entries("thermos:folds"), ...s.entries("thermos:compaction")];
	const lines = [
		...footers,
		...s.host.notifications.flatMap(({ message }) => uncoloured(message).split("\n")),
		...cards.flatMap((card) => drawEntry(s, card, { expanded: true })),
	];
	return { s, footers, status, lines };
}

describe("the screens", () => {
	it("speak in seconds, with no countdown, where the cost is waiting", async () => {
		const { s, footers, status, lines } = await screensOn("time");
		expect(footers).toEqual(["● context cached", "● context cached"]);
		expect(lines.filter((line) => /\$|expire|cheap(er|est)|dear/.test(line))).toEqual([]);
		expect(lastCard(s)).toMatch(/\ds against ~[\dm ]+s? ?for Pi's own (\d+% (quicker|slower)|about the same)/);
		expect(status).toMatch(/Net .* waited [\dms. ]+ against ~[\dms. ]+ for Pi alone/);
	});

	it("tell a local server's user of no expiry, and of the wait that they really had", async () => {
		const model = { ...LOCAL, local: { ...LOCAL_SPEED, slots: "one" } };
		const local = { model: LOCAL_MODEL, models: localModels({}), simulator: { models: { [LOCAL.id]: model } } };
		const s = await scenario({ ...local, thermos: ONLY_WHEN_ASKED });
		await s.work(40_000, { tokensPerRound: 4000 });
		await s.wait(2 * HOUR);
		await s.compact();
		const [{ at, endedAt }] = s.sent("cached");
		const [, minutes, seconds = 0] = /cached (\d+)m (?:(\d+)s )?against/.exec(lastCard(s));
		expect(Math.abs(minutes * 60 + Number(seconds) - (endedAt - at) / 1000)).toBeLessThan(5);
		expect(`${await run(s)} ${await run(s, "log")}`).not.toMatch(/expire|\$/);
	});

	it("give a share on a plan, and dollars only at API prices", async () => {
		const { s, footers, status, lines } = await screensOn("quota");
		expect(footers[1]).toMatch(/^○ cache expired; the next message sends about \d+k tokens anew$/);
		expect(lastCard(s)).toMatch(/\d+% less quota \$/);
		expect(status).toMatch(/Net (saved|lost) ~\d+% of the quota that Pi alone would use/);
		// The rows of the context's table share one note.
		const bare = lines.filter((line) => line.includes("$") && !/at API prices|% +<?\$\S+ +<?\$\S+$/.test(line));
		expect(bare).toEqual([]);
		expect(lines.join("\n")).toContain("the cost, at API prices, of a request");
	});

	it("keep the engine's words for the expanded views", async () => {
		const { s } = await screensOn("money");
		const said = s.host.notifications.map(({ message }) => uncoloured(message)).join("\n");
		expect(said).not.toMatch(/\b(cooling|cold|warm|lapse|held|nothing pays|not permitted|[a-z]+[A-Z]\w+:)/);
		expect(await run(s, "why --rules")).toContain("afterReply: not permitted");
	});
});
