{% from "steps.sql" import committed, exists, grant, step, when with context %}
{% from "trigger.sql" import create_trigger with context %}
{% set registered %}SELECT 1 FROM {{ registry | name }} r WHERE r.id = {{ capture.id | literal }}{% endset %}
{% set enabled = exists("trigger", trigger, " AND status = 'ENABLED'") %}
{% set outdated %}
NOT EXISTS (
        {{ registered }} AND r.generation = {{ capture.generation | literal }}
    ) OR NOT {{ enabled }}
{%- endset %}

{% call when("NOT " ~ exists("table", registry)) %}
{{ create_registry | replace("KEY (id)", "KEY (id) USING INDEX" ~ tablespace if tablespace else "KEY (id)") }}{{ tablespace }}
{% endcall %}

{% if grantee %}
{{ grant("SELECT, UPDATE (token, paused)", registry, grantee) }}
{% endif %}
{# The capture is registered first, so that whatever a failed step leaves can be found and removed. #}
{% call committed() %}
INSERT INTO {{ registry | name }} ({{ row | join(", ") }})
SELECT {{ row.values() | map("literal") | join(", ") }}
FROM dual WHERE NOT EXISTS ({{ registered }})
{% endcall %}

{% call when("NOT " ~ exists("sequence", sequence)) %}
CREATE SEQUENCE {{ sequence | name }} START WITH {{ first_id }} CACHE 1000
{% endcall %}
{% if history %}
{% call when(exists("sequence", sequence, " AND order_flag = 'N'")) %}
ALTER SEQUENCE {{ sequence | name }} ORDER
{% endcall %}
{% endif %}

{% call when("NOT " ~ exists("table", log)) %}
CREATE TABLE {{ log | name }} (
    state VARCHAR2(32) DEFAULT {{ waiting | literal }} NOT NULL,
    id NUMBER NOT NULL,
    logged_at TIMESTAMP(6) DEFAULT SYS_EXTRACT_UTC(SYSTIMESTAMP) NOT NULL,
    kept_since TIMESTAMP(6),
{% for column, type in log_columns.items() %}
    {{ column | name }} {{ type }},
{% endfor %}
    CONSTRAINT {{ log_key.name | name }} PRIMARY KEY (state, id) USING INDEX INITRANS 8{{ tablespace }}
) SEGMENT CREATION IMMEDIATE INITRANS 8{{ tablespace }}
{% endcall %}
{% for column, type in log_columns.items() if column in lacking %}
{% set has_column %}
EXISTS (
        SELECT 1 FROM all_tab_cols
        WHERE owner = {{ log.schema | literal }} AND table_name = {{ log.name | literal }}
            AND column_name = {{ column | literal }})
{%- endset %}
{% call when("NOT " ~ has_column) %}
ALTER TABLE {{ log | name }} ADD ({{ column | name }} {{ type }})
{% endcall %}
{% endfor %}
{# Oracle indexes no NULL, so this one costs the application nothing. #}
{% call when("NOT " ~ exists("index", kept_index)) %}
CREATE INDEX {{ kept_index | name }} ON {{ log | name }} (kept_since){{ tablespace }}
{% endcall %}
{# Moving the log leaves them unusable, and the first then fails every write. #}
{% for index in (log_key, kept_index) %}
{% call when(exists("index", index, " AND status = 'UNUSABLE'")) %}
ALTER INDEX {{ index | name }} REBUILD
{% endcall %}
{% endfor %}

{# The trigger runs with its owner's rights, so those who write the table need none. #}
{{ grant("INSERT", log, table.schema) }}
{{ grant("SELECT", sequence, table.schema) }}

{% if grantee %}
{# Without DEBUG, ALL_OBJECTS hides the table's triggers, and so when they were last switched. #}
{{ grant("READ, DEBUG", table, grantee) }}
{{ grant("SELECT, INSERT, UPDATE, DELETE", log, grantee) }}
{{ grant("SELECT", sequence, grantee) }}
{% endif %}

{# A trigger follows its table when that is renamed. #}
{% call when(exists("trigger", trigger, " AND table_name <> " ~ table.name | literal)) %}
DROP TRIGGER {{ trigger | name }}
{% endcall %}

{# A trigger that does not compile fails every write, so it is first made disabled. One that is at
   work is tried under another name, then replaced in one step that misses no change. #}
{% set tried = trial if is_live else trigger %}
{# Replacing a trigger cannot make it noneditionable. #}
{% set is_editionable = exists("object", tried, " AND object_type = 'TRIGGER' AND editionable = 'Y'") %}
{% call when(is_editionable ~ " AND (" ~ outdated ~ ")") %}
DROP TRIGGER {{ tried | name }}
{% endcall %}
{# ORA-24344 says that it does not compile, and the next step says why. #}
{% call when(outdated, despite=24344) %}
{{ create_trigger(tried, "DISABLE") }}
{% endcall %}
{% call step() %}
DECLARE
    broken NUMBER;
    gone NUMBER;
    faults VARCHAR2(4000);
BEGIN
    SELECT CASE WHEN ({{ outdated }})
        AND NOT {{ exists("object", tried, " AND object_type = 'TRIGGER' AND status = 'VALID'") }}
        THEN 1 ELSE 0 END, CASE WHEN {{ exists("trigger", tried) }} THEN 0 ELSE 1 END
    INTO broken, gone FROM dual;
    SELECT MIN(text) INTO faults FROM all_errors
    WHERE owner = {{ tried.schema | literal }} AND name = {{ tried.name | literal }}
        AND type = 'TRIGGER' AND attribute = 'ERROR';
    IF broken = 1 AND gone = 1 THEN
        RAISE_APPLICATION_ERROR(-{{ try_again }}, 'another session has dropped the new trigger; try again');
    END IF;
    IF broken = 1 OR faults IS NOT NULL THEN
        RAISE_APPLICATION_ERROR(-20001, 'the trigger does not compile, and stays off: ' || faults);
    END IF;
END;
{% endcall %}
{# A capture that passed for paused while its trigger is on would escape the cap. #}
{% call committed() %}
UPDATE {{ registry | name }} SET definition = {{ unfinished | literal }}, paused = NULL
WHERE id = {{ capture.id | literal }} AND (paused IS NOT NULL OR NOT {{ enabled }})
{% endcall %}
{% call when(outdated) %}
{% if is_live %}
{{ create_trigger(trigger, "ENABLE", editionable) }}
{% else %}
ALTER TRIGGER {{ trigger | name }} ENABLE
{% endif %}
{% endcall %}
{% call when(exists("trigger", trial)) %}
DROP TRIGGER {{ trial | name }}
{% endcall %}
{% include "settle.sql" %}

{% if key_changed %}
{% call step() %}
DELETE FROM {{ log | name }}
WHERE EXISTS ({{ registered }} AND r.layout <> {{ capture.layout | literal }})
{% endcall %}
{% endif %}
{% call committed() %}
UPDATE {{ registry | name }} SET generation = {{ capture.generation | literal }},
    layout = {{ capture.layout | literal }}, definition = {{ capture.definition | literal }}
WHERE id = {{ capture.id | literal }}
{% endcall %}
