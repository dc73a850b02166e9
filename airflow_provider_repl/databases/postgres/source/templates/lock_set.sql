{% from "locking.sql" import keep_out_ddl, lock with context %}
DO {% filter dollar_quoted("lock") %}
DECLARE
    -- Found by their triggers, as a table may have a new name.
    captured regclass[];
    wanted regclass;
    deadline timestamptz;
BEGIN
SET LOCAL search_path = pg_catalog, pg_temp;
captured := ARRAY(
    SELECT DISTINCT tgrelid FROM pg_trigger WHERE tgparentid = 0 AND tgnargs = 0 AND tgfoid IN (
        {% for each in functions %}to_regproc({{ each | literal }}){{ ", " if not loop.last }}{% endfor %})
    ORDER BY 1);
FOREACH wanted IN ARRAY captured LOOP
    {{ keep_out_ddl("wanted") | indent }}
END LOOP;
{% if mode %}

-- Writers queue behind these, so they share one wait. It ends before the server could abort a
-- writer for a deadlock.
deadline := clock_timestamp() + {{ brief_wait | literal }} * interval '1 millisecond';
FOREACH wanted IN ARRAY captured || array_remove(ARRAY[
    {% for each in own_tables %}to_regclass({{ each | literal }}){{ ", " if not loop.last }}{% endfor %}]::regclass[], NULL)
LOOP
    PERFORM set_config('lock_timeout', greatest(
        1, 1000 * extract(epoch FROM deadline - clock_timestamp()))::integer::text, true);
    {{ lock("wanted", mode) | indent }}
END LOOP;
{% endif %}
END
{% endfilter %};
