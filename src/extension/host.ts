/** Pi, the session and the disk as `reduce` sees them: everything is read here, and nothing is changed. */
import { hash } from "node:crypto";
import type { Api, Model } from "@earendil-works/pi-ai";
import { getBuiltinProviders } from "@earendil-works/pi-ai/providers/all";
import type { AgentSession, ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { BranchReader } from "../context/branch.ts";
import type { Context } from "../context/piece.ts";
import { providerFor, subjectOf } from "../providers/index.ts";
import { keyOf, type Profile, profileOf, type Surroundings } from "../session/profile.ts";
import type { World } from "../session/state.ts";
import type { ModelRecord } from "../storage/learned.ts";
import type { Settings } from "../storage/settings.ts";
import { detailsOf } from "../storage/stored.ts";

const HOSTED = new Set<string>(getBuiltinProviders());
const WARMING = ["off", "streaming", "idle"] as const;
/** Until a model is selected. Nothing is known of it, so nothing is done. */
const NO_MODEL = { provider: "", id: "", name: "", api: "", baseUrl: "", contextWindow: 0, maxTokens: 0 } as Model<Api>;

type Sessions = ExtensionContext["sessionManager"];

/** The entries after `id`, oldest first; undefined when `id` is not on the branch. */
export function entriesAfter(sessions: Sessions, id: string | null): SessionEntry[] | undefined {
	const entries: SessionEntry[] = [];
	for (let next = sessions.getLeafId(); next !== id; ) {
		const entry = next === null ? undefined : sessions.getEntry(next);
		if (!entry) return undefined;
		entries.push(entry);
		next = entry.parentId;
	}
	return entries.reverse();
}

/** Follows a session's branch as it grows, and starts over when the user jumps to another. */
export class Follower {
	readonly #sessions: Sessions;
	#reader = new BranchReader();
	/** How far `newEntries` has got. */
	#listed = { count: 0, lastId: null as string | null };

	constructor(sessions: Sessions) {
		this.#sessions = sessions;
	}

	context(withUses = true): Context {
		const added = entriesAfter(this.#sessions, this.#reader.leafId);
		if (!added)
			this.#reader = new BranchReader([...this.#reader.context(false).changes, { by: "user", what: "jump", from: 0 }]);
		for (const entry of added ?? this.#sessions.getBranch()) this.#reader.read(entry);
		return this.#reader.context(withUses);
	}

	/** Those written since the last call, on any branch. Listing all of them takes time, so that is done only after a jump. */
	newEntries(): SessionEntry[] {
		const { count, lastId } = this.#listed;
		const entries = (count > 0 && entriesAfter(this.#sessions, lastId)) || this.#sessions.getEntries().slice(count);
		this.#listed = { count: count + entries.length, lastId: entries.at(-1)?.id ?? lastId };
		return entries;
	}

	/** Whether the conversation still ends where it did at this leaf. */
	standsAt(leafId: string | null): boolean {
		const moves = (entry: SessionEntry): boolean =>
			entry.type === "compaction" ||
			entry.type === "context_edit" ||
			(entry.type === "message" && entry.message.role === "assistant");
		return entriesAfter(this.#sessions, leafId)?.some(moves) === false;
	}
}

/** The models of one session, with the user's credentials and settings. */
export class Models {
	readonly #session: AgentSession;
	readonly #registry: ExtensionContext["modelRegistry"];
	readonly #settings: Settings;
	readonly #learned: (key: string) => ModelRecord;
	/** Providers whose key, or whose last response, showed a plan or none. */
	readonly #plans = new Map<string, boolean>();
	#selected: Profile | undefined;
	#auth: Pick<World["auth"], "account" | "identity"> = {};

	constructor(
		session: AgentSession,
		registry: ExtensionContext["modelRegistry"],
		settings: Settings,
		learned: (key: string) => ModelRecord,
	) {
		this.#session = session;
		this.#registry = registry;
		this.#settings = settings;
		this.#learned = learned;
	}

	selected(): Profile {
		this.#selected = this.#profileOf(this.#session.model ?? NO_MODEL);
		return this.#selected;
	}

	/** The selected model is given as it was at the last look. */
	known(key: string): Profile | undefined {
		if (key === this.#selected?.key) return this.#selected;
		const [provider = "", ...id] = key.split("/");
		const { model: selected } = this.#session;
		const model = selected && keyOf(selected) === key ? selected : this.#registry.find(provider, id.join("/"));
		return model && this.#profileOf(model);
	}

	/** The one that writes plain summaries. Undefined when the configured one is unknown or has no key. */
	writer(selected: Profile): Profile | undefined {
		const named = selected.settings.summaryModel;
		const profile = named ? this.known(named) : selected;
		return !named || (profile && this.#registry.hasConfiguredAuth(profile.model)) ? profile : undefined;
	}

	auth({ model }: Profile): World["auth"] {
		return { ...this.#auth, oauth: this.#registry.isUsingOAuth(model) };
	}

	/** Finding a key can run a command, so this is done once for a run. */
	async lookAtKey(): Promise<void> {
		const { model } = this.#session;
		if (!model) return;
		const apiKey = await this.#registry.getApiKeyForProvider(model.provider);
		const isPlan = providerFor(this.selected().model).isPlan({ subscription: false, apiKey });
		if (isPlan) this.#plans.set(model.provider, true);
		// A sign-in's token is renewed for the same account.
		const isKey = apiKey !== undefined && !isPlan && !this.#registry.isUsingOAuth(model) && !apiKey.includes(".");
		const account = isKey ? apiKey : subjectOf(apiKey ?? "");
		this.#auth = { ...this.#auth, account: account ? hash("sha256", String(account)) : undefined };
	}

	/** Only where a checkpoint may be replayed. */
	async lookAtIdentity({ compaction }: Context): Promise<void> {
		const hasCheckpoint = compaction && detailsOf(compaction)?.checkpoint !== undefined;
		this.#auth = { ...this.#auth, identity: hasCheckpoint ? await this.identityOf(this.selected()) : undefined };
	}

	/** Who a checkpoint made now would belong to. */
	async identityOf({ provider, model }: Profile): Promise<string | undefined> {
		if (!provider.checkpoints) return undefined;
		const auth = await this.#registry.getApiKeyAndHeaders(model);
		return auth.ok ? provider.checkpoints.identity(auth) : undefined;
	}

	noteHeaders({ provider, model }: Profile, headers: Record<string, string>): void {
		const isPlan = provider.planIn(headers);
		if (isPlan !== undefined) this.#plans.set(model.provider, isPlan);
	}

	#profileOf(model: Model<Api>): Profile {
		const piSettings = this.#session.settingsManager.getSettings();
		const subscription =
			this.#registry.getProvider(model.provider)?.auth.oauth?.isSubscription === true &&
			this.#registry.isUsingOAuth(model);
		return profileOf(model, {
			now: Date.now(),
			settings: this.#settings,
			piSettings,
			warming: this.#usersWarming(piSettings.cacheWarming),
			retention: process.env.PI_CACHE_RETENTION,
			credential: { subscription, isPlan: this.#plans.get(model.provider) },
			isKnown: HOSTED.has(model.provider),
			learned: this.#learned(keyOf(model)),
		});
	}

	/** Like Pi we take it from the global settings, so a project cannot turn spending on. A host's own can turn it off. */
	#usersWarming(merged: unknown): Surroundings["warming"] {
		if (merged === undefined) return undefined;
		const { cacheWarming } = this.#session.settingsManager.getGlobalSettings();
		return WARMING.find((value) => value === cacheWarming || (value === merged && value !== "idle"));
	}
}
