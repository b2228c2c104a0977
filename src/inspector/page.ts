/** The inspector as one HTML file that loads nothing. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packageFile } from "../files/package.ts";
import type { PageData } from "./page-data.ts";

const STYLE_SHEETS = ["page", "statechart", "charts", "detail", "narrow"];

function asset(path: string): string {
	// A browser hashes inline text with LF line ends, whatever git checked out.
	return readFileSync(packageFile(path), "utf8").replaceAll("\r\n", "\n");
}

const allow = (inline: string): string => `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;

/** Each region's drawing gets a frame of its own, so that a narrow screen can show the state of both. */
function body(): string {
	const statechart = asset("docs/statechart.generated.svg");
	const drawingOf = (region: string): string =>
		new RegExp(`<svg aria-label="${region}".*?</svg>`, "s").exec(statechart)?.[0] ?? "";
	return asset("src/inspector/client/body.html").replace(/<!-- (\w+) -->/g, (_, region) => drawingOf(region));
}

export function renderPage(data: PageData): string {
	const script = asset("src/inspector/client.generated.js");
	const style = STYLE_SHEETS.map((name) => asset(`src/inspector/client/${name}.css`)).join("\n");
	const policy = [
		"default-src 'none'",
		`script-src ${allow(script)}`,
		`style-src ${allow(style)}`,
		`connect-src ${data.live ? "'self'" : "'none'"}`,
		"base-uri 'none'",
		"form-action 'none'",
		"require-trusted-types-for 'script'",
	];
	// Text from a session enters only here, as JSON that cannot close its element.
	const json = JSON.stringify(data).replaceAll("<", "\\u003c");
	return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>pi-thermos inspector</title>
<style>${style}</style>
${body()}
<script type="application/json" id="data">${json}</script>
<script>${script}</script>
</html>
`;
}
