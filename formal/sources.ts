/** The model as text, which is the form in which a mutant changes it. */
import { readFileSync } from "node:fs";

export interface Sources {
	model: string;
	decisions: string;
	cfg: string;
}

export interface Config {
	specification: string;
	constants: Record<string, number>;
	invariants: string[];
	properties: string[];
}

export const OUT = new URL("../.out/formal/", import.meta.url);

export function readSources(): Sources {
	const read = (name: string): string => readFileSync(new URL(name, import.meta.url), "utf8");
	return { model: read("Thermos.tla"), decisions: read("Decisions.tla"), cfg: read("Thermos.cfg") };
}

/** Refuses any section that the checks would not honour, and a cfg that leaves the checker to guess its invariants. */
export function parseConfig(cfg: string): Config {
	const config: Config = { specification: "", constants: {}, invariants: [], properties: [] };
	for (const section of cfg
		.replace(/\\\*.*/g, "")
		.trim()
		.split(/^(?=[A-Z_]+\b)/m)) {
		const [keyword = "", ...words] = section.trim().split(/\s+/);
		const [, name, value] = /^(\w+) = (\d+)$/.exec(words.join(" ")) ?? [];
		if (keyword === "SPECIFICATION") config.specification = words.join(" ");
		else if (keyword === "CONSTANT" && name) config.constants[name] = Number(value);
		else if (keyword === "INVARIANTS") config.invariants.push(...words);
		else if (keyword === "PROPERTIES") config.properties.push(...words);
		else throw new Error(`The cfg has a section that is not supported: ${section.trim()}`);
	}
	if (!config.specification || config.invariants.length === 0) {
		throw new Error("The cfg must name a SPECIFICATION and list its INVARIANTS");
	}
	return config;
}
