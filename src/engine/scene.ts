/** What the engine and the terminal may look at. Nothing here can change a session or spend. */
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Access } from "../context/access.ts";
import type { ReadFile } from "../context/disk.ts";
import type { Branch, View } from "../context/view.ts";
import type { LedgerView } from "../ledger/ledger.ts";
import { type Evidence, type Facts, MAX_FAILURES, type Position } from "../machine/index.ts";
import type { Settings } from "../storage/settings.ts";
import type { Profile } from "./profile.ts";
import type { SessionState } from "./state.ts";

/** Pi, the session and the disk, read-only. */
export interface Host {
	readonly settings: Settings;
	readonly cwd: string;
	/** Somebody is there. Without a UI, the process usually exits when its run ends. */
	readonly hasUI: boolean;
	/** Of `provider/id`. Undefined for a model that Pi does not know or has no key for. */
	usableProfile(key: string): Profile | undefined;
	leafId(): string | null;
	branch(): Branch;
	view(): View;
	/** The entries after `id`, oldest first; undefined when `id` is not on the branch. */
	after(id: string | null): SessionEntry[] | undefined;
	access(): Access;
	hasTool(name: string): boolean;
	readFile: ReadFile;
	/** Another extension may change a request's messages. */
	hasContextHooks(): boolean;
	/** Or its payload. */
	hasPayloadHooks(): boolean;
	thinkingLevel(): string;
	systemPrompt(): string;
	/** The requests of ours that are in flight. */
	sideRequests(): { stalled: boolean }[];
}

/** One moment of a session. */
export interface Scene {
	now: number;
	state: Readonly<SessionState>;
	position: Position;
	host: Host;
	ledger: LedgerView;
	/** Of the selected model. */
	profile: Profile | undefined;
}

export interface ModelScene extends Scene {
	profile: Profile;
}

export function hasModel(scene: Scene): scene is ModelScene {
	return scene.profile !== undefined;
}

export function isOn({ position }: Pick<Scene, "position">): boolean {
	return !position.work.startsWith("off");
}

/** We have answered, and Pi is finishing the compaction. */
export function isWithPi({ position: { work } }: Pick<Scene, "position">): boolean {
	return work === "fallback" || work === "committing.answered";
}

/** The facts that the statechart adds to an event's, for asking a table what it would say. */
export function stateFacts({ position }: Scene): Pick<Facts, "cache" | "work" | "asked" | "turnOpen" | "tired"> {
	const { cache, work, asked, turnOpen, failures } = position;
	return { cache, work: work.split(".")[0] as Facts["work"], asked, turnOpen, tired: failures >= MAX_FAILURES };
}

export function quietSeconds({ state: { activity }, now }: Scene): number | undefined {
	return activity.quietSince === undefined ? undefined : (now - activity.quietSince) / 1000;
}

/** Whose costs a record or a card holds, and in what. */
export function costsOf({ key, tariff: { unit } }: Profile): Required<Pick<Evidence, "model" | "priced" | "unit">> {
	return { model: key, priced: unit === "usd" || unit === "quota", unit };
}
