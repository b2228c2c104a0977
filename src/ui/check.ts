/** `/thermos check`: names its price, asks, and shows what it found. */
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import type { Finding, Outcome } from "../check/findings.ts";
import { reportOf } from "../check/report.ts";
import { oneLine } from "../context/text.ts";
import { checkEvent, observeCheck, planCheck } from "../engine/check.ts";
import type { CheckPlan } from "../engine/observation.ts";
import { hasModel, type Scene, stateFacts } from "../engine/scene.ts";
import { checkReportIn } from "../files/places.ts";
import { onCheck } from "../machine/index.ts";
import { safeError } from "../storage/decision-log.ts";
import { writePrivateFile } from "../storage/private-files.ts";
import type { Answer } from "./answer.ts";
import { checkRow, PROBE_NAMES } from "./check-row.ts";
import { amount, ECHO_CHARS } from "./format.ts";
import { notify } from "./notify.ts";
import { muted, type Panel, type Row, row, type Span, span } from "./panel.ts";
import type { Session } from "./session.ts";

const AGREED = "--yes";

const RESULTS: Record<Outcome["result"], Span> = {
	works: span("success", "works"),
	fails: span("error", "fails"),
	"not offered": muted("not offered"),
	untested: span("warning", "not tested"),
};

export async function check(session: Session, words: string): Promise<Answer> {
	const { ctx } = session;
	const scene = session.scene();
	if (words && words !== AGREED) {
		return `/thermos check has no "${oneLine(words, ECHO_CHARS)}". It takes only ${AGREED}, which skips the question.`;
	}
	if (!hasModel(scene)) return "Nothing to check: no model is selected.";
	const plan = planCheck(scene.profile);
	const obstacle = obstacleTo(scene, plan);
	if (obstacle) return obstacle;

	const { key, tariff } = plan.profile;
	const agreed = words === AGREED || (ctx.hasUI && (await ctx.ui.confirm(`Check ${key}?`, termsOf(plan))));
	const { checked } = session.take(observeCheck, plan, agreed);
	if (!agreed) return ctx.hasUI ? "Nothing was sent." : `${termsOf(plan)} To agree, run: /thermos check ${AGREED}`;
	// The session may have moved on while the question was open.
	if (!checked) return obstacleTo(session.scene(), plan);

	notify(ctx, `Checking ${key}, for at most ${amount(plan.limits.most, tariff.unit)}…`);
	const findings = await checked;
	return session.closed ? undefined : panelOf(session, plan, findings);
}

function obstacleTo(scene: Scene, plan: CheckPlan): string | undefined {
	const { outcome } = onCheck({ ...stateFacts(scene), ...checkEvent(scene, plan, true) });
	if (outcome === "probe") return undefined;
	if (outcome === "off")
		return `Nothing is spent while pi-thermos is ${scene.state.others.length > 0 ? "paused" : "off"}.`;
	if (outcome === "busy") return "A reply or a summary is being written. Run /thermos check when that is done.";
	return scene.state.checking ? "A check is running already." : `${plan.profile.key} is out of quota. Check it later.`;
}

function termsOf({ profile: { tariff, currency }, limits }: CheckPlan): string {
	const price = `${currency === "time" ? "takes" : "costs"} at most ${amount(limits.most, tariff.unit)}`;
	const eviction =
		currency === "time" ? " That assumes the usual speed, and it may push your session out of the server's cache." : "";
	return `The check sends a few requests about a made-up conversation, and nothing of yours. It ${price}.${eviction} What fails is switched off for this model until a later check passes.`;
}

async function panelOf(session: Session, plan: CheckPlan, findings: Finding[]): Promise<Panel> {
	const { key, tariff } = plan.profile;
	const total = findings.reduce((sum, { cost }) => sum + cost, 0);
	const rows = findings.flatMap(({ probe, result, note, error, cost }): Row[] => [
		row("", [`${PROBE_NAMES[probe]}: `, RESULTS[result]], cost > 0 && muted(amount(cost, tariff.unit))),
		row("", muted(note), error && span("warning", safeError(error))),
	]);
	const checked = session.scene().host.usableProfile(key);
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
