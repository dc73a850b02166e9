{% from "steps.sql" import step with context %}
{% call step() %}
-- A transaction that wrote before the trigger was enabled must end before the table is copied.
DECLARE
    scn NUMBER;
BEGIN
    IF NOT DBMS_UTILITY.WAIT_ON_PENDING_DML({{ table | name | literal }}, {{ seconds }}, scn) THEN
        RAISE_APPLICATION_ERROR(-{{ try_again }}, 'an older transaction is still writing the table');
    END IF;
END;
{% endcall %}
