/** What shows only in a long session, or between two. */
import { describe, expect, it, onTestFinished } from "vitest";
import { HOUR, MINUTE, ONLY_WHEN_ASKED, openScenario, scenario } from "../support/scenario.ts";
import { lastCard, run, SMALL } from "./screen.ts";

describe("the estimate of Pi's own compaction", () => {
	const SESSIONS = {
		"large outputs": [{}, (s) => s.work(90_000, { tokensPerRound: 8000 })],
		"small outputs": [{}, (s) => s.work(70_000, { tokensPerRound: 800 })],
		"several prompts and long answers, with another tokenizer": [
			{ simulator: { charsPerToken: 4.2 } },
			async (s) => {
				for (let prompt = 0; prompt < 9; prompt++) {
					await s.work(9000, { tokensPerRound: 3000, text: s.filler.prose(3000), prompt: s.filler.prose(800) });
				}
			},
		],
	};
	const sentBy = (s, author) => s.sent(author).reduce((sum, { promptTokens }) => sum + promptTokens, 0);

	async function pisOwn(options, story) {
		const alone = await openScenario({ ...options, plain: true });
		await story(alone);
		await alone.compact();
		await alone.finish();
		return sentBy(alone, "pi");
	}

	it.each(Object.keys(SESSIONS))("is within 12 in 100 of what Pi sends, with %s", async (name) => {
		const [options, story] = SESSIONS[name];
		const real = await pisOwn(options, story);
		const s = await scenario({ ...options, thermos: { ...ONLY_WHEN_ASKED, nativeCheckpoint: "never" } });
		await story(s);
		await s.compact();
		const [, thousands] = /Pi's ~([\d.]+)k tokens/.exec(lastCard(s, { expanded: true }));
		expect(Math.abs((thousands * 1000) / real - 1)).toBeLessThan(0.12);
	});

	it.each(Object.keys(SESSIONS))("is as close for a summary that Pi did not ask for, with %s", async (name) => {
		const [options, story] = SESSIONS[name];
		const real = await pisOwn(options, story);
		const thermos = { ...ONLY_WHEN_ASKED, nativeCheckpoint: "never" };
		const s = await scenario({ ...options, thermos });
		await story(s);
		const maxContextTokens = s.sent().at(-1).promptTokens + 8000;
		await s.restart({ settings: { thermos: { ...thermos, disabledMoves: ["fold"], maxContextTokens } } });
		await s.prompt();
		await s.wait(MINUTE);
		await s.compact();
		expect(lastCard(s)).toContain("Written in the background");
		const [, thousands] = /Pi's ~([\d.]+)k tokens/.exec(lastCard(s, { expanded: true }));
		expect(Math.abs((thousands * 1000) / real - 1)).toBeLessThan(0.12);
	});
});

it("/thermos priority steers the session's decisions", async () => {
	const tokensSent = [];
	for (const priority of ["context", "default"]) {
		const s = await openScenario({ thermos: { cacheRetention: "short", priority: "cost" } });
		await run(s, `priority ${priority}`);
		for (let prompt = 0; prompt < 3; prompt++) await s.work(100_000, SMALL).then(() => s.wait(MINUTE));
		await s.finish();
		tokensSent.push(s.sent("turn").reduce((sum, { promptTokens }) => sum + promptTokens, 0));
	}
	expect(tokensSent[0]).toBeGreaterThan(tokensSent[1]);
});

it("/thermos changes nothing by looking, at any moment", async () => {
	async function story(looks) {
		const s = await openScenario({
			thermos: { cacheRetention: "short", maxContextTokens: 40_000, disabledMoves: ["fold"] },
		});
		onTestFinished(() => s.finish());
		for (const minutes of [0.2, 6, 40]) {
			await s.work(30_000, { tokensPerRound: 3000 });
			for (const share of [0.5, 0.5]) {
				for (const look of looks) expect(await run(s, look)).toMatch(/^thermos |^No summary/);
				await s.wait(share * minutes * MINUTE);
			}
		}
		await s.prompt();
		await s.finish();
		return {
			sent: s.sent().map(({ at, kind, usage }) => [at, kind, usage]),
			entries: s.session.sessionManager.getEntries().map((entry) => entry.customType ?? entry.type),
		};
	}
	const unwatched = await story([]);
	expect(unwatched.entries).toContain("compaction");
	expect(await story(["status", "why", "log", "context", "preview", "misses"])).toEqual(unwatched);
});

describe("Net", () => {
	it("counts no refresh of Pi's while Pi was closed", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		await s.work(200_000, { tokensPerRound: 25_000 });
		await run(s, "fold");
		await run(s, "undo --yes");
		const alone = async () => Number(/against ~\$([\d.]+) for Pi alone/.exec(await run(s))[1]);
		const before = await alone();
		await s.clock.run(s.host.close());
		await s.wait(HOUR);
		await s.restart();
		expect(Math.abs((await alone()) - before)).toBeLessThan(0.02);
	});

	it("agrees with Net where there is one session, which a resume estimates anew", async () => {
		const s = await scenario({ thermos: ONLY_WHEN_ASKED });
		await s.work(60_000, SMALL);
		await s.compact();
		await s.prompt();
		await s.restart();
		expect(await run(s)).toMatch(/Net ((?:saved|lost) \S+ \S+) .* Overall \1/);
	});
});
