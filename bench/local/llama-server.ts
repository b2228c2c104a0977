/** Installs llama.cpp's server from conda-forge, and runs it on the loopback interface. */
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../../scripts/project.ts";
import { tinyModel } from "./tiny-model.ts";

const PACKAGE = "llama.cpp=9222=cpu*";
const PREFIX = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pi-thermos-llama", "env");
/** The quickest way to run a model this small, on one core. None of these changes what is cached. */
const QUICK = "--threads 1 --poll 0 --ubatch-size 128 --flash-attn on --cache-type-k f32 --cache-type-v f32".split(" ");
const START_MS = 120_000;

export function installedServer(): string {
	if (process.env.LLAMA_SERVER) return process.env.LLAMA_SERVER;
	const program = join(PREFIX, "bin", "llama-server");
	if (existsSync(program)) return program;
	console.error(`Installing ${PACKAGE} in ${PREFIX} with micromamba. LLAMA_SERVER may name your own instead.`);
	run("micromamba", ["create", "-y", "-q", "-p", PREFIX, "--override-channels", "-c", "conda-forge", PACKAGE]);
	return program;
}

async function freePort(): Promise<number> {
	const probe = createServer().listen(0, "127.0.0.1");
	await once(probe, "listening");
	const { port } = probe.address() as AddressInfo;
	await once(probe.close(), "close");
	return port;
}

export class LlamaServer {
	readonly url: string;
	readonly #process: ChildProcess;
	readonly #kill = (): void => void this.#process.kill("SIGKILL");
	#busy = 0;

	private constructor(url: string, child: ChildProcess) {
		this.url = url;
		this.#process = child;
		process.once("exit", this.#kill);
	}

	/** Leaves its model and log in `folder`. `given` is the port, if it is not to be any free one. */
	static async start(program: string, folder: string, flags: string[], given?: number): Promise<LlamaServer> {
		const [model, logFile] = [join(folder, "tiny.gguf"), join(folder, "server.log")];
		writeFileSync(model, tinyModel());
		const port = given ?? (await freePort());
		const log = openSync(logFile, "w");
		const place = ["--host", "127.0.0.1", "--port", String(port), "--offline", "--no-ui"];
		const child = spawn(program, ["--model", model, ...place, ...QUICK, ...flags], {
			env: { HOME: folder, OMP_NUM_THREADS: "1", MKL_NUM_THREADS: "1" },
			stdio: ["ignore", log, log],
		});
		await once(child, "spawn");
		const server = new LlamaServer(`http://127.0.0.1:${port}`, child);
		const deadline = performance.now() + START_MS;
		while (!(await server.ask("/health").catch(() => undefined))?.ok) {
			if (server.#hasEnded || performance.now() > deadline) {
				await server.stop();
				throw new Error(`llama-server did not start:\n${readFileSync(logFile, "utf8").slice(-2000)}`);
			}
			await sleep(100);
		}
		return server;
	}

	get #hasEnded(): boolean {
		return this.#process.exitCode !== null || this.#process.signalCode !== null;
	}

	/** The virtual clock waits for referenced child processes, so it stands still exactly while the server works. */
	async holdingClock<T>(work: () => Promise<T>): Promise<T> {
		this.#busy++;
		this.#process.ref();
		try {
			return await work();
		} finally {
			if (--this.#busy === 0) this.#process.unref();
		}
	}

	/** Resolves with the headers. It avoids `fetch`, which Pi's host and the virtual clock both take over. */
	async send(path: string, body?: unknown): Promise<IncomingMessage> {
		const outgoing = request(this.url + path, { method: body ? "POST" : "GET", agent: false });
		const [response] = await once(outgoing.end(JSON.stringify(body)), "response");
		return response;
	}

	ask(path: string, body?: unknown): Promise<Response> {
		return this.holdingClock(async () => {
			const response = await this.send(path, body);
			const headers = { "content-type": "application/json" };
			return new Response(await text(response), { status: response.statusCode, headers });
		});
	}

	tokenize(content: string): Promise<number[]> {
		return this.holdingClock(async () => {
			const response = await this.ask("/tokenize", { content, parse_special: true });
			return (await response.json()).tokens;
		});
	}

	async stop(): Promise<void> {
		process.off("exit", this.#kill);
		if (this.#hasEnded) return;
		this.#process.ref();
		this.#kill();
		await once(this.#process, "exit");
	}
}
