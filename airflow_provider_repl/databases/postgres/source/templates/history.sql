{#- A history's function. An image is a JSON object of each column's name and text. -#}
{#- Its member "" is the number of the table's last column, so a later one is known to be later. -#}
{#- An array may follow that number: the new names of columns that it also has under the old. -#}
{% from "logs.sql" import append, guard with context %}
{% macro texts(row) %}
ARRAY[{% for column in fields.values() %}{% set value = row ~ "." ~ column | name %}CASE num_nulls({{ value }}) WHEN 0 THEN concat({{ value }}) END{{ "" if loop.last else ", " }}{% endfor %}]
{%- endmacro %}
{#- A query of pg_attribute would go by the writer's snapshot, which can be older than a column. -#}
{% macro name_of(number) %}
(pg_identify_object_as_address('pg_class'::regclass, captured, {{ number }})).object_names[3]
{%- endmacro %}
{% macro is_live(number) %}
has_column_privilege(captured, {{ number }}::smallint, 'SELECT') IS NOT NULL
{%- endmacro %}
{% macro array(items, type) %}
ARRAY[{{ items | map("literal") | join(", ") }}]::{{ type }}[]
{%- endmacro %}
{% set known = array(fields.values(), "text") %}
CREATE OR REPLACE FUNCTION {{ function }}() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp
{% for name, value in spelling.items() %}
SET {{ name }} = {{ value | literal }}
{% endfor %}
AS {% filter dollar_quoted("body") %}
DECLARE
    use_second boolean;
    own regclass;
    gap text;
    captured oid;
    first integer := {{ numbering.last + 1 }};  -- columns from this number on are looked up
    number integer;
    last text;
    named text;
    original text;
    renamed text[];
    borrowed boolean;
    spelled text;
    labels text[] := {{ known }};
    expressions text;
    texts text[];
    old_texts text[];
    new_texts text[];
    old_image jsonb;
    new_image jsonb;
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
        -- This block does all that could fail. Nothing is written in it, so it uses up no
        -- transaction id.
        BEGIN
            {{ guard(["operation", "image"]) }}
            IF NOT has_sequence_privilege({{ sequence | literal }}::regclass, 'USAGE, UPDATE') THEN
                RAISE insufficient_privilege;
            END IF;
{% if partitioned %}
            -- A partition has the table's columns under other numbers.
            captured := to_regclass({{ table | literal }});
            IF captured IS NULL OR captured <> pg_partition_root(TG_RELID) THEN
                SELECT tgrelid INTO captured FROM pg_trigger
                WHERE tgrelid IN (SELECT pg_partition_ancestors(TG_RELID))
                    AND tgname = TG_NAME AND tgparentid = 0;
            END IF;
{% else %}
            captured := TG_RELID;
{% endif %}
{% if numbering.first_dropped %}
            IF {{ is_live(numbering.first_dropped) }} THEN
                captured := NULL;  -- a dump and restore has numbered the columns anew
            END IF;
{% endif %}
{% for number in numbering.excluded %}
            IF {{ name_of(number) }}
                = ANY ({{ known }})
            THEN
                first := 1;  -- an excluded column has taken a logged one's name
            END IF;
{% endfor %}
            IF first > 1 THEN
                BEGIN
                    IF TG_OP <> 'INSERT' THEN
                        old_texts := {{ texts("OLD") }};
                    END IF;
                    IF TG_OP <> 'DELETE' THEN
                        new_texts := {{ texts("NEW") }};
                    END IF;
                EXCEPTION WHEN undefined_column OR datatype_mismatch THEN
                    first := 1;
                END;
            END IF;

            IF first = 1 THEN
                labels := NULL;
            END IF;
            number := first;
            LOOP
                named := {{ name_of("number") }};
                EXIT WHEN named IS NULL;
                IF first > 1 AND named = ANY ({{ known }}) THEN
                    -- A new column has taken a logged one's name, which may have another now.
                    first := 1;
                    number := 1;
                    labels := NULL;
                    expressions := NULL;
                    CONTINUE;
                END IF;
                IF {{ is_live("number") }}
{% if numbering.excluded %}
                    AND number <> ALL ({{ array(numbering.excluded, "integer") }})
                    AND named <> ALL ({{ array(numbering.excluded.values(), "text") }})
{% endif %}
                THEN
                    spelled := format(
                        'CASE num_nulls(($1).%1$I) WHEN 0 THEN concat(($1).%1$I) END', named);
                    labels := labels || named;
                    expressions := concat_ws(', ', expressions, spelled);
                    original := CASE WHEN first = 1 THEN ({{ known }})[
                        array_position({{ array(numbering.logged, "integer") }}, number)] END;
                    IF original <> named THEN
                        -- It may get that name back. If another has it now, the later one wins.
                        labels := original || labels;
                        expressions := spelled || ', ' || expressions;
                        renamed := renamed || named;
                        gap := 'renamed';
                    END IF;
                    IF named = ANY ({{ known }}) AND original IS DISTINCT FROM named THEN
                        borrowed := true;
                    END IF;
                END IF;
                number := number + 1;
            END LOOP;
            IF first = 1 THEN
                old_texts := NULL;
                new_texts := NULL;
                IF captured IS NULL THEN
                    RAISE undefined_column;
                END IF;
            END IF;

            labels := labels || ''::text;
            last := CASE WHEN captured IS NOT NULL
                THEN concat(number - 1, CASE WHEN borrowed IS NULL THEN renamed END) END;
            IF TG_OP <> 'INSERT' THEN
                IF expressions IS NOT NULL THEN
                    EXECUTE 'SELECT ARRAY[' || expressions || ']' INTO texts USING OLD;
                END IF;
                old_image := jsonb_object(labels, old_texts || texts || last);
            END IF;
            IF TG_OP <> 'DELETE' THEN
                IF expressions IS NOT NULL THEN
                    EXECUTE 'SELECT ARRAY[' || expressions || ']' INTO texts USING NEW;
                END IF;
                new_image := jsonb_object(labels, new_texts || texts || last);
            END IF;
        EXCEPTION WHEN OTHERS THEN
            gap := 'unlogged';  -- and the write goes ahead
        END;
    END IF;

    IF gap IS NOT NULL THEN
{% include "gap.sql" %}
        IF gap <> 'renamed' THEN
            RETURN NULL;
        END IF;
    END IF;

    IF TG_OP <> 'INSERT' THEN
{% set before = "VALUES (CASE TG_OP WHEN 'DELETE' THEN 'delete' ELSE 'before' END, old_image)" %}
        {{ append(["operation", "image"], before) }}
    END IF;
    IF TG_OP <> 'DELETE' THEN
{% set after = "VALUES (CASE TG_OP WHEN 'INSERT' THEN 'insert' ELSE 'after' END, new_image)" %}
        {{ append(["operation", "image"], after) }}
    END IF;
    RETURN NULL;
END
{% endfilter %};
