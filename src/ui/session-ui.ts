/** What the terminal keeps for one open session: the footer, and the inspector once it is asked for. */

import type { Engine } from "../extension/engine.ts";
import type { Inspector } from "../inspector/index.ts";
import { lazy } from "../lazy.ts";
import { Footer } from "./footer.ts";

const inspectorModule = lazy(() => import("../inspector/index.ts"));

export class SessionUi {
	readonly engine: Engine;
	readonly recallName: string;
	readonly footer: Footer;
	#inspector: Promise<Inspector> | undefined;

	constructor(engine: Engine, recallName: string) {
		this.engine = engine;
		this.recallName = recallName;
		this.footer = new Footer(engine);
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
		const { journal, ctx } = this.engine;
		const title = ctx.sessionManager.getSessionName() ?? ctx.sessionManager.getSessionId();
		const { serveInspector } = await inspectorModule();
		return serveInspector({
			title,
			records: () => journal.records,
			subscribe: (listener) => journal.subscribe(listener),
		});
	}
}
