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
    rows_rejected bigint,
    text_rows     bigint,  -- rows that went as text and not as binary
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

-- A unique key, by which staged rows find the rows of the target.
CREATE TYPE pgchute._key AS (
    columns text[],
    matches text  -- the condition that a staged row s and a stored row t have the same key
);

-- As much of a load as validating and merging rows needs.
CREATE TYPE pgchute._merge_rules AS (
    load_id      bigint,
    target       text,          -- the table's qualified name
    search_path  text,          -- the caller's, for triggers, defaults and input functions
    tolerant     boolean,       -- bad rows are kept as rejects
    error_budget bigint,        -- how many more rows may be bad, or null for any number
    key          pgchute._key,  -- null unless the mode is keyed
    updates      boolean,       -- a staged row replaces the stored row with its key
    paths        jsonb          -- the path of each file at hand, by its position
);

-- How one stage is moved to the target.
CREATE TYPE pgchute._merge_plan AS (
    rules              pgchute._merge_rules,
    stage              regclass,
    columns            text[],   -- those that the stage supplies
    has_triggers       boolean,
    self_referencing   boolean,  -- the target has a foreign key to itself
    constraint_columns jsonb,    -- the column of each one-column constraint or index, by that one's name
    precedence         text,     -- the ORDER BY that puts the winner first among rows with one key
    update_all         text,     -- the statements for all unmarked rows; an UPDATE is null if there is none
    insert_all         text,
    update_some        text,     -- the same for the rows whose ctids are in $1
    insert_some        text,
    hashed             boolean,  -- the statements for all rows should read the target, and not look each key up
    postpone_as        text      -- the mark for a row that lacks its parent, or null to reject it
);
