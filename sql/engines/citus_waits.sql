-- The waits for locks on all nodes, as queries/cycles.sql takes them, or null if there are none.
--
-- A backend that works for a session of another node has that session's global pid, which is the id of its node
-- times 10^10 plus its pid. The sessions of this node are given by their plain pid.
SELECT pg_catalog.jsonb_agg(pg_catalog.jsonb_build_object(
    'pid', CASE WHEN waiting_global_pid / span = node THEN waiting_global_pid % span ELSE waiting_global_pid END,
    'blocker',
    CASE WHEN blocking_global_pid / span = node THEN blocking_global_pid % span ELSE blocking_global_pid END))
FROM pg_catalog.citus_internal_global_blocked_processes(),
    (SELECT 10000000000, pg_catalog.citus_backend_gpid() / 10000000000) AS here (span, node)
WHERE waiting_global_pid <> 0 AND blocking_global_pid <> 0
