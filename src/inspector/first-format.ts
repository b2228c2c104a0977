/**
 * A record of log format 1 in today's names. That format sent a request on a shorter context first and stored the
 * change after the reply, so its staging is today's rewrite and its commit mere bookkeeping.
 */
import type { LogRecord, Position, Step } from "../machine/index.ts";

/** What has no name today keeps its own. */
const RENAMED = new Map<string, object>(
	Object.entries({
		threshold: { type: "compact" },
		foreign: { type: "offer", what: "supplement" },
		undo: { type: "offer", what: "restore", why: "typed" },

		stage: { type: "rewrite", what: "summary" },
		stageFolds: { type: "rewrite", what: "fold" },
		supplement: { type: "rewrite", what: "supplement" },
		unshrink: { type: "rewrite", what: "restore" },
		commit: { type: "book" },
		commitFolds: { type: "book" },
	}),
);

/** These only repeat the outcome of their step's decision. */
const UNNAMED = ["useLongCache", "stopWarmer", "replay"];

const renamed = <Named extends Step["event"] | Step["effects"][number]>(named: Named): Named => ({
	...named,
	...RENAMED.get(named.type),
});

const settled = (position: Position): Position =>
	String(position.work) === "committing.staged" ? { ...position, work: "idle" } : position;

export function fromFirstFormat(record: LogRecord): LogRecord {
	if (record.kind !== "step") return record;
	const { event, from, to, effects } = record;
	return {
		...record,
		event: renamed(event),
		from: settled(from),
		to: settled(to),
		effects: effects.filter(({ type }) => !UNNAMED.includes(type)).map(renamed),
	};
}
