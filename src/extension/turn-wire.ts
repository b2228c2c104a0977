/** One turn's request on the wire: its payload, its stream, and the refreshes that Pi's warmer makes of it. */

import { stringsIn } from "../context/masks.ts";
import { observePiRefresh } from "../engine/breaks.ts";
import { observeHookedStrings } from "../engine/hooked.ts";
import type { Metering } from "../engine/lessons.ts";
import { observePayload } from "../engine/request.ts";
import { isOn } from "../engine/scene.ts";
import type { Turn } from "../engine/state.ts";
import type { Payload, Tier } from "../providers/index.ts";
import { serverReportIn } from "../providers/self-hosted.ts";
import { editorFor, type PayloadEditor } from "./payload.ts";
import type { Port } from "./port.ts";

export class TurnWire {
	readonly metering: Metering = {};
	editor: PayloadEditor | undefined;
	readonly #port: Port;
	readonly #turn: Turn;
	readonly #tier: Tier;
	/** When a refresh by Pi's warmer went out, until the provider answers it. */
	#piRefreshAt: number | undefined;
	#sent = false;

	constructor(port: Port, turn: Turn, tier: Tier) {
		this.#port = port;
		this.#turn = turn;
		this.#tier = tier;
	}

	/** Any payload after the first is a refresh by Pi's warmer. */
	async edit(payload: Payload): Promise<Payload> {
		if (this.editor) {
			this.#piRefreshAt = Date.now();
			return isOn(this.#port.scene()) ? this.editor.edit(payload) : payload;
		}
		this.editor = await editorFor(this.#port, this.#turn.profile, this.#tier, this.#turn.activeSummary);
		const edited = this.editor.edit(payload);
		this.#port.take(observePayload, edited);
		return edited;
	}

	/** The payload as it leaves the last hook, which is what the provider caches. */
	onHooked(payload: Payload, before: string[] | undefined): void {
		if (this.#sent) return;
		this.#sent = true;
		this.#port.take(observePayload, payload);
		if (before) this.#port.take(observeHookedStrings, before, stringsIn(payload));
	}

	onStreamEvent(data: unknown): void {
		const { provider } = this.#turn.profile;
		const { metering } = this;
		metering.firstEventAt ??= Date.now();
		metering.longWrites = provider.longWritesIn(data) ?? metering.longWrites;
		metering.tier = provider.reportedTierIn(data) ?? metering.tier;
		metering.server = serverReportIn(data) ?? metering.server;
	}

	onResponse(status: number): void {
		const startedAt = this.#piRefreshAt;
		this.#piRefreshAt = undefined;
		if (startedAt !== undefined && status < 400) this.#port.take(observePiRefresh, startedAt);
	}
}
