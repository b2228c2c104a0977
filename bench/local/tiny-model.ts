/** The smallest model that llama.cpp will serve, as a GGUF file: a real tokenizer and template, and random weights. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Filler } from "../../src/replay/filler.ts";
import { seededRandom } from "../generate.ts";

/** A row of this many floats is 32 bytes, GGUF's alignment, so no tensor needs padding. */
const WIDTH = 8;
const ALIGNMENT = 32;
const MAX_WINDOW = 131_072;
const TOKEN_TYPE = { normal: 1, unknown: 2, control: 3, userDefined: 4, byte: 6 };
const VALUE_TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 };

const bytes = (array: Uint32Array | Float32Array | BigUint64Array): Buffer => Buffer.from(array.buffer);
const uint32 = (value: number): Buffer => bytes(Uint32Array.of(value));
const uint64 = (value: number): Buffer => bytes(BigUint64Array.of(BigInt(value)));
const string = (text: string): Buffer => Buffer.concat([uint64(Buffer.byteLength(text)), Buffer.from(text)]);

function field(key: string, type: keyof typeof VALUE_TYPE, value: Buffer | Buffer[]): Buffer {
	const list = Array.isArray(value) ? [uint32(VALUE_TYPE.array)] : [];
	const content = Array.isArray(value) ? [uint64(value.length), ...value] : [value];
	return Buffer.concat([string(key), ...list, uint32(VALUE_TYPE[type]), ...content]);
}

/** Knows the words of the made-up text, so that a token holds about as many characters as a real one. */
function vocabulary(): [token: string, type: number][] {
	const words = new Filler().prose(1000).match(/ [a-z]+/g) ?? [];
	// The tokenizer joins two pieces at a time, so it reaches a word only through its prefixes.
	const prefixes = words.flatMap((word) => [...word].map((_, last) => `▁${word.slice(1, last + 1)}`));
	const characters = Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index));
	const letters = characters.filter((character) => /[a-z]/.test(character));
	const pairs = letters.flatMap((first) => letters.map((second) => first + second));
	const codes = Array.from({ length: 256 }, (_, code) => `<0x${code.toString(16).padStart(2, "0").toUpperCase()}>`);
	const typed = (type: number, tokens: string[]) =>
		[...new Set(tokens)].map((token): [string, number] => [token, type]);
	return [
		// llama.cpp takes the first three for unknown, start and end.
		...typed(TOKEN_TYPE.unknown, ["<unk>"]),
		...typed(TOKEN_TYPE.control, ["<s>", "<|im_end|>", "<|im_start|>"]),
		...typed(TOKEN_TYPE.userDefined, ["<think>", "</think>", "<call>", "</call>"]),
		...typed(TOKEN_TYPE.byte, codes),
		...typed(TOKEN_TYPE.normal, [...characters, ...pairs, ...prefixes]),
	];
}

function metadata(tokens: [string, number][]): Buffer[] {
	const sizes = { context_length: MAX_WINDOW, embedding_length: WIDTH, feed_forward_length: WIDTH, block_count: 1 };
	const scores = tokens.map(([token]) => bytes(Float32Array.of(token.startsWith("▁") ? token.length : 0)));
	return [
		field("general.architecture", "string", string("llama")),
		...Object.entries(sizes).map(([name, size]) => field(`llama.${name}`, "uint32", uint32(size))),
		field("llama.attention.head_count", "uint32", uint32(1)),
		field("llama.attention.layer_norm_rms_epsilon", "float32", bytes(Float32Array.of(1e-5))),
		field("tokenizer.ggml.model", "string", string("llama")),
		field(
			"tokenizer.ggml.tokens",
			"string",
			tokens.map(([token]) => string(token)),
		),
		field(
			"tokenizer.ggml.token_type",
			"int32",
			tokens.map(([, type]) => uint32(type)),
		),
		field("tokenizer.ggml.scores", "float32", scores),
		field("tokenizer.ggml.add_bos_token", "bool", Buffer.of(0)),
		field("tokenizer.ggml.add_space_prefix", "bool", Buffer.of(0)),
		field(
			"tokenizer.chat_template",
			"string",
			string(readFileSync(join(import.meta.dirname, "template.jinja"), "utf8")),
		),
	];
}

export function tinyModel(): Buffer {
	const tokens = vocabulary();
	const fields = metadata(tokens);
	const matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
	const rowsByName = new Map([
		["token_embd", tokens.length],
		...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => [name, 1] as const),
		...matrices.map((name) => [`blk.0.${name}`, WIDTH] as const),
	]);
	let floats = 0;
	const tensors = [...rowsByName].flatMap(([name, rows]) => {
		const offset = floats * Float32Array.BYTES_PER_ELEMENT;
		floats += rows * WIDTH;
		// Two dimensions, then the type 0 for 32-bit floats.
		return [string(`${name}.weight`), uint32(2), uint64(WIDTH), uint64(rows), uint32(0), uint64(offset)];
	});
	const counts = [uint32(3), uint64(rowsByName.size), uint64(fields.length)];
	const header = Buffer.concat([Buffer.from("GGUF"), ...counts, ...fields, ...tensors]);
	const random = seededRandom(1);
	const weights = Float32Array.from({ length: floats }, () => (random() - 0.5) / 10);
	return Buffer.concat([Buffer.concat([header], Math.ceil(header.length / ALIGNMENT) * ALIGNMENT), bytes(weights)]);
}
