----------------------------- MODULE Decisions -----------------------------
\* Generated from spec/ by `npm run generate`. Do not edit.

CacheStates == {"cold", "warm", "cooling"}
WorkStates == {"idle", "compacting.cached", "compacting.plain", "compacting.native", "holding", "committing.asking", "committing.answered", "fallback", "off.user", "off.paused"}
Sources == {"cached", "plain"}
Rewrites == {"fold", "summary", "supplement", "restore"}
FallbackReasons == {"internal_error", "overruled", "later_hook", "unsupported_api", "check_failed", "overflow", "model_switched", "history_edited", "cache_unused", "cache_expired", "reasoning_dropped", "not_answered", "no_room", "prefix_differs", "provider_error", "summary_empty", "summary_cut_off", "summary_refused", "summary_tool_call", "summary_not_smaller"}
Reasons == {"internal_error", "overruled", "later_hook", "unsupported_api", "check_failed", "overflow", "model_switched", "history_edited", "cache_unused", "cache_expired", "reasoning_dropped", "not_answered", "no_room", "prefix_differs", "provider_error", "summary_empty", "summary_cut_off", "summary_refused", "summary_tool_call", "summary_not_smaller", "cancelled", "superseded", "gave_way", "switched_off", "closed"}
EffectTypes == {"summarize", "checkpoint", "send", "sendPlain", "wait", "resume", "finish", "cancel", "giveUp", "warn", "hold", "drop", "ask", "rewrite", "refresh", "probe", "giveWay", "cutOff", "withdraw", "resend", "book", "park", "report", "answer", "decline", "delegate", "standAside"}
PaidEffects == {"summarize", "checkpoint", "send", "sendPlain", "rewrite", "refresh", "probe"}
WritingEffects == {"rewrite", "resend", "book"}

\* A run starts: a prompt, or another extension's message.
BeginEvents == [type: {"begin"}]
\* Pi is about to send a request.
RequestEvents == [type: {"request"}, serial: BOOLEAN]
\* The model's reply ended.
ReplyEvents == [type: {"reply"}, summary: {"none", "cached", "plain"}, ready: BOOLEAN, permitted: BOOLEAN, native: BOOLEAN, affordable: BOOLEAN, usable: BOOLEAN]
\* The turn ended: every tool call has its result.
BoundaryEvents == [type: {"boundary"}]
\* The run is about to end on a failed request.
RefusedEvents == [type: {"refused"}, suspect: {"none", "change", "thinking", "rewrite", "overlap"}]
\* The run has ended.
EndEvents == [type: {"end"}]
\* A rewrite of the context is wanted.
OfferEvents == [type: {"offer"}, what: {"fold", "summary", "supplement", "restore"}, why: {"pays", "needed", "typed"}, harm: {"none", "pinned", "no_way_back", "too_large"}, permitted: BOOLEAN, affordable: BOOLEAN]
\* The other extensions have been asked about our summary.
VerdictEvents == [type: {"verdict"}, vetoed: BOOLEAN, permitted: BOOLEAN]
\* The window has no room for a reply, no fold would make it, and Pi will not ask for a compaction.
FullEvents == [type: {"full"}, ready: BOOLEAN, permitted: BOOLEAN, affordable: BOOLEAN]
\* The cache's clock restarted without a turn, or was found still running.
WarmedEvents == [type: {"warmed"}]
\* This is the last moment at which the cache can safely be read.
CoolEvents == [type: {"cool"}, wish: {"lapse", "refresh", "cached", "plain"}, ready: BOOLEAN, permitted: BOOLEAN, affordable: BOOLEAN, native: BOOLEAN, usable: BOOLEAN]
\* The cache ran out, or turned out not to be there.
ExpireEvents == [type: {"expire"}]
\* Pi or the user asks for a compaction.
CompactEvents == [type: {"compact"}, path: {"ready", "internal_error", "overruled", "later_hook", "unsupported_api", "check_failed", "overflow", "model_switched", "history_edited", "cache_unused", "cache_expired", "reasoning_dropped", "not_answered", "no_room"}, instructions: BOOLEAN, inHand: {"nothing", "summary", "room"}, plain: BOOLEAN, native: BOOLEAN]
\* A cached summary request was built and compared.
ProofEvents == [type: {"proof"}, current: BOOLEAN, same: BOOLEAN, plain: BOOLEAN]
\* A summary came back, failed or was cancelled.
FinishedEvents == [type: {"finished"}, current: BOOLEAN, outcome: {"ok", "internal_error", "provider_error", "summary_empty", "summary_cut_off", "summary_refused", "summary_tool_call", "summary_not_smaller"}]
\* The user cancelled the compaction that Pi is waiting for.
EscapeEvents == [type: {"escape"}]
\* A later extension set our answer aside, and another compaction was stored.
OverruledEvents == [type: {"overruled"}]
\* Pi finished a compaction, whoever wrote it.
CompactedEvents == [type: {"compacted"}, landed: BOOLEAN]
\* There are entries that the session does not have yet.
WriteEvents == [type: {"write"}, attended: BOOLEAN]
\* The user asks to try the provider on a made-up conversation.
CheckEvents == [type: {"check"}, permitted: BOOLEAN, affordable: BOOLEAN]
\* The model or the history changed under us.
InvalidateEvents == [type: {"invalidate"}, cause: {"model_switched", "history_edited"}]
\* A held summary was found that still holds.
RestoreEvents == [type: {"restore"}]
\* pi-thermos is switched on, off or to pause.
ToggleEvents == [type: {"toggle"}, to: {"on", "user", "paused"}]
\* The session is about to close.
ClosingEvents == [type: {"closing"}, finish: BOOLEAN]
\* The session is closed, replaced or reloaded.
ShutdownEvents == [type: {"shutdown"}]

\* Can a summary be read from the cache? The most lasting obstacle is named first.
CachedPathInputs == [observed: BOOLEAN, heeded: BOOLEAN, lastWord: BOOLEAN, supported: BOOLEAN, passed: BOOLEAN, overflowed: BOOLEAN, sameModel: BOOLEAN, sameHistory: BOOLEAN, cacheUsed: BOOLEAN, cacheAlive: BOOLEAN, cacheHelps: BOOLEAN, answers: BOOLEAN, room: BOOLEAN]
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
    ELSE "ready"  \* nothing in the way

\* Do the limits on spending allow a request that nobody asked for?
MaySpendInputs == [exhausted: BOOLEAN, crowded: BOOLEAN, inBudget: BOOLEAN, withinAllowance: BOOLEAN]
MaySpend(f) ==
    IF (f.exhausted = TRUE) THEN "exhausted"  \* quota used up
    ELSE IF (f.crowded = TRUE) THEN "crowded"  \* in the user's way
    ELSE IF (f.inBudget = FALSE) THEN "over_budget"  \* budget spent
    ELSE IF (f.withinAllowance = FALSE) THEN "behind"  \* too far behind Pi
    ELSE "granted"  \* within all limits

\* Whether the context is changed. Folds, summaries, what is kept beside them and undo all pass here.
MayRewriteInputs == [turnOpen: BOOLEAN, asked: BOOLEAN, work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, what: {"fold", "summary", "supplement", "restore"}, running: BOOLEAN, why: {"pays", "needed", "typed"}, harm: {"none", "pinned", "no_way_back", "too_large"}, permitted: BOOLEAN, affordable: BOOLEAN, tired: BOOLEAN]
MayRewrite(f) ==
    IF (f.turnOpen = TRUE) THEN "busy"  \* the model is working
    ELSE IF (f.asked = TRUE) THEN "busy"  \* Pi is compacting
    ELSE IF (f.work \in {"committing", "fallback"}) THEN "busy"  \* a summary is going in
    ELSE IF (f.work = "off") /\ (f.what \in {"fold", "summary", "supplement"}) THEN "keep"  \* off
    ELSE IF (f.running = FALSE) /\ (f.why = "pays") THEN "keep"  \* nobody is there
    ELSE IF (f.harm \in {"pinned", "no_way_back", "too_large"}) THEN "keep"  \* it would do harm
    ELSE IF (f.permitted = FALSE) THEN "keep"  \* not permitted
    ELSE IF (f.affordable = FALSE) /\ (f.why = "pays") THEN "keep"  \* not granted
    ELSE IF (f.what = "summary") /\ (f.work \in {"idle", "compacting"}) THEN "keep"  \* no summary to use
    ELSE IF (f.what = "summary") /\ (f.running = FALSE) THEN "keep"  \* no run to use it in
    ELSE IF (f.what = "summary") /\ (f.tired = TRUE) THEN "keep"  \* failed too often
    ELSE IF (f.what = "summary") THEN "ask"  \* others have a say
    ELSE "rewrite"  \* nothing in the way of it

\* Whether the held summary goes in, once the other extensions have been asked.
AfterAskingInputs == [vetoed: BOOLEAN, permitted: BOOLEAN]
AfterAsking(f) ==
    IF (f.vetoed = TRUE) THEN "veto"  \* vetoed
    ELSE IF (f.permitted = FALSE) THEN "hold"  \* not permitted
    ELSE "rewrite"  \* nobody objects

\* How to answer a compaction that Pi or the user asks for.
WhenAskedInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, running: BOOLEAN, path: {"ready", "internal_error", "overruled", "later_hook", "unsupported_api", "check_failed", "overflow", "model_switched", "history_edited", "cache_unused", "cache_expired", "reasoning_dropped", "not_answered", "no_room"}, inHand: {"nothing", "summary", "room"}, instructions: BOOLEAN, turnOpen: BOOLEAN, cache: {"cold", "warm", "cooling"}, native: BOOLEAN, plain: BOOLEAN]
WhenAsked(f) ==
    IF (f.work = "off") THEN "stand_aside"  \* off
    ELSE IF (f.work = "committing") /\ (f.running = TRUE) THEN "decline"  \* a summary is already going in
    ELSE IF (f.path = "internal_error") THEN "blocked"  \* own error
    ELSE IF (f.inHand = "room") /\ (f.instructions = FALSE) THEN "decline"  \* a fold has made room
    ELSE IF (f.path = "later_hook") THEN "blocked"  \* would bypass an extension
    ELSE IF (f.work = "holding") /\ (f.instructions = FALSE) /\ (f.inHand = "summary") /\ (f.turnOpen = FALSE) THEN "use_held"  \* held summary
    ELSE IF (f.work = "holding") /\ (f.instructions = FALSE) /\ (f.inHand = "summary") THEN "wait"  \* held summary, turn open
    ELSE IF (f.path = "overruled") THEN "blocked"  \* set aside before
    ELSE IF (f.work = "compacting") /\ (f.instructions = FALSE) /\ (f.inHand = "summary") THEN "wait"  \* running summary
    ELSE IF (f.path = "ready") /\ (f.cache \in {"warm", "cooling"}) THEN "cached"  \* warm cache
    ELSE IF (f.native = TRUE) THEN "plain"  \* plain beside a checkpoint
    ELSE IF (f.plain = TRUE) THEN "plain"  \* plain may stand in
    ELSE IF (f.path = "ready") THEN "expired"  \* cold cache
    ELSE "blocked"  \* cached path closed

\* Whether the user's request waits for a summary, in a window too small for Pi's own compaction.
WhenFullInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, asked: BOOLEAN, permitted: BOOLEAN, tired: BOOLEAN, affordable: BOOLEAN, ready: BOOLEAN, cache: {"cold", "warm", "cooling"}]
WhenFull(f) ==
    IF (f.work \in {"committing", "fallback", "off"}) THEN "go"  \* busy or off
    ELSE IF (f.asked = TRUE) THEN "go"  \* Pi is compacting
    ELSE IF (f.work = "compacting") THEN "wait"  \* running summary
    ELSE IF (f.permitted = FALSE) THEN "go"  \* not permitted
    ELSE IF (f.tired = TRUE) THEN "go"  \* failed too often
    ELSE IF (f.affordable = FALSE) THEN "go"  \* not granted
    ELSE IF (f.ready = TRUE) /\ (f.cache \in {"warm", "cooling"}) THEN "cached"  \* warm cache
    ELSE "plain"  \* plain may stand in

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

\* Whether a request carries a change of ours: the long cache, a routing id or a cache marker.
MayChangeInputs == [work: {"idle", "compacting", "holding", "committing", "fallback", "off"}, refusedBefore: BOOLEAN, lawful: BOOLEAN, permitted: BOOLEAN, affordable: BOOLEAN]
MayChange(f) ==
    IF (f.work = "off") THEN "leave"  \* off
    ELSE IF (f.refusedBefore = TRUE) THEN "leave"  \* refused before
    ELSE IF (f.lawful = FALSE) THEN "leave"  \* against the rules
    ELSE IF (f.permitted = FALSE) THEN "leave"  \* not permitted
    ELSE IF (f.affordable = FALSE) THEN "leave"  \* not granted
    ELSE "change"  \* it may help

\* Whether a failed request is sent again. Each try takes back one thing, so the tries end.
AfterRefusalInputs == [suspect: {"none", "change", "thinking", "rewrite", "overlap"}]
AfterRefusal(f) ==
    IF (f.suspect = "none") THEN "leave"  \* nothing of ours
    ELSE "resend"  \* ours to mend

\* Where our entries go. Another process may have the session open while its user is away from this one.
WhereToWriteInputs == [running: BOOLEAN, attended: BOOLEAN, asked: BOOLEAN, work: {"idle", "compacting", "holding", "committing", "fallback", "off"}]
WhereToWrite(f) ==
    IF (f.running = TRUE) THEN "session"  \* during a run
    ELSE IF (f.attended = TRUE) THEN "session"  \* the user is there
    ELSE IF (f.asked = TRUE) THEN "session"  \* Pi is compacting
    ELSE IF (f.work \in {"committing", "fallback"}) THEN "session"  \* a summary is going in
    ELSE "folder"  \* nobody is there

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
