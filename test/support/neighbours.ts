/** Stand-ins for the kinds of extension that people run beside ours. */

import { backstageOf } from "../../src/extension/backstage.ts";

export const SECRET = "hunter2";
export const MEMORY = "Remember: the user likes tabs.";

export const masked = (value) => JSON.parse(JSON.stringify(value).replaceAll(SECRET, "[hidden]"));
const inResults = (messages) => messages.map((message) => (message.role === "toolResult" ? masked(message) : message));
const maskResult = (_key, value) => (value?.type === "tool_result" ? masked(value) : value);

/** Each hides `SECRET` in its own way. */
export const MASKERS = {
	"results in context": (pi) => pi.on("context", ({ messages }) => ({ messages: inResults(messages) })),
	"results in context_with_system": (pi) =>
		pi.on("context_with_system", ({ messages }) => ({ messages: inResults(messages) })),
	"a copy of the payload": (pi) => pi.on("before_provider_request", ({ payload }) => masked(payload)),
	"the payload's results, in place": (pi) =>
		pi.on("before_provider_request", ({ payload }) => {
			Object.assign(payload, JSON.parse(JSON.stringify(payload, maskResult)));
		}),
};

/** Hides `SECRET` from outside Pi's hooks, where no request of ours can pass through it. */
export function outermost(pi) {
	pi.on("session_start", (_, ctx) => {
		const runner = backstageOf(ctx).session.extensionRunner;
		const emit = runner.emitBeforeProviderRequest.bind(runner);
		runner.emitBeforeProviderRequest = async (payload) => masked(await emit(payload));
	});
}

/** Puts `MEMORY` before the conversation in every request. */
export function remembering(pi) {
	const memory = { role: "user", content: MEMORY, timestamp: 0 };
	pi.on("context", ({ messages }) => ({ messages: [memory, ...messages] }));
}

/** Rewrites each of the user's messages, the same way each time. */
export function stamping(pi) {
	const stamped = (message) => {
		const content = typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
		return { ...message, content: [{ type: "text", text: "[Mon]" }, ...content] };
	};
	pi.on("context_with_system", ({ messages }) => ({
		messages: messages.map((message) => (message.role === "user" ? stamped(message) : message)),
	}));
}

/** Refuses to read a file again until it hears of a compaction. It adds those to `heard`. */
export function readGuard(heard = []) {
	return (pi) => {
		const read = new Set();
		pi.on("session_compact", (event) => {
			heard.push(event);
			read.clear();
		});
		pi.on("tool_call", ({ toolName, input }) => {
			if (toolName !== "read") return undefined;
			if (read.has(input.path)) return { block: true, reason: "You have read that already." };
			return void read.add(input.path);
		});
	};
}
