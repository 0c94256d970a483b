-- The types of the routines in folder replace. "pgchute load" creates them too, in pg_temp.

-- Some DDL that one session can run in a transaction of its own.
CREATE TYPE pgchute._step AS (
    statements  text,
    checks_rows boolean,  -- it can fail on a loaded row, as a unique index does
    -- Tables that others use, and the lock that the statements need on them. Both are null if there are none.
    tables      oid[],
    lock_mode   text
);

-- What a load with mode replace or with rebuild does around its COPYs.
CREATE TYPE pgchute._refresh AS (
    target      oid,
    load_id     bigint,           -- this and the next two are null under rebuild, which has no twin
    twin        text,             -- the qualified name of the table that the rows go to
    real_names  jsonb,            -- for the name of each of the twin's objects, the name that it will take
    search_path text,             -- the caller's, for event triggers and index functions, plus the operators' schemas
    fingerprint text,             -- a hash of the target's definition, from before the load
    before      pgchute._step[],  -- in order, before the first row
    indexes     pgchute._step[],  -- after the last row, in any order and side by side; the slowest comes first
    after       pgchute._step[],  -- in order, after those
    with_swap   pgchute._step[]   -- in order, in the transaction of the swap
);
