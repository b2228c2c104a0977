/** The loop of one open session, as hooks, effects and jobs reach it. */
import type { ExtensionAPI, ExtensionContext, SessionBoundaryDraft } from "@earendil-works/pi-coding-agent";
import type { Finding } from "../check/findings.ts";
import type { Observer } from "../engine/observation.ts";
import type { Scene } from "../engine/scene.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Neighbours } from "./neighbours.ts";
import type { SideRequests } from "./side-request.ts";

/** What effects hand back to the hook whose input caused them. */
export interface HookAnswer {
	/** Entries for Pi to store at a turn's boundary. */
	drafts: SessionBoundaryDraft[];
	stopWarmer?: true;
	replay?: true;
	/** Work that the exit is to wait for. */
	finishing?: Promise<void>;
	checked?: Promise<Finding[]>;
}

export interface Port {
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	readonly ledger: Ledger;
	readonly side: SideRequests;
	readonly neighbours: Neighbours;
	readonly announcer: { expectDrafts(): void };
	readonly learned: { flush(): Promise<void> };
	scene(): Scene;
	/** Runs one input through the loop. It never throws, and after `shutdown` it does nothing. */
	take<Input extends unknown[]>(observer: Observer<Input>, ...input: Input): HookAnswer;
	/** The same, after catching up with what no hook tells: someone else's edit, or the end of the cache's lifetime. */
	dispatch<Input extends unknown[]>(observer: Observer<Input>, ...input: Input): HookAnswer;
	report(error: unknown): void;
}
