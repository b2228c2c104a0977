/** Names every prefix of a prompt by a hash, without hashing again what an earlier request already sent. */
import { hash } from "node:crypto";
import type { Item, Json, Switches } from "./types.ts";

/** One block of a prompt, as a dialect reads it. */
export interface Block extends Pick<Item, "role" | "kind" | "text" | "callId" | "name"> {
	images?: number;
	/** Content that arrived as JSON. It is compared as it is, and turned into text only when new. */
	json?: unknown;
	/** Whatever else makes two blocks differ, at no cost in tokens. */
	detail?: unknown;
	/** Of a thinking block. */
	signature?: string;
	/** The index of its message, or `HEAD`. This and the fields below are no part of its identity. */
	message: number;
	/** How the provider refers to a thinking block. */
	ref?: string;
	marker?: "short" | "long";
}

/** The place of tools and system text that are sent apart from the messages. */
export const HEAD = -1;

export interface Link {
	block: Block;
	/** The block's content as text. */
	text: string;
	/** Names the prefix that ends with this block. */
	hash: string;
	counted?: { under: Switches; tokens: number };
}

/** Room for several million-token prompts, so that a session and its side requests stay in memory. */
const GENERATION_CHARS = 24_000_000;
/** What a link weighs besides its text, so that empty blocks fill a generation too. */
const LINK_CHARS = 200;

export function digest(text: string): string {
	return hash("sha1", text, "base64url");
}

export class PrefixHasher {
	#young = new Map<string, Link[]>();
	#old = new Map<string, Link[]>();
	#chars = 0;

	extend(prefix: string, block: Block): Link {
		return find(this.#young.get(prefix), block) ?? this.#keep(prefix, block);
	}

	#keep(prefix: string, block: Block): Link {
		const link = find(this.#old.get(prefix), block) ?? createLink(prefix, block);
		this.#chars += link.text.length + LINK_CHARS;
		if (this.#chars > GENERATION_CHARS) {
			this.#old = this.#young;
			this.#young = new Map();
			this.#chars = 0;
		}
		this.#young.set(prefix, [link, ...(this.#young.get(prefix) ?? [])]);
		return link;
	}
}

function find(links: Link[] | undefined, block: Block): Link | undefined {
	return links?.find((link) => link.block === block || sameBlock(link.block, block));
}

function createLink(prefix: string, block: Block): Link {
	const { role, kind, callId, name, signature, detail, json } = block;
	const identity = JSON.stringify([prefix, role, kind, callId, name, signature, detail, json], sortKeys);
	return { block, text: json === undefined ? block.text : JSON.stringify(json), hash: digest(identity + block.text) };
}

function sortKeys(_key: string, value: unknown): unknown {
	if (!isObject(value) || Array.isArray(value)) return value;
	return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function sameBlock(a: Block, b: Block): boolean {
	return (
		a.role === b.role &&
		a.kind === b.kind &&
		a.callId === b.callId &&
		a.name === b.name &&
		a.signature === b.signature &&
		a.text === b.text &&
		sameJson(a.json, b.json) &&
		sameJson(a.detail, b.detail)
	);
}

/** Runs on every block of every request, where `util.isDeepStrictEqual` would cost more than parsing the body. */
function sameJson(a: unknown, b: unknown): boolean {
	if (a === b) return true;
	if (!isObject(a) || !isObject(b) || Array.isArray(a) !== Array.isArray(b)) return false;
	const keys = Object.keys(a);
	return keys.length === Object.keys(b).length && keys.every((key) => sameJson(a[key], b[key]));
}

export function isObject(value: unknown): value is Json {
	return typeof value === "object" && value !== null;
}
