/** Where our files are in Pi's agent folder. */
import { join } from "node:path";

const FOLDER = "thermos";

export const learnedDataIn = (agentDir: string): string => join(agentDir, FOLDER, "learned.json");

export const savingsIn = (agentDir: string): string => join(agentDir, FOLDER, "savings.json");

export const decisionLogIn = (agentDir: string): string => join(agentDir, FOLDER, "decisions.jsonl");

export const checkReportIn = (agentDir: string): string => join(agentDir, FOLDER, "check.json");

/** Where a full log goes. */
export const rotated = (log: string): string => `${log}.1`;

export const parkedIn = (agentDir: string): string => join(agentDir, FOLDER, "parked");
