{#- How a trigger writes to whichever of the log's two tables has its turn. See rotation.py. -#}
{#- What these macros give is never indented, as that would alter a name with a line break in it. -#}

{#- Fails wherever a real INSERT would. Its lock keeps that so until the transaction ends. -#}
{% macro guard(columns) %}
{% set all = ["txid", "logged_at"] + columns %}
use_second := pg_catalog.pg_sequence_last_value({{ switch | literal }}) OPERATOR(pg_catalog.=) 1;
{% for table in (second, log) %}
{{ "IF use_second THEN" if loop.first else "ELSE" }}
    INSERT INTO {{ table }} ({{ all | join(", ") }})
    SELECT {{ (["NULL"] * all | length) | join(", ") }} WHERE false;
    IF pg_catalog.row_security_active({{ table | literal }}::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
{% endfor %}
END IF;
{%- endmacro %}

{% macro append(columns, rows) %}
IF use_second THEN
    INSERT INTO {{ second }} ({{ columns | join(", ") }}) {{ rows }};
ELSE
    INSERT INTO {{ log }} ({{ columns | join(", ") }}) {{ rows }};
END IF;
{%- endmacro %}
