-- Describes the sessions of load $2 that wait in Citus while no node works for them, or is null if there are none.
-- $1 is as in queries/cycles.sql, and a global pid is explained in citus_waits.sql.
--
-- A session between two statements on a node looks like that too, but then the answer changes with each statement.
-- If it stays the same, the session waits for room under citus.max_shared_pool_size, which the load's other workers
-- keep until they commit. No lock shows that wait.
WITH
sessions AS MATERIALIZED (
    SELECT pg_catalog.citus_backend_gpid() / 10000000000 * 10000000000 + a.pid AS global_pid
    -- Without this, a transaction would see the same activity each time.
    FROM pg_catalog.pg_stat_clear_snapshot() AS cleared, pg_catalog.pg_locks l,
        pg_catalog.pg_stat_get_activity(CASE WHEN cleared IS NOT NULL THEN l.pid END) AS a
    WHERE l.locktype = 'advisory' AND l.classid = $1::integer::oid AND l.objid = $2::bigint::oid AND l.objsubid = 2
      AND a.pid = l.pid AND a.wait_event_type = 'Extension'
)
SELECT pg_catalog.string_agg(pg_catalog.concat_ws(' ', global_pid, idle_since), ', ' ORDER BY global_pid)
FROM (
    SELECT s.global_pid, pg_catalog.max(node.state_change) AS idle_since
    FROM sessions s
    LEFT JOIN pg_catalog.citus_stat_activity node ON node.global_pid = s.global_pid AND node.is_worker_query
    GROUP BY s.global_pid
    HAVING pg_catalog.bool_or(node.state = 'active') IS NOT TRUE) AS idle
