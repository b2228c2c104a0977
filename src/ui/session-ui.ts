/** What the terminal keeps for one open session: the footer, and the inspector once it is asked for. */

import type { Inspector } from "../inspector/index.ts";
import { Footer } from "./footer.ts";
import type { Session } from "./session.ts";

export class SessionUi {
	readonly session: Session;
	readonly footer: Footer;
	#inspector: Promise<Inspector> | undefined;

	constructor(session: Session) {
		this.session = session;
		this.footer = new Footer(session);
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
		this.footer.close();
		// One that never started was reported then.
		const inspector = await this.#inspector?.catch(() => undefined);
		await inspector?.close();
	}

	async #serve(): Promise<Inspector> {
		const { log, ctx } = this.session;
		const id = ctx.sessionManager.getSessionId();
		const title = ctx.sessionManager.getSessionName() ?? id;
		const { serveInspector, withEarlierRecords } = await import("../inspector/index.ts");
		const records = withEarlierRecords(log.file.path, id, log.records);
		log.subscribe((record) => records.push(record));
		return serveInspector({
			title,
			records: () => records,
			subscribe: (listener) => log.subscribe(listener),
		});
	}
}
