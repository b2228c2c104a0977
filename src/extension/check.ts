/** Runs one `/thermos check`. */
import { randomUUID } from "node:crypto";
import type { Finding } from "../check/findings.ts";
import { runProbes } from "../check/probes.ts";
import { amended, lastAmendments } from "../session/changes.ts";
import type { CheckPlan } from "../session/input.ts";
import { type Amendments, isOn } from "../session/state.ts";
import type { OpenSession } from "./open-session.ts";

export async function runCheck(
	open: OpenSession,
	{ profile, limits }: CheckPlan,
	signal: AbortSignal,
): Promise<Finding[]> {
	const { model, provider, tariff } = profile;
	const identity = await open.models.identityOf(profile);
	let amendments: Amendments = { ...lastAmendments(open.state, open.look(), undefined), replay: undefined };
	let spent = 0;
	return runProbes({
		id: randomUUID(),
		model,
		provider,
		tariff,
		limits,
		identity,
		shape: (payload) => amended(payload, provider, amendments),
		withdraw() {
			amendments = {};
		},
		async send(messages, options, expected) {
			const { reply, cost } = await open.side.send({
				kind: "check",
				profile,
				tariff,
				tier: "short",
				context: { messages },
				options,
				expected,
			});
			spent += cost;
			return reply;
		},
		spent: () => spent,
		signal,
		isOver: () => signal.aborted || !isOn(open.state),
	});
}
