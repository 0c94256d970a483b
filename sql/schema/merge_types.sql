-- The types of the routines in folder merge. "pgchute load" creates them too, in pg_temp.
--
-- Mind that IS NOT NULL on a composite value asks about every field. Test one field instead.

-- What a load, or a part of one, has done.
CREATE TYPE pgchute._counters AS (
    chunks        bigint,
    bytes_done    bigint,  -- of the input as stored
    rows_loaded   bigint,
    rows_updated  bigint,  -- those of rows_loaded that changed an existing row
    rows_skipped  bigint,
    blank_records bigint,  -- those of rows_skipped that were no rows: blank lines and comments
    filtered_rows bigint,  -- and those that did not meet the filter
    rows_rejected bigint,
    rows_deleted  bigint,  -- stored rows whose key the input lacks
    rows_staged   bigint,  -- rows put in a stage, all of which a keyed load's merge must account for
    text_rows     bigint,  -- rows that went as text and not as binary
    skips_by_file jsonb,   -- rows_skipped without blank_records, by the position of their file, as far as known
    last_reject   jsonb    -- the latest reject's error, with its file's position and path, and its line
);

-- What validating and merging rows has done and found so far.
CREATE TYPE pgchute._findings AS (
    counters   pgchute._counters,
    staged     boolean,  -- a deferred record was valid after all, and is now in the stage
    unforeseen boolean,  -- the server refused a value that had passed the binary's precheck
    clashed    boolean,  -- a row was rejected as the duplicate of another
    postponed  bigint    -- rows that wait for the row they refer to; 0 once a merge has ended
);

-- The traits of a table whose rows an extension keeps elsewhere. The queries in folder engines give them.
CREATE TYPE pgchute._engine AS (
    name             text,     -- of the extension, or null for a plain table
    on_nodes         boolean,  -- the rows are on other servers, with which each transaction commits by itself
    has_chunks       boolean,  -- the rows are in tables that inherit from it, and that are created as rows need them
    column_name      text,     -- the column that says where a row goes, if any does
    chunk_width      bigint,   -- the interval of a new chunk in that column, if it is a plain number or time
    cannot_lock_rows boolean,  -- SELECT ... FOR UPDATE is refused
    defers_checks    boolean,  -- a constraint is checked only at the commit, whatever SET CONSTRAINTS says
    name_affix       text      -- a regular expression for what the engine adds to the names of constraints
);

-- A unique key, by which staged rows find the rows of the target. Its index decides what is equal.
CREATE TYPE pgchute._key AS (
    columns     text[],
    index       oid,
    equalities  text[],  -- for each column, the condition that a staged row s and a stored row t agree in it
    sort_order  text,    -- an ORDER BY under which the rows s with one key are peers
    operands    text,    -- the key of s as DISTINCT can compare it, or null if that would differ from the index
    nulls_equal boolean  -- the index is NULLS NOT DISTINCT
);

-- Consecutive files that supply the same columns, and so are merged together.
CREATE TYPE pgchute._file_run AS (
    first   integer,  -- the position of the first file
    last    integer,
    columns text[],
    path    text,     -- of the first file
    bytes   bigint    -- of the first file
);

-- The expressions of a load, as the binary has resolved them. All fields are null if it has none.
CREATE TYPE pgchute._shaping AS (
    compute     jsonb,  -- an object with an expression for each of some columns
    filter      text,
    text_fields text[], -- the fields that fill no column directly, and that only expressions read
    named       text[]  -- the fields whose names stand in the expressions, though perhaps for something else
);

-- As much of a load as validating and merging rows needs.
CREATE TYPE pgchute._merge_rules AS (
    load_id          bigint,
    target           text,          -- the table's qualified name
    search_path      text,          -- the caller's, for triggers, defaults and input functions
    tolerant         boolean,       -- bad rows are kept as rejects
    error_budget     bigint,        -- how many more rows may be bad, or null for any number
    key              pgchute._key,  -- null unless the mode is keyed
    updates          boolean,       -- a staged row replaces the stored row with its key
    deletes          boolean,       -- stored rows whose key no staged row has are deleted
    notes_bad_keys   boolean,       -- a bad row leaves its key in the stage if it can, for the sake of a retry
    skips_unchanged  boolean,       -- a stored row that would stay the same is not written
    newer            text,          -- a column that must be greater in the staged row, or null
    paths            jsonb,         -- the path of each file at hand, by its position
    by_file          boolean,       -- the stage has rows of several files, so skips_by_file is needed
    work_prefix      text,          -- how the qualified names of a keyed merge's own tables begin
    work_persistence text,          -- UNLOGGED or empty, for those tables
    shaping          pgchute._shaping
);

-- A statement that filters or computes the rows of a chunk.
CREATE TYPE pgchute._shaping_step AS (
    rules         pgchute._merge_rules,
    input         text,     -- the qualified name of the stage that holds the fields
    fields        text[],
    several_files boolean,  -- its rows come from more than one file
    stage         text,     -- the qualified name of the stage for the target's columns
    filters       boolean,  -- the statement deletes the rows that fail the filter
    head          text,     -- or else it is this, a condition that chooses rows, and the tail
    tail          text
);

-- The statements that store a set of staged rows. Each is null if it is not needed.
CREATE TYPE pgchute._merge_statements AS (
    locking   text,  -- locks the stored rows that have their keys, and marks the staged rows by what they found
    updating  text,
    inserting text
);

-- How one stage is moved to the target.
CREATE TYPE pgchute._merge_plan AS (
    rules            pgchute._merge_rules,
    engine           pgchute._engine,
    stage            regclass,
    source           text,     -- what to read its rows from
    columns          text[],   -- those that its rows supply
    keyed            boolean,
    has_triggers     boolean,
    order_shows      boolean,  -- a trigger or a default can tell the order in which rows go in
    may_drop_updates boolean,  -- a trigger can cancel the update of a row
    may_drop_inserts boolean,  -- a trigger or a foreign table can cancel the insert of a row
    self_referencing boolean,  -- the target has a foreign key to itself
    precedence       text,     -- the ORDER BY that puts the winner first among rows with one key
    matches          text[],   -- the ways in which a staged row s and a stored row t have one key
    replaces         text,     -- the condition that s is to replace t, or null if it always is
    for_all          pgchute._merge_statements,  -- for all unmarked rows
    for_some         pgchute._merge_statements,  -- for the rows whose ctids are in $1
    hashed           boolean,  -- the statements for all rows should read the target, and not look each key up
    postpone_as      text,     -- the mark for a row that lacks its parent, or null to reject it
    holds_clashes    boolean   -- a duplicate is tried again, as a deferrable constraint lets rows swap values
);
