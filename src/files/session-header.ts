/** The start of a Pi session file. */
import { CURRENT_SESSION_VERSION } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { checked, damageList, FileError, type Line, readLines } from "./json-lines.ts";

const Header = Type.Object({
	id: Type.String(),
	version: Type.Optional(Type.Integer({ minimum: 1 })),
	timestamp: Type.Optional(Type.Unknown()),
	parentSession: Type.Optional(Type.Unknown()),
	/** The first format's name for `parentSession`. */
	branchedFrom: Type.Optional(Type.Unknown()),
});

/** Pi writes these before the folder's name, which is what a scrubber of secrets changes. */
const HEADER_START = /^\{"type":"session",(?:"version":\d+,)?"id":"[\w.-]+"(?:,"timestamp":"[\w:.-]+")?(?=.*\}\s*$)/;

/** The line that tells what a file is, and the first damage before it. */
export function firstRecord(file: string): { first?: Line; damage?: FileError } {
	const { damage, onDamage } = damageList();
	let mended: Line | undefined;
	const lines = readLines(file, (problem, text = "") => {
		const [start] = HEADER_START.exec(text) ?? [];
		const fork = text.includes('"parentSession"') ? ',"parentSession":true' : "";
		if (start) mended ??= { file, number: problem.place.number ?? 1, value: JSON.parse(`${start}${fork}}`) };
		onDamage(problem);
	});
	// oh-my-pi keeps a line above the header for the session's title.
	const first = lines.find(({ value }) => Object(value).type !== "title");
	return { first: first && (mended ?? first), damage: damage[0] };
}

/** Throws for a format that this Pi does not know. */
export function readSessionHeader(line: Line): { id: string; version: number; forkedAt?: string } {
	const { id, version = 1, timestamp = "", parentSession, branchedFrom } = checked(Header, line);
	const forkedAt = parentSession || branchedFrom ? String(timestamp) : undefined;
	if (version <= CURRENT_SESSION_VERSION) return { id, version, forkedAt };
	const cause = `session format ${version} is newer than ${CURRENT_SESSION_VERSION}`;
	throw new FileError(line, `${cause}. Update Pi and pi-thermos to read it`);
}
