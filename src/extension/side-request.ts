/** Requests of our own, beside the session's. They go through Pi's registry, so its serializer and auth apply. */
import type { Api, AssistantMessage, Context, Message, Model, SimpleStreamOptions, Usage } from "@earendil-works/pi-ai";
import type { Sent } from "./cache-watch.ts";
import type { Engine } from "./engine.ts";
import { learnCache } from "./lessons.ts";
import { type Profile, promptTokens } from "./profile.ts";

/** Pi's own words, which a request must repeat to hit the cache. */
const BLOCKED_IMAGE = "Image reading is disabled.";

export interface Bill {
	provider: string;
	model: string;
	usage: Usage;
}

export function billOf(model: Model<Api>, usage: Usage): Bill {
	return { provider: model.provider, model: model.id, usage };
}

/** The statechart bounds retries, so the adapter makes none. */
export function sendTo(
	{ ctx }: Engine,
	model: Model<Api>,
	context: Context,
	options: SimpleStreamOptions,
): Promise<AssistantMessage> {
	return ctx.modelRegistry.streamSimple(model, context, { maxRetries: 0, ...options }).result();
}

/** A request with the session's own id and thinking level, on which a cache hit depends. */
export function sendAsSession(
	engine: Engine,
	{ model, provider, thinkingBudgets }: Profile,
	context: Context,
	options: SimpleStreamOptions,
): Promise<AssistantMessage> {
	const { sessionManager, thinkingLevel } = engine.ctx;
	const reasoning = thinkingLevel === "off" ? undefined : thinkingLevel;
	const session = { sessionId: sessionManager.getSessionId(), reasoning, thinkingBudgets };
	const messages = engine.pi.getSettings().images?.blockImages ? context.messages.map(withoutImages) : context.messages;
	return sendTo(engine, model, { ...context, messages }, { ...session, ...provider.sideOptions, ...options });
}

/** Pi puts one note in the place of each run of blocked images, but only in the session's own requests. */
function withoutImages(message: Message): Message {
	if ((message.role !== "user" && message.role !== "toolResult") || typeof message.content === "string") return message;
	const content = message.content.flatMap((block, index, blocks) => {
		if (block.type !== "image") return block;
		return blocks[index - 1]?.type === "image" ? [] : { type: "text" as const, text: BLOCKED_IMAGE };
	});
	return { ...message, content };
}

/** Tells the statechart that the cache is alive, if its clock says so. */
export function announceWarm(engine: Engine, profile: Profile): void {
	if (engine.cache.isAlive(profile))
		engine.send({ type: "warmed" }, { expiresAt: engine.cache.clock(profile)?.expiresAt });
}

/**
 * Restarts the cache's clock as a request on `sent` goes out. Call the result with its reply: one that never reached
 * the provider puts the clock back.
 */
export function touch(
	engine: Engine,
	profile: Profile,
	sent: Sent,
	kind: "refresh" | "summary",
): (reply: AssistantMessage) => void {
	const prefix = { ...sent };
	const startedAt = Date.now();
	sent.at = startedAt;
	announceWarm(engine, profile);
	return ({ usage }) => {
		if (promptTokens(usage) === 0 && sent.at === startedAt) sent.at = prefix.at;
		learnCache(engine, profile, { kind, prefix, startedAt, usage });
	};
}

export function sumUsage(usages: readonly Usage[]): Usage {
	const sum = (field: (usage: Usage) => number | undefined): number =>
		usages.reduce((total, usage) => total + (field(usage) ?? 0), 0);
	const parts = (of: (usage: Usage) => Usage | Usage["cost"]) => ({
		input: sum((usage) => of(usage).input),
		output: sum((usage) => of(usage).output),
		cacheRead: sum((usage) => of(usage).cacheRead),
		cacheWrite: sum((usage) => of(usage).cacheWrite),
	});
	return {
		...parts((usage) => usage),
		totalTokens: sum((usage) => usage.totalTokens),
		cost: { ...parts((usage) => usage.cost), total: sum((usage) => usage.cost.total) },
	};
}
