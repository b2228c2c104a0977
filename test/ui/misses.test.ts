/** What the user is told of cache misses and their repair. */
import { describe, expect, it } from "vitest";
import { HOUR, scenario } from "../support/scenario.ts";
import { ASKED, footer, run, SMALL } from "./screen.ts";

/** Puts a number into the system prompt, which changes at each `event` while `clock.runs`. */
function ticking(event, clock = { runs: true }) {
	let minute = 0;
	const stamped = (block) => ({ ...block, text: `It is minute ${minute}.\n${block.text}` });
	return (pi) => {
		pi.on(event, () => void (clock.runs && minute++));
		pi.on("before_provider_request", ({ payload }) => ({ ...payload, system: payload.system.map(stamped) }));
	};
}

describe("/thermos misses", () => {
	it("lists this session's by cause, dearest first, at what they were billed, also after a resume", async () => {
		const clock = { runs: false };
		const s = await scenario({ ...ASKED, after: [ticking("agent_start", clock)] });
		await s.work(12_000, SMALL);
		expect(await run(s, "misses")).toBe("thermos No large cache misses in this session");
		await s.wait(HOUR);
		await s.prompt();
		clock.runs = true;
		await s.prompt();
		await s.prompt();
		await s.restart();

		const pattern =
			/^thermos 3 large cache misses in this session \$(\S+) 2× \S+ the system prompt changed \d+k tokens sent anew It now reads ".*2\..*put what changes.* 1× \S+ a break outlasted the cache 14k/;
		const [, total] = pattern.exec(await run(s, "misses"));
		const billed = s
			.sent()
			.slice(-3)
			.reduce((sum, { cost }) => sum + cost, 0);
		expect(Math.abs(total / billed - 1)).toBeLessThan(0.1);
	});
});

describe("while the prefix keeps changing", () => {
	it.each([
		["with each prompt", "agent_start", 2],
		["with each request of one run", "turn_start", 0],
	])("%s, nothing says that the context is cached", async (_, event, prompts) => {
		const clock = { runs: true };
		const s = await scenario({ ...ASKED, after: [ticking(event, clock)] });
		await s.work(16_000, SMALL);
		for (let prompt = 0; prompt < prompts; prompt++) await s.prompt();
		expect(footer(s)).toBe("○ the cache keeps missing: /thermos misses");
		expect(await run(s)).toContain("Cache keeps missing");

		clock.runs = false;
		await s.prompt();
		expect(footer(s)).toBe("● cache expires in 5m");
	});
});

it("shows a repair, and counts it in Net", async () => {
	let notes = 0;
	const note = () => ({ role: "user", content: `Reminder ${notes++}.`, timestamp: Date.now() });
	const noting = (pi) => pi.on("context", ({ messages }) => ({ messages: [...messages, note()] }));
	const s = await scenario({ ...ASKED, after: [noting] });
	await s.work(40_000, SMALL);
	expect(await run(s)).toMatch(/Net saved \S+ \([5-9]\d%\) .* Repair Another extension ends each request with a note/);
	expect(footer(s)).toBe("● cache expires in 5m");
});
