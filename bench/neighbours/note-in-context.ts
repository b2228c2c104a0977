/** Another extension, which ends each request with a note that it never stores. */
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default function remind(pi: ExtensionAPI): void {
	pi.on("context", ({ messages }) => {
		const content = `The time is ${new Date().toISOString()}. Keep your to-do list up to date.`;
		return { messages: [...messages, { role: "user", content, timestamp: Date.now() }] };
	});
}
