{#- The error's fields tell the caller that this is a refusal, and for which capture. -#}
{% set waiting %}USING CONSTRAINT = 'repl_waiting', COLUMN = {{ capture.id | literal }}{% endset %}
DO {% filter dollar_quoted("uninstall") %}
BEGIN
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL lock_timeout = {{ brief_wait | literal }};
DROP FUNCTION IF EXISTS {{ function }} CASCADE;  -- and with it the triggers
{% if not force %}
IF to_regclass({{ log | literal }}) IS NOT NULL THEN
    IF EXISTS (SELECT FROM {{ log }}) THEN
        RAISE 'changes are waiting: drain them first' {{ waiting }};
    END IF;
END IF;
IF to_regclass({{ gaps | literal }}) IS NOT NULL THEN
    IF EXISTS (SELECT FROM {{ gaps }} WHERE cause = 'unlogged') THEN
        RAISE 'writes were not logged: resync first' {{ waiting }};
    END IF;
END IF;
IF pg_sequence_last_value(to_regclass({{ flag | literal }})) IS NOT NULL THEN
    RAISE 'writes were not logged: resync first' {{ waiting }};
END IF;
{% endif %}
DROP TABLE IF EXISTS {{ second }}, {{ log }}, {{ kept }}, {{ gaps }};
DROP SEQUENCE IF EXISTS {{ sequence }}, {{ flag }}, {{ switch }};

IF to_regclass({{ registry | literal }}) IS NULL THEN
    RETURN;
END IF;
LOCK TABLE {{ registry }} IN SHARE ROW EXCLUSIVE MODE;
DELETE FROM {{ registry }} WHERE id = {{ capture.id | literal }};
IF NOT EXISTS (SELECT FROM {{ registry }}) THEN
    DROP TABLE {{ registry }};
    IF obj_description({{ log_schema | literal }}::regnamespace, 'pg_namespace')
            = {{ schema_comment | literal }}
        AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass
                        AND refobjid = {{ log_schema | literal }}::regnamespace)
    THEN
        DROP SCHEMA {{ log_schema }};
    END IF;
END IF;
END
{% endfilter %};
