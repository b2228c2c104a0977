/** `/thermos check`: names its price, asks, and shows what it found. */
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { Finding, Outcome } from "../check/findings.ts";
import { reportOf } from "../check/report.ts";
import { oneLine } from "../context/text.ts";
import { checkReportIn } from "../files/places.ts";
import { onCheck } from "../machine/index.ts";
import { checkEvent, planCheck } from "../session/check.ts";
import type { CheckPlan } from "../session/input.ts";
import type { Sight } from "../session/preview.ts";
import { stateFacts } from "../session/reduction.ts";
import { safeError } from "../storage/decision-log.ts";
import { writePrivateFile } from "../storage/private-files.ts";
import type { Answer } from "./answer.ts";
import { checkRow, PROBE_NAMES } from "./check-row.ts";
import { amount, ECHO_CHARS } from "./format.ts";
import { notify } from "./notify.ts";
import { muted, type Panel, type Row, row, type Span, span } from "./panel.ts";
import type { Session } from "./session.ts";
import { hasModel, switchOf } from "./words.ts";

const AGREED = "--yes";

const RESULTS: Record<Outcome["result"], Span> = {
	works: span("success", "works"),
	fails: span("error", "fails"),
	"not offered": muted("not offered"),
	untested: span("warning", "not tested"),
};

export async function check(session: Session, words: string): Promise<Answer> {
	const { ctx, open } = session;
	const sight = session.look();
	if (words && words !== AGREED) {
		return `/thermos check has no "${oneLine(words, ECHO_CHARS)}". It takes only ${AGREED}, which skips the question.`;
	}
	if (!hasModel(sight.world)) return "Nothing to check: no model is selected.";
	const plan = planCheck(sight.world.profile);
	const obstacle = obstacleTo(sight);
	if (obstacle) return obstacle;

	const { key, tariff } = plan.profile;
	const agreed = words === AGREED || (ctx.hasUI && (await ctx.ui.confirm(`Check ${key}?`, termsOf(plan))));
	if (open.closed) return undefined;
	// The session may have moved on while the question was open.
	const late = obstacleTo(session.look());
	open.dispatch({ type: "check", plan, permitted: agreed });
	if (!agreed) return ctx.hasUI ? "Nothing was sent." : `${termsOf(plan)} To agree, run: /thermos check ${AGREED}`;
	if (late) return late;

	notify(ctx, `Checking ${key}, for at most ${amount(plan.limits.most, tariff.unit)}…`);
	const findings = (await open.effects.checked) ?? [];
	return open.closed ? undefined : panelOf(session, plan, findings);
}

function obstacleTo({ state, world }: Sight): string | undefined {
	const { outcome } = onCheck({ ...stateFacts(state), ...checkEvent(state, world, true) });
	if (outcome === "probe") return undefined;
	if (outcome === "off") return `Nothing is spent while pi-thermos is ${switchOf(state)}.`;
	if (outcome === "busy") return "A reply or a summary is being written. Run /thermos check when that is done.";
	return state.checking ? "A check is running already." : `${world.profile.key} is out of quota. Check it later.`;
}

function termsOf({ profile: { tariff }, limits }: CheckPlan): string {
	const isLocal = tariff.unit === "seconds";
	const price = `${isLocal ? "takes" : "costs"} at most ${amount(limits.most, tariff.unit)}`;
	const eviction = isLocal
		? " That assumes the usual speed, and it may push your session out of the server's cache."
		: "";
	return `The check sends a few requests about a made-up conversation, and nothing of yours. It ${price}.${eviction} What fails is switched off for this model until a later check passes.`;
}

async function panelOf(session: Session, plan: CheckPlan, findings: Finding[]): Promise<Panel> {
	const { key, tariff } = plan.profile;
	const total = findings.reduce((sum, { cost }) => sum + cost, 0);
	const rows = findings.flatMap(({ probe, result, note, error, cost }): Row[] => [
		row("", [`${PROBE_NAMES[probe]}: `, RESULTS[result]], cost > 0 && muted(amount(cost, tariff.unit))),
		row("", muted(note), error && span("warning", safeError(error))),
	]);
	const checked = session.open.models.known(key);
	return {
		color: findings.some(({ result }) => result === "fails") ? "warning" : undefined,
		title: [`Check of ${key}`, amount(total, tariff.unit), muted(`at most ${amount(plan.limits.most, tariff.unit)}`)],
		rows: [...rows, ...(checked ? checkRow(checked) : []), await reportRow(plan, findings)],
	};
}

async function reportRow({ profile: { model, tariff } }: CheckPlan, findings: Finding[]): Promise<Row> {
	const path = checkReportIn(getAgentDir());
	try {
		const text = JSON.stringify(reportOf(model, tariff.unit, findings), null, "\t");
		await writePrivateFile(path, `${text}\n`);
		return row("Report", path, muted("for a bug report: it has no conversation text, key or address"));
	} catch (error) {
		return row("Report", span("warning", `could not be written: ${safeError(error)}`));
	}
}
