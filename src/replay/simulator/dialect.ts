/** The contract between the simulator and each wire format. */
import type { CacheRule } from "./cache.ts";
import type { SimModel } from "./catalog.ts";
import type { Block } from "./prefix.ts";
import type { Position, ThinkingRule } from "./prompt.ts";
import type { Rejection } from "./rejection.ts";
import type { ExchangeKind, Json, SimApi, SimUsage, Switches, ToolCall } from "./types.ts";

/** A request as it arrived. */
export interface Call {
	at: number;
	api: SimApi;
	url: URL;
	headers: Record<string, string>;
	body: Json;
	model: SimModel;
	account: string;
	switches: Switches;
	/** Whether this model thought in the reply that made a call. */
	thoughtBefore(callId: string | undefined): boolean;
}

/** A reply, capped, signed and billed. */
export interface Answer {
	id: string;
	kind: ExchangeKind;
	text: string;
	thinking?: { text: string; signature: string };
	toolCalls: Required<ToolCall>[];
	checkpoint?: string;
	/** `window`: the output reached the end of the context window before its cap. */
	stop: "end" | "tools" | "length" | "window" | "refusal";
	usage: SimUsage;
	promptTokens: number;
	/** Names the whole prompt. */
	promptHash: string;
	cost: number;
	dropped: Block[];
	pace: Pace;
	endsAt: number;
}

/** One event of a stream. */
export type Frame = string | Uint8Array;

export interface Stream {
	/** All that a broken stream sends. */
	opening: Frame;
	content: Frame[];
	closing: Frame[];
	headers?: Record<string, string>;
}

export type Wire = Stream | { json: Json };

export interface CheckpointRule {
	/** Whether another model of the account takes a checkpoint. */
	acrossModels: boolean;
	reject(): Rejection;
}

/** A request as its provider understands it. */
export interface Reading {
	body: Json;
	blocks: Block[];
	maxTokens: number | undefined;
	wantsCheckpoint?: boolean;
	/** Absent where the format has no checkpoints. */
	checkpoints?: CheckpointRule;
	thinking: ThinkingRule;
	/** Throws a `Rejection` where the provider would refuse the request. */
	validate(promptTokens: number, positions: Position[]): void;
	cacheRule(positions: Position[]): CacheRule;
	render(answer: Answer): Wire;
}

export interface Dialect {
	read(call: Call): Reading;
	errorBody(rejection: Rejection): Json;
	errorEvent(rejection: Rejection): Frame;
}

export function dataEvent(data: Json): string {
	return `data: ${JSON.stringify(data)}\n\n`;
}

export function namedEvent(type: string, data: Json = {}): string {
	return `event: ${type}\n${dataEvent({ type, ...data })}`;
}

/** Times are from the start of the request. */
export interface Pace {
	firstByteMs: number;
	/** One for each piece of the content. The last ends the response. */
	piecesMs: number[];
}
