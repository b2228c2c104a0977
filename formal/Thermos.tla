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
    waiting,    \* the user's request is held up until the job ends
    failures,   \* our own failed summaries since the user came back
    running,    \* a run is under way in this process
    turnOpen,   \* a request went out and its tool results are not all in
    effects,    \* what the runner is about to do, in order

    \* The world's own books. The lifecycle never reads them, so they can judge it.
    owed,       \* compaction requests that have no answer yet
    jobs,       \* jobs that were started and have not ended
    fresh,      \* the newest job or summary still belongs to this model and history
    known       \* what the last event established, until its effects are done

activity == <<work, reason, asked, proving, waiting>>
run      == <<running, turnOpen>>
books    == <<owed, jobs, fresh>>
vars     == <<cache, work, reason, asked, proving, waiting, failures, running, turnOpen, effects, owed, jobs, fresh, known>>

Compacting == {"compacting.cached", "compacting.plain", "compacting.native"}
Committing == {"committing.asking", "committing.answered"}
Off        == {"off.user", "off.paused"}
\* States with a job or a summary that can still be taken back.
Revocable  == Compacting \cup {"holding", "committing.asking"}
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
DoesWith(type, arg) == \E i \in 1..Len(effects) : ((effects[i].type = type) /\ (effects[i].arg = arg))
Answers      == Count({"answer", "decline", "delegate", "standAside"})

Init ==
    /\ cache = "cold" /\ work = "idle" /\ reason = "none"
    /\ asked = FALSE /\ proving = FALSE /\ waiting = FALSE /\ failures = 0
    /\ running = FALSE /\ turnOpen = FALSE /\ effects = <<>>
    /\ owed = 0 /\ jobs = 0 /\ fresh = FALSE /\ known = {}

-----------------------------------------------------------------------------
(* The lifecycle's moves. Each settles `activity` and `effects`.           *)

Stay(list) == UNCHANGED activity /\ effects' = list

\* A request that waits for the job goes on when that ends, however it does.
Release == When(waiting, Do("resume"))

\* Stay, but no longer hold up the user's request.
LetGo(list) == waiting' = FALSE /\ effects' = Release \o list /\ UNCHANGED <<work, reason, asked, proving>>

\* Go to a state in which no job runs and Pi is not waiting.
Become(state, list) ==
    /\ work' = state /\ reason' = "none" /\ asked' = FALSE /\ proving' = FALSE /\ waiting' = FALSE
    /\ effects' = Release \o list

\* The effects that end whatever is under way.
Abandon(why) ==
    IF work \in Compacting THEN DoWith("cancel", why)
    ELSE When(work \in (Committing \cup {"holding"}), DoWith("drop", why))

Settle(answer) == When(asked, Do(answer))

\* `waiter` is who waits for the job: "pi", the user's "request" or "nobody".
Start(source, native, waiter, before) ==
    /\ work' = (IF native THEN "compacting.native"
                ELSE IF source = "cached" THEN "compacting.cached"
                ELSE "compacting.plain")
    /\ reason' = "none" /\ asked' = (waiter = "pi") /\ proving' = (source = "cached")
    /\ waiting' = (waiter = "request")
    /\ effects' = Release \o before \o Abandon("superseded") \o DoWith("summarize", source)
                          \o When(native, Do("checkpoint")) \o When(waiter = "request", Do("wait"))

\* The only way to Pi's compaction while we are on.
FallBack(why, before) ==
    /\ work' = "fallback" /\ reason' = why /\ asked' = FALSE /\ proving' = FALSE /\ waiting' = FALSE
    /\ effects' = Release \o before \o DoWith("delegate", why)

\* A failed job falls back if Pi is waiting for it, and otherwise gives up. Settles `failures` too.
Fail(why, before) ==
    IF asked
    THEN FallBack(why, before) /\ UNCHANGED failures
    ELSE /\ Become("idle", before \o DoWith("giveUp", why) \o When(failures = 0, DoWith("warn", why)))
         /\ failures' = (IF Tired THEN failures ELSE failures + 1)

-----------------------------------------------------------------------------
(* Events. One event's effects are done before another is taken.           *)

Quiet == effects = <<>> /\ known = {}

BetweenTurns == Quiet /\ running /\ ~turnOpen

\* What an event says of the user's settings and of the ledger.
Leave(e) == Given(e.permitted, "permitted") \cup Given(e.affordable, "affordable")

\* A finished summary is in hand, and would do.
InHand(serves) == Given(serves /\ (work = "holding"), "usable")

\* The user sends a prompt, or another extension starts a run.
Begin(e) ==
    /\ Quiet /\ ~running
    /\ running' = TRUE /\ failures' = 0 /\ Stay(<<>>) /\ known' = {"returned"}
    /\ UNCHANGED <<cache, turnOpen>> /\ UNCHANGED books

\* Pi is about to send a request. Escape can bring this about while we still wait for a job or for the others' answer.
Request(e) ==
    LET aside == When(e.serial, Do("giveWay"))
    IN  /\ BetweenTurns
        /\ turnOpen' = TRUE /\ cache' = "warm"
        /\ IF work = "committing.asking" THEN Become("holding", aside)
           ELSE IF e.serial /\ (work \in Compacting) /\ ~asked THEN Become("idle", Abandon("gave_way") \o aside)
           ELSE LetGo(aside)
        /\ known' = {"touched"} \cup Given(e.serial, "serial")
        /\ UNCHANGED <<failures, running>> /\ UNCHANGED books

\* The reply ended, so its request is in the cache and a summary could read it.
Reply(e) ==
    LET move == AfterReply([work |-> Phase, cache |-> cache, asked |-> asked, tired |-> Tired,
                            summary |-> e.summary, ready |-> e.ready, permitted |-> e.permitted,
                            affordable |-> e.affordable, usable |-> e.usable])
    IN  /\ Quiet /\ turnOpen
        /\ IF move \in Sources
           THEN Start(move, e.native, "nobody", <<>>) /\ known' = Leave(e) \cup InHand(e.usable)
           ELSE Stay(<<>>) /\ known' = {}
        /\ UNCHANGED <<cache, failures>> /\ UNCHANGED run /\ UNCHANGED books

\* Every tool call has its result, or the turn failed or was aborted.
Boundary(e) ==
    /\ Quiet /\ turnOpen
    /\ turnOpen' = FALSE
    /\ IF (work = "holding") /\ asked THEN Become("committing.answered", Do("answer")) ELSE Stay(<<>>)
    /\ UNCHANGED <<cache, failures, running, known>> /\ UNCHANGED books

\* Pi has given up on a failed request.
Refused(e) ==
    /\ BetweenTurns
    /\ Stay(When(AfterRefusal([suspect |-> e.suspect]) = "resend", Do("withdraw") \o Do("resend")))
    /\ known' = Given(e.suspect # "none", "suspected")
    /\ UNCHANGED <<cache, failures>> /\ UNCHANGED run /\ UNCHANGED books

\* The run is over, and with it any turn and any wait.
End(e) ==
    /\ Quiet /\ running
    /\ running' = FALSE /\ turnOpen' = FALSE
    /\ IF work = "committing.asking" THEN Become("holding", <<>>)
       ELSE IF (work = "holding") /\ asked THEN Become("committing.answered", Do("answer"))
       ELSE LetGo(<<>>)
    /\ UNCHANGED <<cache, failures, known>> /\ UNCHANGED books

\* The policy, a limit or the user wants the context changed. Outside a run only the user's command or a compaction
\* of Pi's can make that needed; the clock cannot.
Offer(e) ==
    LET move == MayRewrite([work |-> Phase, asked |-> asked, running |-> running, turnOpen |-> turnOpen,
                            tired |-> Tired, what |-> e.what, why |-> e.why, harm |-> e.harm,
                            permitted |-> e.permitted, affordable |-> e.affordable])
        restores == (move = "rewrite") /\ (e.what = "restore")
    IN  /\ Quiet
        /\ IF restores /\ (work \notin Off) THEN Become("idle", Abandon("history_edited") \o DoWith("rewrite", e.what))
           ELSE IF move = "ask" THEN Become("committing.asking", Do("ask"))
           ELSE Stay(When(move = "rewrite", DoWith("rewrite", e.what)))
        /\ cache' = (IF move = "rewrite" THEN "cold" ELSE cache) /\ fresh' = (fresh /\ ~restores)
        /\ known' = (IF move \in {"rewrite", "ask"}
                     THEN Given(e.permitted, "permitted") \cup Given(e.affordable \/ (e.why # "pays"), "affordable")
                              \cup Given(e.harm = "none", "harmless") \cup Given(running \/ (e.why # "pays"), "attended")
                     ELSE {})
        /\ UNCHANGED <<failures, owed, jobs>> /\ UNCHANGED run

\* The other extensions have answered. The user may have changed the settings meanwhile.
Verdict(e) ==
    LET move == AfterAsking([vetoed |-> e.vetoed, permitted |-> e.permitted])
    IN  /\ Quiet /\ work = "committing.asking"
        /\ IF move = "rewrite" THEN Become("idle", DoWith("rewrite", "summary"))
           ELSE Become("holding", When(move = "veto", Do("report")))
        /\ cache' = (IF move = "rewrite" THEN "cold" ELSE cache)
        /\ failures' = (IF move = "veto" THEN MaxFailures ELSE failures)
        /\ known' = Given(e.permitted, "permitted") \cup Given(~e.vetoed, "approved")
        /\ UNCHANGED run /\ UNCHANGED books

\* The next request could not be answered, and Pi is not going to ask for a compaction.
Full(e) ==
    LET move == WhenFull([work |-> Phase, cache |-> cache, asked |-> asked, tired |-> Tired, ready |-> e.ready,
                          permitted |-> e.permitted, affordable |-> e.affordable])
    IN  /\ BetweenTurns
        /\ IF move \in Sources THEN Start(move, FALSE, "request", <<>>)
           ELSE IF move = "wait" THEN (waiting' = TRUE /\ effects' = Do("wait") /\ UNCHANGED <<work, reason, asked, proving>>)
           ELSE Stay(<<>>)
        /\ known' = (IF move \in Sources THEN Leave(e) ELSE {})
        /\ UNCHANGED <<cache, failures>> /\ UNCHANGED run /\ UNCHANGED books

\* A refresh (Pi's or ours) or a cached summary went out, or a resumed session's cache is still alive.
Warmed(e) ==
    /\ Quiet
    /\ cache' = "warm" /\ Stay(<<>>) /\ known' = {"touched"}
    /\ UNCHANGED failures /\ UNCHANGED run /\ UNCHANGED books

\* The clock reaches the last safe moment, while idle or during a slow tool.
Cool(e) ==
    LET move == BeforeExpiry([work |-> Phase, asked |-> asked, tired |-> Tired, wish |-> e.wish, ready |-> e.ready,
                              permitted |-> e.permitted, affordable |-> e.affordable, usable |-> e.usable])
    IN  /\ Quiet /\ cache = "warm"
        /\ cache' = "cooling"
        /\ IF move \in Sources
           THEN Start(move, e.native, "nobody", <<>>)
           ELSE Stay(When(move = "refresh", Do("refresh")))
        /\ known' = (IF move = "lapse" THEN {}
                     ELSE Given(e.ready, "proven") \cup Leave(e) \cup InHand(e.usable))
        /\ UNCHANGED failures /\ UNCHANGED run /\ UNCHANGED books

\* The lifetime runs out. Straight from warm when the timer is late, as after a laptop slept.
Expire(e) ==
    /\ Quiet /\ cache # "cold"
    /\ cache' = "cold" /\ Stay(<<>>)
    /\ UNCHANGED <<failures, known>> /\ UNCHANGED run /\ UNCHANGED books

\* Pi asks for a compaction. Another extension's run does not wait for one, so a turn may be
\* open, and that run may even ask again before the first request has its answer.
Compact(e) ==
    LET move == WhenAsked([work |-> Phase, cache |-> cache, asked |-> asked, running |-> running, turnOpen |-> turnOpen,
                           path |-> e.path, instructions |-> e.instructions, inHand |-> e.inHand, plain |-> e.plain,
                           native |-> e.native])
        earlier == Settle("decline")
    IN  /\ Quiet
        /\ owed' = owed + 1
        /\ IF move \in Sources THEN Start(move, e.native, "pi", earlier)
           ELSE IF move = "use_held" THEN Become("committing.answered", earlier \o Do("answer"))
           ELSE IF move = "wait" THEN (asked' = TRUE /\ effects' = earlier /\ UNCHANGED <<work, reason, proving, waiting>>)
           ELSE IF move = "decline" THEN Stay(Do("decline"))
           ELSE IF move = "stand_aside" THEN Stay(Do("standAside"))
           ELSE FallBack(IF move = "expired" THEN "cache_expired" ELSE e.path, earlier \o Abandon("superseded"))
        /\ known' = (IF move \in Sources THEN InHand((e.inHand = "summary") /\ ~e.instructions) ELSE {})
        /\ UNCHANGED <<cache, failures, jobs, fresh>> /\ UNCHANGED run

\* A job compared its request with the last one. A job that was cancelled may still report.
Proof(e) ==
    LET move == AfterProof([cache |-> cache, same |-> e.same, plain |-> e.plain])
        GoOn(state, effect) ==
            /\ work' = state /\ proving' = FALSE /\ effects' = Do(effect)
            /\ UNCHANGED <<reason, asked, waiting, failures>>
    IN  /\ Quiet
        /\ IF e.current /\ proving
           THEN /\ IF move = "send" THEN GoOn(work, "send")
                   ELSE IF move = "plain"
                   THEN GoOn(IF work = "compacting.native" THEN work ELSE "compacting.plain", "sendPlain")
                   ELSE Fail(move, Abandon(move))
                /\ known' = Given(e.same, "proven")
           ELSE Stay(<<>>) /\ UNCHANGED <<failures, known>>
        /\ UNCHANGED cache /\ UNCHANGED run /\ UNCHANGED books

\* A job ends, well or badly, in time or late. Its checkpoint, if any, ends with it.
Finished(e) ==
    LET move == AfterJob([asked |-> asked, turnOpen |-> turnOpen, outcome |-> e.outcome])
        awaited == e.current /\ (jobs > 0)
    IN  /\ Quiet
        /\ jobs' = (IF awaited THEN jobs - 1 ELSE jobs)
        /\ fresh' = (IF awaited THEN fresh /\ (e.outcome = "ok") ELSE fresh)
        /\ known' = Given(awaited, IF e.outcome = "ok" THEN "summary" ELSE "failed")
        /\ IF e.current /\ (work \in Compacting)
           THEN IF move = "answer" THEN Become("committing.answered", Do("answer")) /\ UNCHANGED failures
                ELSE IF move = "hold"
                THEN /\ work' = "holding" /\ proving' = FALSE /\ waiting' = FALSE /\ effects' = Release \o Do("hold")
                     /\ UNCHANGED <<reason, asked, failures>>
                ELSE Fail(e.outcome, <<>>)
           ELSE Stay(<<>>) /\ UNCHANGED failures
        /\ UNCHANGED <<cache, owed>> /\ UNCHANGED run

\* The user cancels the compaction that Pi is waiting for.
Escape(e) ==
    /\ Quiet /\ owed > 0
    /\ Become("idle", Abandon("cancelled") \o Do("decline"))
    /\ failures' = MaxFailures /\ fresh' = FALSE
    /\ UNCHANGED <<cache, owed, jobs, known>> /\ UNCHANGED run

\* The last handler's answer wins, and Pi shows whose that was only when it has stored the compaction.
Overruled(e) ==
    /\ Quiet /\ work = "committing.answered"
    /\ Stay(Do("report")) /\ known' = {"overruled"}
    /\ UNCHANGED <<cache, failures>> /\ UNCHANGED run /\ UNCHANGED books

\* Pi finished a compaction: ours, its own, or another extension's. If a later handler cancelled ours, it still holds.
Compacted(e) ==
    LET cancelled == (work = "committing.answered") /\ ~e.landed
    IN  /\ Quiet
        /\ cache' = (IF e.landed THEN "cold" ELSE cache) /\ fresh' = (fresh /\ ~e.landed)
        /\ IF cancelled THEN Become("holding", Do("hold"))
           ELSE IF work \in WithPi THEN Become("idle", <<>>)
           ELSE IF e.landed /\ (work \in Revocable) THEN Become("idle", Abandon("superseded") \o Settle("decline"))
           ELSE Stay(<<>>)
        /\ failures' = (IF cancelled THEN MaxFailures ELSE failures)
        /\ known' = Given(e.landed, "changed") \cup Given(cancelled, "summary")
        /\ UNCHANGED <<owed, jobs>> /\ UNCHANGED run

\* A charge, a card, a preference or a held summary is to be recorded.
Write(e) ==
    LET place == WhereToWrite([work |-> Phase, asked |-> asked, running |-> running, attended |-> e.attended])
    IN  /\ Quiet
        /\ Stay(Do(IF place = "session" THEN "book" ELSE "park"))
        /\ known' = {"entries"} \cup Given(e.attended, "attended")
        /\ UNCHANGED <<cache, failures>> /\ UNCHANGED run /\ UNCHANGED books

\* /thermos check, after it has named its price.
Check(e) ==
    LET go == OnCheck([work |-> Phase, turnOpen |-> turnOpen, permitted |-> e.permitted,
                       affordable |-> e.affordable]) = "probe"
    IN  /\ Quiet
        /\ Stay(When(go, Do("probe")))
        /\ known' = (IF go THEN Leave(e) ELSE {})
        /\ UNCHANGED <<cache, failures>> /\ UNCHANGED run /\ UNCHANGED books

\* A model switch, a tree jump, or another extension's edit.
Invalidate(e) ==
    /\ Quiet
    /\ cache' = "cold" /\ fresh' = FALSE
    /\ IF work \notin (Revocable \cup Committing) THEN Stay(<<>>)
       ELSE IF asked THEN FallBack(e.cause, Abandon(e.cause))
       ELSE Become("idle", Abandon(e.cause))
    /\ known' = {"changed"}
    /\ UNCHANGED <<failures, owed, jobs>> /\ UNCHANGED run

\* A summary is found, in the session or in our folder, and nothing has changed since it was written.
Restore(e) ==
    /\ Quiet /\ work = "idle" /\ ~turnOpen
    /\ Become("holding", <<>>) /\ fresh' = TRUE
    /\ UNCHANGED <<cache, failures, owed, jobs, known>> /\ UNCHANGED run

\* /thermos on, /thermos off, or another context manager is found.
Toggle(e) ==
    /\ Quiet
    /\ IF e.to = "on"
       THEN (IF work \in Off THEN Become("idle", <<>>) ELSE Stay(<<>>))
       ELSE Become(IF e.to = "user" THEN "off.user" ELSE "off.paused", Abandon("switched_off") \o Settle("standAside"))
    /\ UNCHANGED <<cache, failures, known>> /\ UNCHANGED run /\ UNCHANGED books

\* The session is about to close. After waiting for a job, the code sends this again.
Closing(e) ==
    /\ Quiet
    /\ IF work \notin Compacting THEN Stay(Do("cutOff"))
       ELSE IF e.finish /\ ~asked THEN Stay(Do("finish"))
       ELSE Become("idle", Abandon("closed") \o Settle("decline") \o Do("cutOff"))
    /\ known' = Given(~e.finish, "closing")
    /\ UNCHANGED <<cache, failures>> /\ UNCHANGED run /\ UNCHANGED books

\* Reload, fork, /new or quit. The code then starts a new statechart, which is the same as starting over.
Shutdown(e) ==
    /\ Quiet
    /\ cache' = "cold" /\ failures' = 0 /\ running' = FALSE /\ turnOpen' = FALSE
    /\ Become("idle", Abandon("closed") \o Settle("decline"))
    /\ fresh' = FALSE /\ known' = {"changed", "returned"}
    /\ UNCHANGED <<owed, jobs>>

\* The effects are carried out, and the world's books follow.
Perform ==
    /\ ~Quiet
    /\ effects' = <<>> /\ known' = {}
    /\ owed' = owed - Answers
    /\ jobs' = (jobs + Count({"summarize"})) - Count({"cancel"})
    /\ fresh' = (Does("summarize") \/ (fresh /\ (Count({"cancel", "drop"}) = 0) /\ ~DoesWith("rewrite", "summary")))
    /\ UNCHANGED <<cache, failures>> /\ UNCHANGED run /\ UNCHANGED activity

-----------------------------------------------------------------------------
(* The world.                                                              *)

TurnEnds  == \E e \in BoundaryEvents : Boundary(e)
JobEnds   == \E e \in FinishedEvents : (e.current /\ Finished(e))
CacheEnds == \E e \in ExpireEvents : Expire(e)

\* Prompts, tool rounds and other extensions' runs.
Conversation ==
    \/ \E e \in BeginEvents : Begin(e)
    \/ \E e \in RequestEvents : Request(e)
    \/ \E e \in ReplyEvents : Reply(e)
    \/ TurnEnds
    \/ \E e \in RefusedEvents : Refused(e)
    \/ \E e \in EndEvents : End(e)

\* Folds, summaries going in, undo, and what we record.
Rewriting ==
    \/ \E e \in OfferEvents : Offer(e)
    \/ \E e \in VerdictEvents : Verdict(e)
    \/ \E e \in FullEvents : Full(e)
    \/ \E e \in WriteEvents : Write(e)

\* Ticks, and refreshes by Pi or by us.
Clock ==
    \/ \E e \in CoolEvents : Cool(e)
    \/ \E e \in WarmedEvents : Warmed(e)
    \/ CacheEnds

\* Manual (the only kind with instructions), threshold and overflow (a value of `path`), and how they end.
Compaction ==
    \/ \E e \in CompactEvents : Compact(e)
    \/ \E e \in EscapeEvents : Escape(e)
    \/ \E e \in OverruledEvents : Overruled(e)
    \/ \E e \in CompactedEvents : Compacted(e)

\* Results of the current job or of an earlier one, good or failed.
Provider ==
    \/ \E e \in ProofEvents : Proof(e)
    \/ \E e \in FinishedEvents : Finished(e)

\* Commands, model switch, tree jump, off and on, reload and resume.
User ==
    \/ \E e \in CheckEvents : Check(e)
    \/ \E e \in InvalidateEvents : Invalidate(e)
    \/ \E e \in ToggleEvents : Toggle(e)
    \/ \E e \in ClosingEvents : Closing(e)
    \/ \E e \in ShutdownEvents : Shutdown(e)
    \/ \E e \in RestoreEvents : Restore(e)

Next == IF Quiet THEN (Conversation \/ Rewriting \/ Clock \/ Compaction \/ Provider \/ User) ELSE Perform

\* Effects are carried out, turns end, jobs time out and time passes. The last three are strong only
\* because every event is disabled for the moment in which another event's effects are pending.
Fairness == WF_vars(Perform) /\ SF_vars(TurnEnds) /\ SF_vars(JobEnds) /\ SF_vars(CacheEnds)

Spec == Init /\ [][Next]_vars /\ Fairness

-----------------------------------------------------------------------------
(* The promises. None names a table row. Those that begin with `Init =>`   *)
(* are about a table alone, so it is enough to ask in the first state.     *)

TypeOK ==
    /\ cache \in CacheStates /\ work \in WorkStates /\ reason \in (FallbackReasons \cup {"none"})
    /\ asked \in BOOLEAN /\ proving \in BOOLEAN /\ waiting \in BOOLEAN /\ running \in BOOLEAN /\ turnOpen \in BOOLEAN
    /\ failures \in 0..MaxFailures /\ owed \in 0..2 /\ jobs \in 0..2 /\ fresh \in BOOLEAN
    /\ \A i \in 1..Len(effects) :
          (effects[i].type \in EffectTypes) /\ (effects[i].arg \in (Reasons \cup Sources \cup Rewrites \cup {"none"}))

Applies  == DoesWith("rewrite", "summary")
Commits  == Applies \/ Does("answer")
\* A rewrite is weighed when it is offered. For a summary that is before the others are asked.
Weighed  == Does("ask") \/ (Does("rewrite") /\ ~Applies)
\* The paid effects that start a job, and those that only carry on what was granted.
Starting == {"summarize", "checkpoint"}
GoingOn  == {"send", "sendPlain"}
\* A request of ours is about to start that nobody asked for. Pi and the user can ask only for a job.
Unasked  == Count(PaidEffects) > (Count(GoingOn \cup {"rewrite"}) + (IF owed > 0 THEN Count(Starting) ELSE 0))

\* 1. Pi's compaction runs only through fallback, with a reason, unless we are off.
PiCompactsOnlyThroughFallback ==
    /\ Does("delegate") => (work = "fallback")
    /\ (work = "fallback") => (reason \in FallbackReasons)
    /\ Does("standAside") => (work \in Off)

\* 1. The exception: a later extension can set our answer aside. That never ends in silence.
OverruledIsReported == ("overruled" \in known) => Does("report")

\* 1. Every request gets exactly one answer: none is given twice, and none is forgotten.
OneAnswerEach == owed = Answers + (IF asked THEN 1 ELSE 0)

\* 2. No cached request is sent without a proven prefix and a cache believed warm.
CachedOnlyWhenProvenAndWarm ==
    (Does("send") \/ Does("refresh")) => (("proven" \in known) /\ (cache # "cold"))

\* 2. The cached path is open only when nothing stands in its way.
PathFacts == [observed: BOOLEAN, supported: BOOLEAN, overflowed: BOOLEAN, sameModel: BOOLEAN, sameHistory: BOOLEAN,
              cacheUsed: BOOLEAN, cacheAlive: BOOLEAN, room: BOOLEAN,
              heeded: BOOLEAN, lastWord: BOOLEAN, passed: BOOLEAN, answers: BOOLEAN, cacheHelps: BOOLEAN]
Clear(f) == /\ f.observed /\ f.supported /\ ~f.overflowed /\ f.sameModel /\ f.sameHistory
            /\ f.cacheUsed /\ f.cacheAlive /\ f.room
            /\ f.heeded /\ f.lastWord /\ f.passed /\ f.answers /\ f.cacheHelps
ReadyMeansNoObstacle == Init => (\A f \in PathFacts : ((CachedPath(f) = "ready") = Clear(f)))

\* 3. No stale or rejected result is committed.
NothingStaleIsCommitted == Commits => (fresh /\ (jobs = 0))

\* 2, 3. A change of model or history, ours too, ends our belief in the cache.
ChangeVoidsTheCache == (("changed" \in known) \/ Does("rewrite")) => (cache = "cold")

\* 4. One job at a time: the old one is cancelled before the new one starts.
OneJobAtATime ==
    /\ jobs + Count({"summarize"}) <= 1 + Count({"cancel"})
    /\ \A i \in 1..Len(effects) : \A j \in 1..i : ~((effects[j].type = "summarize") /\ (effects[i].type = "cancel"))

\* 4. Our own work never falls back. Nor can it abort a run: no effect does, and `decline` only answers Pi.
OwnWorkNeverFallsBack == [][((work # "fallback") /\ (work' = "fallback")) => (owed' > 0)]_vars

\* 5. The context does not change between a tool call and its result.
CommitsOnlyAtBoundaries == (Does("rewrite") \/ Does("answer")) => (~turnOpen)

\* 6. A checkpoint is asked for and kept only beside a summary, and replayed only to the identity that made it.
CheckpointOnlyBesideSummary ==
    /\ Does("checkpoint") => Does("summarize")
    /\ Does("hold") => ("summary" \in known)
CheckpointOnlyToItsIdentity ==
    Init => (\A f \in CheckpointUseInputs : ((CheckpointUse(f) = "replay") => ((f.found = "own") /\ (f.work # "off"))))

\* 7. No rewrite takes out a pinned piece, folds what the model cannot get back, or brings back more than fits.
RewritesDoNoHarm == Weighed => ("harmless" \in known)

\* 7. What comes back leaves no work that was based on the shorter history.
RestoringEndsWork == DoesWith("rewrite", "restore") => ((work \notin Revocable) /\ (jobs = Count({"cancel"})))

\* 8. Off or paused, nothing is spent and the context only grows back. Requests and Pi's warmer are left alone.
OffMeansOff ==
    /\ (work \in Off) => (/\ Count(PaidEffects) = (IF DoesWith("rewrite", "restore") THEN 1 ELSE 0)
                          /\ ~Commits /\ (jobs = Count({"cancel"})))
    /\ Init => (/\ \A f \in MayChangeInputs : ((f.work = "off") => (MayChange(f) = "leave"))
                /\ \A f \in PiWarmerInputs : ((f.work = "off") => (PiWarmer(f) = "leave")))

\* 8. Only the switch ends that, or a new session, which reads the settings again.
SwitchedOn == \/ Toggle([type |-> "toggle", to |-> "on"])
              \/ \E e \in ShutdownEvents : Shutdown(e)
OffUntilSwitchedOn == [][((work \in Off) /\ (work' \notin Off)) => SwitchedOn]_vars

\* 9. An unasked request needs the user's leave and the ledger's grant, and so does a change to one of Pi's.
SpendingIsBounded ==
    /\ Unasked => (("affordable" \in known) /\ ("permitted" \in known))
    /\ Init => (\A f \in MayChangeInputs : ((MayChange(f) = "change") => (f.permitted /\ f.affordable)))

\* 9, 13. The ledger grants nothing past a budget or a quota, nothing beside the user's request on a server that takes
\* one at a time, and nothing that could leave the session further behind Pi alone than its allowance.
Granted(f) == MaySpend(f) = "granted"
GrantsStayWithinLimits == Init => (\A f \in MaySpendInputs : (Granted(f) => (f.inBudget /\ ~f.crowded /\ ~f.exhausted)))
NeverFarBehindPi       == Init => (\A f \in MaySpendInputs : (Granted(f) => f.withinAllowance))

\* 9. Retries are bounded: failures stop our own summaries, each is counted, and only a return forgives them.
FailuresStopOwnWork == ((Unasked /\ Does("summarize")) \/ Does("ask")) => (failures < MaxFailures)
FailuresAreCounted ==
    [][/\ (failures' < failures) => ("returned" \in known')
       /\ (Does("giveUp")' \/ (("failed" \in known') /\ (owed = 0))) => (failures' > failures)]_vars

\* 11. A request goes out only as part of the job that was granted, closing ends and charges whatever is running,
\* and every entry goes to one place.
SentOnlyUnderAGrant    == (Count(GoingOn) > 0) => (jobs = 1)
ClosingChargesEveryJob == ("closing" \in known) => (Does("cutOff") /\ (jobs = Count({"cancel"})))
EntriesAreKeptOnce     == Count({"book", "park"}) = (IF "entries" \in known THEN 1 ELSE 0)

\* 12. No summary is started while a finished one could be applied to the same end.
FinishedSummaryComesFirst == Does("summarize") => ("usable" \notin known)

\* 13. The requests of a check go out only while neither the session nor a job has one.
CheckGoesAlone == Does("probe") => (~turnOpen /\ (jobs = 0))

\* 13. On a server that takes one request at a time, the user's request ends all work that nobody asked for.
UserRequestGoesAlone == ("serial" \in known) => (Does("giveWay") /\ ((owed > 0) \/ (jobs = Count({"cancel"}))))

\* 14. We append to the session only during a run, for a command, or while Pi itself is compacting it.
HandsOff == (Count(WritingEffects) > 0) => (running \/ ("attended" \in known) \/ (owed > 0) \/ (work \in WithPi))

\* 15. Nothing goes in that the user's settings forbid at that moment, and no summary that another extension vetoed.
NoMeansNo ==
    /\ Does("rewrite") => ("permitted" \in known)
    /\ Applies => ("approved" \in known)

\* 16. A failed request that had something of ours is sent again without it, and no other is. A change that was
\* refused, or that the provider's rules forbid, is not made.
WhatWeAddWeTakeBack ==
    /\ ("suspected" \in known) = (Does("withdraw") /\ Does("resend"))
    /\ Init => (\A f \in MayChangeInputs : ((MayChange(f) = "change") => (f.lawful /\ ~f.refusedBefore)))

\* 17. A fold, a summary and an undo pass one guard: the ledger grants it, the request needs it or the user asks.
EveryRewriteIsPaidWork == Weighed => ("affordable" \in known)

\* 10. Every compaction is answered, every job ends, a request waits only for a job, and an untouched cache goes cold.
EveryRequestIsAnswered  == (owed > 0) ~> (Answers > 0)
EveryJobEnds            == (jobs > 0) ~> ((jobs = 0) \/ Does("cancel"))
WaitsOnlyForAJob        == waiting => (jobs + Count({"summarize"}) > Count({"cancel"}))
UntouchedCacheGoesCold  == (cache # "cold") ~> ((cache = "cold") \/ ("touched" \in known))
=============================================================================
