/** An open session as the terminal has it: a scene to draw, a log to follow, and a way to hand in the user's commands. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Finding } from "../check/findings.ts";
import type { Observer } from "../engine/observation.ts";
import type { Scene } from "../engine/scene.ts";
import type { AllSessions } from "../ledger/all-sessions.ts";
import type { DecisionLog } from "../storage/decision-log.ts";

export interface Session {
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	readonly log: DecisionLog;
	readonly allSessions: Pick<AllSessions, "sums">;
	readonly closed: boolean;
	scene(): Scene;
	take<Input extends unknown[]>(observer: Observer<Input>, ...input: Input): { checked?: Promise<Finding[]> };
	dispatch<Input extends unknown[]>(observer: Observer<Input>, ...input: Input): unknown;
	report(error: unknown): void;
}
