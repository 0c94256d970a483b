-- The state of a load. No table has a column of these types, so each release may change them freely.

-- Where a load stands. docs/architecture.md has the diagram. The last five are also its state in the history.
CREATE TYPE pgchute._phase AS ENUM (
    'new',          -- to be planned
    'serial',       -- planned, to be loaded in the caller's session
    'parallel',     -- planned, to be loaded by workers
    'restarting',   -- the workers have given up, and what they have not committed is to be planned again
    'swapping',     -- the workers have finished a twin, and the caller's session is to put it in the table's place
    'running',      -- workers are connecting or loading
    'committing',   -- every worker has succeeded, and all are to commit
    'done',
    'failed',
    'interrupted'   -- only some workers may have committed
);

-- The named arguments of a load, as the history keeps them.
CREATE TYPE pgchute._arguments AS (
    mode              text,
    key               text[],
    max_errors        bigint,
    max_error_percent numeric,
    atomic            boolean,
    skip_loaded       boolean,
    allow_empty       boolean,
    min_rows          bigint,
    label             text,
    rebuild           boolean,
    skip_unchanged    boolean,
    newer             name,
    compute           jsonb,
    filter            text,
    add_columns       boolean,
    on_file_error     text
);

-- How a chunk is loaded, from the fastest way to the most thorough. See policy.Level in cmd/internal/policy.
CREATE TYPE pgchute._retry_level AS ENUM ('direct', 'staged', 'row_by_row');

-- What follows a try of a chunk at one level. See policy.RetryRule.
CREATE TYPE pgchute._retry_rule AS (
    level           pgchute._retry_level,
    on_bad_row      pgchute._retry_level,  -- the level of the next try, or null if there is none
    repeat_on_clash boolean,               -- a reject that is a duplicate also calls for the next try
    if_refused      pgchute._retry_level,  -- the least level for the next chunk, if the merge refused a row
    if_unforeseen   pgchute._retry_level   -- the same, if a bad value had passed the precheck
);

-- What the binary has decided from a load's arguments. See policy.Policy.
CREATE TYPE pgchute._policy AS (
    truncates       boolean,  -- the table is emptied first
    replaces        boolean,  -- by loading a twin, which then takes its place
    rebuilds        boolean,  -- its indexes and foreign keys are dropped first, and restored at the end
    keyed           boolean,  -- all rows are staged, and then merged by a key
    updates         boolean,  -- the merge changes the rows whose key exists
    deletes         boolean,  -- and deletes those whose key the input lacks
    skips_unchanged boolean,  -- and does not write those that would stay the same
    lock_mode       text,     -- the lock on the table, if INSERT's is not the right one
    serial_reason   text,     -- why the mode cannot use workers
    serial_advice   text,     -- and what to do about that
    shapes          boolean,  -- each chunk goes through a stage, from which compute and filter make the rows
    supersedes      boolean,  -- the table then holds only what the input has
    tolerant        boolean,  -- bad rows are kept as rejects
    max_rejects     bigint,   -- null for any number
    expected_rows   bigint,   -- with fewer rows loaded, the binary may have a warning or an error
    non_atomic      boolean,  -- each chunk commits by itself
    first_level     pgchute._retry_level,
    retry_rules     pgchute._retry_rule[],
    provides_chunks boolean,  -- the chunks of a hypertable are committed before workers need them
    stall_seconds   float8,   -- how long workers may stand still on a foreign server
    advice          jsonb     -- a policy.Advice, if there may be a faster way
);

-- One chunk to load, or the merge of a keyed load.
CREATE TYPE pgchute._task AS (
    number  integer,  -- rises in the order of the input; -1 for the merge
    chunk   jsonb,    -- which part of the input; only the binary understands it
    columns text[],
    bytes   bigint,
    paths   jsonb,    -- the path of each of its files by position, if rows are to be staged or rejected
    -- Only the merge has these.
    runs    pgchute._file_run[],
    staged  pgchute._counters,  -- what the chunks have counted
    sums    jsonb               -- the files' checksums
);

-- The tasks that are cut but not yet begun.
CREATE TYPE pgchute._queue AS (
    tasks pgchute._task[],
    next  jsonb,  -- where the binary goes on cutting, or null at the end of the input
    feed  jsonb   -- if not null, workers take the tasks of a feeder that starts there, instead of these
);

-- As much of a job as a session needs to run one of its tasks.
CREATE TYPE pgchute._task_settings AS (
    rules          pgchute._merge_rules,
    policy         pgchute._policy,
    target_id      oid,
    schema_version text,
    resumed_at     timestamptz,
    retry_of       bigint,
    folder         text,
    retry_level    pgchute._retry_level,
    use_freeze     boolean,
    in_worker      boolean,
    may_prepare    boolean,  -- its transaction may be prepared, and so must use no temporary table
    save_rejects   boolean  -- copy them to the folder, so that they outlive a rollback
);

-- What a task has done.
CREATE TYPE pgchute._outcome AS (
    findings    pgchute._findings,
    notices     text[],
    sums        jsonb,                -- the checksums of what it read, for the ledger
    inputs      jsonb,                -- the job's inputs, if this chunk was all of the only file
    retry_level pgchute._retry_level  -- for the next chunk
);

-- What earlier tries of a load have committed, and what they were planned with.
CREATE TYPE pgchute._checkpoint AS (
    plan        text,   -- null if the load must be planned anew
    shape       text,
    settings    jsonb,
    search_path text,
    counters    pgchute._counters,
    ledger      jsonb   -- the chunks that are in the table, or null
);

-- The binary's answer to the step "plan". Its fields mean what those of a job do.
CREATE TYPE pgchute._plan_answer AS (
    policy        pgchute._policy,
    files         integer,
    files_skipped integer,
    bytes         bigint,
    has_pipe      boolean,
    workers       integer,
    serial_reason text,
    is_small      boolean,
    use_workers   boolean,  -- also true for a single worker, which a non-atomic load needs
    inspect_table boolean,  -- it is worth asking whether the table can have workers
    plan          text,
    runs          pgchute._file_run[],
    queue         pgchute._queue,
    zone_wanted   text,     -- a time zone whose offsets the binary needs
    notices       text[],
    warnings      text[],
    file_errors   jsonb,
    shaping       pgchute._shaping,
    samples       jsonb     -- the files that its expressions are to be checked against
);

-- What the binary leaves in the folder after writing the data of one COPY.
CREATE TYPE pgchute._emit_answer AS (
    rows    bigint,
    skipped bigint,
    rest    jsonb,    -- the part of the chunk that must follow as text, or null
    pages   integer,  -- how many full pages of deferred records there are, each in a file
    page    jsonb,    -- the deferred records that follow those
    large   boolean,  -- some of them are large, and a file has their content
    sums    jsonb,
    inputs  jsonb,
    notices text[]
);

-- One call of load, copy, resume, retry or check.
CREATE TYPE pgchute._job AS (
    phase             pgchute._phase,
    id                bigint,   -- null until loading begins

    -- The call.
    target            text,     -- the table's qualified name
    target_id         oid,
    source            text,     -- without the secret parts of a URL
    had_secret        boolean,  -- the URL has such parts; else null
    secret_url        text,     -- all of such a URL, until _run has moved it to the folder
    options           jsonb,    -- read options, which only the binary understands
    arguments         pgchute._arguments,
    requested_workers integer,  -- null leaves it to the binary
    policy            pgchute._policy,
    folder            text,     -- the private folder that this call shares with the binary
    started_at        timestamptz,
    resumed_at        timestamptz,

    -- A call of retry.
    retry_of          bigint,   -- the load whose files the rejects come from
    kept              jsonb,    -- those files; see sidecar.keptRejects

    -- The caller.
    role              name,
    pid               integer,
    search_path       text,
    is_procedure      boolean,  -- load or resume, whose failure stays in the history
    nested            boolean,  -- called from a procedure or DO block
    owns_transaction  boolean,  -- the transaction holds nothing but this call
    obstacle          text,     -- why this call must not have workers, whatever its input

    -- The plan.
    checkpoint        pgchute._checkpoint,  -- where to start from; planning uses it up
    plan              text,     -- the binary's plan in base64, until it is in _plans
    schema_version    text,     -- changes when the table's schema is altered
    shape             text,     -- a hash of the table's columns
    engine            pgchute._engine,
    key               pgchute._key,
    shaping           pgchute._shaping,
    runs              pgchute._file_run[],  -- null unless there is a stage to merge
    queue             pgchute._queue,       -- the first tasks
    files             integer,
    files_skipped     integer,
    file_errors       jsonb,    -- each file that on_file_error has left out, with its error
    bytes             bigint,
    has_pipe          boolean,  -- the input cannot be read again
    workers           integer,
    serial_reason     text,     -- why the load is in the caller's session
    is_small          boolean,  -- its size alone keeps it there, so the reason needs no notice

    -- Mode replace, and rebuild.
    refresh           pgchute._refresh,      -- null until loading begins
    keys_first        boolean,  -- a row has broken an index or key at the end, so this try has them in place

    -- The work so far.
    counters          pgchute._counters,
    retry_level       pgchute._retry_level,  -- for the next chunk
    inputs            jsonb,    -- each file with its checksum, once all are read
    told              text[],   -- the notices of its tasks, without their lines
    announced_at      timestamptz,           -- the time of the latest notice of progress

    -- The workers.
    has_workers       boolean,  -- they have connected, so a ROLLBACK by the caller undoes nothing
    settings          jsonb,    -- those that they take over from the caller
    has_foreign       boolean,  -- the table is foreign, or has foreign partitions
    two_phase         boolean,
    links             text[],   -- the workers that have a transaction to commit
    xids              xid8[],   -- their transactions
    stall_position    text,     -- how far they had come at stall_checked_at
    stall_checked_at  timestamptz,

    -- The end.
    in_history        boolean,  -- the history has a committed row of this load
    end_recorded      boolean,  -- and that row says how it ended
    must_commit       boolean,  -- the caller must commit the record of a failure before it raises the error
    error             jsonb,    -- from _error
    late_cancel       jsonb     -- a cancel that came once the commit had begun
);
