{#- Keys are logged as text, so that no change of type can make a write fail. -#}
{#- PostgreSQL sets up every expression anew in each transaction, so one write meets few of them. -#}
{#- Setting search_path would add a fifth. So every function, operator and type has its schema, -#}
{#- and nothing here may imply an operator, as IN, NULLIF, CASE x WHEN and most IS DISTINCT do. -#}
{% from "logs.sql" import append, guard with context %}
{% set equals = "OPERATOR(pg_catalog.=)" %}
{% set old = fields | map("prefixed", "old_") | join(", ") %}
{% set new = fields | map("prefixed", "new_") | join(", ") %}
{#- Unlike a cast, which a type's owner can redefine, concat spells a value as COPY does. -#}
{% macro spelled(row, column) %}
{% set value = row ~ "." ~ column | name %}
CASE WHEN {{ value }} IS DISTINCT FROM NULL THEN pg_catalog.concat({{ value }}) END
{%- endmacro %}
{% macro key(rows) %}
{% for column in fields.values() %}{{ spelled(rows, column) }} COLLATE pg_catalog."C"{{ "" if loop.last else ", " }}{% endfor %}
{%- endmacro %}
{% macro keys_of(rows) %}
SELECT {{ key(rows) }} FROM {{ rows }}
{%- endmacro %}
{#- If a column is gone, new_rows.x calls any function x. NEW.x fails first, as it is parsed. -#}
{% set key_exists %}
WHERE true{% for column in fields.values() %} OR NEW.{{ column | name }} IS NULL{% endfor %}
{%- endset %}
CREATE OR REPLACE FUNCTION {{ function }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
{% if spelling %}
SET search_path = pg_catalog, pg_temp
{% endif %}
{% for name, value in spelling.items() %}
SET {{ name }} = {{ value | literal }}
{% endfor %}
AS {% filter dollar_quoted("body") %}
-- Every name here has its schema, or is used after search_path has been set.
DECLARE
    use_second boolean;
    one_key boolean;
    gap pg_catalog.text;
    own pg_catalog.regclass;
    writers_path pg_catalog.text;
{% for field in fields %}
    old_{{ field }} pg_catalog.text;
    new_{{ field }} pg_catalog.text;
{% endfor %}
BEGIN
    IF pg_catalog.current_setting('repl.skip_capture', true) {{ equals }} 'on'
{% if skip_users %}
        OR pg_catalog.lower(session_user) {{ equals }} ANY (ARRAY[{{ skip_users | map("lower") | map("literal") | join(", ") }}])
{% endif %}
    THEN
        IF NOT TG_OP {{ equals }} 'TRUNCATE' THEN
            RETURN NULL;
        END IF;
    END IF;

    -- This block names all that the INSERTs below name, and fails in their place. Nothing is
    -- written in it, so it uses up no transaction id.
    BEGIN
        {{ guard(fields | list) }}
        IF TG_LEVEL {{ equals }} 'ROW' THEN
{% for field, column in fields.items() %}
            old_{{ field }} := {{ spelled("OLD", column) }};
            new_{{ field }} := {{ spelled("NEW", column) }};
{% endfor %}
{% if by_statement %}
        ELSE
            -- Most statements change one row, which needs no search for duplicates.
            -- Reading a key also fails here if, from 18 on, a virtual column has taken its name.
            BEGIN
                IF TG_OP {{ equals }} 'UPDATE' THEN
                    SELECT {{ key("new_rows") }},
                        ({{ key("new_rows") }})
                        {{ equals }} ({{ keys_of("old_rows") }})
                    INTO STRICT {{ new }}, one_key FROM new_rows {{ key_exists }};
{% for operation, rows in {"INSERT": "new_rows", "DELETE": "old_rows"}.items() %}
                ELSIF TG_OP {{ equals }} '{{ operation }}' THEN
                    SELECT {{ key(rows) }}, true
                    INTO STRICT {{ new }}, one_key FROM {{ rows }} {{ key_exists }};
{% endfor %}
                END IF;
            EXCEPTION WHEN too_many_rows OR cardinality_violation THEN
                NULL;
            WHEN no_data_found THEN
                RETURN NULL;
            END;
{% endif %}
        END IF;
    EXCEPTION WHEN OTHERS THEN
        gap := 'unlogged';  -- and the write goes ahead
    END;

{% if by_statement %}
    IF one_key THEN
        {{ append(fields, "VALUES (%s)" % new) }}
        RETURN NULL;
    END IF;

{% endif %}
    IF TG_OP {{ equals }} 'TRUNCATE' OR gap IS NOT NULL THEN
        writers_path := pg_catalog.current_setting('search_path');
        PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
        IF TG_OP = 'TRUNCATE' THEN
            gap := coalesce(TG_ARGV[0], 'truncate');
        END IF;
{% include "gap.sql" %}
        PERFORM set_config('search_path', writers_path, true);
    ELSIF TG_LEVEL {{ equals }} 'ROW' THEN
        IF NOT TG_OP {{ equals }} 'INSERT' THEN
            {{ append(fields, "VALUES (%s)" % old) }}
        END IF;
        IF TG_OP {{ equals }} 'INSERT'
            OR TG_OP {{ equals }} 'UPDATE' AND NOT ARRAY[{{ old }}] {{ equals }} ARRAY[{{ new }}]
        THEN
            {{ append(fields, "VALUES (%s)" % new) }}
        END IF;
{% if by_statement %}
    ELSIF TG_OP {{ equals }} 'UPDATE' THEN
        {{ append(fields, keys_of("old_rows") ~ " UNION " ~ keys_of("new_rows")) }}
    ELSIF TG_OP {{ equals }} 'INSERT' THEN
        {{ append(fields, keys_of("new_rows")) }}
    ELSE
        {{ append(fields, keys_of("old_rows")) }}
{% endif %}
    END IF;
    RETURN NULL;
END
{% endfilter %};
