{#- Replaces the function, and adds what it needs. Both log alike, so no writer has to wait. -#}
DO {% filter dollar_quoted("renew") %}
DECLARE
    own oid := to_regproc({{ function | literal }});
    known_as text;
    who text;
    other text;
BEGIN
SET LOCAL search_path = pg_catalog, pg_temp;
-- This keeps out an install, and blocks no writer. A longer wait could deadlock with an index build.
SET LOCAL lock_timeout = {{ brief_wait | literal }};
LOCK TABLE ONLY {{ table }} IN SHARE UPDATE EXCLUSIVE MODE;
UPDATE {{ registry }}
SET definition = {{ definition | literal }}, format_version = {{ format_version }}
WHERE generation = {{ capture.generation | literal }} AND definition = {{ capture.definition | literal }}
    AND format_version = {{ capture.format_version }};
IF NOT FOUND THEN
    RETURN;  -- This script has been run before, or a later one has.
END IF;

SELECT {{ version }} INTO STRICT known_as FROM pg_proc WHERE oid = own;
{% include "history.sql" if history else "function.sql" %}

{% include "flag.sql" %}
{% if capture.format_version == 1 %}

{% include "second.sql" %}
{% endif %}

-- Without this note, a drain would take the new function for a gap.
EXECUTE format('COMMENT ON FUNCTION %s IS %L', own::regprocedure,
    (SELECT format('Version %s renews %s', xmin, known_as) FROM pg_proc WHERE oid = own));
END
{% endfilter %};
