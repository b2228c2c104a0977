/**
 * What a user, other extensions and a provider can do to a running Pi. As in Pi's terminal, no action waits for a run
 * or a compaction to end, so any of them can come in the middle of another.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { SECRET } from "./neighbours.ts";
import { authorOf, HOUR } from "./scenario.ts";

/** Pi's own words for a compaction that it would not or could not carry out. */
const COMPACTION_ENDED = /^(Nothing to compact|Already compacted|Compaction cancelled|.*[Ss]ummariz)/;
/** Two that wait for the same run share one abort controller, and the first to end clears it. Pi alone does this too. */
const COMPACTIONS_RACED = new RegExp(`${COMPACTION_ENDED.source}|reading 'signal'`);

export function actionsOn(s) {
	const running = new Set();
	const failures = [];
	/** Typed during a compaction. Pi's terminal holds them back until it ends. */
	const waiting = [];
	const typed = [];
	const sessions = new Set([s.session]);

	function start(work, expected = /$^/) {
		const settled = work.then(undefined, (error) => void (expected.test(error.message) || failures.push(error)));
		running.add(settled);
		void settled.then(() => running.delete(settled));
	}

	async function flush() {
		await s.clock.settle();
		while (waiting.length > 0 && !s.session.isCompacting) {
			start(s.session.prompt(waiting.shift(), { streamingBehavior: "steer" }));
			await s.clock.settle();
		}
	}

	/** Escape puts queued messages back into the editor, so they no longer count as sent. */
	async function pressEscape() {
		const { steering, followUp } = s.session.clearQueue();
		for (const text of [...steering, ...followUp, ...waiting.splice(0)]) typed.splice(typed.indexOf(text), 1);
		await s.clock.run(s.session.abort());
	}

	async function leave(change) {
		await pressEscape();
		await s.clock.run(change());
		sessions.add(s.session);
	}

	/** Counts back from the newest. */
	const earlier = (role, back) => {
		const entries = s.entries("message").filter(({ message }) => message.role === role);
		return entries.at(-1 - (back % entries.length));
	};

	let prompts = 0;
	let compactions = 0;
	let finished = false;
	const badSummaries = [];
	const { summarize } = s;
	s.summarize = (request) => ({ ...summarize(request), ...badSummaries.shift() });

	return {
		/** Every message that was sent, and every session that was open. */
		typed,
		sessions,
		escape: pressEscape,
		async prompt() {
			const text = `Task ${++prompts}.`;
			typed.push(text);
			waiting.push(text);
			await flush();
		},
		/** A prompt that is answered with tool rounds, each of which gives this much output after `ms`. */
		work(rounds, chars, ms) {
			for (let round = 0; round < rounds; round++)
				s.call(`token=${SECRET}\n${s.filler.output(chars, chars / 100).text}`, { ms });
			return this.prompt();
		},
		fault(fault, author, times = 1) {
			s.sim.inject(fault, { when: (request) => !finished && authorOf(request) === author, times });
		},
		badSummary: (reply) => void badSummaries.push(reply),
		async extensionRun() {
			const message = { customType: "job", content: "The build finished.", display: true };
			start(s.session.sendCustomMessage(message, { triggerTurn: true }));
			await s.clock.settle();
		},
		async compact(instructions) {
			const expected = ++compactions > 1 ? COMPACTIONS_RACED : COMPACTION_ENDED;
			start(
				s.session.compact(instructions).finally(() => compactions--),
				expected,
			);
			await s.clock.settle();
		},
		command: (text) => s.clock.run(s.session.prompt(`/thermos ${text}`)),
		switchModel: (name) => s.switchTo(name),
		/** Puts a system message in the middle of the conversation, as a changed prompt does too. */
		toggleTool() {
			const active = s.session.getActiveToolNames();
			const others = active.filter((name) => name !== "write");
			s.session.setActiveToolsByName(others.length < active.length ? others : [...others, "write"]);
		},
		async wait(ms) {
			await s.wait(ms);
			await flush();
		},
		/** The lid is closed: time passes, and timers fire late. */
		async sleep(ms) {
			s.clock.jump(ms);
			await s.wait(1);
		},
		/** Another extension rewrites an output that was already sent. */
		edit(back) {
			const target = earlier("toolResult", back);
			if (target) s.session.sessionManager.appendContextEdit(target.id, { content: "(pruned)" });
		},
		async tree(back) {
			await pressEscape();
			const target = earlier("assistant", back);
			if (target) await s.clock.run(s.session.navigateTree(target.id));
		},
		fork: (back) =>
			leave(async () => {
				const target = earlier("user", back);
				if (target && earlier("assistant", 0)) await s.host.runtime.fork(target.id);
			}),
		newSession: () => leave(() => s.host.runtime.newSession()),
		reload: () => leave(() => s.session.reload()),
		async restart() {
			await pressEscape();
			await s.restart();
			sessions.add(s.session);
		},
		/** Reopens the session file as it is now, without what Pi and we would write at closing. */
		async kill() {
			const { sessionFile } = s.session;
			if (!earlier("assistant", 0)) return;
			const content = readFileSync(sessionFile);
			await pressEscape();
			await s.clock.run(s.host.close());
			writeFileSync(sessionFile, content);
			await s.restart();
			sessions.add(s.session);
		},
		/** Lets everything that was started come to its end. Escape ends what hangs, and the provider recovers. */
		async finish() {
			await this.wait(HOUR);
			await this.wait(HOUR);
			await pressEscape();
			await s.clock.run(Promise.all(running));
			finished = true;
			badSummaries.length = 0;
			s.replies.length = 0;
			if (failures.length > 0) throw failures[0];
		},
	};
}
