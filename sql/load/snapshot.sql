-- Whether a snapshot has all loads of a table. Above READ COMMITTED, no query shows one that has committed since
-- the snapshot was taken, and skip_loaded would load its files again.

-- Notes that a new row of history may change what its table holds.
CREATE OR REPLACE FUNCTION pgchute._record_change(entry pgchute._history) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO pgchute._changes (load_id, revision, targets, revisions)
    VALUES (entry.id, entry.revision, int8range(entry.target_id::bigint, entry.target_id::bigint, '[]'),
            multirange(int8range(entry.revision, entry.revision, '[]')))
    ON CONFLICT DO NOTHING;
END $$;

-- Whether a change of a table has committed that this transaction's snapshot lacks. It waits for one that is about to.
--
-- It tries to insert all revisions but those in the snapshot, and rolls that back.
CREATE OR REPLACE FUNCTION pgchute._has_unseen_change(target oid) RETURNS boolean
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    this_table constant int8range := int8range(target::bigint, target::bigint, '[]');
    seen int8multirange;
BEGIN
    SELECT coalesce(range_agg(range_merge(revisions)), '{}') INTO seen
    FROM pgchute._changes WHERE targets && this_table;
    -- No load has a negative id.
    INSERT INTO pgchute._changes (load_id, revision, targets, revisions)
    VALUES (-pg_backend_pid(), 0, this_table, '{(,)}'::int8multirange - seen)
    ON CONFLICT DO NOTHING;
    RAISE SQLSTATE 'PC002';
EXCEPTION
    WHEN SQLSTATE 'PC002' THEN
        RETURN false;
    -- ON CONFLICT raises this for a row that the snapshot lacks.
    WHEN serialization_failure THEN
        RETURN true;
END $$;

-- Refuses a job with skip_loaded unless this transaction's snapshot shows all that loads have put in its table.
CREATE OR REPLACE FUNCTION pgchute._check_snapshot(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    lost bigint;
BEGIN
    IF EXISTS (SELECT FROM pgchute._relatives(job.target_id) AS relative WHERE pgchute._has_unseen_change(relative))
    THEN
        RAISE serialization_failure USING
            MESSAGE = format('another load has written to table %s since this transaction took its snapshot, '
                'so skip_loaded cannot tell which files are loaded', job.target),
            HINT = 'Run the transaction again, or load at READ COMMITTED.';
    END IF;
    SELECT min(load_id) INTO lost FROM pgchute._unfinished
    WHERE target_id = job.target_id AND load_id IS DISTINCT FROM job.id AND commits_unrecorded;
    IF lost IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('load %s was lost, and this transaction cannot see whether it left rows in table %s',
                lost, job.target),
            HINT = format('CALL pgchute.resume(%s) first, or load at READ COMMITTED.', lost);
    END IF;
END $$;

-- Refuses a job that deletes if this transaction's snapshot lacks another load, whose rows it would leave in the table.
CREATE OR REPLACE FUNCTION pgchute._check_snapshot_for_deletes(job pgchute._job) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    IF NOT (job.policy).deletes OR pgchute._sees_new_commits() THEN
        RETURN;
    END IF;
    PERFORM pgchute._take_merge_turn(job.target_id);
    IF pgchute._has_unseen_change(job.target_id) THEN
        RAISE serialization_failure USING
            MESSAGE = format('another load has written to table %s since this transaction took its snapshot, '
                'so it cannot tell which rows to delete', job.target),
            HINT = 'Run the transaction again, or load at READ COMMITTED.';
    END IF;
END $$;
