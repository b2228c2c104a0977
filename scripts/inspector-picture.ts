/** `npm run picture`: retakes docs/inspector.png from the demo's session. Needs `chromium` on PATH. */
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { runDemo } from "../bench/demo/bills.ts";
import { writeInspector } from "../src/cli/inspect.ts";
import { decisionLogIn } from "../src/files/places.ts";
import { ROOT } from "./project.ts";

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const { agentDir } = await runDemo();
const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
try {
	const file = writeInspector(decisionLogIn(agentDir), { out: join(agentDir, "inspector.html") });
	const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, locale: "en-US", timezoneId: "UTC" });
	await page.goto(pathToFileURL(file).href);
	await page.screenshot({ path: join(ROOT, "docs/inspector.png") });
} finally {
	await browser.close();
	rmSync(agentDir, { recursive: true });
}
