/** An open session as the terminal has it: a look at it, its footer, and its inspector once that is asked for. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { OpenSession } from "../extension/open-session.ts";
import type { Inspector } from "../inspector/index.ts";
import { type Sight, sightOf } from "../session/preview.ts";
import { Footer } from "./footer.ts";

export class Session {
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	readonly open: OpenSession;
	/** A context throws once its session is gone. */
	readonly mode: ExtensionContext["mode"];
	readonly #footer: Footer;
	#inspector: Promise<Inspector> | undefined;

	constructor(pi: ExtensionAPI, open: OpenSession) {
		this.pi = pi;
		this.ctx = open.ctx;
		this.open = open;
		this.mode = open.ctx.mode;
		this.#footer = new Footer(this);
	}

	look(): Sight {
		return sightOf(this.open.state, this.open.look());
	}

	async inspectorUrl(): Promise<string> {
		this.#inspector ??= this.#serve();
		try {
			return (await this.#inspector).url;
		} catch (error) {
			this.#inspector = undefined;
			throw error;
		}
	}

	async close(): Promise<void> {
		this.#footer.close();
		// One that never started was reported then.
		const inspector = await this.#inspector?.catch(() => undefined);
		await inspector?.close();
	}

	async #serve(): Promise<Inspector> {
		const { log, ctx } = this.open;
		const id = ctx.sessionManager.getSessionId();
		const title = ctx.sessionManager.getSessionName() ?? id;
		const { serveInspector, withEarlierRecords } = await import("../inspector/index.ts");
		const records = withEarlierRecords(log.file.path, id, log.records);
		log.subscribe((record) => records.push(record));
		return serveInspector({ title, records: () => records, subscribe: (listener) => log.subscribe(listener) });
	}
}
