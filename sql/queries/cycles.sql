-- The waits of load $2 that can never end, and that the deadlock detector cannot see.
-- A load's sessions hold advisory lock ($1, its id), and keep their other locks until all
-- of them have finished, so whoever waits for one waits for all.
-- $3 is null, or a jsonb array of the waits on other nodes, each with a "pid" and its "blocker".
-- Each row is a cycle, given as the youngest other load in it, or 0 if there is none.
WITH RECURSIVE
locks AS MATERIALIZED (SELECT * FROM pg_catalog.pg_locks),
members AS (
    SELECT pid, objid::bigint AS load FROM locks
    WHERE locktype = 'advisory' AND classid = $1::integer::oid AND objsubid = 2 AND granted
      AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())
),
-- The kinds of lock left out are never kept to the end of a transaction.
waits AS MATERIALIZED (
    SELECT pid::bigint, pg_catalog.unnest(pg_catalog.pg_blocking_pids(pid))::bigint AS blocker FROM locks
    WHERE NOT granted AND locktype NOT IN ('extend', 'page', 'spectoken', 'frozenid')
    UNION ALL
    SELECT * FROM pg_catalog.jsonb_to_recordset($3::pg_catalog.jsonb) AS elsewhere (pid bigint, blocker bigint)
),
reached (pid, youngest) AS (
    SELECT blocker, 0::bigint FROM waits JOIN members USING (pid) WHERE load = $2
    UNION
    SELECT waits.blocker, GREATEST(reached.youngest, other.load)
    FROM reached
    LEFT JOIN members other ON other.pid = reached.pid
    LEFT JOIN members sibling ON sibling.load = other.load
    JOIN waits ON waits.pid = COALESCE(sibling.pid, reached.pid)
    WHERE other.load IS DISTINCT FROM $2
)
SELECT DISTINCT youngest FROM reached JOIN members USING (pid) WHERE load = $2
