----------------------------- MODULE Decisions -----------------------------
\* Generated from spec/ by `npm run generate`. Do not edit.

CacheStates == {"cold", "warm", "cooling"}
WorkStates == {"idle", "compacting.cached", "compacting.plain", "compacting.native", "holding", "committing.staged", "committing.answered", "fallback", "off.user", "off.paused"}
Sources == {"cached", "plain"}
FallbackReasons == {"internal_error", "overruled", "later_hook", "unsupported_api", "check_failed", "overflow", "model_switched", "history_edited", "cache_unused", "cache_expired", "reasoning_dropped", "not_answered", "no_room", "boundary_unquotable", "prefix_differs", "provider_error", "summary_empty", "summary_cut_off", "summary_refused", "summary_tool_call", "summary_not_smaller"}
Reasons == {"internal_error", "overruled", "later_hook", "unsupported_api", "check_failed", "overflow", "model_switched", "history_edited", "cache_unused", "cache_expired", "reasoning_dropped", "not_answered", "no_room", "boundary_unquotable", "prefix_differs", "provider_error", "summary_empty", "summary_cut_off", "summary_refused", "summary_tool_call", "summary_not_smaller", "cancelled", "superseded", "gave_way", "switched_off", "closed"}
EffectTypes == {"summarize", "checkpoint", "send", "sendPlain", "finish", "cancel", "giveUp", "warn", "refresh", "giveWay", "useLongCache", "withdraw", "resend", "book", "report", "stopWarmer", "hold", "drop", "stage", "commit", "stageFolds", "commitFolds", "supplement", "unshrink", "probe", "replay", "answer", "decline", "delegate", "standAside"}
PaidEffects == {"summarize", "checkpoint", "send", "sendPlain", "refresh", "useLongCache", "resend", "probe"}

\* Pi is about to send a request.
RequestEvents == [type: {"request"}, returning: BOOLEAN, move: {"keep", "apply", "fold"}, wayBack: BOOLEAN, serial: BOOLEAN, pinned: BOOLEAN]
\* The long cache is wanted for the request that is about to go out.
TierEvents == [type: {"tier"}, permitted: BOOLEAN, affordable: BOOLEAN]
\* The model's reply ended.
ReplyEvents == [type: {"reply"}, summary: {"none", "cached", "plain"}, ready: BOOLEAN, permitted: BOOLEAN, native: BOOLEAN, affordable: BOOLEAN, usable: BOOLEAN]
\* The provider refused a request because of something that we did.
RefusedEvents == [type: {"refused"}, what: {"checkpoint", "routing", "thinking", "overlap", "unknown"}, affordable: BOOLEAN]
\* The turn ended: every tool call has its result.
BoundaryEvents == [type: {"boundary"}, replied: BOOLEAN]
\* The cache's clock restarted without a turn, or was found still running.
WarmedEvents == [type: {"warmed"}]
\* This is the last moment at which the cache can safely be read.
CoolEvents == [type: {"cool"}, wish: {"lapse", "refresh", "cached", "plain"}, ready: BOOLEAN, permitted: BOOLEAN, affordable: BOOLEAN, native: BOOLEAN, usable: BOOLEAN]
\* The cache ran out, or turned out not to be there.
ExpireEvents == [type: {"expire"}]
\* Pi's own warmer is about to refresh.
WarmerEvents == [type: {"warmer"}, covered: BOOLEAN]
\* Pi or the user asks for a compaction.
CompactEvents == [type: {"compact"}, path: {"ready", "internal_error", "overruled", "later_hook", "unsupported_api", "check_failed", "overflow", "model_switched", "history_edited", "cache_unused", "cache_expired", "reasoning_dropped", "not_answered", "no_room", "boundary_unquotable"}, instructions: BOOLEAN, enough: BOOLEAN, plain: BOOLEAN, native: BOOLEAN]
\* Pi asks at its threshold, but there is room yet, or a fold makes it more cheaply.
ThresholdEvents == [type: {"threshold"}]
\* A cached summary request was built and compared.
ProofEvents == [type: {"proof"}, current: BOOLEAN, same: BOOLEAN, plain: BOOLEAN]
\* A summary came back, failed or was cancelled.
FinishedEvents == [type: {"finished"}, current: BOOLEAN, outcome: {"ok", "internal_error", "provider_error", "summary_empty", "summary_cut_off", "summary_refused", "summary_tool_call", "summary_not_smaller"}]
\* The user cancelled the compaction that Pi is waiting for.
EscapeEvents == [type: {"escape"}]
\* A later extension set our answer aside, and another compaction was stored.
OverruledEvents == [type: {"overruled"}, by: {"pi", "extension"}]
\* Pi finished a compaction, whoever wrote it.
CompactedEvents == [type: {"compacted"}, landed: BOOLEAN]
\* The newest compaction is not ours, so it lacks the user's words and the handles.
ForeignEvents == [type: {"foreign"}]
\* The user asks for the context from before the last summary or fold.
UndoEvents == [type: {"undo"}, fits: BOOLEAN]
\* The user asks to try the provider on a made-up conversation.
CheckEvents == [type: {"check"}, permitted: BOOLEAN, affordable: BOOLEAN]
\* The model or the history changed under us.
InvalidateEvents == [type: {"invalidate"}, cause: {"model_switched", "history_edited"}]
\* A held summary was found in the session and still holds.
RestoreEvents == [type: {"restore"}]
\* A request is being built on a compaction that has a native checkpoint.
CheckpointEvents == [type: {"checkpoint"}, found: {"own", "foreign", "damaged", "retired"}]
\* pi-thermos is switched on, off or to pause.
ToggleEvents == [type: {"toggle"}, to: {"on", "user", "paused"}]
\* The session is about to close, and can still be written to.
ClosingEvents == [type: {"closing"}, finish: BOOLEAN]
\* The session is closed, replaced or reloaded.
ShutdownEvents == [type: {"shutdown"}]

\* Can a summary be read from the cache? The most lasting obstacle is named first.
CachedPathInputs == [observed: BOOLEAN, heeded: BOOLEAN, lastWord: BOOLEAN, supported: BOOLEAN, passed: BOOLEAN, overflowed: BOOLEAN, sameModel: BOOLEAN, sameHistory: BOOLEAN, cacheUsed: BOOLEAN, cacheAlive: BOOLEAN, cacheHelps: BOOLEAN, answers: BOOLEAN, room: BOOLEAN, quotable: BOOLEAN]
CachedPath(f) ==
    IF (f.observed = FALSE) THEN "internal_error"  \* own error
    ELSE IF (f.heeded = FALSE) THEN "overruled"  \* set aside before
    ELSE IF (f.lastWord = FALSE) THEN "later_hook"  \* would bypass an extension
    ELSE IF (f.supported = FALSE) THEN "unsupported_api"  \* no proof on this API
    ELSE IF (f.passed = FALSE) THEN "check_failed"  \* failed its check
    ELSE IF (f.overflowed = TRUE) THEN "overflow"  \* over the window
    ELSE IF (f.sameModel = FALSE) THEN "model_switched"  \* other model
    ELSE IF (f.sameHistory = FALSE) THEN "history_edited"  \* other history
    ELSE IF (f.cacheUsed = FALSE) THEN "cache_unused"  \* nothing cached
    ELSE IF (f.cacheAlive = FALSE) THEN "cache_expired"  \* too late
    ELSE IF (f.cacheHelps = FALSE) THEN "reasoning_dropped"  \* mostly a miss
    ELSE IF (f.answers = FALSE) THEN "not_answered"  \* no summaries come back
    ELSE IF (f.room = FALSE) THEN "no_room"  \* window full
    ELSE IF (f.quotable = FALSE) THEN "boundary_unquotable"  \* nothing to quote
    ELSE "ready"  \* nothing in the way

\* Do the limits on spending allow a request that nobody asked for?
MaySpendInputs == [exhausted: BOOLEAN, crowded: BOOLEAN, inBudget: BOOLEAN, withinAllowance: BOOLEAN]
MaySpend(f) ==
    IF (f.exhausted = TRUE) THEN "exhausted"  \* quota used up
    ELSE IF (f.crowded = TRUE) THEN "crowded"  \* in the user's way
    ELSE IF (f.inBudget = FALSE) THEN "over_budget"  \* budget spent
    ELSE IF (f.withinAllowance = FALSE) THEN "behind"  \* too far behind Pi
    ELSE "granted"  \* within all limits

\* How to answer a compaction that Pi or the user asks for.
WhenAskedInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, turnOpen: BOOLEAN, path: {"ready", "internal_error", "overruled", "later_hook", "unsupported_api", "check_failed", "overflow", "model_switched", "history_edited", "cache_unused", "cache_expired", "reasoning_dropped", "not_answered", "no_room", "boundary_unquotable"}, instructions: BOOLEAN, enough: BOOLEAN, cache: {"cold", "warm", "cooling"}, native: BOOLEAN, plain: BOOLEAN]
WhenAsked(f) ==
    IF (f.work = "off") THEN "stand_aside"  \* off
    ELSE IF (f.work = "committing") /\ (f.turnOpen = TRUE) THEN "decline"  \* a summary is already going in
    ELSE IF (f.path = "internal_error") THEN "blocked"  \* own error
    ELSE IF (f.path = "overruled") THEN "blocked"  \* set aside before
    ELSE IF (f.path = "later_hook") THEN "blocked"  \* would bypass an extension
    ELSE IF (f.work = "holding") /\ (f.instructions = FALSE) /\ (f.enough = TRUE) /\ (f.turnOpen = FALSE) THEN "use_held"  \* held summary
    ELSE IF (f.work = "holding") /\ (f.instructions = FALSE) /\ (f.enough = TRUE) THEN "wait"  \* held summary, turn open
    ELSE IF (f.work = "compacting") /\ (f.instructions = FALSE) /\ (f.enough = TRUE) THEN "wait"  \* running summary
    ELSE IF (f.path = "ready") /\ (f.cache \in {"warm", "cooling"}) THEN "cached"  \* warm cache
    ELSE IF (f.native = TRUE) THEN "plain"  \* plain beside a checkpoint
    ELSE IF (f.plain = TRUE) THEN "plain"  \* plain may stand in
    ELSE IF (f.path = "ready") THEN "expired"  \* cold cache
    ELSE "blocked"  \* cached path closed

\* Whether the context is made smaller for this request.
BeforeRequestInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, asked: BOOLEAN, move: {"keep", "apply", "fold"}, pinned: BOOLEAN, wayBack: BOOLEAN]
BeforeRequest(f) ==
    IF (f.work \in {"off", "fallback", "committing"}) THEN "keep"  \* not ours to change
    ELSE IF (f.asked = TRUE) THEN "keep"  \* Pi is compacting
    ELSE IF (f.move = "apply") /\ (f.work = "holding") THEN "apply"  \* held summary pays
    ELSE IF (f.pinned = TRUE) THEN "keep"  \* pinned
    ELSE IF (f.move = "fold") /\ (f.wayBack = TRUE) THEN "fold"  \* folding pays
    ELSE "keep"  \* as it is

\* Whether to start a summary in the background.
AfterReplyInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, asked: BOOLEAN, permitted: BOOLEAN, tired: BOOLEAN, usable: BOOLEAN, affordable: BOOLEAN, summary: {"none", "cached", "plain"}, ready: BOOLEAN, cache: {"cold", "warm", "cooling"}]
AfterReply(f) ==
    IF (f.work \in {"compacting", "committing", "fallback", "off"}) THEN "rest"  \* busy or off
    ELSE IF (f.asked = TRUE) THEN "rest"  \* Pi is compacting
    ELSE IF (f.permitted = FALSE) THEN "rest"  \* not permitted
    ELSE IF (f.tired = TRUE) THEN "rest"  \* failed too often
    ELSE IF (f.work = "holding") /\ (f.usable = TRUE) THEN "rest"  \* a summary is in hand
    ELSE IF (f.affordable = FALSE) THEN "rest"  \* not granted
    ELSE IF (f.summary = "cached") /\ (f.ready = TRUE) /\ (f.cache \in {"warm", "cooling"}) THEN "cached"  \* cached summary pays
    ELSE IF (f.summary = "plain") THEN "plain"  \* plain summary pays
    ELSE "rest"  \* nothing pays

\* What to do about a cache that is about to expire.
BeforeExpiryInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, asked: BOOLEAN, permitted: BOOLEAN, affordable: BOOLEAN, wish: {"lapse", "refresh", "cached", "plain"}, ready: BOOLEAN, tired: BOOLEAN, usable: BOOLEAN]
BeforeExpiry(f) ==
    IF (f.work \in {"fallback", "off"}) THEN "lapse"  \* not ours to keep
    ELSE IF (f.asked = TRUE) THEN "lapse"  \* Pi is compacting
    ELSE IF (f.permitted = FALSE) THEN "lapse"  \* not permitted
    ELSE IF (f.affordable = FALSE) THEN "lapse"  \* budget spent
    ELSE IF (f.wish = "refresh") /\ (f.ready = TRUE) THEN "refresh"  \* refresh pays
    ELSE IF (f.work \in {"compacting", "committing"}) THEN "lapse"  \* busy
    ELSE IF (f.tired = TRUE) THEN "lapse"  \* failed too often
    ELSE IF (f.work = "holding") /\ (f.usable = TRUE) THEN "lapse"  \* a summary is in hand
    ELSE IF (f.wish = "cached") /\ (f.ready = TRUE) THEN "cached"  \* cached summary pays
    ELSE IF (f.wish = "plain") THEN "plain"  \* plain summary pays
    ELSE "lapse"  \* nothing pays

\* Whether a cached summary request may go out.
AfterProofInputs == [same: BOOLEAN, cache: {"cold", "warm", "cooling"}, plain: BOOLEAN]
AfterProof(f) ==
    IF (f.same = TRUE) /\ (f.cache \in {"warm", "cooling"}) THEN "send"  \* proven and warm
    ELSE IF (f.plain = TRUE) THEN "plain"  \* plain may stand in
    ELSE IF (f.same = FALSE) THEN "prefix_differs"  \* prefix differs
    ELSE "cache_expired"  \* expired meanwhile

\* What becomes of a summary that has come back.
AfterJobInputs == [outcome: {"ok", "internal_error", "provider_error", "summary_empty", "summary_cut_off", "summary_refused", "summary_tool_call", "summary_not_smaller"}, asked: BOOLEAN, turnOpen: BOOLEAN]
AfterJob(f) ==
    IF (f.outcome = "ok") /\ (f.asked = TRUE) /\ (f.turnOpen = FALSE) THEN "answer"  \* Pi is waiting
    ELSE IF (f.outcome = "ok") THEN "hold"  \* keep for later
    ELSE "fail"  \* failed

\* Whether a request may ask for the long cache, whose writes are dearer.
CacheTierInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, permitted: BOOLEAN, affordable: BOOLEAN]
CacheTier(f) ==
    IF (f.work = "off") THEN "short"  \* off
    ELSE IF (f.permitted = FALSE) THEN "short"  \* not permitted
    ELSE IF (f.affordable = FALSE) THEN "short"  \* not granted
    ELSE "long"  \* long cache wanted

\* Whether a request that was refused because of us is sent again.
AfterRefusalInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, affordable: BOOLEAN]
AfterRefusal(f) ==
    IF (f.work = "off") THEN "leave"  \* off
    ELSE IF (f.affordable = FALSE) THEN "leave"  \* not granted
    ELSE "resend"  \* ours to mend

\* Whether the context from before the last summary or fold comes back.
OnUndoInputs == [turnOpen: BOOLEAN, asked: BOOLEAN, work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, fits: BOOLEAN]
OnUndo(f) ==
    IF (f.turnOpen = TRUE) THEN "busy"  \* the model is working
    ELSE IF (f.asked = TRUE) THEN "busy"  \* Pi is compacting
    ELSE IF (f.work \in {"committing", "fallback"}) THEN "busy"  \* a summary is going in
    ELSE IF (f.fits = FALSE) THEN "too_large"  \* over the window
    ELSE "undo"  \* as asked

\* Whether `/thermos check` may send its requests.
OnCheckInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, turnOpen: BOOLEAN, permitted: BOOLEAN, affordable: BOOLEAN]
OnCheck(f) ==
    IF (f.work = "off") THEN "off"  \* off
    ELSE IF (f.turnOpen = TRUE) THEN "busy"  \* the model is working
    ELSE IF (f.work \in {"compacting", "committing", "fallback"}) THEN "busy"  \* a summary is under way
    ELSE IF (f.permitted = FALSE) THEN "refused"  \* not agreed to
    ELSE IF (f.affordable = FALSE) THEN "refused"  \* not granted
    ELSE "probe"  \* as asked

\* Who keeps the cache warm. Never both.
PiWarmerInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, covered: BOOLEAN]
PiWarmer(f) ==
    IF (f.work = "off") THEN "leave"  \* off
    ELSE IF (f.covered = TRUE) THEN "stop"  \* ours to refresh
    ELSE "leave"  \* only Pi can

\* Whether a native checkpoint stands in for the narrative.
CheckpointUseInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, found: {"own", "foreign", "damaged", "retired"}]
CheckpointUse(f) ==
    IF (f.work = "off") THEN "text"  \* off
    ELSE IF (f.found = "own") THEN "replay"  \* same identity
    ELSE "text"  \* not for this request
=============================================================================
