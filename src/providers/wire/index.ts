// The registry of wire formats: one line for each.
export { anthropic } from "./anthropic.ts";
export { bedrock } from "./bedrock.ts";
export { chatCompletions } from "./chat-completions.ts";
export { gemini } from "./gemini.ts";
export { googleInteractions } from "./google-interactions.ts";
export { mistral } from "./mistral.ts";
export { piMessages } from "./pi-messages.ts";
export { responses } from "./responses.ts";
