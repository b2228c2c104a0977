/** How the model can get an original back, and how it is told. */
import type { ImageContent } from "@earendil-works/pi-ai";

export type Access = { via: "tool"; name: string } | { via: "files"; directory: string } | { via: "none" };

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

/** The way back to one original, for its placeholder. */
export function wayBack(access: Access, handle: string, text: string, images: readonly ImageContent[]): string {
	switch (access.via) {
		case "tool":
			return `${access.name} with this handle returns it exactly.`;
		case "files": {
			const names = [textFileName(handle), ...images.map((image, index) => imageFileName(handle, image, index))];
			if (!text.isWellFormed()) names.push(jsonFileName(handle));
			return `The original is in ${names.map((name) => `${access.directory}/${name}`).join(" and ")}`;
		}
		case "none":
			return "The file was unchanged when this was folded: read it again.";
	}
}

/** The way back to everything that a summary replaced, if there is one. */
export function waysBack(access: Access): string | undefined {
	switch (access.via) {
		case "tool":
			return `The ${access.name} tool returns any earlier output or message exactly, by [handle] or by grep. Use it rather than guess.`;
		case "files":
			return `Earlier outputs and messages are in ${access.directory}/${textFileName("<handle>")}. Read or search there rather than guess.`;
		case "none":
			return undefined;
	}
}
