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
		table("we stand aside while on", 'THEN "decline"', 'THEN "stand_aside"'),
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
		model("a held summary outlives a tree jump", "IF work \\notin Revocable", "IF work \\notin Compacting"),
		model("a late result is taken", "IF e.current /\\ (work \\in Compacting)", "IF work \\in Compacting"),
	],
	ChangeVoidsCacheAndFolds: [
		model("folds outlive a compaction", "folding' = (folding /\\ ~e.landed)", "folding' = folding"),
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
	FoldsCanBeRecalled: [table("folds need no way back", " /\\ (f.wayBack = TRUE)", "")],
	OnlyStagedFoldsAreStored: [
		model("refused folds are stored", `folding' = (move = "fold")`, `folding' = (e.move = "fold")`),
	],
	OffMeansOff: [
		table("the cache is refreshed while off", '{"fallback", "off"}) THEN "lapse"', '{"fallback"}) THEN "lapse"'),
	],
	OffUntilSwitchedOn: [
		model("a stored summary switches us on", 'Quiet /\\ work = "idle"', 'Quiet /\\ work \\in (Off \\cup {"idle"})'),
	],
	SpendingIsBounded: [
		table("a break has no budget", '(f.affordable = FALSE) THEN "lapse"', 'FALSE THEN "lapse"'),
		table("summaries need no grant", '(f.affordable = FALSE) THEN "rest"', 'FALSE THEN "rest"'),
		table("summaries need no leave", '(f.permitted = FALSE) THEN "rest"', 'FALSE THEN "rest"'),
	],
	LongCacheNeedsPermission: [
		table("the long cache needs no leave", '(f.permitted = FALSE) THEN "short"', 'FALSE THEN "short"'),
	],
	ResendOnlyAfterRefusal: [
		table(
			"a request is sent again while off",
			'AfterRefusal(f) ==\n    IF (f.work = "off")',
			"AfterRefusal(f) ==\n    IF FALSE",
		),
	],
	PinsAreNeverFolded: [table("a pin is ignored", "(f.pinned = TRUE)", "FALSE")],
	UndoFitsAndEndsWork: [table("an undo overflows the window", "(f.fits = FALSE)", "FALSE")],
	CheckGoesAlone: [
		table(
			"a check runs beside a job",
			'{"compacting", "committing", "fallback"}) THEN "busy"',
			'{"fallback"}) THEN "busy"',
		),
	],
	GrantsStayWithinLimits: [table("a full server is no limit", "(f.crowded = TRUE)", "FALSE")],
	NeverFarBehindPi: [table("losses have no limit", "(f.withinAllowance = FALSE)", "FALSE")],
	OverruledIsReported: [model("the user is not told", 'Do("book") \\o Do("report")', 'Do("book")')],
	SentOnlyUnderAGrant: [model("a cancelled job may still send", "IF e.current /\\ proving", "IF e.current")],
	ClosingBooksEveryJob: [
		model("a job cut off by exit is not booked", 'Settle("decline") \\o Do("book")', 'Settle("decline")'),
	],
	FinishedSummaryComesFirst: [
		table("a held summary is written again", '(f.usable = TRUE) THEN "rest"', 'FALSE THEN "rest"'),
	],
	UserRequestGoesAlone: [model("a job runs on beside the user", "IF e.serial /\\ (work", "IF FALSE /\\ (work")],
	FailuresStopOwnWork: [table("retries never end", '(f.tired = TRUE) THEN "rest"', 'FALSE THEN "rest"')],
	FailuresAreCounted: [
		model("every tool round forgives failures", "(IF e.returning THEN 0 ELSE failures)", "0"),
		model("a failure passes in silence", "Fail(e.outcome, <<>>)", 'Become("idle", <<>>) /\\ UNCHANGED failures'),
	],
	EveryRequestIsAnswered: [model("an answer put off is never given", '(work = "holding") /\\ asked', "FALSE")],
	EveryJobEnds: [model("a busy session keeps a job from timing out", "SF_vars(JobEnds)", "WF_vars(JobEnds)")],
	UntouchedCacheGoesCold: [
		model("a late timer leaves the cache warm", 'Quiet /\\ cache # "cold"', 'Quiet /\\ cache = "cooling"'),
	],

	lint: [
		model(
			"an implication loses its brackets",
			"Commits => (fresh /\\ (running = 0))",
			"Commits => fresh /\\ (running = 0)",
		),
	],
	reachability: [table("a fallback reason is never given", "(f.same = FALSE) THEN", "FALSE THEN")],
	"decisions agree": [bugIn("decisions.generated.ts")("a table is edited by hand", "if (facts.covered)", "if (false)")],
	conformance: [
		bugIn("parts.ts")("a late result is taken", "event.job === context.job", "event.job <= context.job"),
		bugIn("moves.ts")("a job is not cancelled", 'return [{ type: "cancel", reason }]', "return []"),
		bugIn("machine.ts")("a cold cache can cool", 'cache: "cold" }) }', 'cache: "cold" }), on: { cool: "cooling" } }'),
		bugIn("machine.ts")(
			"two effects change places",
			'...closeTurn, ...settle("answer")',
			'...settle("answer"), ...closeTurn',
		),
	],
};
