/** Works out what to show for a file: a decision log, a counterexample or a Pi session. */
import { basename, join } from "node:path";
import { damageList, FileError, readLines } from "../files/json-lines.ts";
import { firstRecord, readSessionHeader } from "../files/session-header.ts";
import type { PageData, PageRecord } from "./page-data.ts";
import { readWithRotated } from "./read-log.ts";
import { projectsOf } from "./read-projects.ts";
import { sessionRecords } from "./read-session.ts";

/** `log` is the decision log in which a session's records are looked up. Damaged lines are left out with a notice. */
export function readPageData(file: string, log: string): PageData & { notices: string[] } {
	const notices: string[] = [];
	const { damage, onDamage } = damageList();

	function readRecords(): PageRecord[] {
		// Only a log can do without its first line, and a log is read again from its start.
		const { first, damage: damagedStart } = firstRecord(file);
		if (!first) throw damagedStart ?? new FileError({ file }, "empty");
		const { type, kind }: { type?: unknown; kind?: unknown } = Object(first.value);
		if (kind !== undefined) return readWithRotated(file, onDamage);
		if (type !== "session") throw damagedStart ?? new FileError(first, "neither a decision log nor a Pi session");

		const { id } = readSessionHeader(first);
		const logged = readWithRotated(log, onDamage, id);
		if (logged.length > 0) return logged;
		notices.push(
			`${log} has no decisions of session ${id}: it ran without pi-thermos, elsewhere, or too long ago. ` +
				"--log names another log. " +
				"The page shows only the sizes, costs, compactions and cache misses in the session file.",
		);
		const entries = readLines(file, onDamage).filter(({ number }) => number > first.number);
		return sessionRecords(id, entries, onDamage);
	}

	const records = readRecords();
	if (damage[0] && records.length === 0) throw damage[0];
	if (damage[0]) notices.push(`${damage[0].message}. Damaged lines left out: ${damage.length}.`);
	// Only the picker shows projects. A log lies two levels below the agent folder that has its sessions.
	const sessions = new Set(records.map(({ session }) => session));
	const projects = sessions.size > 1 ? projectsOf(sessions, [join(file, "../.."), join(log, "../..")]) : undefined;
	return { title: basename(file), records, projects, notices };
}
