/** Bugs that the checks must catch, under the name of the check that must catch each one. */

export interface Bug {
	name: string;
	/** `model` is Thermos.tla and `decisions` is Decisions.tla. Any other name is a file of src/machine. */
	file: "model" | "decisions" | `${string}.ts`;
	/** Must occur exactly once. */
	find: string;
	replace: string;
}

const bugIn =
	(file: Bug["file"]) =>
	(name: string, find: string, replace: string): Bug => ({ name, file, find, replace });

const model = bugIn("model");
const table = bugIn("decisions");

export const BUGS: Record<string, Bug[]> = {
	TypeOK: [
		model("a fallback whose reason is `ready`", 'IF move = "expired" THEN "cache_expired" ELSE e.path', "e.path"),
	],
	PiCompactsOnlyThroughFallback: [
		table("we stand aside while on", '(f.running = TRUE) THEN "decline"', '(f.running = TRUE) THEN "stand_aside"'),
		model("a fallback without a reason", "reason' = why", `reason' = "none"`),
	],
	OneAnswerEach: [model("a replaced request is forgotten", 'earlier == Settle("decline")', "earlier == <<>>")],
	CachedOnlyWhenProvenAndWarm: [
		table(
			"a proven request goes to a cold cache",
			' /\\ (f.cache \\in {"warm", "cooling"}) THEN "send"',
			' THEN "send"',
		),
		table("a refresh needs no proof", '(f.wish = "refresh") /\\ (f.ready = TRUE)', '(f.wish = "refresh")'),
	],
	ReadyMeansNoObstacle: [table("a model switch is no obstacle", "(f.sameModel = FALSE)", "FALSE")],
	NothingStaleIsCommitted: [
		model(
			"a held summary outlives a tree jump",
			"IF work \\notin (Revocable \\cup Committing)",
			"IF work \\notin Compacting",
		),
		model("a late result is taken", "IF e.current /\\ (work \\in Compacting)", "IF work \\in Compacting"),
	],
	ChangeVoidsTheCache: [
		model("the cache outlives a compaction", 'IF e.landed THEN "cold" ELSE cache', "cache"),
		model("the cache outlives a fold", `(IF move = "rewrite" THEN "cold" ELSE cache) /\\ fresh'`, "cache /\\ fresh'"),
	],
	OneJobAtATime: [
		model("the old job runs on", 'before \\o Abandon("superseded")', "before"),
		model(
			"the new job is cancelled instead of the old",
			'Abandon("superseded") \\o DoWith("summarize", source)',
			'DoWith("summarize", source) \\o Abandon("superseded")',
		),
	],
	OwnWorkNeverFallsBack: [
		model("every failure falls back", "IF asked\n    THEN FallBack", "IF TRUE\n    THEN FallBack"),
	],
	CommitsOnlyAtBoundaries: [
		table(
			"a fold comes between a call and its result",
			'(f.turnOpen = TRUE) THEN "busy"  \\* the model is working\n    ELSE IF (f.asked',
			'FALSE THEN "busy"\n    ELSE IF (f.asked',
		),
		table("Pi is answered during a turn", ' /\\ (f.turnOpen = FALSE) THEN "answer"', ' THEN "answer"'),
	],
	CheckpointOnlyBesideSummary: [
		model(
			"a checkpoint is kept although its summary failed",
			'IF move = "hold"',
			'IF (move = "hold") \\/ (work = "compacting.native")',
		),
	],
	CheckpointOnlyToItsIdentity: [
		table("a foreign checkpoint is replayed", '(f.found = "own")', '(f.found \\in {"own", "foreign"})'),
	],
	RewritesDoNoHarm: [
		table("a pin is ignored", '{"pinned", "no_way_back"', '{"no_way_back"'),
		table("folds need no way back", '"no_way_back", "too_large"}) THEN', '"too_large"}) THEN'),
		table("an undo overflows the window", ', "too_large"}) THEN', "}) THEN"),
	],
	RestoringEndsWork: [model("a job outlives an undo", "IF restores /\\ (work \\notin Off)", "IF FALSE")],
	OffMeansOff: [
		table("the cache is refreshed while off", '{"fallback", "off"}) THEN "lapse"', '{"fallback"}) THEN "lapse"'),
		table("outputs are folded while off", '{"fold", "summary", "supplement"}) THEN', '{"summary", "supplement"}) THEN'),
	],
	OffUntilSwitchedOn: [
		model("a stored summary switches us on", 'Quiet /\\ work = "idle"', 'Quiet /\\ work \\in (Off \\cup {"idle"})'),
	],
	SpendingIsBounded: [
		table("a break has no budget", '(f.affordable = FALSE) THEN "lapse"', 'FALSE THEN "lapse"'),
		table("summaries need no grant", '(f.affordable = FALSE) THEN "rest"', 'FALSE THEN "rest"'),
		table("summaries need no leave", '(f.permitted = FALSE) THEN "rest"', 'FALSE THEN "rest"'),
		table("the long cache needs no leave", '(f.permitted = FALSE) THEN "leave"', 'FALSE THEN "leave"'),
	],
	HandsOff: [
		table("a break's charges go to the session", '(f.attended = TRUE) THEN "session"', 'TRUE THEN "session"'),
		table("the clock folds outputs", '(f.running = FALSE) /\\ (f.why = "pays")', "FALSE"),
	],
	NoMeansNo: [
		table("a veto is ignored", "(f.vetoed = TRUE)", "FALSE"),
		table("a summary lands after it was switched off", '(f.permitted = FALSE) THEN "hold"', 'FALSE THEN "hold"'),
		table("nobody is asked", 'THEN "ask"', 'THEN "rewrite"'),
	],
	WhatWeAddWeTakeBack: [
		model("a request is sent again as it was", 'Do("withdraw") \\o Do("resend")', 'Do("resend")'),
		table("a refused change is made again", "(f.refusedBefore = TRUE)", "FALSE"),
		table("a change breaks the provider's rules", "(f.lawful = FALSE)", "FALSE"),
	],
	EveryRewriteIsPaidWork: [table("a fold needs no grant", '(f.affordable = FALSE) /\\ (f.why = "pays")', "FALSE")],
	CheckGoesAlone: [
		table(
			"a check runs beside a job",
			'{"compacting", "committing", "fallback"}) THEN "busy"',
			'{"fallback"}) THEN "busy"',
		),
	],
	GrantsStayWithinLimits: [table("a full server is no limit", "(f.crowded = TRUE)", "FALSE")],
	NeverFarBehindPi: [table("losses have no limit", "(f.withinAllowance = FALSE)", "FALSE")],
	OverruledIsReported: [model("the user is not told", 'Stay(Do("report"))', "Stay(<<>>)")],
	SentOnlyUnderAGrant: [model("a cancelled job may still send", "IF e.current /\\ proving", "IF e.current")],
	ClosingChargesEveryJob: [
		model("a job cut off by exit is not charged", 'Settle("decline") \\o Do("cutOff")', 'Settle("decline")'),
	],
	EntriesAreKeptOnce: [
		model(
			"a charge is parked and booked",
			'Do(IF place = "session" THEN "book" ELSE "park")',
			'When(place = "session", Do("book")) \\o Do("park")',
		),
	],
	WaitsOnlyForAJob: [
		model(
			"a request waits on after its summary",
			`waiting' = FALSE /\\ effects' = Release \\o Do("hold")`,
			`waiting' = waiting /\\ effects' = Do("hold")`,
		),
	],
	FinishedSummaryComesFirst: [
		table("a held summary is written again", '(f.usable = TRUE) THEN "rest"', 'FALSE THEN "rest"'),
	],
	UserRequestGoesAlone: [model("a job runs on beside the user", "IF e.serial /\\ (work", "IF FALSE /\\ (work")],
	FailuresStopOwnWork: [table("retries never end", '(f.tired = TRUE) THEN "rest"', 'FALSE THEN "rest"')],
	FailuresAreCounted: [
		model("a veto forgives failures", 'IF move = "veto" THEN MaxFailures', 'IF move = "veto" THEN 0'),
		model("a failure passes in silence", "Fail(e.outcome, <<>>)", 'Become("idle", <<>>) /\\ UNCHANGED failures'),
	],
	EveryRequestIsAnswered: [
		model("an answer put off is never given", '/\\ IF (work = "holding") /\\ asked', "/\\ IF FALSE"),
	],
	EveryJobEnds: [model("a busy session keeps a job from timing out", "SF_vars(JobEnds)", "WF_vars(JobEnds)")],
	UntouchedCacheGoesCold: [
		model("a late timer leaves the cache warm", 'Quiet /\\ cache # "cold"', 'Quiet /\\ cache = "cooling"'),
	],

	lint: [
		model("an implication loses its brackets", "Commits => (fresh /\\ (jobs = 0))", "Commits => fresh /\\ (jobs = 0)"),
	],
	reachability: [table("a fallback reason is never given", "(f.same = FALSE) THEN", "FALSE THEN")],
	"decisions agree": [bugIn("decisions.generated.ts")("a table is edited by hand", "if (facts.covered)", "if (false)")],
	conformance: [
		bugIn("parts.ts")("a late result is taken", "event.job === context.job", "event.job <= context.job"),
		bugIn("moves.ts")("a job is not cancelled", 'return [{ type: "cancel", reason }]', "return []"),
		bugIn("machine.ts")("a cold cache can cool", 'cache: "cold" }) }', 'cache: "cold" }), on: { cool: "cooling" } }'),
		bugIn("machine.ts")(
			"two effects change places",
			'abandon("gave_way"), ...openTurn',
			'...openTurn, abandon("gave_way")',
		),
	],
};
