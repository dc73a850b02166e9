{#- Keys are logged as text, so that no change of type can make a write fail. -#}
{#- Unlike a cast, which a type's owner can redefine, concat spells a value as COPY does. -#}
{% macro spelled(row, column) %}
{% set value = row ~ "." ~ column | name %}
CASE num_nulls({{ value }}) WHEN 0 THEN concat({{ value }}) END
{%- endmacro %}
{% macro keys_of(rows) %}
SELECT {% for column in fields.values() %}{{ spelled(rows, column) }} COLLATE "C"{{ "" if loop.last else ", " }}{% endfor %} FROM {{ rows }}
{%- endmacro %}
CREATE OR REPLACE FUNCTION {{ function }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
{% for name, value in spelling.items() %}
SET {{ name }} = {{ value | literal }}
{% endfor %}
AS {% filter dollar_quoted("body") %}
DECLARE
    own regclass;
    gap text;
{% for field in fields %}
    old_{{ field }} text;
    new_{{ field }} text;
{% endfor %}
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        gap := coalesce(TG_ARGV[0], 'truncate');
    ELSIF current_setting('repl.skip_capture', true) = 'on'
{% if skip_users %}
        OR lower(session_user) IN ({{ skip_users | map("lower") | map("literal") | join(", ") }})
{% endif %}
    THEN
        RETURN NULL;
    ELSE
        -- This block names all that the INSERTs below name, and fails in their place. Nothing is
        -- written in it, so it uses up no transaction id.
        BEGIN
{% with columns = fields | list %}{% include "guard.sql" %}{% endwith %}
{% for field, column in fields.items() %}
            old_{{ field }} := {{ spelled("OLD", column) }};
            new_{{ field }} := {{ spelled("NEW", column) }};
{% endfor %}
{% if by_statement %}
            -- From 18 on, a virtual column may have taken a key's name. Reading one here fails.
            IF TG_LEVEL = 'STATEMENT' AND current_setting('server_version_num') >= '18' THEN
{% for rows, test in {"old_rows": "=", "new_rows": "<>"}.items() %}
                IF TG_OP {{ test }} 'DELETE' THEN
                    PERFORM keys FROM ({{ keys_of(rows) }} LIMIT 1) AS keys;
                END IF;
{% endfor %}
            END IF;
{% endif %}
        EXCEPTION WHEN OTHERS THEN
            gap := 'unlogged';  -- and the write goes ahead
        END;
    END IF;

    IF gap IS NOT NULL THEN
{% include "gap.sql" %}
        RETURN NULL;
    END IF;

{% if by_statement %}
    IF TG_LEVEL = 'STATEMENT' THEN
        IF TG_OP = 'UPDATE' THEN
            INSERT INTO {{ log }} ({{ fields | join(", ") }})
            {{ keys_of("old_rows") }} UNION
            {{ keys_of("new_rows") }};
        ELSIF TG_OP = 'INSERT' THEN
            INSERT INTO {{ log }} ({{ fields | join(", ") }})
            {{ keys_of("new_rows") }};
        ELSE
            INSERT INTO {{ log }} ({{ fields | join(", ") }})
            {{ keys_of("old_rows") }};
        END IF;
        RETURN NULL;
    END IF;

{% endif %}
{% set old = fields | map("prefixed", "old_") | join(", ") %}
{% set new = fields | map("prefixed", "new_") | join(", ") %}
    IF TG_OP <> 'INSERT' THEN
        INSERT INTO {{ log }} ({{ fields | join(", ") }}) VALUES ({{ old }});
    END IF;
    IF TG_OP = 'INSERT' OR TG_OP = 'UPDATE' AND ({{ new }}) IS DISTINCT FROM ({{ old }}) THEN
        INSERT INTO {{ log }} ({{ fields | join(", ") }}) VALUES ({{ new }});
    END IF;
    RETURN NULL;
END
{% endfilter %};
