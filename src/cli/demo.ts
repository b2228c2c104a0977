/** `npm run demo`. */
import { join } from "node:path";
import { describeDemo, runDemo } from "../replay/demo.ts";
import { decisionLogIn, writeInspector } from "./inspect.ts";

console.log("Running a generated coding session with breaks through Pi, without and with pi-thermos...\n");
const demo = await runDemo();
const page = writeInspector(decisionLogIn(demo.agentDir), { out: join(demo.agentDir, "inspector.html") });
console.log(`${describeDemo(demo)}\n\nThe session with pi-thermos: ${demo.thermos.sessionFile}`);
console.log(`Open this page to step through its decisions: ${page}`);
