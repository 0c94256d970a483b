-- What the helpers store. Users' databases and dumps hold these tables, so a release that changes one adds
-- a migration that can be repeated at the end of this file. It raises schemaVersion in sql.go, unless the rows of
-- the release before still fit as they are. A new column is also added to the table's carrier; see carriers.sql.

-- Numbers the loads. An id is also half of an advisory lock key, hence 32 bits.
CREATE SEQUENCE IF NOT EXISTS pgchute._load_id AS integer;

-- Orders the rows of history.
CREATE SEQUENCE IF NOT EXISTS pgchute._revision;

-- The states of loads, of which the latest revision holds. Read it through pgchute.loads.
--
-- Rows are added and not updated, since a caller's snapshot may be too old to update what its control session wrote.
CREATE TABLE IF NOT EXISTS pgchute._history (
    id            bigint,
    revision      bigint,
    role          name NOT NULL,
    target        text NOT NULL,
    target_id     oid NOT NULL,
    incarnation   text NOT NULL,
    source        text NOT NULL,
    options       jsonb NOT NULL,
    arguments     jsonb NOT NULL,
    pid           integer NOT NULL,
    state         text NOT NULL,
    started_at    timestamptz NOT NULL,
    resumed_at    timestamptz,
    finished_at   timestamptz,
    workers       integer,
    serial_reason text,
    files         integer,
    files_skipped integer,
    bytes         bigint,
    chunks        integer,
    rows_loaded   bigint,
    rows_updated  bigint,
    rows_skipped  bigint,
    rows_rejected bigint,
    text_rows     bigint,
    error         jsonb,
    PRIMARY KEY (id, revision)
);

-- What resume reuses, kept until the load is done.
CREATE TABLE IF NOT EXISTS pgchute._plans (
    load_id     bigint PRIMARY KEY,
    role        name NOT NULL DEFAULT current_user,
    plan        text NOT NULL,
    shape       text NOT NULL,
    settings    jsonb NOT NULL,
    search_path text NOT NULL
);

-- A row for each chunk, written with its rows and kept until the load is done. Number -1 is a whole merge.
CREATE TABLE IF NOT EXISTS pgchute._ledger (
    load_id bigint,
    number  integer,
    role    name NOT NULL DEFAULT current_user,
    chunk   jsonb NOT NULL,
    tally   jsonb NOT NULL,
    PRIMARY KEY (load_id, number)
);

-- The rejected rows. An ordinal's upper 24 bits are its chunk's number. Read it through pgchute.rejects.
CREATE TABLE IF NOT EXISTS pgchute._rejects (
    load_id bigint,
    ordinal bigint,
    role    name NOT NULL DEFAULT current_user,
    file    text NOT NULL,
    line    bigint NOT NULL,
    raw     bytea NOT NULL,
    error   jsonb NOT NULL,
    PRIMARY KEY (load_id, ordinal)
);

-- The files of finished loads. A row with no path says that the load left nothing else in its table. Read it
-- through pgchute.files.
CREATE TABLE IF NOT EXISTS pgchute._files (
    load_id     bigint,
    position    integer,
    role        name NOT NULL DEFAULT current_user,
    target      text NOT NULL,
    target_id   oid NOT NULL,
    incarnation text NOT NULL,
    loaded_at   timestamptz NOT NULL,
    path        text,
    bytes       bigint,
    modified_at timestamptz,
    checksum    bigint,
    PRIMARY KEY (load_id, position)
);

-- A row for each revision of the history that may change what a table holds.
--
-- Its constraint sees rows that a snapshot does not, which _check_snapshot relies on. It has the table's oid and
-- the revision as ranges of one number, since GiST compares no plain numbers without an extension.
CREATE TABLE IF NOT EXISTS pgchute._changes (
    load_id   bigint,
    revision  bigint,
    targets   int8range NOT NULL,
    revisions int8multirange NOT NULL,
    PRIMARY KEY (load_id, revision),
    EXCLUDE USING gist (targets WITH &&, revisions WITH &&)
);

-- Changes when history is restored elsewhere. Then a stored oid means nothing; see targets.sql.
CREATE OR REPLACE FUNCTION pgchute._incarnation() RETURNS text
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN concat_ws('.', (pg_control_system()).system_identifier,
        (SELECT oid FROM pg_database WHERE datname = current_database()), 'pgchute._all_files'::regclass::oid);
END $$;

CREATE SCHEMA IF NOT EXISTS pgchute_stage;
COMMENT ON SCHEMA pgchute_stage IS 'Internal: the stages of running loads.';

COMMENT ON SCHEMA pgchute IS 'Fast, parallel loading of CSV, text, JSON and Parquet files.';

-- Gives COPY a shape for the binary's answers. It never holds a row.
CREATE TABLE IF NOT EXISTS pgchute._reply (line text, CONSTRAINT stays_empty CHECK (false));

-- Each table of history is a partitioned table with row-level security, over one partition that has none.
--
-- pg_dump fails on a table whose row-level security applies to it, but reads only partitions. Loads, users' grants
-- and the dumps of 0.1.0 name the partitioned table, and so reach only a role's own rows.
DO $$
DECLARE
    name text;
    key name;
BEGIN
    FOREACH name IN ARRAY @history_tables@ LOOP
        CONTINUE WHEN to_regclass('pgchute._all' || name) IS NOT NULL;
        key := (SELECT attname FROM pg_attribute WHERE attrelid = ('pgchute.' || name)::regclass AND attnum = 1);
        EXECUTE format($ddl$
            DROP POLICY IF EXISTS own_loads ON pgchute.%1$s;
            ALTER TABLE pgchute.%1$s DISABLE ROW LEVEL SECURITY;
            ALTER TABLE pgchute.%1$s RENAME TO _all%1$s;
            ALTER INDEX pgchute.%1$s_pkey RENAME TO _all%1$s_pkey;
            CREATE TABLE pgchute.%1$s (LIKE pgchute._all%1$s INCLUDING ALL) PARTITION BY RANGE (%2$I);
            ALTER TABLE pgchute.%1$s ATTACH PARTITION pgchute._all%1$s DEFAULT;
            COMMENT ON TABLE pgchute._all%1$s IS 'Internal: the rows of %1$s, of every role.'$ddl$, name, key);
    END LOOP;
END $$;

-- _plans.storage says in which files the table lay when the load last started. See _storage. 0.1.0 left it null.
DO $$
BEGIN
    -- IF NOT EXISTS would lock the table even if it has the column.
    IF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = 'pgchute._plans'::regclass AND attname = 'storage') THEN
        ALTER TABLE pgchute._plans ADD storage jsonb;
    END IF;
END $$;

-- _history.rows_deleted counts the stored rows that the input lacked. 0.1.0 left it null.
DO $$
BEGIN
    IF NOT EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = 'pgchute._history'::regclass AND attname = 'rows_deleted'
    ) THEN
        ALTER TABLE pgchute._history ADD rows_deleted bigint;
    END IF;
END $$;

-- _files has the rows of each file, and _rejects.retried_by the load that has taken a reject again.
-- A file with an error was left out. template says how a file with rejects was written, in base64.
-- 0.1.0 left all of them null.
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = 'pgchute._files'::regclass AND attname = 'template') THEN
        ALTER TABLE pgchute._files
            ADD rows_read bigint, ADD rows_loaded bigint, ADD rows_rejected bigint, ADD rows_skipped bigint,
            ADD error jsonb, ADD template text;
        ALTER TABLE pgchute._rejects ADD retried_by bigint;
    END IF;
END $$;
