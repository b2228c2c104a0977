/** How the model can get an original back, and how it is told. */
import type { ImageContent } from "@earendil-works/pi-ai";

export type Access = ({ via: "tool"; name: string } | { via: "files"; directory: string } | { via: "none" }) & {
	/** The session has a file. */
	isSaved: boolean;
};

export function textFileName(handle: string): string {
	return `${handle}.txt`;
}

/** UTF-8 cannot hold an unpaired surrogate; JSON can. */
export function jsonFileName(handle: string): string {
	return `${handle}.json`;
}

export function imageFileName(handle: string, image: ImageContent, index: number): string {
	return `${handle}-${index + 1}.${/^image\/(\w+)$/.exec(image.mimeType)?.[1] ?? "img"}`;
}

/** A session's folder, however the home folder is spelled, and perhaps a handle's file in it. */
const MENTION = /pi-thermos[\\/]recall[\\/](\w[\w-]*)(?:[\\/](\w+(?:\.\d+)?)(?:-\d+)?\.[a-z]+)?/g;

/** The files that a call's arguments name. Without a handle, it names the whole folder. */
export function mentionsIn({ path, command }: Record<string, unknown>): { folder: string; handle?: string }[] {
	const text = [path, command].filter((value) => typeof value === "string").join(" ");
	const found = new Map(Array.from(text.matchAll(MENTION), (match) => [match[0], match]));
	return Array.from(found.values(), ([, folder = "", handle]) => ({ folder, handle }));
}

/** Pi's shell has the path in this variable. It outlasts the tool, and pi-thermos itself. */
const SESSION_FILE = "the session file, $PI_SESSION_FILE";

/** The way back to one original. `otherwise` is the one that needs neither the tool nor us, if there is any. */
export function wayBack(
	access: Access,
	original: { handle: string; text: string; images: readonly ImageContent[] },
	otherwise: "file" | "session" | "call",
): string {
	const { handle, text, images } = original;
	const other = { file: "read the file again", session: `see ${SESSION_FILE}`, call: "run it again if that is safe" }[
		otherwise
	];
	if (access.via !== "files") return `Use ${access.via === "tool" ? access.name : "recall"}, or else ${other}.`;
	const names = [textFileName(handle), ...images.map((image, index) => imageFileName(handle, image, index))];
	if (!text.isWellFormed()) names.push(jsonFileName(handle));
	return `Read ${names.map((name) => `${access.directory}/${name}`).join(" and ")}, or else ${other}.`;
}

/** The way back to everything that a summary replaced, if there is one. */
export function waysBack(access: Access): string | undefined {
	const otherwise = "Failing that, read or run it again.";
	switch (access.via) {
		case "tool":
			return `The ${access.name} tool returns earlier outputs, calls and messages, by [handle] or by grep. ${otherwise}`;
		case "files":
			return `Earlier outputs, calls and messages are in ${access.directory}/${textFileName("<handle>")}. ${otherwise}`;
		case "none":
			return undefined;
	}
}
