/** What can be replayed: a session file with its own text, or a shape that gets made-up text. */
import type { Script } from "./script.ts";
import { type SessionFile, scriptOfFile } from "./session-file.ts";
import { isPlayed, type Shape } from "./shape.ts";
import { scriptOfShape } from "./shape-script.ts";

export type Session = Shape | SessionFile;

export function scriptOf(session: Session): Script {
	return "events" in session ? scriptOfShape(session) : scriptOfFile(session);
}

export function responsesOf(session: Session): number {
	return "events" in session ? session.events.filter(isPlayed).length : session.responses;
}

/** The session up to so many responses. */
export function startOf(session: Session, responses: number): Session {
	if (!("events" in session)) return { ...session, responses: Math.min(session.responses, responses) };
	const next = session.events.filter(isPlayed)[responses];
	return next ? { ...session, events: session.events.slice(0, session.events.indexOf(next)) } : session;
}
