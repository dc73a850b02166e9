{#- Follows flag.sql, which leaves the function's owner in `who`. -#}
-- The log's second table. As it inherits, whatever reads or empties the log reaches it too.
IF to_regclass({{ second | literal }}) IS NULL THEN
    CREATE TABLE {{ second }} () INHERITS ({{ log }}){{ tablespace }};
ELSIF NOT EXISTS (SELECT FROM pg_inherits
    WHERE inhrelid = {{ second | literal }}::regclass AND inhparent = {{ log | literal }}::regclass)
THEN
    ALTER TABLE {{ second }} INHERIT {{ log }};
END IF;
ALTER TABLE {{ second }} REPLICA IDENTITY FULL, SET LOGGED;
CREATE OR REPLACE TRIGGER {{ trigger("trn") }} AFTER TRUNCATE ON {{ second }}
    EXECUTE FUNCTION {{ function }}('log');
ALTER TABLE {{ second }} ENABLE ALWAYS TRIGGER {{ trigger("trn") }};
-- The table that rests can shrink only once its last few rows are vacuumed.
{% for own in (log, second) %}
ALTER TABLE {{ own }} SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 0);
{% endfor %}
CREATE SEQUENCE IF NOT EXISTS {{ switch }} MAXVALUE 2 CYCLE;
{% for own, writing, needed in [
    (second, "INSERT, UPDATE, DELETE, TRUNCATE, TRIGGER", "INSERT"), (switch, "USAGE, UPDATE", "USAGE")
] %}
FOREACH other IN ARRAY ARRAY(
    SELECT DISTINCT grantee::regrole::text FROM pg_class, aclexplode(relacl)
    WHERE oid = {{ own | literal }}::regclass AND grantee NOT IN (0, relowner)) || 'PUBLIC'::text
LOOP
    EXECUTE {{ ("REVOKE %s ON %s FROM " % (writing, own)) | literal }} || other || ' CASCADE';
END LOOP;
BEGIN
    EXECUTE {{ ("ALTER TABLE %s OWNER TO " % own) | literal }} || who;
EXCEPTION WHEN insufficient_privilege THEN
    NULL;  -- the grant is enough
END;
EXECUTE {{ ("GRANT %s ON %s TO " % (needed, own)) | literal }} || who;
{% endfor %}
{% if grantee %}
GRANT USAGE ON {{ switch }} TO {{ grantee }};
{% endif %}
