// Servers that people run themselves, where a request costs waiting whatever prices models.json gives it.
import { BlockList, isIPv4 } from "node:net";
import type { Api, Model } from "@earendil-works/pi-ai";
import type { Speeds } from "../policy/index.ts";

const PRIVATE = new BlockList();
// The last is the shared range that Tailscale uses.
for (const range of ["0.0.0.0/8", "127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"]) {
	const [address = "", bits] = range.split("/");
	PRIVATE.addSubnet(address, Number(bits));
}
PRIVATE.addAddress("::1", "ipv6");
PRIVATE.addSubnet("fc00::", 7, "ipv6");

const PRIVATE_NAME = /^[^.:]+$|\.(localhost|local|lan|internal|home\.arpa|ts\.net)$/;
/** Nobody has these weights, so a server that offers one is a gateway. So is Ollama, for its cloud models. */
const HOSTED_ONLY = /claude|gpt-\d|gemini|grok|[:-]cloud$/i;

/** What one reply of a self-hosted server says about it. */
export interface ServerReport {
	speeds: Speeds;
}

export function isPrivate(url: string): boolean {
	const host = URL.parse(url)?.hostname.replace(/^\[|\]$/g, "");
	if (!host) return false;
	// A URL has colons only in an IPv6 address, and Node's own test for one takes milliseconds to compile.
	if (host.includes(":")) return PRIVATE.check(host, "ipv6");
	return isIPv4(host) ? PRIVATE.check(host, "ipv4") : PRIVATE_NAME.test(host);
}

/**
 * `reported` says that its replies have shown it to be one. `proxied` says that Pi knows the provider at a public
 * address, so that a private one is only a way there.
 */
export function isSelfHosted(model: Model<Api>, known: { reported: boolean; proxied: boolean }): boolean {
	if (HOSTED_ONLY.test(model.id)) return false;
	if (known.reported) return isPrivate(model.baseUrl) || model.cost.input <= 0;
	return isPrivate(model.baseUrl) && !known.proxied && model.api === "openai-completions";
}

/** llama.cpp ends a reply with its timings, and Ollama signs each piece. */
export function serverReportIn(event: unknown): ServerReport | undefined {
	const { timings, system_fingerprint } = Object(event);
	if (typeof timings?.prompt_ms !== "number") return system_fingerprint === "fp_ollama" ? { speeds: {} } : undefined;
	const inputSeconds = secondsEach(timings.prompt_ms, timings.prompt_n);
	return { speeds: { inputSeconds, outputSeconds: secondsEach(timings.predicted_ms, timings.predicted_n) } };
}

/** Over fewer tokens, the fixed cost of a request would pass for slowness. */
const TELLING_TOKENS = 32;

function secondsEach(ms: number, tokens: number): number | undefined {
	return tokens >= TELLING_TOKENS ? ms / 1000 / tokens : undefined;
}
