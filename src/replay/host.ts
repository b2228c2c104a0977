/**
 * The real Pi in this process, with a simulator in place of the network.
 * It takes over `fetch`, the HTTP agents and some environment variables until `close()`, so run one at a time.
 */
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { ThinkingLevel } from "@earendil-works/pi-agent-core";
import {
	type AgentSession,
	type AgentSessionRuntime,
	type CreateAgentSessionRuntimeFactory,
	createAgentSessionFromServices,
	createAgentSessionRuntime,
	createAgentSessionServices,
	type Extension,
	type ExtensionContext,
	type ExtensionError,
	type ExtensionFactory,
	type ExtensionUIContext,
	initTheme,
	SessionManager,
	type ToolDefinition,
} from "@earendil-works/pi-coding-agent";
import { type AgentDirOptions, splitModelName, writeAgentDir } from "./agent-dir.ts";
import { takeOverAgents } from "./simulator/index.ts";

export type Mode = ExtensionContext["mode"];

export interface PiOptions extends Omit<AgentDirOptions, "baseUrl"> {
	simulator: { fetch: typeof fetch };
	/** Paths go through Pi's loader. Handlers run in this order, after those of extensions in the agent folder. */
	extensions?: (string | ExtensionFactory)[];
	/** Default: medium. */
	thinking?: ThinkingLevel;
	/** Default: tui. Only tui and rpc have a UI. */
	mode?: Mode;
	/** Custom tools. One with the name of a built-in tool replaces it. */
	tools?: ToolDefinition[];
	/** Pi's `--tools`. */
	allowedTools?: string[];
	/** Pi's `--system-prompt`. */
	systemPrompt?: string;
	/** A session file to resume. Pi appends to it. */
	sessionFile?: string;
	/** Whether a new session is written to the agent folder. Default: it stays in memory. */
	persist?: boolean;
	cwd?: string;
	/** Environment variables to set, or with `undefined` to remove, until `close()`. */
	env?: Record<string, string | undefined>;
	/** Replaces parts of the recording UI, for example to answer a dialog. */
	ui?: Partial<ExtensionUIContext>;
}

export interface PiHost {
	/** The current session: another object after `runtime.newSession()`, `fork()` or `switchSession()`. */
	readonly session: AgentSession;
	readonly runtime: AgentSessionRuntime;
	readonly agentDir: string;
	readonly cwd: string;
	/** What extensions' handlers threw. Pi reports it nowhere else. */
	readonly errors: ExtensionError[];
	readonly notifications: { message: string; type: "info" | "warning" | "error" }[];
	/** The footer's present texts, by key. */
	readonly status: Map<string, string>;
	/** Emits `session_shutdown`, restores the globals, and removes the agent folder unless the caller gave it. */
	close(): Promise<void>;
}

/** A proxy would lead past the simulator, and with a project Vertex would look for Google's credentials. */
const NO_WAY_OUT = { NO_PROXY: "*", no_proxy: "*", GOOGLE_CLOUD_PROJECT: undefined, GCLOUD_PROJECT: undefined };

function setEnv(values: Record<string, string | undefined>): void {
	for (const [name, value] of Object.entries(values)) {
		if (value === undefined) delete process.env[name];
		else process.env[name] = value;
	}
}

/** Returns the function that puts everything back. */
function takeOverGlobals(simulated: typeof fetch, env: Record<string, string | undefined>): () => void {
	const realFetch = globalThis.fetch;
	const realEnv = Object.fromEntries(Object.keys(env).map((name) => [name, process.env[name]]));
	globalThis.fetch = simulated;
	const restoreAgents = takeOverAgents(simulated);
	setEnv(env);
	return () => {
		globalThis.fetch = realFetch;
		restoreAgents();
		setEnv(realEnv);
	};
}

/** Pi puts every path before every factory, and calls the factories `<inline:1>` and so on. */
function inOrderOf(given: (string | ExtensionFactory)[], loaded: Extension[]): Extension[] {
	let factories = 0;
	const paths = given.map((extension) => (typeof extension === "string" ? extension : `<inline:${++factories}>`));
	return loaded.toSorted((a, b) => paths.indexOf(a.path) - paths.indexOf(b.path));
}

function runtimeFactory(options: PiOptions): CreateAgentSessionRuntimeFactory {
	const { provider, id } = splitModelName(options.model);
	const extensions = options.extensions ?? [];
	return async ({ cwd, agentDir, sessionManager, sessionStartEvent }) => {
		const services = await createAgentSessionServices({
			cwd,
			agentDir,
			resourceLoaderOptions: {
				additionalExtensionPaths: extensions.filter((extension) => typeof extension === "string"),
				extensionFactories: extensions.filter((extension) => typeof extension !== "string"),
				extensionsOverride: (loaded) => ({ ...loaded, extensions: inOrderOf(extensions, loaded.extensions) }),
				systemPrompt: options.systemPrompt,
				// These are also found outside the agent folder, and would make a run depend on the machine.
				noSkills: true,
				noContextFiles: true,
			},
		});
		const [failure] = services.resourceLoader.getExtensions().errors;
		if (failure) throw new Error(`${failure.path}: ${failure.error}`);
		const model = services.modelRuntime.getModel(provider, id);
		if (!model) throw new Error(`Pi knows no model ${options.model}`);
		const created = await createAgentSessionFromServices({
			services,
			sessionManager,
			sessionStartEvent,
			model,
			thinkingLevel: options.thinking ?? "medium",
			tools: options.allowedTools,
			customTools: options.tools,
		});
		return { ...created, services, diagnostics: services.diagnostics };
	};
}

function recordingUi(host: PiHost, overrides: PiOptions["ui"]): ExtensionUIContext {
	initTheme("dark");
	return {
		...host.session.extensionRunner.getUIContext(),
		notify: (message, type = "info") => host.notifications.push({ message, type }),
		setStatus: (key, text) => (text === undefined ? host.status.delete(key) : host.status.set(key, text)),
		...overrides,
	};
}

function bindExtensions(host: PiHost, options: PiOptions): Promise<void> {
	const { session, runtime } = host;
	const mode = options.mode ?? "tui";
	return session.bindExtensions({
		mode,
		uiContext: mode === "tui" || mode === "rpc" ? recordingUi(host, options.ui) : undefined,
		onError: (error) => host.errors.push(error),
		commandContextActions: {
			waitForIdle: () => session.waitForIdle(),
			newSession: (how) => runtime.newSession(how),
			fork: (entryId, how) => runtime.fork(entryId, how),
			navigateTree: (entryId, how) => session.navigateTree(entryId, how),
			switchSession: (path, how) => runtime.switchSession(path, how),
			reload: () => session.reload(),
		},
	});
}

function openSession(options: PiOptions, cwd: string): SessionManager {
	if (options.sessionFile) return SessionManager.open(options.sessionFile, undefined, cwd);
	return options.persist ? SessionManager.create(cwd) : SessionManager.inMemory(cwd);
}

export async function startPi(options: PiOptions): Promise<PiHost> {
	const { path: agentDir, env } = writeAgentDir(options);
	const restoreGlobals = takeOverGlobals(options.simulator.fetch, {
		...env,
		...NO_WAY_OUT,
		AWS_PROFILE: undefined,
		PI_CACHE_RETENTION: undefined,
		...options.env,
	});
	const cleanUp = (): void => {
		restoreGlobals();
		if (!options.agentDir) rmSync(agentDir, { recursive: true, force: true, maxRetries: 3 });
	};

	try {
		const cwd = options.cwd ?? join(agentDir, "project");
		mkdirSync(cwd, { recursive: true });
		const sessionManager = openSession(options, cwd);
		const runtime = await createAgentSessionRuntime(runtimeFactory(options), { cwd, agentDir, sessionManager });
		let closing: Promise<void> | undefined;
		const host: PiHost = {
			get session() {
				return runtime.session;
			},
			runtime,
			agentDir,
			cwd,
			errors: [],
			notifications: [],
			status: new Map(),
			close: () => {
				closing ??= runtime.dispose().finally(cleanUp);
				return closing;
			},
		};
		runtime.setRebindSession(() => bindExtensions(host, options));
		await bindExtensions(host, options);
		return host;
	} catch (error) {
		cleanUp();
		throw error;
	}
}
