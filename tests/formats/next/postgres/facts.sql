-- What this format records of a table, with the values that this server gives.
WITH tree AS (
    SELECT c.oid, c.oid = %(table)s::regclass AS root, relfilenode,
        (SELECT string_agg(oid || '@' || xmin, ' ' ORDER BY oid) FROM pg_trigger
         WHERE tgrelid = c.oid) AS triggers
    FROM pg_class c
    WHERE c.oid = %(table)s::regclass
        OR c.oid IN (SELECT relid FROM pg_partition_tree(%(table)s::regclass)))
SELECT 'source_replaced', system_identifier || ' 00000001'
FROM pg_control_system()
UNION ALL SELECT 'table_recreated', oid::text FROM tree WHERE root
UNION ALL SELECT 'table_truncated', '0'
UNION ALL SELECT DISTINCT 'triggers_changed', triggers || ' ' || p.xmin
FROM tree JOIN pg_trigger ON tgrelid = tree.oid JOIN pg_proc p ON p.oid = tgfoid WHERE root
UNION ALL SELECT 'log_truncated', string_agg(guard.oid || '@' || guard.xmin, ' ' ORDER BY relname)
FROM pg_trigger guard JOIN pg_class own ON own.oid = tgrelid
WHERE tgfoid IN (SELECT tgfoid FROM pg_trigger WHERE tgrelid = %(table)s::regclass)
    AND own.oid NOT IN (SELECT oid FROM tree) AND relname !~ 'lg2$'
UNION ALL SELECT 'log_truncated:second', guard.oid || '@' || guard.xmin || ' ' || link.xmin
FROM pg_trigger guard JOIN pg_inherits link ON inhrelid = tgrelid
WHERE tgfoid IN (SELECT tgfoid FROM pg_trigger WHERE tgrelid = %(table)s::regclass)
    AND tgrelid NOT IN (SELECT oid FROM tree)
UNION ALL SELECT 'table_rewritten', concat_ws(' ',
    (SELECT md5(string_agg(coalesce(d.oid::text, a.xmin::text), ' ' ORDER BY attnum))
     FROM pg_attribute a LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum)
     WHERE attrelid = %(table)s::regclass AND attnum > 0),
    (SELECT string_agg(oid || ':' || relfilenode, ' ' ORDER BY root DESC, oid) FROM tree))
UNION ALL SELECT 'partition_changed:' || oid, triggers
FROM tree WHERE NOT root
UNION ALL SELECT 'enum_relabelled', jsonb_object_agg(e.oid, enumlabel)::text
FROM pg_attribute JOIN pg_enum e ON enumtypid = atttypid
WHERE attrelid = %(table)s::regclass HAVING count(*) > 0
UNION ALL SELECT 'columns_redefined',
    string_agg(attnum || '@' || xmin, ' ' ORDER BY attnum)
FROM pg_attribute WHERE attrelid = %(table)s::regclass AND attnum > 0
HAVING EXISTS (SELECT FROM pg_trigger WHERE tgrelid = %(table)s::regclass AND tgname ~ 'upd$')
