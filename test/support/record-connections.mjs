/** Preloaded into a Pi process: notes where each connection is meant to go, and lets only loopback through. */
import { appendFileSync } from "node:fs";
import { Socket } from "node:net";

const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
	const [first, second] = args.flat();
	const { host, port, path } = typeof first === "object" ? first : { port: first, host: second };
	appendFileSync(process.env.CONNECTIONS_FILE, `${path ?? `${host}:${port}`}\n`);
	if (host !== "127.0.0.1") throw new Error(`The test allows no connection to ${path ?? host}`);
	return connect.apply(this, args);
};
