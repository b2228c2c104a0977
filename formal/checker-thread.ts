/** Runs tla-checker on a thread of its own, since it takes about as long as all the other checks together. */
import { parentPort, workerData } from "node:worker_threads";
import { runChecker } from "./checker.ts";

parentPort?.postMessage(runChecker(workerData));
