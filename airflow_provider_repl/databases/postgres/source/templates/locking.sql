{#- In each macro, `table` names a variable of type regclass. -#}

{#- Partitions get our triggers. Tables that merely inherit do not. -#}
{% macro lock(table, mode) %}
EXECUTE format('LOCK TABLE %s %s IN {{ mode }} MODE',
    (SELECT 'ONLY' FROM pg_class WHERE oid = {{ table }} AND relkind = 'r'), {{ table }});
{%- endmacro %}

{% macro keep_out_ddl(table) %}
-- This lock blocks no writer. Autovacuum, which has no user, gives way if we wait long enough.
-- Anyone else who has it may be building an index, and waiting could fail that by a deadlock.
SET LOCAL lock_timeout = {{ brief_wait | literal }};
PERFORM set_config('lock_timeout', CASE
    WHEN bool_and(pid IN (SELECT pid FROM pg_stat_activity WHERE usesysid IS NULL)) THEN '3s'
    ELSE '1ms' END, true)
FROM pg_locks JOIN pg_database d ON d.oid = database
WHERE datname = current_database() AND mode = 'ShareUpdateExclusiveLock' AND pid <> pg_backend_pid()
    AND relation IN (SELECT {{ table }} UNION SELECT relid FROM pg_partition_tree({{ table }}))
HAVING count(*) > 0;
{{ lock(table, "SHARE UPDATE EXCLUSIVE") }}
{%- endmacro %}
