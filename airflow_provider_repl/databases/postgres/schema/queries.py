"""What the catalog is asked about a schema. `:tables` are names in `:schema`."""

from airflow_provider_repl.databases.postgres.catalog import COLUMN_OPTIONS

_OURS = """
    WITH ours AS (
        SELECT c.* FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = :schema AND relname = ANY (CAST(:tables AS text[]))),
    fields AS (
        SELECT relname, a.*, pg_get_expr(adbin, adrelid) AS expression
        FROM ours JOIN pg_attribute a ON attrelid = ours.oid AND attnum > 0 AND NOT attisdropped
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum))"""
_NAMES = """ARRAY(SELECT attname::text FROM unnest({}) WITH ORDINALITY AS u(number, place)
    JOIN pg_attribute ON (attrelid, attnum) = ({}, number) ORDER BY place)"""
_COUNTER = """seqincrement, seqmin, seqmax, seqcycle, seqstart, seqcache,
    8 * (SELECT typlen FROM pg_type WHERE oid = seqtypid) AS bits"""

COLUMNS = f"""{_OURS}
    SELECT f.relname, attname, attidentity, attgenerated, expression,
        attnotnull AND NOT EXISTS (  -- from 18 on, it can be NOT VALID
            SELECT FROM pg_constraint WHERE conrelid = attrelid AND contype = 'n'
                AND conkey[1] = attnum AND NOT convalidated) AS attnotnull, s.*
    FROM fields f LEFT JOIN LATERAL (
        SELECT nspname AS sequence_schema, c.relname AS sequence, {_COUNTER}
        FROM pg_depend JOIN pg_sequence ON seqrelid = objid JOIN pg_class c ON c.oid = objid
        JOIN pg_namespace n ON n.oid = relnamespace
        WHERE classid = c.tableoid AND refclassid = c.tableoid
            AND (refobjid, refobjsubid) = (attrelid, attnum)
        ORDER BY deptype DESC, c.relname LIMIT 1) s ON true
    ORDER BY f.relname, attnum"""

# What later versions have added is read through JSON.
CONSTRAINTS = f"""{_OURS}
    SELECT ours.relname, conname, contype, convalidated, condeferrable, condeferred, connoinherit,
        pg_get_constraintdef(k.oid) AS text, pg_get_expr(conbin, conrelid) AS condition,
        {_NAMES.format("conkey", "conrelid")} AS columns,
        {_NAMES.format("confkey", "confrelid")} AS referred,
        {_NAMES.format("CAST(translate(newer ->> 'confdelsetcols', '[]', '{}') AS int2[])", "conrelid")}
            AS cleared,
        nspname AS parent_schema, p.relname AS parent, confdeltype, confupdtype, confmatchtype,
        newer ->> 'conenforced' = 'false' AS is_off, newer ->> 'conperiod' = 'true' AS is_temporal
    FROM ours JOIN pg_constraint k ON conrelid = ours.oid CROSS JOIN to_jsonb(k) AS newer
    LEFT JOIN pg_class p ON p.oid = confrelid LEFT JOIN pg_namespace n ON n.oid = p.relnamespace
    WHERE (contype IN ('c', 'f') OR contype = 'n' AND NOT convalidated)
        AND (conparentid = 0 OR NOT EXISTS (  -- one for each partition of the parent
            SELECT FROM pg_constraint w WHERE w.oid = k.conparentid AND w.conrelid = k.conrelid))
    ORDER BY 1, 2"""  # noqa: E501

INDEXES = f"""{_OURS}
    SELECT ours.relname, c.relname AS name, contype, condeferrable, condeferred, indisunique,
        indisvalid, indisexclusion, nullif(amname, 'btree') AS method,
        coalesce(pg_get_constraintdef(k.oid), pg_get_indexdef(indexrelid)) AS text,
        pg_get_expr(indpred, indrelid) AS predicate,
        to_jsonb(i) ->> 'indnullsnotdistinct' = 'true' AS nulls_collide,
        array_to_string(c.reloptions, ', ') AS storage,
        {_NAMES.format("(indkey::int2[])[indnkeyatts:]", "indrelid")} AS included,
        (SELECT json_agg(json_build_array(
            coalesce(t.attname, ''),
            CASE WHEN t.attname IS NULL THEN pg_get_indexdef(indexrelid, n + 1, false) ELSE '' END,
            indoption[n] & 1 = 1,
            concat(
                CASE WHEN indcollation[n] NOT IN (0, coalesce(t.attcollation, 100))
                    THEN ' COLLATE ' || indcollation[n]::regcollation END,
                CASE WHEN NOT opcdefault OR {COLUMN_OPTIONS.format("a")} IS NOT NULL
                    THEN ' ' || quote_ident(opcname) END,
                ' (' || {COLUMN_OPTIONS.format("a")} || ')'),
            indoption[n] IN (1, 2)) ORDER BY n)
         FROM generate_series(0, indnkeyatts - 1) n JOIN pg_opclass o ON o.oid = indclass[n]
         JOIN pg_attribute a ON (a.attrelid, a.attnum) = (indexrelid, n + 1)
         LEFT JOIN pg_attribute t ON (t.attrelid, t.attnum) = (indrelid, indkey[n])) AS parts
    FROM ours JOIN pg_index i ON indrelid = ours.oid JOIN pg_class c ON c.oid = indexrelid
    JOIN pg_am m ON m.oid = c.relam
    LEFT JOIN pg_constraint k ON conindid = indexrelid AND contype IN ('p', 'u', 'x')
    ORDER BY 1, 2"""

COMMENTS = f"""{_OURS}
    SELECT * FROM (
        SELECT relname, 'table', relname, obj_description(oid, 'pg_class') AS words FROM ours
        UNION ALL
        SELECT relname, 'column', attname, col_description(attrelid, attnum) FROM fields
        UNION ALL
        SELECT relname, 'constraint', conname, obj_description(k.oid, 'pg_constraint')
        FROM ours JOIN pg_constraint k ON conrelid = ours.oid
        UNION ALL
        SELECT ours.relname, 'index', c.relname, obj_description(c.oid, 'pg_class')
        FROM ours JOIN pg_index ON indrelid = ours.oid JOIN pg_class c ON c.oid = indexrelid
    ) comments WHERE words IS NOT NULL ORDER BY 1, 2, 3"""

_GRANTS = """(SELECT string_agg(rights || ' to ' || who, '; ' ORDER BY who) FROM (
    SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS who,
        string_agg(privilege_type, ', ' ORDER BY privilege_type) AS rights
    FROM aclexplode({}) WHERE grantee NOT IN (relowner, to_regrole(quote_ident(current_user)))
    GROUP BY grantee) AS given)"""

OTHERS = f"""{_OURS}
    SELECT * FROM (
        SELECT relname, 'trigger', tgname::text, pg_get_triggerdef(t.oid, true) AS text
        FROM ours JOIN pg_trigger t ON tgrelid = ours.oid WHERE NOT tgisinternal
        UNION ALL
        SELECT relname, 'rule', rulename, pg_get_ruledef(r.oid, true)
        FROM ours JOIN pg_rewrite r ON ev_class = ours.oid
        UNION ALL
        SELECT relname, 'policy', policyname, concat(
            'AS ', permissive, ' FOR ', cmd, ' TO ', array_to_string(roles, ', '),
            ' USING (' || qual || ')', ' WITH CHECK (' || with_check || ')')
        FROM ours JOIN pg_policies ON (schemaname, tablename) = (:schema, relname)
        UNION ALL
        SELECT relname, what, relname, text FROM ours, LATERAL (VALUES
            ('row security of', CASE WHEN relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY' END),
            ('partitioning of', 'PARTITION BY ' || pg_get_partkeydef(oid)),
            ('inheritance of', (
                SELECT 'INHERITS ' || string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno)
                FROM pg_inherits WHERE inhrelid = oid)),
            ('storage of', nullif(concat_ws(', ', array_to_string(reloptions, ', '),
                CASE relpersistence WHEN 'u' THEN 'UNLOGGED' END,
                (SELECT 'CLUSTER ON ' || indexrelid::regclass FROM pg_index
                 WHERE indrelid = oid AND indisclustered)), '')),
            ('replica identity of', CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING'
                WHEN 'i' THEN 'USING INDEX' END),
            ('grants on', {_GRANTS.format("relacl")})) AS v(what, text)
        UNION ALL
        SELECT ours.relname, 'partition', c.relname, concat_ws(E'\\n',
            pg_get_expr(c.relpartbound, c.oid), 'PARTITION BY ' || pg_get_partkeydef(c.oid),
            (SELECT string_agg(pg_get_constraintdef(oid), E'\\n' ORDER BY conname)
             FROM pg_constraint WHERE conrelid = c.oid AND conislocal),
            (SELECT string_agg(pg_get_indexdef(oid), E'\\n' ORDER BY relname)
             FROM pg_index JOIN pg_class ON oid = indexrelid
             WHERE indrelid = c.oid AND NOT relispartition))
        FROM ours, pg_partition_tree(ours.oid) JOIN pg_class c ON c.oid = relid WHERE level > 0
        UNION ALL
        SELECT f.relname, what, attname, text
        FROM fields f JOIN ours ON ours.oid = attrelid JOIN pg_type t ON t.oid = atttypid,
        LATERAL (VALUES
            ('computed column', CASE WHEN attgenerated <> '' THEN expression END),
            ('domain of column', CASE WHEN 'd' IN (
                typtype, (SELECT typtype FROM pg_type WHERE oid = t.typelem))
                THEN format_type(atttypid, atttypmod) END),
            ('collation of column', CASE WHEN attcollation <> typcollation
                THEN attcollation::regcollation::text END),
            ('storage of column', nullif(concat_ws(', ', {COLUMN_OPTIONS.format("f")},
                'STATISTICS ' || nullif(attstattarget, -1),
                'STORAGE ' || nullif(attstorage, typstorage)::text,
                'COMPRESSION ' || nullif(attcompression::text, '')), '')),
            ('grants on column', {_GRANTS.format("attacl")})) AS v(what, text)
    ) others WHERE text IS NOT NULL ORDER BY 1, 2, 3"""

SEQUENCES = f"""
    SELECT relname, obj_description(c.oid, 'pg_class') AS words, {_COUNTER}
    FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = :schema AND NOT EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype IN ('i', 'e'))
    ORDER BY 1"""  # noqa: E501

# An identity column draws from its sequence without a grant.
SEQUENCE_GRANTS = f"""
    SELECT 'grants on sequence', relname, given
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
        LATERAL {_GRANTS.format("relacl")} AS grants(given)
    WHERE nspname = :schema AND relkind = 'S' AND given IS NOT NULL AND NOT EXISTS (
        SELECT FROM pg_depend WHERE (classid, objid) = (c.tableoid, c.oid) AND deptype IN ('i', 'e'))
    ORDER BY 2"""  # noqa: E501

# Whatever lies in a schema depends on it, so no kind of object is missed.
REST = """
    SELECT CASE t.typtype WHEN 'd' THEN 'domain' ELSE o.type END AS what,
        coalesce(c.relname::text, replace(o.identity, quote_ident(nspname) || '.', '')) AS name,
        replace(CASE
            WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(objid, true)
            WHEN p.prokind <> 'a' THEN pg_get_functiondef(objid)
            WHEN o.type = 'statistics object' THEN pg_get_statisticsobjdef(objid)
            WHEN o.type = 'extension' THEN 'CREATE EXTENSION ' || o.identity
            WHEN t.typtype = 'd' THEN concat_ws(' ', format_type(typbasetype, typtypmod),
                'DEFAULT ' || typdefault, CASE WHEN typnotnull THEN 'NOT NULL' END,
                (SELECT string_agg(pg_get_constraintdef(oid), ' ' ORDER BY conname)
                 FROM pg_constraint WHERE contypid = objid AND contype = 'c'))
            WHEN t.typtype = 'e' THEN (
                SELECT 'ENUM (' || string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
                    || ')' FROM pg_enum WHERE enumtypid = objid)
            WHEN t.typtype = 'r' THEN (
                SELECT 'RANGE OF ' || rngsubtype::regtype FROM pg_range WHERE rngtypid = objid)
            WHEN t.typtype = 'c' OR c.relkind = 'f' THEN (
                SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', '
                    ORDER BY attnum)
                FROM pg_attribute
                WHERE attrelid = coalesce(typrelid, objid) AND attnum > 0 AND NOT attisdropped)
            END, ' ' || quote_ident(nspname) || '.', ' ')
            || CASE WHEN o.type = 'extension' THEN '' ELSE coalesce(
                E'\\n-- ' || obj_description(objid, classid::regclass::text), '') END AS text
    FROM pg_namespace n JOIN pg_depend d ON (refclassid, refobjid) = (n.tableoid, n.oid)
    CROSS JOIN pg_identify_object(classid, objid, 0) o
    LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
    LEFT JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
    LEFT JOIN pg_type t ON (t.tableoid, t.oid) = (classid, objid)
    WHERE nspname = :schema AND o.type <> 'sequence' AND c.relispartition IS NOT TRUE
        AND NOT EXISTS (  -- a part of an extension, or of another object
            SELECT FROM pg_depend part WHERE (part.classid, part.objid) = (d.classid, d.objid)
                AND part.deptype IN ('e', 'i') AND part.objsubid = 0)
    ORDER BY 1, 2"""
