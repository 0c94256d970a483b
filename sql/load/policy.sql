-- Asking the binary for the decisions of package cmd/internal/policy, which "pgchute load" shares.

-- The arguments of a call that gives none.
CREATE OR REPLACE FUNCTION pgchute._default_arguments() RETURNS pgchute._arguments
LANGUAGE sql IMMUTABLE
RETURN ROW(
    'append', NULL, 0, NULL, true, false, false, NULL, NULL, false, false, NULL, NULL, NULL, false, 'fail'
)::pgchute._arguments;

-- Arguments with some of them changed. A null changes nothing.
CREATE OR REPLACE FUNCTION pgchute._override(arguments pgchute._arguments, changes jsonb) RETURNS pgchute._arguments
LANGUAGE sql STABLE
RETURN jsonb_populate_record(arguments, jsonb_strip_nulls(changes));

-- What a job's arguments call for. It raises invalid_parameter_value if they make no sense.
CREATE OR REPLACE FUNCTION pgchute._ask_policy(folder text, arguments pgchute._arguments, workers integer)
RETURNS pgchute._policy LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    no_traits constant jsonb := '{
        "truncates": false, "keyed": false, "updates": false, "deletes": false,
        "shapes": false, "tolerant": false, "non_atomic": false}'::jsonb;
    reply jsonb := no_traits;
BEGIN
    arguments.label := NULL;
    -- A plain call is spared a start of the binary. It has no trait, and the rest of its policy comes with its plan.
    IF arguments IS DISTINCT FROM pgchute._default_arguments() OR workers < 1 THEN
        reply := pgchute._request(folder, 'policy', jsonb_build_object('arguments', arguments, 'workers', workers));
    END IF;
    RETURN jsonb_populate_record(NULL::pgchute._policy, reply);
END $$;

-- How many more rows may be bad, or null for any number.
CREATE OR REPLACE FUNCTION pgchute._error_budget(job pgchute._job) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN (job).policy.max_rejects - (job).counters.rows_rejected;

-- The error of a job that has too many rejects or too few rows, or null. ended says that all of the input is loaded.
CREATE OR REPLACE FUNCTION pgchute._counts_error(job pgchute._job, ended boolean) RETURNS jsonb
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    counters pgchute._counters := job.counters;
    unusual boolean := counters.rows_rejected > 0 OR counters.rows_loaded < (job.policy).expected_rows;
    verdict jsonb;
BEGIN
    IF pgchute._error_budget(job) < 0 OR ended AND unusual THEN
        verdict := pgchute._request(job.folder, 'counts', jsonb_build_object(
            'load', job.id, 'arguments', job.arguments, 'counters', counters, 'ended', ended,
            'files', job.files + coalesce(jsonb_array_length(job.file_errors), 0)));
    END IF;
    IF verdict ? 'warning' THEN
        RAISE WARNING 'pgchute: %', verdict ->> 'warning';
    END IF;
    RETURN verdict -> 'error';
END $$;
