/** `/thermos cache-flag`: Pi sends OpenAI's cache options to opencode-go only when models.json says that it may. */
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import type { Api, Model } from "@earendil-works/pi-ai";
import { type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { applyEdits, modify } from "jsonc-parser";
import { checkSyntax } from "../files/json.ts";
import { errorMessage, PRIVATE_FILE_MODE } from "../storage/private-files.ts";
import type { Said } from "./answer.ts";
import type { Session } from "./session.ts";

type Registry = ExtensionContext["modelRegistry"];

const PROVIDER = "opencode-go";
const FLAG = "supportsExplicitPromptCacheMode";
const BOM = "\uFEFF";
const NEW_FILE = '{\n  "providers": {}\n}\n';

export async function turnOnCacheFlag({ ctx, open }: Session, words: string): Promise<Said> {
	if (words && words !== "--yes") return { warning: "/thermos cache-flag takes only --yes." };
	const path = join(getAgentDir(), "models.json");
	const registry = ctx.modelRegistry;
	let ids: string[];
	try {
		ids = (await planFlags(path, registry)).ids;
		if (!registry.getAll().some((model) => model.provider === PROVIDER && registry.hasConfiguredAuth(model)))
			return `This is only for the provider ${PROVIDER}, for which Pi has no key. Nothing was changed.`;
		if (ids.length > 0 && !words) {
			const terms = `This adds ${FLAG} to ${ids.join(", ")} in ${path}, and keeps the rest of the file.`;
			if (!ctx.hasUI) return `${terms}\nNothing was changed. To do it: /thermos cache-flag --yes`;
			if (!(await ctx.ui.confirm("Change models.json?", terms))) return "Nothing was changed.";
		}
		// The file may have changed while the question was open.
		if (ids.length > 0) await (await planFlags(path, registry)).write();
	} catch (error) {
		return { warning: `${path} was left as it is: ${errorMessage(error)}` };
	}
	const saved =
		ids.length > 0
			? `Turned on the cache options for ${ids.join(", ")} on ${PROVIDER} in ${path}.`
			: `The cache options are already on for every ${PROVIDER} model that takes them.`;
	const { session } = open.backstage;
	const model = session.model?.provider === PROVIDER ? registry.find(PROVIDER, session.model.id) : undefined;
	if (!model || !hasFlag(model) || hasFlag(session.model)) return saved;

	// The session holds the model as it was, and selecting a model resets the thinking level.
	const level = session.thinkingLevel;
	await session.setModel(model);
	session.setThinkingLevel(level);
	return `${saved} This session now uses them.`;
}

function hasFlag(model: Model<Api> | undefined): boolean {
	return model?.compat !== undefined && FLAG in model.compat && model.compat[FLAG] === true;
}

/** The models that lack the flag though they have it on `openai`, and the way to give it to them. */
async function planFlags(path: string, registry: Registry): Promise<{ ids: string[]; write(): Promise<void> }> {
	const exists = fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
	const file = exists ? fs.realpathSync(path) : path;
	const text = exists
		? new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(fs.readFileSync(file))
		: NEW_FILE;
	const bom = text.startsWith(BOM) ? BOM : "";
	const json = text.slice(bom.length);
	checkSyntax(json, { relaxed: true });
	// The user may have edited the file since Pi read it.
	await reload(registry);
	const complaint = registry.getError();
	if (complaint?.includes(path)) throw new Error(complaint);

	const ids = registry
		.getAll()
		.filter((model) => model.provider === PROVIDER && model.api === "openai-responses" && !hasFlag(model))
		.map((model) => model.id)
		.filter((id) => hasFlag(registry.find("openai", id)));
	const mode = exists ? fs.statSync(file).mode : PRIVATE_FILE_MODE;
	const write = (): Promise<void> => {
		writeAtomically(file, bom + ids.reduce(withFlag, json), mode);
		return reload(registry);
	};
	return { ids, write };
}

async function reload(registry: Registry): Promise<void> {
	await registry.refresh({ providers: [PROVIDER], allowNetwork: false });
}

function withFlag(json: string, id: string): string {
	const indent = /^[ \t]+(?=")/m.exec(json)?.[0] ?? "  ";
	const edits = modify(json, ["providers", PROVIDER, "modelOverrides", id, "compat", FLAG], true, {
		formattingOptions: { insertSpaces: !indent.startsWith("\t"), tabSize: indent.length },
		// A key added last would come between the key before it and that key's comment.
		getInsertionIndex: () => 0,
	});
	return applyEdits(json, edits);
}

function writeAtomically(file: string, text: string, mode: number): void {
	const temporary = `${file}.${randomUUID()}.tmp`;
	try {
		fs.writeFileSync(temporary, text, { mode: PRIVATE_FILE_MODE, flush: true });
		fs.chmodSync(temporary, mode);
		fs.renameSync(temporary, file);
	} finally {
		fs.rmSync(temporary, { force: true });
	}
}
