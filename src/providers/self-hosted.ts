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
/** Nobody has these weights, so until its replies say otherwise, a server that offers one is a gateway. */
const HOSTED_ONLY = /claude|gpt-\d|gemini|grok/i;
/** Ollama passes these on to its own cloud. */
const CLOUD_MODEL = /[:-]cloud$/;

/** What one reply of a self-hosted server says about it. */
export interface ServerReport {
	speeds: Speeds;
	/** It unloads an idle model. */
	unloads?: true;
}

export function isPrivate(url: string): boolean {
	const host = URL.parse(url)?.hostname.replace(/^\[|\]$/g, "");
	if (!host) return false;
	// A URL has colons only in an IPv6 address, and Node's own test for one takes milliseconds to compile.
	if (host.includes(":")) return PRIVATE.check(host, "ipv6");
	return isIPv4(host) ? PRIVATE.check(host, "ipv4") : PRIVATE_NAME.test(host);
}

/** What a model's entry suggests, before any reply. `isKnown` says that Pi has its provider at a public address. */
export function priorsOf(model: Model<Api>, isKnown: boolean): { selfHosted: boolean; hidesCache: boolean } {
	const mayBeOwn =
		isPrivate(model.baseUrl) &&
		!isKnown &&
		!model.promptCache &&
		!HOSTED_ONLY.test(model.id) &&
		!CLOUD_MODEL.test(model.id);
	return { selfHosted: mayBeOwn && model.cost.input <= 0, hidesCache: mayBeOwn };
}

/** A public service that charges for llama.cpp's work sends its timings too. */
export function mayBeSelfHosted(model: Model<Api>): boolean {
	return !CLOUD_MODEL.test(model.id) && (isPrivate(model.baseUrl) || model.cost.input <= 0);
}

/** llama.cpp ends a reply with its timings, and Ollama signs each piece. */
export function serverReportIn(event: unknown): ServerReport | undefined {
	const { timings, system_fingerprint } = Object(event);
	if (typeof timings?.prompt_ms !== "number")
		return system_fingerprint === "fp_ollama" ? { speeds: {}, unloads: true } : undefined;
	const inputSeconds = secondsEach(timings.prompt_ms, timings.prompt_n);
	return { speeds: { inputSeconds, outputSeconds: secondsEach(timings.predicted_ms, timings.predicted_n) } };
}

/** Over fewer tokens, the fixed cost of a request would pass for slowness. */
const TELLING_TOKENS = 32;

function secondsEach(ms: number, tokens: number): number | undefined {
	return tokens >= TELLING_TOKENS ? ms / 1000 / tokens : undefined;
}
