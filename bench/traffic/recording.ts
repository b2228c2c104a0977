/** Files of recorded exchanges, one `{path, request, status, response}` a line, and the usage that a response reports. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Type } from "typebox";
import { checked, readLines, refuse } from "../../src/files/json-lines.ts";
import type { Json } from "../../src/replay/simulator/index.ts";

const Body = Type.Record(Type.String(), Type.Unknown());
const Recorded = Type.Object({ path: Type.String(), request: Body, status: Type.Literal(200), response: Body });
export type Recorded = Type.Static<typeof Recorded>;

export interface Recording {
	/** The path inside the folder, without `.jsonl`. */
	name: string;
	exchanges: Recorded[];
}

export interface Tokens {
	prompt: number;
	cached: number;
}

export function readRecordings(folder: string): Recording[] {
	const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".jsonl"));
	if (files.length === 0) throw new Error(`${folder} holds no .jsonl file`);
	return files.sort().map((file) => {
		const exchanges = Array.from(readLines(join(folder, file), refuse), (line) => checked(Recorded, line));
		return { name: file.slice(0, -".jsonl".length).replaceAll("\\", "/"), exchanges };
	});
}

/** Reads any provider's answer, real or simulated, so a field that the simulator misnames shows as a difference. */
export function tokensOf(response: Json): Tokens {
	const usage = Object(response.usage ?? response.usageMetadata);
	// Anthropic and Bedrock count these apart from the input.
	const read = usage.cache_read_input_tokens ?? usage.cacheReadInputTokens;
	const written = usage.cache_creation_input_tokens ?? usage.cacheWriteInputTokens;
	const input = usage.input_tokens ?? usage.inputTokens ?? usage.prompt_tokens ?? usage.promptTokenCount;
	if (!(input >= 0)) throw new Error(`A response has no usage in a known form: ${JSON.stringify(usage)}`);
	const details = usage.prompt_tokens_details ?? usage.input_tokens_details;
	const cached = read ?? details?.cached_tokens ?? usage.cachedContentTokenCount ?? 0;
	return { prompt: input + (read ?? 0) + (written ?? 0), cached };
}
