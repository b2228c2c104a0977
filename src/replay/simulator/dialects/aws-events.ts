/** AWS's binary event stream. A message is two lengths, string headers and a JSON payload, with two checksums. */
import { crc32 } from "node:zlib";
import type { Json } from "../types.ts";

const STRING_HEADER = 7;
/** The lengths and the checksums. */
const FRAMING_BYTES = 16;

export function awsEvent(messageType: "event" | "exception", name: string, data: Json): Uint8Array {
	const headers = Buffer.concat([...header(":message-type", messageType), ...header(`:${messageType}-type`, name)]);
	const payload = Buffer.from(JSON.stringify(data));
	const prelude = withChecksum(uint(4, FRAMING_BYTES + headers.length + payload.length), uint(4, headers.length));
	return withChecksum(prelude, headers, payload);
}

function header(name: string, value: string): Buffer[] {
	return [uint(1, name.length), Buffer.from(name), uint(1, STRING_HEADER), uint(2, value.length), Buffer.from(value)];
}

function withChecksum(...parts: Buffer[]): Buffer {
	const bytes = Buffer.concat(parts);
	return Buffer.concat([bytes, uint(4, crc32(bytes))]);
}

function uint(bytes: number, value: number): Buffer {
	const buffer = Buffer.alloc(bytes);
	buffer.writeUIntBE(value, 0, bytes);
	return buffer;
}
