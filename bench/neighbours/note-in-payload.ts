/** Another extension, which ends each of Anthropic's payloads with a note, and moves the last cache marker onto it. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

interface Message {
	role: string;
	content: string | Record<string, unknown>[];
}

function unmarked({ content, ...message }: Message): Message {
	return {
		...message,
		content: Array.isArray(content) ? content.map(({ cache_control, ...block }) => block) : content,
	};
}

export default function remind(pi: ExtensionAPI): void {
	pi.on("before_provider_request", (event) => {
		const payload = event.payload as { messages: Message[] };
		const note = {
			type: "text",
			text: `The time is ${new Date().toISOString()}.`,
			cache_control: { type: "ephemeral" },
		};
		return { ...payload, messages: [...payload.messages.map(unmarked), { role: "user", content: [note] }] };
	});
}
