/** Subscriptions, where the cost is quota, and whose word counts as leave to spend in a break. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CODEX, setCredential, task, warnings } from "../support/providers.ts";
import { authorOf, CLAUDE, HOUR, MINUTE, scenario } from "../support/scenario.ts";
import { scratchFolder } from "../support/scratch-folder.ts";

const COPILOT = "github-copilot/claude-opus-5.5";
const IN_BREAKS = { cacheRetention: "short", disabledMoves: ["backgroundSummary", "fold"] };
const SIGN_IN = { type: "oauth", access: "sk-ant-oat01-simulated", refresh: "simulated", expires: Date.UTC(2100, 0) };

const ours = (s) => s.sent().filter(({ request }) => request && !["turn", "pi"].includes(authorOf(request)));
/** Pi's own warmer goes on as it would without us, so the provider's refreshes are not all ours. */
const spending = async (s) => (await s.effects()).filter(({ type }) => /refresh|summarize/.test(type));
const told = (s, words) => s.host.notifications.filter(({ message }) => message.includes(words));

async function on(model, { credential, ...options } = {}) {
	const s = await scenario({ model, thermos: IN_BREAKS, ...options });
	if (credential) {
		setCredential(s, model.split("/")[0], credential);
		await s.restart({ sessionFile: undefined });
	}
	return s;
}

describe("in a break", () => {
	it.each([
		["ChatGPT", CODEX],
		["Copilot", COPILOT],
		["a Claude sign-in", CLAUDE, SIGN_IN],
		["a Claude sign-in's token given as a key", CLAUDE, { type: "api_key", key: SIGN_IN.access }],
	])("nothing is spent on %s", async (_, model, credential) => {
		const s = await on(model, { credential });
		await s.work(190_000, { tokensPerRound: 5000 });
		await s.wait(3 * HOUR);
		await s.prompt();
		await s.wait(3 * HOUR);
		expect(await spending(s)).toEqual([]);
		// Where Pi's own warmer keeps the cache, nothing is forgone.
		expect(told(s, '"cacheWarming": "idle"')).toHaveLength(s.sent("refresh").length > 0 ? 0 : 1);
	});

	it.each([
		[{ settings: { cacheWarming: "idle" } }],
		[{ thermos: { ...IN_BREAKS, compactBeforeExpiry: true } }],
		[{ thermos: { ...IN_BREAKS, modelOverrides: { [COPILOT]: { unit: "money" } } } }],
	])("a plan is spent from with %j", async (options) => {
		const s = await on(COPILOT, options);
		await s.work(190_000, { tokensPerRound: 5000 });
		await s.wait(3 * HOUR);
		expect(s.sent("cached")).toHaveLength(1);
		expect(told(s, "on a plan")).toEqual([]);
	});

	it.each([
		["for a user who set it off", CLAUDE, { cacheWarming: "off" }],
		["for one on a plan", COPILOT, {}],
	])("a project's cacheWarming turns nothing on %s", async (_, model, settings) => {
		const cwd = scratchFolder();
		mkdirSync(join(cwd, ".pi"));
		writeFileSync(join(cwd, ".pi", "settings.json"), JSON.stringify({ cacheWarming: "idle" }));
		const s = await on(model, { cwd, settings });
		expect(s.session.settingsManager.getProjectSettings().cacheWarming).toBe("idle");
		await s.work(150_000);
		await s.wait(3 * HOUR);
		expect(await spending(s)).toEqual([]);
	});
});

it("Copilot counts no request of ours as a prompt", async () => {
	const s = await on(COPILOT, { settings: { cacheWarming: "idle" } });
	await task(s, "one", 60_000);
	await s.prompt();
	await s.wait(5 * MINUTE);
	await s.compact();
	expect(ours(s).map(({ request }) => authorOf(request))).toEqual(["refresh", "cached"]);
	expect(s.sent().reduce((sum, { premiumRequests }) => sum + premiumRequests, 0)).toBe(2);
});

describe("a quota error", () => {
	it.each([
		["of ours", async () => {}, 1],
		["of the user's", (s) => s.prompt(), 0],
	])("on a request %s stops ours until the user's next succeeds, with one notice", async (_, meet, tries) => {
		const s = await on(COPILOT, { settings: { cacheWarming: "idle", retry: { enabled: false } } });
		await s.work(150_000);
		s.sim.configure({ quota: 0 });
		await meet(s);
		await s.wait(HOUR);
		await s.prompt();
		await s.wait(HOUR);
		expect(ours(s).map(({ status }) => status)).toEqual(Array(tries).fill(429));
		expect(warnings(s)).toEqual([expect.stringContaining("out of quota")]);

		s.sim.configure({ quota: Infinity });
		await s.prompt();
		await s.wait(HOUR);
		expect(ours(s).at(-1).status).toBe(200);
	});
});
