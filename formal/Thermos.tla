------------------------------ MODULE Thermos ------------------------------
(***************************************************************************)
(* The lifecycle of pi-thermos, inside a world of Pi, a user, a provider   *)
(* and a clock.                                                            *)
(*                                                                         *)
(* The two take turns. The world produces an event and the lifecycle       *)
(* reacts, leaving a list of effects; Perform then carries them out. The   *)
(* promises are about the states in between, where an effect is about to   *)
(* happen and the world's own bookkeeping says whether it should.          *)
(*                                                                         *)
(* There are no tokens, prices or seconds. Each event carries finite facts *)
(* and may carry any of them, so the promises hold whatever the policy     *)
(* computes.                                                               *)
(***************************************************************************)
EXTENDS Naturals, Sequences, FiniteSets, Decisions

CONSTANT MaxFailures    \* failed summaries of our own before we wait for the user
ASSUME MaxFailures \in 1..3

VARIABLES
    cache,      \* what we believe of the provider's cache
    work,       \* what we are doing
    reason,     \* why Pi's compaction is running, or "none"
    asked,      \* Pi waits for our answer to a compaction
    proving,    \* the job is a cached one that may not send yet
    folding,    \* folds went out with this turn's request and are not stored yet
    failures,   \* our own failed summaries since the user came back
    turnOpen,   \* a request went out and its tool results are not all in
    effects,    \* what the runner is about to do, in order

    \* The world's own books. The lifecycle never reads them, so they can judge it.
    owed,       \* compaction requests that have no answer yet
    running,    \* jobs that were started and have not ended
    fresh,      \* the newest job or summary still belongs to this model and history
    known       \* what the last event established, until its effects are done

activity == <<work, reason, asked, proving>>
books    == <<owed, running, fresh>>
vars     == <<cache, work, reason, asked, proving, folding, failures, turnOpen, effects, owed, running, fresh, known>>

Compacting == {"compacting.cached", "compacting.plain", "compacting.native"}
Committing == {"committing.staged", "committing.answered"}
Off        == {"off.user", "off.paused"}
\* States with a job or a summary that can still be taken back.
Revocable  == Compacting \cup {"holding", "committing.staged"}
\* States in which Pi is finishing a compaction that we have answered.
WithPi     == {"committing.answered", "fallback"}

Phase == IF work \in Compacting THEN "compacting"
         ELSE IF work \in Committing THEN "committing"
         ELSE IF work \in Off THEN "off"
         ELSE work

Tired == failures >= MaxFailures

Do(type)          == <<[type |-> type, arg |-> "none"]>>
DoWith(type, arg) == <<[type |-> type, arg |-> arg]>>
When(test, list)  == IF test THEN list ELSE <<>>
Given(test, name) == IF test THEN {name} ELSE {}

Count(types) == Cardinality({i \in 1..Len(effects) : effects[i].type \in types})
Does(type)   == Count({type}) > 0
Answers      == Count({"answer", "decline", "delegate", "standAside"})

Init ==
    /\ cache = "cold" /\ work = "idle" /\ reason = "none"
    /\ asked = FALSE /\ proving = FALSE /\ folding = FALSE /\ failures = 0
    /\ turnOpen = FALSE /\ effects = <<>>
    /\ owed = 0 /\ running = 0 /\ fresh = FALSE /\ known = {}

-----------------------------------------------------------------------------
(* The lifecycle's moves. Each settles `activity` and `effects`.           *)

Stay(list) == UNCHANGED activity /\ effects' = list

\* Go to a state in which no job runs and Pi is not waiting.
Become(state, list) ==
    /\ work' = state /\ reason' = "none" /\ asked' = FALSE /\ proving' = FALSE
    /\ effects' = list

\* The effects that end whatever is under way.
Abandon(why) ==
    IF work \in Compacting THEN DoWith("cancel", why)
    ELSE When(work \in (Committing \cup {"holding"}), DoWith("drop", why))

Settle(answer) == When(asked, Do(answer))

Start(source, native, waiting, before) ==
    /\ work' = (IF native THEN "compacting.native"
                ELSE IF source = "cached" THEN "compacting.cached"
                ELSE "compacting.plain")
    /\ reason' = "none" /\ asked' = waiting /\ proving' = (source = "cached")
    /\ effects' = before \o Abandon("superseded") \o DoWith("summarize", source) \o When(native, Do("checkpoint"))

\* The only way to Pi's compaction while we are on.
FallBack(why, before) ==
    /\ work' = "fallback" /\ reason' = why /\ asked' = FALSE /\ proving' = FALSE
    /\ effects' = before \o DoWith("delegate", why)

\* A failed job falls back if Pi is waiting for it, and otherwise gives up. Settles `failures` too.
Fail(why, before) ==
    IF asked
    THEN FallBack(why, before) /\ UNCHANGED failures
    ELSE /\ Become("idle", before \o DoWith("giveUp", why) \o When(failures = 0, DoWith("warn", why)))
         /\ failures' = (IF Tired THEN failures ELSE failures + 1)

-----------------------------------------------------------------------------
(* Events. The runner finishes one event's effects before it takes another. *)

Quiet == effects = <<>> /\ known = {}

\* What an event says of the user's settings and of the ledger.
Leave(e) == Given(e.permitted, "permitted") \cup Given(e.affordable, "affordable")

\* A finished summary is in hand, and would do.
InHand(serves) == Given(serves /\ (work = "holding"), "usable")

\* Pi is about to send a request: for a prompt, a tool round, or another extension's run.
Request(e) ==
    LET move == BeforeRequest([work |-> Phase, asked |-> asked, move |-> e.move, wayBack |-> e.wayBack,
                               pinned |-> e.pinned])
        aside == When(e.serial, Do("giveWay"))
        folds == When(move = "fold", Do("stageFolds"))
    IN  /\ Quiet /\ ~turnOpen
        /\ turnOpen' = TRUE /\ cache' = "warm"
        /\ failures' = (IF e.returning THEN 0 ELSE failures)
        /\ folding' = (move = "fold")
        /\ IF move = "apply"
           THEN Become("committing.staged", aside \o Do("stage"))
           ELSE IF e.serial /\ (work \in Compacting) /\ ~asked
           THEN Become("idle", Abandon("gave_way") \o aside \o folds)
           ELSE Stay(aside \o folds)
        /\ known' = {"touched"} \cup Given(e.wayBack, "wayBack") \cup Given(e.returning, "returned")
                                \cup Given(e.serial, "serial") \cup Given(e.pinned /\ (move = "fold"), "pinned")
        /\ UNCHANGED books

\* The policy wants the long cache for a request.
Tier(e) ==
    LET long == CacheTier([work |-> Phase, permitted |-> e.permitted, affordable |-> e.affordable]) = "long"
    IN  /\ Quiet
        /\ Stay(When(long, Do("useLongCache")))
        /\ known' = (IF long THEN Leave(e) ELSE {})
        /\ UNCHANGED <<cache, folding, failures, turnOpen>> /\ UNCHANGED books

\* The provider refused a request, the session's or one of ours, for something that we did.
Refused(e) ==
    LET again == AfterRefusal([work |-> Phase, affordable |-> e.affordable]) = "resend"
    IN  /\ Quiet
        /\ Stay(When(e.what # "unknown", Do("withdraw")) \o When(again, Do("resend")))
        /\ known' = (IF again THEN {"refused"} \cup Given(e.affordable, "affordable") ELSE {})
        /\ UNCHANGED <<cache, folding, failures, turnOpen>> /\ UNCHANGED books

\* The reply ended, so its request is in the cache and a summary could read it.
Reply(e) ==
    LET move == AfterReply([work |-> Phase, cache |-> cache, asked |-> asked, tired |-> Tired,
                            summary |-> e.summary, ready |-> e.ready, permitted |-> e.permitted,
                            affordable |-> e.affordable, usable |-> e.usable])
    IN  /\ Quiet /\ turnOpen
        /\ IF move \in Sources
           THEN Start(move, e.native, FALSE, <<>>) /\ known' = Leave(e) \cup InHand(e.usable)
           ELSE Stay(<<>>) /\ known' = {}
        /\ UNCHANGED <<cache, folding, failures, turnOpen>> /\ UNCHANGED books

\* Every tool call has its result, or the turn failed or was aborted.
Boundary(e) ==
    LET folds == When(folding, Do("commitFolds"))
    IN  /\ Quiet /\ turnOpen
        /\ turnOpen' = FALSE /\ folding' = FALSE
        /\ IF work = "committing.staged"
           THEN (IF e.replied THEN Become("idle", folds \o Do("commit")) ELSE Become("holding", folds))
           ELSE IF (work = "holding") /\ asked
           THEN Become("committing.answered", folds \o Do("answer"))
           ELSE Stay(folds)
        /\ UNCHANGED <<cache, failures, known>> /\ UNCHANGED books

\* A refresh (Pi's or ours) or a cached summary went out, or a resumed session's cache is still alive.
Warmed(e) ==
    /\ Quiet
    /\ cache' = "warm" /\ Stay(<<>>) /\ known' = {"touched"}
    /\ UNCHANGED <<folding, failures, turnOpen>> /\ UNCHANGED books

\* The clock reaches the last safe moment, while idle or during a slow tool.
Cool(e) ==
    LET move == BeforeExpiry([work |-> Phase, asked |-> asked, tired |-> Tired, wish |-> e.wish, ready |-> e.ready,
                              permitted |-> e.permitted, affordable |-> e.affordable, usable |-> e.usable])
    IN  /\ Quiet /\ cache = "warm"
        /\ cache' = "cooling"
        /\ IF move \in Sources
           THEN Start(move, e.native, FALSE, <<>>)
           ELSE Stay(When(move = "refresh", Do("refresh")))
        /\ known' = (IF move = "lapse" THEN {}
                     ELSE Given(e.ready, "proven") \cup Leave(e) \cup InHand(e.usable))
        /\ UNCHANGED <<folding, failures, turnOpen>> /\ UNCHANGED books

\* The lifetime runs out. Straight from warm when the timer is late, as after a laptop slept.
Expire(e) ==
    /\ Quiet /\ cache # "cold"
    /\ cache' = "cold" /\ Stay(<<>>)
    /\ UNCHANGED <<folding, failures, turnOpen, known>> /\ UNCHANGED books

\* Pi's own warmer asks before each of its refreshes.
Warmer(e) ==
    /\ Quiet
    /\ Stay(When(PiWarmer([work |-> Phase, covered |-> e.covered]) = "stop", Do("stopWarmer")))
    /\ UNCHANGED <<cache, folding, failures, turnOpen, known>> /\ UNCHANGED books

\* Pi asks for a compaction. Another extension's run does not wait for one, so a turn may be
\* open, and that run may even ask again before the first request has its answer.
Compact(e) ==
    LET move == WhenAsked([work |-> Phase, cache |-> cache, asked |-> asked, turnOpen |-> turnOpen, path |-> e.path,
                           instructions |-> e.instructions, enough |-> e.enough, plain |-> e.plain,
                           native |-> e.native])
        earlier == Settle("decline")
    IN  /\ Quiet
        /\ owed' = owed + 1
        /\ IF move \in Sources THEN Start(move, e.native, TRUE, earlier)
           ELSE IF move = "use_held" THEN Become("committing.answered", earlier \o Do("answer"))
           ELSE IF move = "wait" THEN (asked' = TRUE /\ effects' = earlier /\ UNCHANGED <<work, reason, proving>>)
           ELSE IF move = "decline" THEN Stay(Do("decline"))
           ELSE IF move = "stand_aside" THEN Stay(Do("standAside"))
           ELSE FallBack(IF move = "expired" THEN "cache_expired" ELSE e.path, earlier \o Abandon("superseded"))
        /\ known' = (IF move \in Sources THEN InHand(e.enough /\ ~e.instructions) ELSE {})
        /\ UNCHANGED <<cache, folding, failures, turnOpen, running, fresh>>

\* Pi asks at its threshold, but there is room yet, or the next request is to fold.
Threshold(e) ==
    /\ Quiet
    /\ owed' = owed + 1
    /\ Stay(Do(IF work \in Off THEN "standAside" ELSE "decline"))
    /\ UNCHANGED <<cache, folding, failures, turnOpen, running, fresh, known>>

\* A job compared its request with the last one. A job that was cancelled may still report.
Proof(e) ==
    LET move == AfterProof([cache |-> cache, same |-> e.same, plain |-> e.plain])
        GoOn(state, effect) ==
            /\ work' = state /\ proving' = FALSE /\ effects' = Do(effect)
            /\ UNCHANGED <<reason, asked, failures>>
    IN  /\ Quiet
        /\ IF e.current /\ proving
           THEN /\ IF move = "send" THEN GoOn(work, "send")
                   ELSE IF move = "plain"
                   THEN GoOn(IF work = "compacting.native" THEN work ELSE "compacting.plain", "sendPlain")
                   ELSE Fail(move, Abandon(move))
                /\ known' = Given(e.same, "proven")
           ELSE Stay(<<>>) /\ UNCHANGED <<failures, known>>
        /\ UNCHANGED <<cache, folding, turnOpen>> /\ UNCHANGED books

\* A job ends, well or badly, in time or late. Its checkpoint, if any, ends with it.
Finished(e) ==
    LET move == AfterJob([asked |-> asked, turnOpen |-> turnOpen, outcome |-> e.outcome])
        awaited == e.current /\ (running > 0)
    IN  /\ Quiet
        /\ running' = (IF awaited THEN running - 1 ELSE running)
        /\ fresh' = (IF awaited THEN fresh /\ (e.outcome = "ok") ELSE fresh)
        /\ known' = Given(awaited, IF e.outcome = "ok" THEN "summary" ELSE "failed")
        /\ IF e.current /\ (work \in Compacting)
           THEN IF move = "answer" THEN Become("committing.answered", Do("answer")) /\ UNCHANGED failures
                ELSE IF move = "hold"
                THEN /\ work' = "holding" /\ proving' = FALSE /\ effects' = Do("hold")
                     /\ UNCHANGED <<reason, asked, failures>>
                ELSE Fail(e.outcome, <<>>)
           ELSE Stay(<<>>) /\ UNCHANGED failures
        /\ UNCHANGED <<cache, folding, turnOpen, owed>>

\* The user cancels the compaction that Pi is waiting for.
Escape(e) ==
    /\ Quiet /\ owed > 0
    /\ Become("idle", Abandon("cancelled") \o Do("decline"))
    /\ failures' = MaxFailures /\ fresh' = FALSE
    /\ UNCHANGED <<cache, folding, turnOpen, owed, running, known>>

\* The last handler's answer wins, and Pi shows whose that was only when it has stored the compaction.
Overruled(e) ==
    /\ Quiet /\ work = "committing.answered"
    /\ Stay(Do("book") \o Do("report")) /\ known' = {"overruled"}
    /\ UNCHANGED <<cache, folding, failures, turnOpen>> /\ UNCHANGED books

\* Pi finished a compaction: ours, its own, or another extension's.
Compacted(e) ==
    /\ Quiet
    /\ cache' = (IF e.landed THEN "cold" ELSE cache)
    /\ folding' = (folding /\ ~e.landed) /\ fresh' = (fresh /\ ~e.landed)
    /\ IF work \in WithPi THEN Become("idle", <<>>)
       ELSE IF e.landed /\ (work \in Revocable) THEN Become("idle", Abandon("superseded") \o Settle("decline"))
       ELSE Stay(<<>>)
    /\ known' = Given(e.landed, "changed")
    /\ UNCHANGED <<failures, turnOpen, owed, running>>

\* Pi or another extension wrote the newest compaction, which then lacks our additions.
Foreign(e) ==
    /\ Quiet
    /\ Stay(When((work \notin Off) /\ ~turnOpen, Do("supplement")))
    /\ UNCHANGED <<cache, folding, failures, turnOpen, known>> /\ UNCHANGED books

\* /thermos undo. It edits the history, so work that was based on the shorter one ends.
Undo(e) ==
    LET undo == OnUndo([work |-> Phase, asked |-> asked, turnOpen |-> turnOpen, fits |-> e.fits]) = "undo"
    IN  /\ Quiet
        /\ IF undo /\ (work \notin Off)
           THEN Become("idle", Abandon("history_edited") \o Do("unshrink"))
           ELSE Stay(When(undo, Do("unshrink")))
        /\ cache' = (IF undo THEN "cold" ELSE cache) /\ fresh' = (fresh /\ ~undo)
        /\ known' = (IF undo THEN {"changed"} \cup Given(e.fits, "fits") ELSE {})
        /\ UNCHANGED <<folding, failures, turnOpen, owed, running>>

\* /thermos check, after it has named its price.
Check(e) ==
    LET go == OnCheck([work |-> Phase, turnOpen |-> turnOpen, permitted |-> e.permitted,
                       affordable |-> e.affordable]) = "probe"
    IN  /\ Quiet
        /\ Stay(When(go, Do("probe")))
        /\ known' = (IF go THEN Leave(e) ELSE {})
        /\ UNCHANGED <<cache, folding, failures, turnOpen>> /\ UNCHANGED books

\* A model switch, a tree jump, or another extension's edit.
Invalidate(e) ==
    /\ Quiet
    /\ cache' = "cold" /\ folding' = FALSE /\ fresh' = FALSE
    /\ IF work \notin Revocable THEN Stay(<<>>)
       ELSE IF asked THEN FallBack(e.cause, Abandon(e.cause))
       ELSE Become("idle", Abandon(e.cause))
    /\ known' = {"changed"}
    /\ UNCHANGED <<failures, turnOpen, owed, running>>

\* A session is opened, and nothing has changed since a summary was stored in it.
Restore(e) ==
    /\ Quiet /\ work = "idle" /\ ~turnOpen
    /\ Become("holding", <<>>) /\ fresh' = TRUE
    /\ UNCHANGED <<cache, folding, failures, turnOpen, owed, running, known>>

\* A request is built on a compaction that has a native checkpoint.
Checkpoint(e) ==
    /\ Quiet
    /\ IF CheckpointUse([work |-> Phase, found |-> e.found]) = "replay"
       THEN Stay(Do("replay")) /\ known' = Given(e.found = "own", "sameIdentity")
       ELSE Stay(<<>>) /\ known' = {}
    /\ UNCHANGED <<cache, folding, failures, turnOpen>> /\ UNCHANGED books

\* /thermos on, /thermos off, or another context manager is found.
Toggle(e) ==
    /\ Quiet
    /\ IF e.to = "on"
       THEN (IF work \in Off THEN Become("idle", <<>>) ELSE Stay(<<>>)) /\ UNCHANGED folding
       ELSE /\ Become(IF e.to = "user" THEN "off.user" ELSE "off.paused",
                      Abandon("switched_off") \o Settle("standAside"))
            /\ folding' = FALSE
    /\ UNCHANGED <<cache, failures, turnOpen, known>> /\ UNCHANGED books

\* The last moment at which the session takes entries. After waiting for a job, the code sends this again.
Closing(e) ==
    /\ Quiet
    /\ IF work \notin Compacting THEN Stay(Do("book"))
       ELSE IF e.finish /\ ~asked THEN Stay(Do("finish"))
       ELSE Become("idle", Abandon("closed") \o Settle("decline") \o Do("book"))
    /\ known' = Given(~e.finish, "closing")
    /\ UNCHANGED <<cache, folding, failures, turnOpen>> /\ UNCHANGED books

\* Reload, fork, /new or quit. The code then starts a new statechart, which is the same as starting over.
Shutdown(e) ==
    /\ Quiet
    /\ cache' = "cold" /\ folding' = FALSE /\ failures' = 0 /\ turnOpen' = FALSE
    /\ Become("idle", Abandon("closed") \o Settle("decline"))
    /\ fresh' = FALSE /\ known' = {"changed", "returned"}
    /\ UNCHANGED <<owed, running>>

\* The runner carries out the effects, and the world's books follow.
Perform ==
    /\ ~Quiet
    /\ effects' = <<>> /\ known' = {}
    /\ owed' = owed - Answers
    /\ running' = (running + Count({"summarize"})) - Count({"cancel"})
    /\ fresh' = (Does("summarize") \/ (fresh /\ (Count({"cancel", "drop", "commit", "answer"}) = 0)))
    /\ UNCHANGED <<cache, folding, failures, turnOpen>> /\ UNCHANGED activity

-----------------------------------------------------------------------------
(* The world.                                                              *)

TurnEnds  == \E e \in BoundaryEvents : Boundary(e)
JobEnds   == \E e \in FinishedEvents : (e.current /\ Finished(e))
CacheEnds == \E e \in ExpireEvents : Expire(e)

\* Prompts, tool rounds and other extensions' runs.
Conversation ==
    \/ \E e \in RequestEvents : Request(e)
    \/ \E e \in TierEvents : Tier(e)
    \/ \E e \in CheckpointEvents : Checkpoint(e)
    \/ \E e \in RefusedEvents : Refused(e)
    \/ \E e \in ReplyEvents : Reply(e)
    \/ TurnEnds

\* Ticks, and refreshes by Pi or by us.
Clock ==
    \/ \E e \in CoolEvents : Cool(e)
    \/ \E e \in WarmerEvents : Warmer(e)
    \/ \E e \in WarmedEvents : Warmed(e)
    \/ CacheEnds

\* Manual (the only kind with instructions), threshold and overflow (a value of `path`), and how they end.
Compaction ==
    \/ \E e \in CompactEvents : Compact(e)
    \/ \E e \in ThresholdEvents : Threshold(e)
    \/ \E e \in EscapeEvents : Escape(e)
    \/ \E e \in OverruledEvents : Overruled(e)
    \/ \E e \in CompactedEvents : Compacted(e)
    \/ \E e \in ForeignEvents : Foreign(e)

\* Results of the current job or of an earlier one, good or failed.
Provider ==
    \/ \E e \in ProofEvents : Proof(e)
    \/ \E e \in FinishedEvents : Finished(e)

\* Commands, model switch, tree jump, off and on, reload and resume.
User ==
    \/ \E e \in UndoEvents : Undo(e)
    \/ \E e \in CheckEvents : Check(e)
    \/ \E e \in InvalidateEvents : Invalidate(e)
    \/ \E e \in ToggleEvents : Toggle(e)
    \/ \E e \in ClosingEvents : Closing(e)
    \/ \E e \in ShutdownEvents : Shutdown(e)
    \/ \E e \in RestoreEvents : Restore(e)

Next == IF Quiet THEN (Conversation \/ Clock \/ Compaction \/ Provider \/ User) ELSE Perform

\* Effects are carried out, turns end, jobs time out and time passes. The last three are strong only
\* because every event is disabled for the moment in which another event's effects are pending.
Fairness == WF_vars(Perform) /\ SF_vars(TurnEnds) /\ SF_vars(JobEnds) /\ SF_vars(CacheEnds)

Spec == Init /\ [][Next]_vars /\ Fairness

-----------------------------------------------------------------------------
(* The promises. None names a table row.                                   *)

TypeOK ==
    /\ cache \in CacheStates /\ work \in WorkStates /\ reason \in (FallbackReasons \cup {"none"})
    /\ asked \in BOOLEAN /\ proving \in BOOLEAN /\ folding \in BOOLEAN /\ turnOpen \in BOOLEAN
    /\ failures \in 0..MaxFailures /\ owed \in 0..2 /\ running \in 0..2 /\ fresh \in BOOLEAN
    /\ \A i \in 1..Len(effects) :
          (effects[i].type \in EffectTypes) /\ (effects[i].arg \in (Reasons \cup Sources \cup {"none"}))

Commits == Does("stage") \/ Does("commit") \/ Does("answer")
Spends  == Count(PaidEffects) > 0
Folds   == Does("stageFolds") \/ Does("commitFolds")
\* The paid effects that start a job, and those that only carry on one that was granted.
Starting == {"summarize", "checkpoint"}
GoingOn  == {"send", "sendPlain"}
\* Something paid is about to start that nobody asked for. Pi and the user can ask only for a job.
Unasked == Count(PaidEffects) > (Count(GoingOn) + (IF owed > 0 THEN Count(Starting) ELSE 0))

\* 1. Pi's compaction runs only through fallback, with a reason, unless we are off.
PiCompactsOnlyThroughFallback ==
    /\ Does("delegate") => (work = "fallback")
    /\ (work = "fallback") => (reason \in FallbackReasons)
    /\ Does("standAside") => (work \in Off)

\* 1. The exception: a later extension can set our answer aside. That is booked, and never ends in silence.
OverruledIsReported == ("overruled" \in known) => (Does("book") /\ Does("report"))

\* 1. Every request gets exactly one answer: none is given twice, and none is forgotten.
OneAnswerEach == owed = Answers + (IF asked THEN 1 ELSE 0)

\* 2. No cached request is sent without a proven prefix and a cache believed warm.
CachedOnlyWhenProvenAndWarm ==
    (Does("send") \/ Does("refresh")) => (("proven" \in known) /\ (cache # "cold"))

\* 2. The cached path is open only when nothing stands in its way. This is about the table alone,
\* so it is enough to ask in the first state.
PathFacts == [observed: BOOLEAN, supported: BOOLEAN, overflowed: BOOLEAN, sameModel: BOOLEAN, sameHistory: BOOLEAN,
              cacheUsed: BOOLEAN, cacheAlive: BOOLEAN, room: BOOLEAN, quotable: BOOLEAN,
              heeded: BOOLEAN, lastWord: BOOLEAN, passed: BOOLEAN, answers: BOOLEAN, cacheHelps: BOOLEAN]
Clear(f) == /\ f.observed /\ f.supported /\ ~f.overflowed /\ f.sameModel /\ f.sameHistory
            /\ f.cacheUsed /\ f.cacheAlive /\ f.room /\ f.quotable
            /\ f.heeded /\ f.lastWord /\ f.passed /\ f.answers /\ f.cacheHelps
ReadyMeansNoObstacle == Init => (\A f \in PathFacts : ((CachedPath(f) = "ready") = Clear(f)))

\* 3. No stale or rejected result is committed.
NothingStaleIsCommitted == Commits => (fresh /\ (running = 0))

\* 2, 3. A change of model or history ends our belief in the cache, and voids folds that are not stored yet.
ChangeVoidsCacheAndFolds == ("changed" \in known) => ((cache = "cold") /\ ~folding)

\* 4. One job at a time: the old one is cancelled before the new one starts.
OneJobAtATime ==
    /\ running + Count({"summarize"}) <= 1 + Count({"cancel"})
    /\ \A i \in 1..Len(effects) : \A j \in 1..i : ~((effects[j].type = "summarize") /\ (effects[i].type = "cancel"))

\* 4. Our own work never falls back. Nor can it abort a run: no effect does, and `decline` only answers Pi.
OwnWorkNeverFallsBack == [][((work # "fallback") /\ (work' = "fallback")) => (owed' > 0)]_vars

\* 5. Nothing is committed between a tool call and its result.
CommitsOnlyAtBoundaries == (Count({"commit", "commitFolds", "answer", "supplement", "unshrink"}) > 0) => (~turnOpen)

\* 6. A checkpoint is asked for and stored only beside a summary, and replayed only to the identity that made it.
CheckpointOnlyBesideSummary ==
    /\ Does("checkpoint") => Does("summarize")
    /\ Does("hold") => ("summary" \in known)
CheckpointOnlyToItsIdentity == Does("replay") => ("sameIdentity" \in known)

\* 7. Nothing is folded unless the model has a way to get it back, and no other folds are stored.
FoldsCanBeRecalled == Does("stageFolds") => ("wayBack" \in known)
OnlyStagedFoldsAreStored ==
    [][/\ (folding' /\ ~folding) => Does("stageFolds")'
       /\ Does("commitFolds")' => folding]_vars

\* 7. What the user pinned is never folded. Undo brings back only what fits, and leaves no work on the shorter history.
PinsAreNeverFolded == Does("stageFolds") => ("pinned" \notin known)
UndoFitsAndEndsWork == Does("unshrink") => (("fits" \in known) /\ (work \notin Revocable) /\ (running = Count({"cancel"})))

\* 8. Off or paused, nothing is folded, summarized or spent, and Pi's warmer is left alone.
OffMeansOff ==
    (work \in Off) => (/\ ~(Spends \/ Folds \/ Commits \/ (Count({"replay", "stopWarmer", "supplement"}) > 0))
                       /\ running = Count({"cancel"}))

\* 8. Only the switch ends that, or a new session, which reads the settings again.
SwitchedOn == \/ Toggle([type |-> "toggle", to |-> "on"])
              \/ \E e \in ShutdownEvents : Shutdown(e)
OffUntilSwitchedOn == [][((work \in Off) /\ (work' \notin Off)) => SwitchedOn]_vars

\* 9. Unasked spending needs the ledger's grant. It needs the user's leave too, unless it mends a refusal.
SpendingIsBounded ==
    /\ Unasked => ("affordable" \in known)
    /\ (Unasked /\ ("refused" \notin known)) => ("permitted" \in known)

LongCacheNeedsPermission == Does("useLongCache") => (("permitted" \in known) /\ (work \notin Off))
ResendOnlyAfterRefusal   == Does("resend") => (("refused" \in known) /\ (work \notin Off))

\* 9, 13. The ledger grants nothing past a budget or a quota, nothing beside the user's request on a server that takes
\* one at a time, and nothing that could leave the session further behind Pi alone than its allowance.
GrantFacts == [inBudget: BOOLEAN, withinAllowance: BOOLEAN, crowded: BOOLEAN, exhausted: BOOLEAN]
Granted(f) == MaySpend(f) = "granted"
GrantsStayWithinLimits == Init => (\A f \in GrantFacts : (Granted(f) => (f.inBudget /\ ~f.crowded /\ ~f.exhausted)))
NeverFarBehindPi       == Init => (\A f \in GrantFacts : (Granted(f) => f.withinAllowance))

\* 9. Retries are bounded: failures stop our own summaries, each is counted, and only a return forgives them.
FailuresStopOwnWork == (Unasked /\ Does("summarize")) => (failures < MaxFailures)
FailuresAreCounted ==
    [][/\ (failures' < failures) => ("returned" \in known')
       /\ (Does("giveUp")' \/ (("failed" \in known') /\ (owed = 0))) => (failures' > failures)]_vars

\* 11. A request goes out only as part of the job that was granted, and closing ends and books whatever is running.
SentOnlyUnderAGrant  == (Count(GoingOn) > 0) => (running = 1)
ClosingBooksEveryJob == ("closing" \in known) => (Does("book") /\ (running = Count({"cancel"})))

\* 12. No summary is started while a finished one could be applied to the same end.
FinishedSummaryComesFirst == Does("summarize") => ("usable" \notin known)

\* 13. The requests of a check go out only while neither the session nor a job has one.
CheckGoesAlone == Does("probe") => (~turnOpen /\ (running = 0))

\* 13. On a server that takes one request at a time, the user's request ends all work that nobody asked for.
UserRequestGoesAlone == ("serial" \in known) => (Does("giveWay") /\ ((owed > 0) \/ (running = Count({"cancel"}))))

\* 10. Every request is eventually answered, every job ends, and an untouched cache goes cold.
EveryRequestIsAnswered  == (owed > 0) ~> (Answers > 0)
EveryJobEnds            == (running > 0) ~> ((running = 0) \/ Does("cancel"))
UntouchedCacheGoesCold  == (cache # "cold") ~> ((cache = "cold") \/ ("touched" \in known))
=============================================================================
