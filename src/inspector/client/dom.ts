/** Builds the page's elements. A string only ever becomes text. */

export type Child = Node | string | false | undefined;

/** Control characters, and those that turn the direction of text, are spelled out so that they can be seen. */
export function visible(text: string): string {
	const spell = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
	return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, spell);
}

export function fill(parent: Element, ...children: Child[]): void {
	parent.replaceChildren(...children.flatMap((child) => (typeof child === "string" ? visible(child) : child || [])));
}

export function element(tag: keyof HTMLElementTagNameMap, className: string, ...children: Child[]): HTMLElement {
	const made = Object.assign(document.createElement(tag), { className });
	fill(made, ...children);
	return made;
}

export function shape(tag: string, attributes: Record<string, string | number>, ...children: Child[]): SVGElement {
	const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
	for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
	fill(made, ...children);
	return made;
}

export function find<Found extends Element = HTMLElement>(selector: string): Found {
	const found = document.querySelector<Found>(selector);
	if (!found) throw new Error(`The page has no ${selector}`);
	return found;
}
