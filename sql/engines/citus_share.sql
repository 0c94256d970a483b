-- Gives this session its share of the connections that one COPY may open to each node, as one of $1 workers.
-- $2 says that this is for the transaction alone.
SELECT pg_catalog.set_config(name, GREATEST(1, pg_catalog.current_setting(name)::integer / $1::integer)::text, $2)
FROM (VALUES ('citus.max_adaptive_executor_pool_size')) AS setting (name)
