-- Adding columns to the target.

-- Adds columns, each given by its "name" and "type", unless another load just has. Returns a notice for each,
-- and one for each publication of the table, since logical replication does not carry the change.
--
-- It runs on the caller's search_path, where option types finds its types.
CREATE OR REPLACE FUNCTION pgchute._add_columns(target text, columns jsonb, caller_path text) RETURNS text[]
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
DECLARE
    additions text;
    notices text[];
    statement text;
BEGIN
    SELECT string_agg(format('ADD IF NOT EXISTS %I %s', each ->> 'name', each ->> 'type'), ', ' ORDER BY n),
           array_agg(format('adding column %I %s to table %s', each ->> 'name', each ->> 'type', target) ORDER BY n)
    INTO additions, notices
    FROM jsonb_array_elements(columns) WITH ORDINALITY AS c (each, n);
    statement := format('ALTER TABLE %s %s', target, additions);
    notices := notices || ARRAY(
        SELECT format('publication %I has this table, so its subscribers stop until they too have run: %s',
                      pubname, statement)
        FROM pg_publication
        WHERE EXISTS (
            SELECT FROM pg_get_publication_tables(pubname::text) AS published
            WHERE published.relid = target::regclass
               OR published.relid IN (SELECT relid FROM pg_partition_tree(target::regclass)))
        ORDER BY pubname);
    PERFORM set_config('search_path', caller_path, true);
    EXECUTE statement;
    RETURN notices;
END $$;
