{% set writing = "INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER" %}
{% macro from_others(revoke) %}
FOREACH who IN ARRAY others LOOP
    EXECUTE {{ (revoke ~ " FROM ") | literal }} || who;
END LOOP;
{%- endmacro %}
DO {% filter dollar_quoted("install") %}
DECLARE
    captured regclass := {{ table | literal }};
    who text;
    other text;
    part regclass;
    others text[];
BEGIN
SET LOCAL search_path = pg_catalog, pg_temp;
-- Those whom default privileges would let write. They may still read, as a backup must.
others := ARRAY['PUBLIC'] || ARRAY(
    SELECT DISTINCT grantee::regrole::text FROM pg_default_acl, aclexplode(defaclacl)
    WHERE pg_get_userbyid(defaclrole) = current_user AND grantee NOT IN (0, defaclrole));

IF to_regnamespace({{ log_schema | literal }}) IS NULL THEN
    CREATE SCHEMA {{ log_schema }};
    COMMENT ON SCHEMA {{ log_schema }} IS {{ schema_comment | literal }};
END IF;
IF to_regclass({{ registry | literal }}) IS NULL THEN
{{ create_registry }};
{{ from_others("REVOKE %s ON %s" % (writing, registry)) }}
END IF;
{% if grantee %}

IF EXISTS (SELECT FROM {{ registry }} WHERE generation = {{ capture.generation | literal }})
    AND {{ triggers | tojson | literal }}::jsonb = (
        SELECT jsonb_object_agg(right(tgname, 3), tgenabled) FROM pg_trigger
        WHERE tgrelid = captured AND tgfoid = to_regproc({{ function | literal }}))
THEN
    RETURN;  -- This script has been run before.
END IF;
{% endif %}

{% include "lock.sql" %}

IF EXISTS (SELECT FROM pg_trigger WHERE tgfoid = to_regproc({{ function | literal }})
           AND tgname = {{ row_trigger_name | literal }}
           AND tgparentid = 0 AND tgrelid <> captured)
THEN
    -- The triggers have followed a table that was renamed.
    DROP FUNCTION {{ function }} CASCADE;
END IF;
IF NOT EXISTS (SELECT FROM {{ registry }}
               WHERE id = {{ capture.id | literal }} AND layout = {{ capture.layout | literal }}
{% if not history %}
               AND starts_with(definition, {{ logged_types | literal }})
{% endif %}
) THEN
    -- What waits there cannot be read as the new key. A resync follows, and does not need it.
    DROP TABLE IF EXISTS {{ second }}, {{ log }}, {{ kept }};
END IF;

{% if history %}
IF to_regclass({{ sequence | literal }}) IS NULL THEN
    -- Above any id from an earlier sequence, which the log or a history may still hold.
    EXECUTE {{ ("CREATE SEQUENCE %s START " % sequence) | literal }}
        || (extract(epoch FROM clock_timestamp()) * 1e6)::bigint;
END IF;
{% endif %}
CREATE TABLE IF NOT EXISTS {{ log }} (
    txid xid8 NOT NULL DEFAULT pg_current_xact_id(),
    logged_at timestamptz NOT NULL DEFAULT clock_timestamp(),
{% if history %}
    id bigint NOT NULL DEFAULT nextval({{ sequence | literal }}),
    operation text NOT NULL,
    username text NOT NULL DEFAULT session_user,
    image jsonb NOT NULL
{% else %}
    {{ fields | join(" text, ") }} text
{% endif %}
){{ tablespace }};
IF to_regclass({{ kept | literal }}) IS NULL THEN
    CREATE TABLE {{ kept }} (LIKE {{ log }}, resync text){{ tablespace }};
    CREATE INDEX ON {{ kept }} (logged_at){{ tablespace }};
END IF;
CREATE TABLE IF NOT EXISTS {{ gaps }} (cause text NOT NULL){{ tablespace }};
-- Without this, a publication FOR ALL TABLES would forbid deleting from them.
{% for own in (log, kept, gaps) %}
ALTER TABLE {{ own }} REPLICA IDENTITY FULL, SET LOGGED;
{% endfor %}
-- Writers are waiting, and each write that was not logged has left a row here.
IF pg_relation_size({{ gaps | literal }}) > 1e6 THEN
    TRUNCATE {{ gaps }};  -- only then, as older snapshots see it too
END IF;
DELETE FROM {{ gaps }};

{% include "history.sql" if history else "function.sql" %}

{{ from_others("REVOKE EXECUTE ON FUNCTION %s" % function) }}
{{ from_others("REVOKE %s ON %s, %s, %s" % (writing, log, kept, gaps)) }}
{% if history %}
{{ from_others("REVOKE USAGE, UPDATE ON %s" % sequence) }}
{% endif %}

{% include "triggers.sql" %}

{% include "owner.sql" %}

{% include "flag.sql" %}
ALTER SEQUENCE {{ flag }} RESTART;
-- The function's owner may have lost these, or our tables.
EXECUTE {{ ("GRANT INSERT ON %s, %s TO " % (log, gaps)) | literal }} || who;
{% if history %}
EXECUTE {{ ("GRANT USAGE ON %s TO " % sequence) | literal }} || who;
{% endif %}

{% include "second.sql" %}

INSERT INTO {{ registry }} ({{ registered | join(", ") }})
VALUES ({{ registered.values() | map("literal") | join(", ") }})
ON CONFLICT (id) DO UPDATE SET generation = excluded.generation, layout = excluded.layout,
    definition = excluded.definition, format_version = excluded.format_version, paused = NULL;
{% if grantee %}

GRANT USAGE ON SCHEMA {{ log_schema }}, {{ table_schema }} TO {{ grantee }};
GRANT SELECT ON {{ table }}, {{ gaps }} TO {{ grantee }};
GRANT SELECT, INSERT, DELETE ON {{ log }}, {{ kept }} TO {{ grantee }};
GRANT SELECT, UPDATE (token, paused) ON {{ registry }} TO {{ grantee }};
{% if history %}
GRANT USAGE ON {{ sequence }} TO {{ grantee }};
{% endif %}
{% endif %}
END
{% endfilter %};
