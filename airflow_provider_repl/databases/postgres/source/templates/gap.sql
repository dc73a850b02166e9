        <<finding>> BEGIN
            -- Our schema may have a new name.
            SELECT c.oid INTO own FROM pg_trigger
            JOIN pg_proc p ON p.oid = tgfoid JOIN pg_class c ON relnamespace = pronamespace
            WHERE tgrelid = TG_RELID AND tgname = {{ row_trigger_name | literal }}
                AND relname = {{ gaps_name | literal }};
            -- One of our own tables was truncated, or this snapshot is older than the trigger.
            IF TG_NARGS > 0
                OR NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = TG_NAME)
            THEN
                own := to_regclass({{ gaps | literal }});
            END IF;
            IF own IS NULL AND TG_OP = 'TRUNCATE' AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = {{ row_trigger_name | literal }})
            THEN
                EXIT finding;  -- a partition that was detached
            END IF;
            EXECUTE format('INSERT INTO %s (cause) SELECT NULL WHERE false', own);
            IF row_security_active(own) THEN
                RAISE insufficient_privilege;
            END IF;
        EXCEPTION WHEN OTHERS THEN
            -- The last resort needs no right on any table or schema.
            own := NULL;
            PERFORM nextval(oid) FROM pg_class WHERE relname = {{ flag_name | literal }}
                AND CASE relkind WHEN 'S' THEN has_sequence_privilege(oid, 'USAGE') END;
        END;
        IF own IS NOT NULL THEN
            EXECUTE format('INSERT INTO %s (cause) VALUES ($1)', own) USING gap;
        END IF;
