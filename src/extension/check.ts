/** Runs one `/thermos check` under its grant. */
import { randomUUID } from "node:crypto";
import type { Finding } from "../check/findings.ts";
import { runProbes } from "../check/probes.ts";
import type { Rig } from "../check/trial.ts";
import type { CheckPlan } from "../engine/observation.ts";
import { isOn } from "../engine/scene.ts";
import { costOf, type Grant } from "../ledger/ledger.ts";
import { editorFor, identityOf } from "./payload.ts";
import type { Port } from "./port.ts";

export async function runCheck(port: Port, plan: CheckPlan, grant: Grant, signal: AbortSignal): Promise<Finding[]> {
	const { profile, limits } = plan;
	const { model, provider, tariff } = profile;
	const rig: Rig = {
		id: randomUUID(),
		model,
		provider,
		tariff,
		limits,
		identity: await identityOf(port, profile),
		shape: (await editorFor(port, profile, "short")).edit,
		send: (messages, options, expected) =>
			port.side
				.send(grant, { profile, context: { messages }, options, tier: "short", expected })
				.finally(() => port.take(() => ({ chores: [{ type: "book", grant }] }))),
		spent: () => costOf(grant),
		signal,
		isOver: () => signal.aborted || !isOn(port.scene()),
	};
	return runProbes(rig);
}
