/** The recorded exchanges on which the simulator is known to differ, and why. One that agrees again must be removed. */
import type { Flaw } from "./caches.ts";

interface Exception {
	recording: string;
	/** Counted from 1. */
	exchanges: number[];
	/** Any other flaw still fails. */
	flaw: Flaw;
	reason: string;
}

const BY_CHANCE = {
	exchanges: [2],
	flaw: "hits",
	reason: "A repeat without a cache key missed by chance. Chance is off here; replays miss at the recorded rate.",
} satisfies Partial<Exception>;

export const EXCEPTIONS: Exception[] = [
	{ recording: "rig/mistral-blocking_probe", ...BY_CHANCE },
	{ recording: "rig/openai-responses_unkeyed_probe", ...BY_CHANCE },
	{
		recording: "pydantic-ai/bedrock_single_tool_choice_preserves_cache-anthropic",
		exchanges: [1, 2, 3, 4],
		flaw: "reads more",
		reason:
			"About 400 tokens follow the last cache point, few of them in the request: probably Claude's hidden instructions " +
			"for tools, which are not simulated. Pi's last cache point ends the prompt, so there they are cached.",
	},
];
