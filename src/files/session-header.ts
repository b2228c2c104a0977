/** The first line of a Pi session file. */
import { CURRENT_SESSION_VERSION } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { checked, FileError, type Line } from "./json-lines.ts";

const Header = Type.Object({ id: Type.String(), version: Type.Optional(Type.Integer({ minimum: 1 })) });

/** Throws for a format that this Pi does not know. */
export function readSessionHeader(line: Line): { id: string; version: number } {
	const { id, version = 1 } = checked(Header, line);
	if (version <= CURRENT_SESSION_VERSION) return { id, version };
	const cause = `session format ${version} is newer than ${CURRENT_SESSION_VERSION}`;
	throw new FileError(line, `${cause}. Update Pi and pi-thermos to read it`);
}
