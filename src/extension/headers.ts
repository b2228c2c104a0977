/**
 * The headers that other extensions give the session's requests. Pi runs their hooks for no request of ours, so we
 * repeat what they did to its last one. The values stay in memory, and go only to the provider that they were for.
 */
import type { Api, Model, ProviderHeaders } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Pi's own auth can set these too, and renews them. */
const CREDENTIAL = /auth|key|token|account/i;

interface Seen {
	model: Model<Api>;
	/** Handlers change this in place, so it also has the changes of those that run after ours. */
	headers: ProviderHeaders;
	/** What Pi's auth gave that request, if any of it may have been renewed since. */
	auth: ProviderHeaders;
}

export class SessionHeaders {
	readonly #registry: ExtensionContext["modelRegistry"];
	#seen: Seen | undefined;

	constructor(registry: ExtensionContext["modelRegistry"]) {
		this.#registry = registry;
	}

	/** For the `before_provider_headers` hook. */
	async keep(model: Model<Api>, headers: ProviderHeaders): Promise<void> {
		const hasCredential = Object.keys(headers).some((name) => CREDENTIAL.test(name));
		const auth = hasCredential ? await this.#registry.getApiKeyAndHeaders(model) : undefined;
		this.#seen = { model, headers, auth: (auth?.ok && auth.headers) || {} };
	}

	/** `fresh` is what Pi has put together for a request of ours, with `ours` in it. */
	addTo(fresh: ProviderHeaders, model: Model<Api>, ours: ProviderHeaders): ProviderHeaders {
		const seen = this.#seen;
		if (
			seen?.model.provider !== model.provider ||
			URL.parse(seen.model.baseUrl)?.host !== URL.parse(model.baseUrl)?.host
		) {
			return fresh;
		}
		const theirs = Object.entries(seen.headers).filter(([name, value]) => seen.auth[name] !== value);
		const isRemoved = (name: string): boolean => seen.model.id === model.id && !(name in seen.headers);
		const kept = Object.entries(fresh).filter(([name]) => !isRemoved(name));
		return { ...Object.fromEntries([...kept, ...theirs]), ...ours };
	}
}
