// Native checkpoints of any format: who may be given one, how it is stored, and which summary it stands for.
import type { Api, Model } from "@earendil-works/pi-ai";
import { guarded } from "./checkpoint-request.ts";
import { digestOf, hostOf, isRecord, listOf } from "./json.ts";
import type { Auth, Checkpoint, Checkpoints, Endpoint, WireFormat } from "./types.ts";

/** How Pi wraps a summary: one sentence, then the text between tags. */
const SUMMARY_OPENING = /^[^<]{0,200}<summary>\n/;
const SUMMARY_CLOSING = "\n</summary>";
const NOTES_OPENING = "Notes kept beside the compacted conversation above:\n\n";

/** Undefined when the model is known to sit behind a proxy. */
export function checkpointsOn(model: Model<Api>, wire: WireFormat, endpoint: Endpoint): Checkpoints | undefined {
	const format = wire.checkpoints;
	// A stored credential can hold the endpoint. That is not known yet, so the request checks its URL again.
	const url = endpoint.url({});
	if (!format || (url !== "" && !endpoint.isOfficial(url))) return undefined;
	return {
		needsCheck: format.needsCheck,
		keepsThinking: format.keepsThinking,
		replay: format.replay,
		isRejection: format.isRejection,
		identity(auth) {
			const target = [model.provider, model.api, model.id, endpoint.deployment?.(auth)];
			return digestOf([target, hostOf(endpoint.url(auth)), endpoint.account(auth)]);
		},
		async create(request) {
			const { items, ...outcome } = await guarded(request, endpoint, (safe) => format.compact(safe, model));
			if (!items) return outcome;
			const { identity } = request;
			return { ...outcome, checkpoint: { version: 1, identity, items, digest: digestOf([identity, items]) } };
		},
		isIntact(value): value is Checkpoint {
			if (!isRecord(value) || value.version !== 1 || typeof value.identity !== "string") return false;
			return listOf(value.items).some(format.isCompaction) && value.digest === digestOf([value.identity, value.items]);
		},
	};
}

/** A header of a credential, whatever its case. */
export function headerOf({ headers = {} }: Auth, name: string): string | null | undefined {
	return Object.entries(headers).findLast(([key]) => key.toLowerCase() === name)?.[1];
}

/** The endpoint of a vendor that has one host, and the model's or the credential's base URL. */
export function endpointAt(host: string, model: Model<Api>, account: Endpoint["account"]): Endpoint {
	return { url: (auth) => auth.baseUrl ?? model.baseUrl, isOfficial: (url) => hostOf(url) === host, account };
}

/** What the summary of this narrative says beyond it, ready to send: "" if nothing. Undefined for any other text. */
export function notesAfter(narrative: string, text: string): string | undefined {
	const start = SUMMARY_OPENING.exec(text)?.[0].length;
	if (narrative === "" || start === undefined || !text.startsWith(narrative, start)) return undefined;
	const end = text.endsWith(SUMMARY_CLOSING) ? -SUMMARY_CLOSING.length : undefined;
	const notes = text.slice(start + narrative.length, end).trim();
	return notes && NOTES_OPENING + notes;
}

export function isSummaryOrNotes(text: string): boolean {
	return text.startsWith(NOTES_OPENING) || SUMMARY_OPENING.test(text);
}
