/** What a rewrite leaves in the messages that Pi alone would never send. It holds while we are off too, and can be taken back. */
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { sendable } from "../context/sendable.ts";
import type { Change } from "../providers/index.ts";
import { detailsOf } from "../storage/stored.ts";
import type { Withdrawal, World } from "./state.ts";
import { isLeftOut } from "./suspicion.ts";

export const NOTE_TYPE = "thermos:note";
export const SHAPES: readonly Change[] = ["keptPieces", "note"];

export function toSend(messages: AgentMessage[], world: World, withdrawn: readonly Withdrawal[] = []): AgentMessage[] {
	const { context, profile, thinkingLevel } = world;
	const { model, provider } = profile;
	const hasStrayNote = context.changes.length > 0 && !takesNote(world, withdrawn) && messages.some(isNote);
	return sendable(hasStrayNote ? messages.filter((message) => !isNote(message)) : messages, context, {
		model,
		takesStaleThinking: provider.keepsStaleThinking(thinkingLevel !== "off"),
		needsReplyAfterResult: provider.needsReplyAfterResult,
		takesKeptPieces: !isLeftOut("keptPieces", profile, withdrawn),
	});
}

/** Those that `toSend` leaves in a request. */
export function shapesIn(world: World, withdrawn: readonly Withdrawal[]): Change[] {
	const { compaction, shown } = world.context;
	const { cut, keptThinking } = (compaction && detailsOf(compaction)) ?? {};
	const keeps = cut && !keptThinking && shown.find(({ kind }) => kind !== "summary")?.entryId !== cut;
	const shapes: (Change | false)[] = [
		Boolean(keeps) && !isLeftOut("keptPieces", world.profile, withdrawn) && "keptPieces",
		takesNote(world, withdrawn) && shown.some(({ message }) => isNote(message)) && "note",
	];
	return shapes.filter((shape) => shape !== false);
}

/** It follows a tool result, which another model's server may refuse. */
function takesNote({ profile }: World, withdrawn: readonly Withdrawal[]): boolean {
	return profile.provider.needsUserAfterEdit && !isLeftOut("note", profile, withdrawn);
}

function isNote(message: AgentMessage): boolean {
	return message.role === "custom" && message.customType === NOTE_TYPE;
}
