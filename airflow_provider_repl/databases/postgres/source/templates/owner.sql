-- The triggers run as the function's owner. Were that this account, revoking its rights would leave
-- writes unlogged. A superuser has none to revoke, and should not write to others' tables.
SELECT relowner::regrole INTO who FROM pg_class
WHERE oid = captured AND pg_get_userbyid(relowner) <> current_user;
IF FOUND AND current_setting('is_superuser') = 'off' THEN
    BEGIN
        IF obj_description({{ log_schema | literal }}::regnamespace, 'pg_namespace')
            = {{ schema_comment | literal }}
        THEN
            EXECUTE {{ ("GRANT USAGE, CREATE ON SCHEMA %s TO " % log_schema) | literal }} || who;
        END IF;
        IF has_schema_privilege(who::regrole, {{ log_schema | literal }}::regnamespace, 'USAGE') THEN
{% for own in [log, kept, gaps] + ([sequence] if history else []) %}
            EXECUTE {{ ("ALTER TABLE %s OWNER TO " % own) | literal }} || who;
{% endfor %}
            EXECUTE {{ ("ALTER FUNCTION %s OWNER TO " % function) | literal }} || who;
        END IF;
    EXCEPTION WHEN insufficient_privilege THEN
        RAISE WARNING 'the triggers run as %: keep its rights on their schema', current_user;
    END;
END IF;
