/** Scratch agent folders: Pi's settings, models and dummy keys, apart from the user's own. */
import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";

export interface AgentDirOptions {
	/** `provider/id` in Pi's catalog or in `models`. */
	model: string;
	/** The content of settings.json. */
	settings?: Record<string, unknown>;
	/** The content of models.json. */
	models?: { providers: Record<string, Record<string, unknown>> };
	/** A folder to reuse. Its files are rewritten only for the options that are given. */
	agentDir?: string;
	/** Where the model's provider is served, for running the `pi` executable against a listening simulator. */
	baseUrl?: string;
}

export interface AgentDir {
	path: string;
	/** What Pi needs in its environment to use this folder and stay off the network. */
	env: Record<string, string>;
}

const DUMMY_KEY = { type: "api_key", key: "sk-simulated" };
/** Pi reads the account out of a Codex token, so this one has the form of a JWT. */
const CODEX_CLAIMS = { "https://api.openai.com/auth": { chatgpt_account_id: "simulated" } };
const DUMMY_CODEX_LOGIN = {
	type: "oauth",
	access: `header.${btoa(JSON.stringify(CODEX_CLAIMS))}.signature`,
	refresh: "simulated",
	expires: Date.UTC(2100, 0),
	accountId: "simulated",
};

/** The AWS SDK is to speak HTTP/1.1, and to look for no credentials. */
export const SIMULATED_AWS = {
	AWS_BEDROCK_SKIP_AUTH: "1",
	AWS_BEDROCK_FORCE_HTTP1: "1",
	AWS_EC2_METADATA_DISABLED: "true",
	AWS_CONFIG_FILE: devNull,
	AWS_SHARED_CREDENTIALS_FILE: devNull,
	AWS_REGION: "us-east-1",
};

export function splitModelName(name: string): { provider: string; id: string } {
	const [, provider, id] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
	if (!provider || !id) throw new Error(`Expected a model as provider/id, got "${name}"`);
	return { provider, id };
}

export function writeAgentDir(options: AgentDirOptions): AgentDir {
	const path = options.agentDir ?? mkdtempSync(join(tmpdir(), "pi-thermos-"));
	mkdirSync(path, { recursive: true });
	const write = (name: string, content: unknown, given: boolean): void => {
		const file = join(path, name);
		if (given || !existsSync(file)) writeFileSync(file, `${JSON.stringify(content, null, "\t")}\n`);
	};

	const { provider, id } = splitModelName(options.model);
	const providers = { ...options.models?.providers };
	if (options.baseUrl) providers[provider] = { ...providers[provider], baseUrl: options.baseUrl };
	const keys = ["anthropic", "openai", provider, ...Object.keys(providers)].map((name) => [name, DUMMY_KEY]);
	// Codex would otherwise open a WebSocket, which goes past `fetch`.
	const settings = { defaultProvider: provider, defaultModel: id, ...options.settings, transport: "sse" };

	write("auth.json", { ...Object.fromEntries(keys), "openai-codex": DUMMY_CODEX_LOGIN }, false);
	write("models.json", { providers }, Object.keys(providers).length > 0);
	write("settings.json", settings, options.settings !== undefined);
	return { path, env: { PI_CODING_AGENT_DIR: path, PI_OFFLINE: "1", ...SIMULATED_AWS } };
}
