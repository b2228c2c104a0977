/** Pi, as the engine and the ledger may read it. */
import type { Api, Model } from "@earendil-works/pi-ai";
import { getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import type { ExtensionAPI, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Access } from "../context/access.ts";
import type { Branch, View } from "../context/view.ts";
import { supplemented } from "../engine/foreign.ts";
import { keyOf, type Profile, profileOf, type Surroundings } from "../engine/profile.ts";
import type { Host } from "../engine/scene.ts";
import type { Learned } from "../policy/index.ts";
import { providerFor } from "../providers/index.ts";
import { isPrivate } from "../providers/self-hosted.ts";
import type { LearnedStore } from "../storage/learned-store.ts";
import { readGlobalSettings, type Settings } from "../storage/settings.ts";
import type { Neighbours } from "./neighbours.ts";
import { readFile } from "./read-file.ts";
import { currentAccess } from "./recall-tool.ts";

/** What a session is opened with. */
export interface Opening {
	pi: ExtensionAPI;
	ctx: ExtensionContext;
	agentDir: string;
	settings: Settings;
	recallName(): string;
	neighbours: Neighbours;
}

interface HostParts extends Opening {
	learned: LearnedStore<Learned>;
	sideRequests: Host["sideRequests"];
}

const HOSTED = new Set<string>(getBuiltinProviders());
const WARMING = ["off", "streaming", "idle"] as const;

export class PiHost implements Host {
	readonly settings: Settings;
	readonly cwd: string;
	readonly hasUI: boolean;
	readonly readFile: Host["readFile"] = readFile;
	readonly sideRequests: Host["sideRequests"];
	readonly #parts: HostParts;
	readonly #sessions: ExtensionContext["sessionManager"];
	/** Kept until the running hook returns, because each look at Pi's settings copies them. */
	readonly #profiles = new Map<Model<Api>, Profile>();
	#piSettings: Surroundings["piSettings"] | undefined;
	#warming: { merged: unknown; own: Surroundings["warming"] } | undefined;
	/** Providers whose key is a plan's. Finding that out can run a command, so it is done before a run. */
	readonly #planKeys = new Map<string, boolean>();
	/** How far `newEntries` has got. */
	#read = { count: 0, lastId: null as string | null };

	constructor(parts: HostParts) {
		this.#parts = parts;
		this.#sessions = parts.ctx.sessionManager;
		this.settings = parts.settings;
		this.cwd = parts.ctx.cwd;
		this.hasUI = parts.ctx.hasUI;
		this.sideRequests = parts.sideRequests;
	}

	/** Of the selected model. */
	profile(): Profile | undefined {
		const { model } = this.#parts.ctx;
		return model && this.#profileOf(model);
	}

	knownProfile(key: string): Profile | undefined {
		const [provider = "", ...id] = key.split("/");
		const { model: selected, modelRegistry } = this.#parts.ctx;
		const model = selected && keyOf(selected) === key ? selected : modelRegistry.find(provider, id.join("/"));
		return model && this.#profileOf(model);
	}

	usableProfile(key: string): Profile | undefined {
		const profile = this.knownProfile(key);
		return profile && this.#parts.ctx.modelRegistry.hasConfiguredAuth(profile.model) ? profile : undefined;
	}

	async lookAtKey(): Promise<void> {
		const { model, modelRegistry } = this.#parts.ctx;
		if (!model || this.#planKeys.has(model.provider)) return;
		const apiKey = await modelRegistry.getApiKeyForProvider(model.provider);
		this.#planKeys.set(model.provider, providerFor(model).isPlan({ subscription: false, apiKey }));
	}

	leafId(): string | null {
		return this.#sessions.getLeafId();
	}

	branch(): Branch {
		return this.#sessions.getBranch();
	}

	view(): View {
		return supplemented(this.#sessions.buildSessionProjection().entries);
	}

	after(id: string | null): SessionEntry[] | undefined {
		const entries: SessionEntry[] = [];
		for (let next = this.leafId(); next !== id; ) {
			const entry = next === null ? undefined : this.#sessions.getEntry(next);
			if (!entry) return undefined;
			entries.push(entry);
			next = entry.parentId;
		}
		return entries.reverse();
	}

	/** Those written since the last call. Listing all of them takes time, so that is done only after a tree jump. */
	newEntries(): SessionEntry[] {
		const { count, lastId } = this.#read;
		const entries = (count > 0 && this.after(lastId)) || this.#sessions.getEntries().slice(count);
		this.#read = { count: count + entries.length, lastId: entries.at(-1)?.id ?? lastId };
		return entries;
	}

	access(): Access {
		const { pi, ctx, recallName } = this.#parts;
		return currentAccess(pi, ctx, recallName());
	}

	hasTool(name: string): boolean {
		return this.#parts.pi.getActiveTools().includes(name);
	}

	hasContextHooks(): boolean {
		return this.#parts.neighbours.hasContextHooks();
	}

	hasPayloadHooks(): boolean {
		return this.#parts.neighbours.hasPayloadHooks();
	}

	thinkingLevel(): string {
		return this.#parts.ctx.thinkingLevel ?? "off";
	}

	systemPrompt(): string {
		return this.#parts.ctx.getSystemPrompt();
	}

	#profileOf(model: Model<Api>): Profile {
		const { pi, ctx, learned: store } = this.#parts;
		if (!this.#piSettings) {
			this.#piSettings = pi.getSettings();
			queueMicrotask(() => {
				this.#piSettings = undefined;
				this.#profiles.clear();
			});
		}
		const learned = store.get(keyOf(model));
		const known = this.#profiles.get(model);
		if (known?.learned === learned) return known;

		const vendor = ctx.modelRegistry.getProvider(model.provider);
		const subscription = vendor?.auth.oauth?.isSubscription === true && ctx.modelRegistry.isUsingOAuth(model);
		const profile = profileOf(model, {
			settings: this.settings,
			piSettings: this.#piSettings,
			warming: this.#usersWarming(this.#piSettings.cacheWarming),
			retention: process.env.PI_CACHE_RETENTION,
			onPlan: providerFor(model).isPlan({ subscription }) || this.#planKeys.get(model.provider) === true,
			proxied: isPrivate(model.baseUrl) && HOSTED.has(model.provider),
			lastWord: this.#parts.neighbours.lastWord(),
			learned,
		});
		this.#profiles.set(model, profile);
		return profile;
	}

	/** Like Pi we take it from the global file, so a project cannot turn spending on. A host's own settings can turn it off. */
	#usersWarming(merged: unknown): Surroundings["warming"] {
		if (!this.#warming || this.#warming.merged !== merged) {
			const { cacheWarming } = readGlobalSettings(this.#parts.agentDir);
			const lower = merged === "idle" ? undefined : merged;
			this.#warming = { merged, own: WARMING.find((value) => value === cacheWarming || value === lower) };
		}
		return this.#warming.own;
	}
}
