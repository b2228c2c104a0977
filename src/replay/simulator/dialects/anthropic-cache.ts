/** Where Anthropic writes cache entries, and how far back it looks for them. */
import { type BreakpointRule, HOUR, MINUTE } from "../cache.ts";
import { claudeVersion } from "../catalog.ts";
import { HEAD } from "../prefix.ts";
import type { Position } from "../prompt.ts";
import { type MessagesBody, markerOf } from "./anthropic-blocks.ts";

/** The positions that a breakpoint searches, its own included. */
const LOOKBACK = 20;

type Settings = Pick<MessagesBody, "speed" | "tool_choice" | "thinking" | "output_config" | "cache_control">;

export function anthropicCacheRule(
	model: string,
	body: Settings,
	all: Position[],
	{ mergesRuns } = { mergesRuns: true },
): BreakpointRule {
	// An effort marker changes the prefix, but has no block to put an entry on.
	const positions = all.filter(({ block }) => block.kind !== "effort");
	const breakpoints: BreakpointRule["breakpoints"] = [];
	positions.forEach((position, index) => {
		const marker = position.block.marker ?? (index === positions.length - 1 ? markerOf(body.cache_control) : undefined);
		if (marker)
			breakpoints.push({ position, long: marker === "long", lookback: lookback(positions, index, mergesRuns) });
	});

	const { speed, tool_choice, thinking, output_config } = body;
	const hasImages = positions.some(({ block }) => block.images);
	const system = `system ${speed}`;
	const messages = JSON.stringify([
		speed,
		tool_choice ?? { type: "auto" },
		thinking?.type ?? "disabled",
		thinking?.budget_tokens,
		output_config?.effort,
		hasImages,
	]);
	return {
		breakpoints,
		settings({ message, kind }) {
			if (message !== HEAD) return messages;
			return kind === "tool" ? "tools" : system;
		},
		minimum: minimumTokens(model),
		lifetimes: { shortMs: 5 * MINUTE, longMs: HOUR },
		writePrices: { short: 1.25, long: 2 },
	};
}

/** `mergesRuns`: a run of tool calls counts as one position, and so does a run of results. */
function lookback(positions: Position[], from: number, mergesRuns: boolean): Position[] {
	const found: Position[] = [];
	let count = 0;
	for (const position of positions.slice(0, from + 1).reverse()) {
		const { kind } = position.block;
		const continuesRun =
			mergesRuns && (kind === "tool_call" || kind === "tool_result") && found.at(-1)?.block.kind === kind;
		if (!continuesRun && ++count > LOOKBACK) break;
		found.push(position);
	}
	return found;
}

function minimumTokens(model: string): number {
	const { family, version } = claudeVersion(model);
	if (family === "fable" || version >= 5.5 || (family === "opus" && version >= 5)) return 512;
	if (family === "haiku" || (family === "opus" && version < 4.7)) return 4096;
	return family === "opus" && version === 4.7 ? 2048 : 1024;
}
