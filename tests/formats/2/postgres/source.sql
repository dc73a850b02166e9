SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE SCHEMA logs;

COMMENT ON SCHEMA logs IS 'Created by airflow-provider-repl';

CREATE TYPE public.status AS ENUM (
    'open',
    'paid'
);

CREATE FUNCTION logs.repl_shop_03d067700092_fun() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $_$
DECLARE
    use_second boolean;
    one_key boolean;
    gap pg_catalog.text;
    own pg_catalog.regclass;
    writers_path pg_catalog.text;
    old_k1 pg_catalog.text;
    new_k1 pg_catalog.text;
BEGIN
    IF pg_catalog.current_setting('repl.skip_capture', true) OPERATOR(pg_catalog.=) 'on'
        OR pg_catalog.lower(session_user) OPERATOR(pg_catalog.=) ANY (ARRAY['bulk_loader'])
    THEN
        IF NOT TG_OP OPERATOR(pg_catalog.=) 'TRUNCATE' THEN
            RETURN NULL;
        END IF;
    END IF;

    -- This block names all that the INSERTs below name, and fails in their place. Nothing is
    -- written in it, so it uses up no transaction id.
    BEGIN
        use_second := pg_catalog.pg_sequence_last_value('"logs"."repl_shop_03d067700092_swt"') OPERATOR(pg_catalog.=) 1;
IF use_second THEN
    INSERT INTO "logs"."repl_shop_03d067700092_lg2" (txid, logged_at, k1)
    SELECT NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_03d067700092_lg2"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
ELSE
    INSERT INTO "logs"."repl_shop_03d067700092_log" (txid, logged_at, k1)
    SELECT NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_03d067700092_log"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
END IF;
        IF TG_LEVEL OPERATOR(pg_catalog.=) 'ROW' THEN
            old_k1 := CASE WHEN OLD."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(OLD."customer_no") END;
            new_k1 := CASE WHEN NEW."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(NEW."customer_no") END;
        ELSE
            -- Most statements change one row, which needs no search for duplicates.
            -- Reading a key also fails here if, from 18 on, a virtual column has taken its name.
            BEGIN
                IF TG_OP OPERATOR(pg_catalog.=) 'UPDATE' THEN
                    SELECT CASE WHEN new_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."customer_no") END COLLATE pg_catalog."C",
                        (CASE WHEN new_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."customer_no") END COLLATE pg_catalog."C")
                        OPERATOR(pg_catalog.=) (SELECT CASE WHEN old_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."customer_no") END COLLATE pg_catalog."C" FROM old_rows)
                    INTO STRICT new_k1, one_key FROM new_rows WHERE true OR NEW."customer_no" IS NULL;
                ELSIF TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
                    SELECT CASE WHEN new_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."customer_no") END COLLATE pg_catalog."C", true
                    INTO STRICT new_k1, one_key FROM new_rows WHERE true OR NEW."customer_no" IS NULL;
                ELSIF TG_OP OPERATOR(pg_catalog.=) 'DELETE' THEN
                    SELECT CASE WHEN old_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."customer_no") END COLLATE pg_catalog."C", true
                    INTO STRICT new_k1, one_key FROM old_rows WHERE true OR NEW."customer_no" IS NULL;
                END IF;
            EXCEPTION WHEN too_many_rows OR cardinality_violation THEN
                NULL;
            WHEN no_data_found THEN
                RETURN NULL;
            END;
        END IF;
    EXCEPTION WHEN OTHERS THEN
        gap := 'unlogged';  -- and the write goes ahead
    END;

    IF one_key THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_03d067700092_lg2" (k1) VALUES (new_k1);
ELSE
    INSERT INTO "logs"."repl_shop_03d067700092_log" (k1) VALUES (new_k1);
END IF;
        RETURN NULL;
    END IF;

    IF TG_OP OPERATOR(pg_catalog.=) 'TRUNCATE' OR gap IS NOT NULL THEN
        writers_path := pg_catalog.current_setting('search_path');
        PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
        IF TG_OP = 'TRUNCATE' THEN
            gap := coalesce(TG_ARGV[0], 'truncate');
        END IF;
        <<finding>> BEGIN
            -- Our schema may have a new name.
            SELECT c.oid INTO own FROM pg_trigger
            JOIN pg_proc p ON p.oid = tgfoid JOIN pg_class c ON relnamespace = pronamespace
            WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_03d067700092_row'
                AND relname = 'repl_shop_03d067700092_gap';
            -- One of our own tables was truncated, or this snapshot is older than the trigger.
            IF TG_NARGS > 0
                OR NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = TG_NAME)
            THEN
                own := to_regclass('"logs"."repl_shop_03d067700092_gap"');
            END IF;
            IF own IS NULL AND TG_OP = 'TRUNCATE' AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_03d067700092_row')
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
            PERFORM nextval(oid) FROM pg_class WHERE relname = 'repl_shop_03d067700092_flg'
                AND CASE relkind WHEN 'S' THEN has_sequence_privilege(oid, 'USAGE') END;
        END;
        IF own IS NOT NULL THEN
            EXECUTE format('INSERT INTO %s (cause) VALUES ($1)', own) USING gap;
        END IF;
        PERFORM set_config('search_path', writers_path, true);
    ELSIF TG_LEVEL OPERATOR(pg_catalog.=) 'ROW' THEN
        IF NOT TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
            IF use_second THEN
    INSERT INTO "logs"."repl_shop_03d067700092_lg2" (k1) VALUES (old_k1);
ELSE
    INSERT INTO "logs"."repl_shop_03d067700092_log" (k1) VALUES (old_k1);
END IF;
        END IF;
        IF TG_OP OPERATOR(pg_catalog.=) 'INSERT'
            OR TG_OP OPERATOR(pg_catalog.=) 'UPDATE' AND NOT ARRAY[old_k1] OPERATOR(pg_catalog.=) ARRAY[new_k1]
        THEN
            IF use_second THEN
    INSERT INTO "logs"."repl_shop_03d067700092_lg2" (k1) VALUES (new_k1);
ELSE
    INSERT INTO "logs"."repl_shop_03d067700092_log" (k1) VALUES (new_k1);
END IF;
        END IF;
    ELSIF TG_OP OPERATOR(pg_catalog.=) 'UPDATE' THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_03d067700092_lg2" (k1) SELECT CASE WHEN old_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."customer_no") END COLLATE pg_catalog."C" FROM old_rows UNION SELECT CASE WHEN new_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."customer_no") END COLLATE pg_catalog."C" FROM new_rows;
ELSE
    INSERT INTO "logs"."repl_shop_03d067700092_log" (k1) SELECT CASE WHEN old_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."customer_no") END COLLATE pg_catalog."C" FROM old_rows UNION SELECT CASE WHEN new_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."customer_no") END COLLATE pg_catalog."C" FROM new_rows;
END IF;
    ELSIF TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_03d067700092_lg2" (k1) SELECT CASE WHEN new_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."customer_no") END COLLATE pg_catalog."C" FROM new_rows;
ELSE
    INSERT INTO "logs"."repl_shop_03d067700092_log" (k1) SELECT CASE WHEN new_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."customer_no") END COLLATE pg_catalog."C" FROM new_rows;
END IF;
    ELSE
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_03d067700092_lg2" (k1) SELECT CASE WHEN old_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."customer_no") END COLLATE pg_catalog."C" FROM old_rows;
ELSE
    INSERT INTO "logs"."repl_shop_03d067700092_log" (k1) SELECT CASE WHEN old_rows."customer_no" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."customer_no") END COLLATE pg_catalog."C" FROM old_rows;
END IF;
    END IF;
    RETURN NULL;
END
$_$;

CREATE FUNCTION logs.repl_shop_29cc693c6aa9_fun() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'iso_8601'
    SET "TimeZone" TO 'UTC'
    SET bytea_output TO 'hex'
    SET extra_float_digits TO '3'
    SET lc_monetary TO 'C'
    AS $_$
DECLARE
    use_second boolean;
    own regclass;
    gap text;
    captured oid;
    first integer := 3;  -- columns from this number on are looked up
    number integer;
    last text;
    named text;
    original text;
    renamed text[];
    borrowed boolean;
    spelled text;
    labels text[] := ARRAY['item', 'price']::text[];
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
        OR lower(session_user) IN ('bulk_loader')
    THEN
        RETURN NULL;
    ELSE
        -- This block does all that could fail. Nothing is written in it, so it uses up no
        -- transaction id.
        BEGIN
            use_second := pg_catalog.pg_sequence_last_value('"logs"."repl_shop_29cc693c6aa9_swt"') OPERATOR(pg_catalog.=) 1;
IF use_second THEN
    INSERT INTO "logs"."repl_shop_29cc693c6aa9_lg2" (txid, logged_at, operation, image)
    SELECT NULL, NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_29cc693c6aa9_lg2"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
ELSE
    INSERT INTO "logs"."repl_shop_29cc693c6aa9_log" (txid, logged_at, operation, image)
    SELECT NULL, NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_29cc693c6aa9_log"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
END IF;
            IF NOT has_sequence_privilege('"logs"."repl_shop_29cc693c6aa9_seq"'::regclass, 'USAGE, UPDATE') THEN
                RAISE insufficient_privilege;
            END IF;
            captured := TG_RELID;
            IF first > 1 THEN
                BEGIN
                    IF TG_OP <> 'INSERT' THEN
                        old_texts := ARRAY[CASE num_nulls(OLD."item") WHEN 0 THEN concat(OLD."item") END, CASE num_nulls(OLD."price") WHEN 0 THEN concat(OLD."price") END];
                    END IF;
                    IF TG_OP <> 'DELETE' THEN
                        new_texts := ARRAY[CASE num_nulls(NEW."item") WHEN 0 THEN concat(NEW."item") END, CASE num_nulls(NEW."price") WHEN 0 THEN concat(NEW."price") END];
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
                named := (pg_identify_object_as_address('pg_class'::regclass, captured, number)).object_names[3];
                EXIT WHEN named IS NULL;
                IF first > 1 AND named = ANY (ARRAY['item', 'price']::text[]) THEN
                    -- A new column has taken a logged one's name, which may have another now.
                    first := 1;
                    number := 1;
                    labels := NULL;
                    expressions := NULL;
                    CONTINUE;
                END IF;
                IF has_column_privilege(captured, number::smallint, 'SELECT') IS NOT NULL
                THEN
                    spelled := format(
                        'CASE num_nulls(($1).%1$I) WHEN 0 THEN concat(($1).%1$I) END', named);
                    labels := labels || named;
                    expressions := concat_ws(', ', expressions, spelled);
                    original := CASE WHEN first = 1 THEN (ARRAY['item', 'price']::text[])[
                        array_position(ARRAY['1', '2']::integer[], number)] END;
                    IF original <> named THEN
                        -- It may get that name back. If another has it now, the later one wins.
                        labels := original || labels;
                        expressions := spelled || ', ' || expressions;
                        renamed := renamed || named;
                        gap := 'renamed';
                    END IF;
                    IF named = ANY (ARRAY['item', 'price']::text[]) AND original IS DISTINCT FROM named THEN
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
        <<finding>> BEGIN
            -- Our schema may have a new name.
            SELECT c.oid INTO own FROM pg_trigger
            JOIN pg_proc p ON p.oid = tgfoid JOIN pg_class c ON relnamespace = pronamespace
            WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_29cc693c6aa9_row'
                AND relname = 'repl_shop_29cc693c6aa9_gap';
            -- One of our own tables was truncated, or this snapshot is older than the trigger.
            IF TG_NARGS > 0
                OR NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = TG_NAME)
            THEN
                own := to_regclass('"logs"."repl_shop_29cc693c6aa9_gap"');
            END IF;
            IF own IS NULL AND TG_OP = 'TRUNCATE' AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_29cc693c6aa9_row')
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
            PERFORM nextval(oid) FROM pg_class WHERE relname = 'repl_shop_29cc693c6aa9_flg'
                AND CASE relkind WHEN 'S' THEN has_sequence_privilege(oid, 'USAGE') END;
        END;
        IF own IS NOT NULL THEN
            EXECUTE format('INSERT INTO %s (cause) VALUES ($1)', own) USING gap;
        END IF;
        IF gap <> 'renamed' THEN
            RETURN NULL;
        END IF;
    END IF;

    IF TG_OP <> 'INSERT' THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_29cc693c6aa9_lg2" (operation, image) VALUES (CASE TG_OP WHEN 'DELETE' THEN 'delete' ELSE 'before' END, old_image);
ELSE
    INSERT INTO "logs"."repl_shop_29cc693c6aa9_log" (operation, image) VALUES (CASE TG_OP WHEN 'DELETE' THEN 'delete' ELSE 'before' END, old_image);
END IF;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_29cc693c6aa9_lg2" (operation, image) VALUES (CASE TG_OP WHEN 'INSERT' THEN 'insert' ELSE 'after' END, new_image);
ELSE
    INSERT INTO "logs"."repl_shop_29cc693c6aa9_log" (operation, image) VALUES (CASE TG_OP WHEN 'INSERT' THEN 'insert' ELSE 'after' END, new_image);
END IF;
    END IF;
    RETURN NULL;
END
$_$;

CREATE FUNCTION logs.repl_shop_8a86194b9573_fun() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'iso_8601'
    SET "TimeZone" TO 'UTC'
    SET bytea_output TO 'hex'
    SET extra_float_digits TO '3'
    SET lc_monetary TO 'C'
    AS $_$
DECLARE
    use_second boolean;
    one_key boolean;
    gap pg_catalog.text;
    own pg_catalog.regclass;
    writers_path pg_catalog.text;
    old_k1 pg_catalog.text;
    new_k1 pg_catalog.text;
    old_k2 pg_catalog.text;
    new_k2 pg_catalog.text;
BEGIN
    IF pg_catalog.current_setting('repl.skip_capture', true) OPERATOR(pg_catalog.=) 'on'
        OR pg_catalog.lower(session_user) OPERATOR(pg_catalog.=) ANY (ARRAY['bulk_loader'])
    THEN
        IF NOT TG_OP OPERATOR(pg_catalog.=) 'TRUNCATE' THEN
            RETURN NULL;
        END IF;
    END IF;

    -- This block names all that the INSERTs below name, and fails in their place. Nothing is
    -- written in it, so it uses up no transaction id.
    BEGIN
        use_second := pg_catalog.pg_sequence_last_value('"logs"."repl_shop_8a86194b9573_swt"') OPERATOR(pg_catalog.=) 1;
IF use_second THEN
    INSERT INTO "logs"."repl_shop_8a86194b9573_lg2" (txid, logged_at, k1, k2)
    SELECT NULL, NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_8a86194b9573_lg2"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
ELSE
    INSERT INTO "logs"."repl_shop_8a86194b9573_log" (txid, logged_at, k1, k2)
    SELECT NULL, NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_8a86194b9573_log"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
END IF;
        IF TG_LEVEL OPERATOR(pg_catalog.=) 'ROW' THEN
            old_k1 := CASE WHEN OLD."order_id" IS DISTINCT FROM NULL THEN pg_catalog.concat(OLD."order_id") END;
            new_k1 := CASE WHEN NEW."order_id" IS DISTINCT FROM NULL THEN pg_catalog.concat(NEW."order_id") END;
            old_k2 := CASE WHEN OLD."due" IS DISTINCT FROM NULL THEN pg_catalog.concat(OLD."due") END;
            new_k2 := CASE WHEN NEW."due" IS DISTINCT FROM NULL THEN pg_catalog.concat(NEW."due") END;
        END IF;
    EXCEPTION WHEN OTHERS THEN
        gap := 'unlogged';  -- and the write goes ahead
    END;

    IF TG_OP OPERATOR(pg_catalog.=) 'TRUNCATE' OR gap IS NOT NULL THEN
        writers_path := pg_catalog.current_setting('search_path');
        PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
        IF TG_OP = 'TRUNCATE' THEN
            gap := coalesce(TG_ARGV[0], 'truncate');
        END IF;
        <<finding>> BEGIN
            -- Our schema may have a new name.
            SELECT c.oid INTO own FROM pg_trigger
            JOIN pg_proc p ON p.oid = tgfoid JOIN pg_class c ON relnamespace = pronamespace
            WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_8a86194b9573_row'
                AND relname = 'repl_shop_8a86194b9573_gap';
            -- One of our own tables was truncated, or this snapshot is older than the trigger.
            IF TG_NARGS > 0
                OR NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = TG_NAME)
            THEN
                own := to_regclass('"logs"."repl_shop_8a86194b9573_gap"');
            END IF;
            IF own IS NULL AND TG_OP = 'TRUNCATE' AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_8a86194b9573_row')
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
            PERFORM nextval(oid) FROM pg_class WHERE relname = 'repl_shop_8a86194b9573_flg'
                AND CASE relkind WHEN 'S' THEN has_sequence_privilege(oid, 'USAGE') END;
        END;
        IF own IS NOT NULL THEN
            EXECUTE format('INSERT INTO %s (cause) VALUES ($1)', own) USING gap;
        END IF;
        PERFORM set_config('search_path', writers_path, true);
    ELSIF TG_LEVEL OPERATOR(pg_catalog.=) 'ROW' THEN
        IF NOT TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
            IF use_second THEN
    INSERT INTO "logs"."repl_shop_8a86194b9573_lg2" (k1, k2) VALUES (old_k1, old_k2);
ELSE
    INSERT INTO "logs"."repl_shop_8a86194b9573_log" (k1, k2) VALUES (old_k1, old_k2);
END IF;
        END IF;
        IF TG_OP OPERATOR(pg_catalog.=) 'INSERT'
            OR TG_OP OPERATOR(pg_catalog.=) 'UPDATE' AND NOT ARRAY[old_k1, old_k2] OPERATOR(pg_catalog.=) ARRAY[new_k1, new_k2]
        THEN
            IF use_second THEN
    INSERT INTO "logs"."repl_shop_8a86194b9573_lg2" (k1, k2) VALUES (new_k1, new_k2);
ELSE
    INSERT INTO "logs"."repl_shop_8a86194b9573_log" (k1, k2) VALUES (new_k1, new_k2);
END IF;
        END IF;
    END IF;
    RETURN NULL;
END
$_$;

CREATE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "DateStyle" TO 'ISO'
    SET "IntervalStyle" TO 'iso_8601'
    SET "TimeZone" TO 'UTC'
    SET bytea_output TO 'hex'
    SET extra_float_digits TO '3'
    SET lc_monetary TO 'C'
    AS $_$
DECLARE
    use_second boolean;
    one_key boolean;
    gap pg_catalog.text;
    own pg_catalog.regclass;
    writers_path pg_catalog.text;
    old_k1 pg_catalog.text;
    new_k1 pg_catalog.text;
    old_k2 pg_catalog.text;
    new_k2 pg_catalog.text;
BEGIN
    IF pg_catalog.current_setting('repl.skip_capture', true) OPERATOR(pg_catalog.=) 'on'
        OR pg_catalog.lower(session_user) OPERATOR(pg_catalog.=) ANY (ARRAY['bulk_loader'])
    THEN
        IF NOT TG_OP OPERATOR(pg_catalog.=) 'TRUNCATE' THEN
            RETURN NULL;
        END IF;
    END IF;

    -- This block names all that the INSERTs below name, and fails in their place. Nothing is
    -- written in it, so it uses up no transaction id.
    BEGIN
        use_second := pg_catalog.pg_sequence_last_value('"logs"."repl_shop_8b5e1c13a7c7_swt"') OPERATOR(pg_catalog.=) 1;
IF use_second THEN
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_lg2" (txid, logged_at, k1, k2)
    SELECT NULL, NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_8b5e1c13a7c7_lg2"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
ELSE
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_log" (txid, logged_at, k1, k2)
    SELECT NULL, NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_8b5e1c13a7c7_log"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
END IF;
        IF TG_LEVEL OPERATOR(pg_catalog.=) 'ROW' THEN
            old_k1 := CASE WHEN OLD."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(OLD."page") END;
            new_k1 := CASE WHEN NEW."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(NEW."page") END;
            old_k2 := CASE WHEN OLD."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(OLD."at") END;
            new_k2 := CASE WHEN NEW."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(NEW."at") END;
        ELSE
            -- Most statements change one row, which needs no search for duplicates.
            -- Reading a key also fails here if, from 18 on, a virtual column has taken its name.
            BEGIN
                IF TG_OP OPERATOR(pg_catalog.=) 'UPDATE' THEN
                    SELECT CASE WHEN new_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."page") END COLLATE pg_catalog."C", CASE WHEN new_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."at") END COLLATE pg_catalog."C",
                        (CASE WHEN new_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."page") END COLLATE pg_catalog."C", CASE WHEN new_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."at") END COLLATE pg_catalog."C")
                        OPERATOR(pg_catalog.=) (SELECT CASE WHEN old_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."page") END COLLATE pg_catalog."C", CASE WHEN old_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."at") END COLLATE pg_catalog."C" FROM old_rows)
                    INTO STRICT new_k1, new_k2, one_key FROM new_rows WHERE true OR NEW."page" IS NULL OR NEW."at" IS NULL;
                ELSIF TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
                    SELECT CASE WHEN new_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."page") END COLLATE pg_catalog."C", CASE WHEN new_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."at") END COLLATE pg_catalog."C", true
                    INTO STRICT new_k1, new_k2, one_key FROM new_rows WHERE true OR NEW."page" IS NULL OR NEW."at" IS NULL;
                ELSIF TG_OP OPERATOR(pg_catalog.=) 'DELETE' THEN
                    SELECT CASE WHEN old_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."page") END COLLATE pg_catalog."C", CASE WHEN old_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."at") END COLLATE pg_catalog."C", true
                    INTO STRICT new_k1, new_k2, one_key FROM old_rows WHERE true OR NEW."page" IS NULL OR NEW."at" IS NULL;
                END IF;
            EXCEPTION WHEN too_many_rows OR cardinality_violation THEN
                NULL;
            WHEN no_data_found THEN
                RETURN NULL;
            END;
        END IF;
    EXCEPTION WHEN OTHERS THEN
        gap := 'unlogged';  -- and the write goes ahead
    END;

    IF one_key THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_lg2" (k1, k2) VALUES (new_k1, new_k2);
ELSE
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_log" (k1, k2) VALUES (new_k1, new_k2);
END IF;
        RETURN NULL;
    END IF;

    IF TG_OP OPERATOR(pg_catalog.=) 'TRUNCATE' OR gap IS NOT NULL THEN
        writers_path := pg_catalog.current_setting('search_path');
        PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
        IF TG_OP = 'TRUNCATE' THEN
            gap := coalesce(TG_ARGV[0], 'truncate');
        END IF;
        <<finding>> BEGIN
            -- Our schema may have a new name.
            SELECT c.oid INTO own FROM pg_trigger
            JOIN pg_proc p ON p.oid = tgfoid JOIN pg_class c ON relnamespace = pronamespace
            WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_8b5e1c13a7c7_row'
                AND relname = 'repl_shop_8b5e1c13a7c7_gap';
            -- One of our own tables was truncated, or this snapshot is older than the trigger.
            IF TG_NARGS > 0
                OR NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = TG_NAME)
            THEN
                own := to_regclass('"logs"."repl_shop_8b5e1c13a7c7_gap"');
            END IF;
            IF own IS NULL AND TG_OP = 'TRUNCATE' AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_8b5e1c13a7c7_row')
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
            PERFORM nextval(oid) FROM pg_class WHERE relname = 'repl_shop_8b5e1c13a7c7_flg'
                AND CASE relkind WHEN 'S' THEN has_sequence_privilege(oid, 'USAGE') END;
        END;
        IF own IS NOT NULL THEN
            EXECUTE format('INSERT INTO %s (cause) VALUES ($1)', own) USING gap;
        END IF;
        PERFORM set_config('search_path', writers_path, true);
    ELSIF TG_LEVEL OPERATOR(pg_catalog.=) 'ROW' THEN
        IF NOT TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
            IF use_second THEN
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_lg2" (k1, k2) VALUES (old_k1, old_k2);
ELSE
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_log" (k1, k2) VALUES (old_k1, old_k2);
END IF;
        END IF;
        IF TG_OP OPERATOR(pg_catalog.=) 'INSERT'
            OR TG_OP OPERATOR(pg_catalog.=) 'UPDATE' AND NOT ARRAY[old_k1, old_k2] OPERATOR(pg_catalog.=) ARRAY[new_k1, new_k2]
        THEN
            IF use_second THEN
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_lg2" (k1, k2) VALUES (new_k1, new_k2);
ELSE
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_log" (k1, k2) VALUES (new_k1, new_k2);
END IF;
        END IF;
    ELSIF TG_OP OPERATOR(pg_catalog.=) 'UPDATE' THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_lg2" (k1, k2) SELECT CASE WHEN old_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."page") END COLLATE pg_catalog."C", CASE WHEN old_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."at") END COLLATE pg_catalog."C" FROM old_rows UNION SELECT CASE WHEN new_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."page") END COLLATE pg_catalog."C", CASE WHEN new_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."at") END COLLATE pg_catalog."C" FROM new_rows;
ELSE
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_log" (k1, k2) SELECT CASE WHEN old_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."page") END COLLATE pg_catalog."C", CASE WHEN old_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."at") END COLLATE pg_catalog."C" FROM old_rows UNION SELECT CASE WHEN new_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."page") END COLLATE pg_catalog."C", CASE WHEN new_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."at") END COLLATE pg_catalog."C" FROM new_rows;
END IF;
    ELSIF TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_lg2" (k1, k2) SELECT CASE WHEN new_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."page") END COLLATE pg_catalog."C", CASE WHEN new_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."at") END COLLATE pg_catalog."C" FROM new_rows;
ELSE
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_log" (k1, k2) SELECT CASE WHEN new_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."page") END COLLATE pg_catalog."C", CASE WHEN new_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."at") END COLLATE pg_catalog."C" FROM new_rows;
END IF;
    ELSE
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_lg2" (k1, k2) SELECT CASE WHEN old_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."page") END COLLATE pg_catalog."C", CASE WHEN old_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."at") END COLLATE pg_catalog."C" FROM old_rows;
ELSE
    INSERT INTO "logs"."repl_shop_8b5e1c13a7c7_log" (k1, k2) SELECT CASE WHEN old_rows."page" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."page") END COLLATE pg_catalog."C", CASE WHEN old_rows."at" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."at") END COLLATE pg_catalog."C" FROM old_rows;
END IF;
    END IF;
    RETURN NULL;
END
$_$;

CREATE FUNCTION logs.repl_shop_8e90277c0bcb_fun() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    AS $_$
DECLARE
    use_second boolean;
    one_key boolean;
    gap pg_catalog.text;
    own pg_catalog.regclass;
    writers_path pg_catalog.text;
    old_k1 pg_catalog.text;
    new_k1 pg_catalog.text;
BEGIN
    IF pg_catalog.current_setting('repl.skip_capture', true) OPERATOR(pg_catalog.=) 'on'
        OR pg_catalog.lower(session_user) OPERATOR(pg_catalog.=) ANY (ARRAY['bulk_loader'])
    THEN
        IF NOT TG_OP OPERATOR(pg_catalog.=) 'TRUNCATE' THEN
            RETURN NULL;
        END IF;
    END IF;

    -- This block names all that the INSERTs below name, and fails in their place. Nothing is
    -- written in it, so it uses up no transaction id.
    BEGIN
        use_second := pg_catalog.pg_sequence_last_value('"logs"."repl_shop_8e90277c0bcb_swt"') OPERATOR(pg_catalog.=) 1;
IF use_second THEN
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_lg2" (txid, logged_at, k1)
    SELECT NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_8e90277c0bcb_lg2"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
ELSE
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_log" (txid, logged_at, k1)
    SELECT NULL, NULL, NULL WHERE false;
    IF pg_catalog.row_security_active('"logs"."repl_shop_8e90277c0bcb_log"'::pg_catalog.regclass) THEN
        RAISE insufficient_privilege;
    END IF;
END IF;
        IF TG_LEVEL OPERATOR(pg_catalog.=) 'ROW' THEN
            old_k1 := CASE WHEN OLD."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(OLD."id") END;
            new_k1 := CASE WHEN NEW."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(NEW."id") END;
        ELSE
            -- Most statements change one row, which needs no search for duplicates.
            -- Reading a key also fails here if, from 18 on, a virtual column has taken its name.
            BEGIN
                IF TG_OP OPERATOR(pg_catalog.=) 'UPDATE' THEN
                    SELECT CASE WHEN new_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."id") END COLLATE pg_catalog."C",
                        (CASE WHEN new_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."id") END COLLATE pg_catalog."C")
                        OPERATOR(pg_catalog.=) (SELECT CASE WHEN old_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."id") END COLLATE pg_catalog."C" FROM old_rows)
                    INTO STRICT new_k1, one_key FROM new_rows WHERE true OR NEW."id" IS NULL;
                ELSIF TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
                    SELECT CASE WHEN new_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."id") END COLLATE pg_catalog."C", true
                    INTO STRICT new_k1, one_key FROM new_rows WHERE true OR NEW."id" IS NULL;
                ELSIF TG_OP OPERATOR(pg_catalog.=) 'DELETE' THEN
                    SELECT CASE WHEN old_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."id") END COLLATE pg_catalog."C", true
                    INTO STRICT new_k1, one_key FROM old_rows WHERE true OR NEW."id" IS NULL;
                END IF;
            EXCEPTION WHEN too_many_rows OR cardinality_violation THEN
                NULL;
            WHEN no_data_found THEN
                RETURN NULL;
            END;
        END IF;
    EXCEPTION WHEN OTHERS THEN
        gap := 'unlogged';  -- and the write goes ahead
    END;

    IF one_key THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_lg2" (k1) VALUES (new_k1);
ELSE
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_log" (k1) VALUES (new_k1);
END IF;
        RETURN NULL;
    END IF;

    IF TG_OP OPERATOR(pg_catalog.=) 'TRUNCATE' OR gap IS NOT NULL THEN
        writers_path := pg_catalog.current_setting('search_path');
        PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
        IF TG_OP = 'TRUNCATE' THEN
            gap := coalesce(TG_ARGV[0], 'truncate');
        END IF;
        <<finding>> BEGIN
            -- Our schema may have a new name.
            SELECT c.oid INTO own FROM pg_trigger
            JOIN pg_proc p ON p.oid = tgfoid JOIN pg_class c ON relnamespace = pronamespace
            WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_8e90277c0bcb_row'
                AND relname = 'repl_shop_8e90277c0bcb_gap';
            -- One of our own tables was truncated, or this snapshot is older than the trigger.
            IF TG_NARGS > 0
                OR NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = TG_NAME)
            THEN
                own := to_regclass('"logs"."repl_shop_8e90277c0bcb_gap"');
            END IF;
            IF own IS NULL AND TG_OP = 'TRUNCATE' AND NOT EXISTS (
                SELECT FROM pg_trigger WHERE tgrelid = TG_RELID AND tgname = 'repl_shop_8e90277c0bcb_row')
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
            PERFORM nextval(oid) FROM pg_class WHERE relname = 'repl_shop_8e90277c0bcb_flg'
                AND CASE relkind WHEN 'S' THEN has_sequence_privilege(oid, 'USAGE') END;
        END;
        IF own IS NOT NULL THEN
            EXECUTE format('INSERT INTO %s (cause) VALUES ($1)', own) USING gap;
        END IF;
        PERFORM set_config('search_path', writers_path, true);
    ELSIF TG_LEVEL OPERATOR(pg_catalog.=) 'ROW' THEN
        IF NOT TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
            IF use_second THEN
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_lg2" (k1) VALUES (old_k1);
ELSE
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_log" (k1) VALUES (old_k1);
END IF;
        END IF;
        IF TG_OP OPERATOR(pg_catalog.=) 'INSERT'
            OR TG_OP OPERATOR(pg_catalog.=) 'UPDATE' AND NOT ARRAY[old_k1] OPERATOR(pg_catalog.=) ARRAY[new_k1]
        THEN
            IF use_second THEN
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_lg2" (k1) VALUES (new_k1);
ELSE
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_log" (k1) VALUES (new_k1);
END IF;
        END IF;
    ELSIF TG_OP OPERATOR(pg_catalog.=) 'UPDATE' THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_lg2" (k1) SELECT CASE WHEN old_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."id") END COLLATE pg_catalog."C" FROM old_rows UNION SELECT CASE WHEN new_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."id") END COLLATE pg_catalog."C" FROM new_rows;
ELSE
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_log" (k1) SELECT CASE WHEN old_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."id") END COLLATE pg_catalog."C" FROM old_rows UNION SELECT CASE WHEN new_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."id") END COLLATE pg_catalog."C" FROM new_rows;
END IF;
    ELSIF TG_OP OPERATOR(pg_catalog.=) 'INSERT' THEN
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_lg2" (k1) SELECT CASE WHEN new_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."id") END COLLATE pg_catalog."C" FROM new_rows;
ELSE
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_log" (k1) SELECT CASE WHEN new_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(new_rows."id") END COLLATE pg_catalog."C" FROM new_rows;
END IF;
    ELSE
        IF use_second THEN
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_lg2" (k1) SELECT CASE WHEN old_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."id") END COLLATE pg_catalog."C" FROM old_rows;
ELSE
    INSERT INTO "logs"."repl_shop_8e90277c0bcb_log" (k1) SELECT CASE WHEN old_rows."id" IS DISTINCT FROM NULL THEN pg_catalog.concat(old_rows."id") END COLLATE pg_catalog."C" FROM old_rows;
END IF;
    END IF;
    RETURN NULL;
END
$_$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE logs.repl_archives (
    id character varying(12) NOT NULL,
    format_version integer NOT NULL,
    token character varying(16)
);

CREATE TABLE logs.repl_captures (
    id character varying(12) NOT NULL,
    pipeline character varying(250) NOT NULL,
    table_schema character varying(128) NOT NULL,
    table_name character varying(128) NOT NULL,
    format_version integer NOT NULL,
    installation character varying(16) NOT NULL,
    generation character varying(16) NOT NULL,
    layout character varying(16) NOT NULL,
    definition character varying(16) NOT NULL,
    token character varying(16),
    paused character varying(250)
);

CREATE SEQUENCE logs.repl_shop_03d067700092_flg
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE logs.repl_shop_03d067700092_gap (
    cause text NOT NULL
);

ALTER TABLE ONLY logs.repl_shop_03d067700092_gap REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_03d067700092_kpt (
    txid xid8 NOT NULL,
    logged_at timestamp with time zone NOT NULL,
    k1 text,
    resync text
);

ALTER TABLE ONLY logs.repl_shop_03d067700092_kpt REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_03d067700092_log (
    txid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    logged_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    k1 text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_03d067700092_log REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_03d067700092_lg2 (
)
INHERITS (logs.repl_shop_03d067700092_log)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_03d067700092_lg2 REPLICA IDENTITY FULL;

CREATE SEQUENCE logs.repl_shop_03d067700092_swt
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    MAXVALUE 2
    CACHE 1
    CYCLE;

CREATE SEQUENCE logs.repl_shop_29cc693c6aa9_flg
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE logs.repl_shop_29cc693c6aa9_gap (
    cause text NOT NULL
);

ALTER TABLE ONLY logs.repl_shop_29cc693c6aa9_gap REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_29cc693c6aa9_kpt (
    txid xid8 NOT NULL,
    logged_at timestamp with time zone NOT NULL,
    id bigint NOT NULL,
    operation text NOT NULL,
    username text NOT NULL,
    image jsonb NOT NULL,
    resync text
);

ALTER TABLE ONLY logs.repl_shop_29cc693c6aa9_kpt REPLICA IDENTITY FULL;

CREATE SEQUENCE logs.repl_shop_29cc693c6aa9_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE logs.repl_shop_29cc693c6aa9_log (
    txid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    logged_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    id bigint DEFAULT nextval('logs.repl_shop_29cc693c6aa9_seq'::regclass) NOT NULL,
    operation text NOT NULL,
    username text DEFAULT SESSION_USER NOT NULL,
    image jsonb NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_29cc693c6aa9_log REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_29cc693c6aa9_lg2 (
)
INHERITS (logs.repl_shop_29cc693c6aa9_log)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_29cc693c6aa9_lg2 REPLICA IDENTITY FULL;

CREATE SEQUENCE logs.repl_shop_29cc693c6aa9_swt
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    MAXVALUE 2
    CACHE 1
    CYCLE;

CREATE SEQUENCE logs.repl_shop_8a86194b9573_flg
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE logs.repl_shop_8a86194b9573_gap (
    cause text NOT NULL
);

ALTER TABLE ONLY logs.repl_shop_8a86194b9573_gap REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8a86194b9573_kpt (
    txid xid8 NOT NULL,
    logged_at timestamp with time zone NOT NULL,
    k1 text,
    k2 text,
    resync text
);

ALTER TABLE ONLY logs.repl_shop_8a86194b9573_kpt REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8a86194b9573_log (
    txid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    logged_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    k1 text,
    k2 text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_8a86194b9573_log REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8a86194b9573_lg2 (
)
INHERITS (logs.repl_shop_8a86194b9573_log)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_8a86194b9573_lg2 REPLICA IDENTITY FULL;

CREATE SEQUENCE logs.repl_shop_8a86194b9573_swt
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    MAXVALUE 2
    CACHE 1
    CYCLE;

CREATE SEQUENCE logs.repl_shop_8b5e1c13a7c7_flg
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE logs.repl_shop_8b5e1c13a7c7_gap (
    cause text NOT NULL
);

ALTER TABLE ONLY logs.repl_shop_8b5e1c13a7c7_gap REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8b5e1c13a7c7_kpt (
    txid xid8 NOT NULL,
    logged_at timestamp with time zone NOT NULL,
    k1 text,
    k2 text,
    resync text
);

ALTER TABLE ONLY logs.repl_shop_8b5e1c13a7c7_kpt REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8b5e1c13a7c7_log (
    txid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    logged_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    k1 text,
    k2 text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_8b5e1c13a7c7_log REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8b5e1c13a7c7_lg2 (
)
INHERITS (logs.repl_shop_8b5e1c13a7c7_log)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_8b5e1c13a7c7_lg2 REPLICA IDENTITY FULL;

CREATE SEQUENCE logs.repl_shop_8b5e1c13a7c7_swt
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    MAXVALUE 2
    CACHE 1
    CYCLE;

CREATE SEQUENCE logs.repl_shop_8e90277c0bcb_flg
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE logs.repl_shop_8e90277c0bcb_gap (
    cause text NOT NULL
);

ALTER TABLE ONLY logs.repl_shop_8e90277c0bcb_gap REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8e90277c0bcb_kpt (
    txid xid8 NOT NULL,
    logged_at timestamp with time zone NOT NULL,
    k1 text,
    resync text
);

ALTER TABLE ONLY logs.repl_shop_8e90277c0bcb_kpt REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8e90277c0bcb_log (
    txid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    logged_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    k1 text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_8e90277c0bcb_log REPLICA IDENTITY FULL;

CREATE TABLE logs.repl_shop_8e90277c0bcb_lg2 (
)
INHERITS (logs.repl_shop_8e90277c0bcb_log)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='0');

ALTER TABLE ONLY logs.repl_shop_8e90277c0bcb_lg2 REPLICA IDENTITY FULL;

CREATE SEQUENCE logs.repl_shop_8e90277c0bcb_swt
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    MAXVALUE 2
    CACHE 1
    CYCLE;

CREATE TABLE public.order_lines (
    order_id integer NOT NULL,
    due date NOT NULL,
    item text
)
PARTITION BY RANGE (due);

CREATE TABLE public.all_lines (
    order_id integer NOT NULL,
    due date NOT NULL,
    item text
);

CREATE TABLE public.audit_trail (
    id integer NOT NULL,
    what text
);

CREATE TABLE public.customers (
    customer_no integer,
    name text,
    region character(2),
    tax_id text
);

CREATE TABLE public.orders (
    id integer NOT NULL,
    status public.status,
    total numeric(8,2)
);

CREATE SEQUENCE public.orders_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

ALTER SEQUENCE public.orders_id_seq OWNED BY public.orders.id;

CREATE TABLE public.prices (
    item text NOT NULL,
    price numeric
);

CREATE TABLE public.visits (
    page text,
    at timestamp with time zone
);

ALTER TABLE ONLY public.order_lines ATTACH PARTITION public.all_lines DEFAULT;

ALTER TABLE ONLY logs.repl_shop_03d067700092_lg2 ALTER COLUMN txid SET DEFAULT pg_current_xact_id();

ALTER TABLE ONLY logs.repl_shop_03d067700092_lg2 ALTER COLUMN logged_at SET DEFAULT clock_timestamp();

ALTER TABLE ONLY logs.repl_shop_29cc693c6aa9_lg2 ALTER COLUMN txid SET DEFAULT pg_current_xact_id();

ALTER TABLE ONLY logs.repl_shop_29cc693c6aa9_lg2 ALTER COLUMN logged_at SET DEFAULT clock_timestamp();

ALTER TABLE ONLY logs.repl_shop_29cc693c6aa9_lg2 ALTER COLUMN id SET DEFAULT nextval('logs.repl_shop_29cc693c6aa9_seq'::regclass);

ALTER TABLE ONLY logs.repl_shop_29cc693c6aa9_lg2 ALTER COLUMN username SET DEFAULT SESSION_USER;

ALTER TABLE ONLY logs.repl_shop_8a86194b9573_lg2 ALTER COLUMN txid SET DEFAULT pg_current_xact_id();

ALTER TABLE ONLY logs.repl_shop_8a86194b9573_lg2 ALTER COLUMN logged_at SET DEFAULT clock_timestamp();

ALTER TABLE ONLY logs.repl_shop_8b5e1c13a7c7_lg2 ALTER COLUMN txid SET DEFAULT pg_current_xact_id();

ALTER TABLE ONLY logs.repl_shop_8b5e1c13a7c7_lg2 ALTER COLUMN logged_at SET DEFAULT clock_timestamp();

ALTER TABLE ONLY logs.repl_shop_8e90277c0bcb_lg2 ALTER COLUMN txid SET DEFAULT pg_current_xact_id();

ALTER TABLE ONLY logs.repl_shop_8e90277c0bcb_lg2 ALTER COLUMN logged_at SET DEFAULT clock_timestamp();

ALTER TABLE ONLY public.orders ALTER COLUMN id SET DEFAULT nextval('public.orders_id_seq'::regclass);

INSERT INTO logs.repl_archives VALUES ('629a4c550659', 1, NULL);

INSERT INTO logs.repl_captures VALUES ('8a86194b9573', 'shop', 'public', 'order_lines', 2, '7a048f1a0cd9d99e', '8fede307107ed1d2', 'ba15f19ce1f29e99', 'ba15f19c75c2a7ee', '9732612923cc6b75', NULL);
INSERT INTO logs.repl_captures VALUES ('03d067700092', 'shop', 'public', 'customers', 2, '42b6704df5156c6e', 'e8ee820c3795e958', 'e4f577c34cb6053e', 'e4f577c39a3343a7', '10a85b87bc0669ad', NULL);
INSERT INTO logs.repl_captures VALUES ('8b5e1c13a7c7', 'shop', 'public', 'visits', 2, '4bd61be4c7c25542', '245939e06d8fa8ef', 'b32a2a023f42d7ef', 'c93415789a3343a7', 'bc23ca58d9331311', NULL);
INSERT INTO logs.repl_captures VALUES ('29cc693c6aa9', 'shop', 'public', 'prices', 2, '4f19acc9247db8be', '818be4a7717d9081', 'bb36ccaec71d1161', '000279b7f8f2a526', '63f2d2f9574ddd55', NULL);
INSERT INTO logs.repl_captures VALUES ('8e90277c0bcb', 'shop', 'public', 'orders', 2, '71845b5f7b6a9996', '3c31364d2fd2d320', '34cc36a63069e0f0', '34cc36a69a3343a7', '2dbe312f1cdee940', NULL);

INSERT INTO logs.repl_shop_03d067700092_log VALUES ('826', '2026-12-31 05:00:54.597499+00', '1');
INSERT INTO logs.repl_shop_03d067700092_log VALUES ('826', '2026-12-31 05:00:54.599322+00', '3');

INSERT INTO logs.repl_shop_29cc693c6aa9_log VALUES ('826', '2026-12-31 05:00:54.605474+00', 2, 'before', 'postgres', '{"": "2", "item": "tea", "price": "1.5"}');
INSERT INTO logs.repl_shop_29cc693c6aa9_log VALUES ('826', '2026-12-31 05:00:54.605715+00', 3, 'after', 'postgres', '{"": "2", "item": "tea", "price": "1.75"}');

INSERT INTO logs.repl_shop_8a86194b9573_log VALUES ('826', '2026-12-31 05:00:54.590153+00', '1', '2024-02-03');
INSERT INTO logs.repl_shop_8a86194b9573_log VALUES ('826', '2026-12-31 05:00:54.596092+00', '1', '2024-03-04');

INSERT INTO logs.repl_shop_8b5e1c13a7c7_log VALUES ('826', '2026-12-31 05:00:54.601315+00', 'home', '2024-02-03 04:05:00+00');
INSERT INTO logs.repl_shop_8b5e1c13a7c7_log VALUES ('826', '2026-12-31 05:00:54.601406+00', NULL, '2024-02-03 04:05:00+00');

INSERT INTO logs.repl_shop_8e90277c0bcb_kpt VALUES ('817', '2026-12-31 05:00:54.083948+00', '1', '8c3eb195');

INSERT INTO logs.repl_shop_8e90277c0bcb_log VALUES ('826', '2026-12-31 05:00:54.588079+00', '2');

INSERT INTO public.all_lines VALUES (2, '2024-02-03', 'pot');
INSERT INTO public.all_lines VALUES (1, '2024-03-04', 'tea');

INSERT INTO public.audit_trail VALUES (1, 'old');
INSERT INTO public.audit_trail VALUES (2, 'older');
INSERT INTO public.audit_trail VALUES (10, 'new');

INSERT INTO public.customers VALUES (2, 'Bartholomew', 'EU', 'b');
INSERT INTO public.customers VALUES (3, 'Cy', 'EU', 'c');

INSERT INTO public.orders VALUES (3, 'open', 30.00);
INSERT INTO public.orders VALUES (1, 'paid', 10.00);

INSERT INTO public.prices VALUES ('tea', 1.75);

INSERT INTO public.visits VALUES ('home', '2024-02-03 04:05:00+00');
INSERT INTO public.visits VALUES (NULL, '2024-02-03 04:05:00+00');

SELECT pg_catalog.setval('logs.repl_shop_03d067700092_flg', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_03d067700092_swt', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_29cc693c6aa9_flg', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_29cc693c6aa9_seq', 3, true);

SELECT pg_catalog.setval('logs.repl_shop_29cc693c6aa9_swt', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_8a86194b9573_flg', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_8a86194b9573_swt', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_8b5e1c13a7c7_flg', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_8b5e1c13a7c7_swt', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_8e90277c0bcb_flg', 1, false);

SELECT pg_catalog.setval('logs.repl_shop_8e90277c0bcb_swt', 1, false);

SELECT pg_catalog.setval('public.orders_id_seq', 1, false);

ALTER TABLE ONLY logs.repl_archives
    ADD CONSTRAINT repl_archives_pkey PRIMARY KEY (id);

ALTER TABLE ONLY logs.repl_captures
    ADD CONSTRAINT repl_captures_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.order_lines
    ADD CONSTRAINT order_lines_pkey PRIMARY KEY (order_id, due);

ALTER TABLE ONLY public.all_lines
    ADD CONSTRAINT all_lines_pkey PRIMARY KEY (order_id, due);

ALTER TABLE ONLY public.audit_trail
    ADD CONSTRAINT audit_trail_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.prices
    ADD CONSTRAINT prices_pkey PRIMARY KEY (item);

CREATE INDEX repl_shop_03d067700092_kpt_logged_at_idx ON logs.repl_shop_03d067700092_kpt USING btree (logged_at);

CREATE INDEX repl_shop_29cc693c6aa9_kpt_logged_at_idx ON logs.repl_shop_29cc693c6aa9_kpt USING btree (logged_at);

CREATE INDEX repl_shop_8a86194b9573_kpt_logged_at_idx ON logs.repl_shop_8a86194b9573_kpt USING btree (logged_at);

CREATE INDEX repl_shop_8b5e1c13a7c7_kpt_logged_at_idx ON logs.repl_shop_8b5e1c13a7c7_kpt USING btree (logged_at);

CREATE INDEX repl_shop_8e90277c0bcb_kpt_logged_at_idx ON logs.repl_shop_8e90277c0bcb_kpt USING btree (logged_at);

ALTER INDEX public.order_lines_pkey ATTACH PARTITION public.all_lines_pkey;

CREATE TRIGGER repl_shop_03d067700092_trn AFTER TRUNCATE ON logs.repl_shop_03d067700092_gap FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_03d067700092_fun('log');

ALTER TABLE logs.repl_shop_03d067700092_gap ENABLE ALWAYS TRIGGER repl_shop_03d067700092_trn;

CREATE TRIGGER repl_shop_03d067700092_trn AFTER TRUNCATE ON logs.repl_shop_03d067700092_kpt FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_03d067700092_fun('log');

ALTER TABLE logs.repl_shop_03d067700092_kpt ENABLE ALWAYS TRIGGER repl_shop_03d067700092_trn;

CREATE TRIGGER repl_shop_03d067700092_trn AFTER TRUNCATE ON logs.repl_shop_03d067700092_lg2 FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_03d067700092_fun('log');

ALTER TABLE logs.repl_shop_03d067700092_lg2 ENABLE ALWAYS TRIGGER repl_shop_03d067700092_trn;

CREATE TRIGGER repl_shop_03d067700092_trn AFTER TRUNCATE ON logs.repl_shop_03d067700092_log FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_03d067700092_fun('log');

ALTER TABLE logs.repl_shop_03d067700092_log ENABLE ALWAYS TRIGGER repl_shop_03d067700092_trn;

CREATE TRIGGER repl_shop_29cc693c6aa9_trn AFTER TRUNCATE ON logs.repl_shop_29cc693c6aa9_gap FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_29cc693c6aa9_fun('log');

ALTER TABLE logs.repl_shop_29cc693c6aa9_gap ENABLE ALWAYS TRIGGER repl_shop_29cc693c6aa9_trn;

CREATE TRIGGER repl_shop_29cc693c6aa9_trn AFTER TRUNCATE ON logs.repl_shop_29cc693c6aa9_kpt FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_29cc693c6aa9_fun('log');

ALTER TABLE logs.repl_shop_29cc693c6aa9_kpt ENABLE ALWAYS TRIGGER repl_shop_29cc693c6aa9_trn;

CREATE TRIGGER repl_shop_29cc693c6aa9_trn AFTER TRUNCATE ON logs.repl_shop_29cc693c6aa9_lg2 FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_29cc693c6aa9_fun('log');

ALTER TABLE logs.repl_shop_29cc693c6aa9_lg2 ENABLE ALWAYS TRIGGER repl_shop_29cc693c6aa9_trn;

CREATE TRIGGER repl_shop_29cc693c6aa9_trn AFTER TRUNCATE ON logs.repl_shop_29cc693c6aa9_log FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_29cc693c6aa9_fun('log');

ALTER TABLE logs.repl_shop_29cc693c6aa9_log ENABLE ALWAYS TRIGGER repl_shop_29cc693c6aa9_trn;

CREATE TRIGGER repl_shop_8a86194b9573_trn AFTER TRUNCATE ON logs.repl_shop_8a86194b9573_gap FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8a86194b9573_fun('log');

ALTER TABLE logs.repl_shop_8a86194b9573_gap ENABLE ALWAYS TRIGGER repl_shop_8a86194b9573_trn;

CREATE TRIGGER repl_shop_8a86194b9573_trn AFTER TRUNCATE ON logs.repl_shop_8a86194b9573_kpt FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8a86194b9573_fun('log');

ALTER TABLE logs.repl_shop_8a86194b9573_kpt ENABLE ALWAYS TRIGGER repl_shop_8a86194b9573_trn;

CREATE TRIGGER repl_shop_8a86194b9573_trn AFTER TRUNCATE ON logs.repl_shop_8a86194b9573_lg2 FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8a86194b9573_fun('log');

ALTER TABLE logs.repl_shop_8a86194b9573_lg2 ENABLE ALWAYS TRIGGER repl_shop_8a86194b9573_trn;

CREATE TRIGGER repl_shop_8a86194b9573_trn AFTER TRUNCATE ON logs.repl_shop_8a86194b9573_log FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8a86194b9573_fun('log');

ALTER TABLE logs.repl_shop_8a86194b9573_log ENABLE ALWAYS TRIGGER repl_shop_8a86194b9573_trn;

CREATE TRIGGER repl_shop_8b5e1c13a7c7_trn AFTER TRUNCATE ON logs.repl_shop_8b5e1c13a7c7_gap FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun('log');

ALTER TABLE logs.repl_shop_8b5e1c13a7c7_gap ENABLE ALWAYS TRIGGER repl_shop_8b5e1c13a7c7_trn;

CREATE TRIGGER repl_shop_8b5e1c13a7c7_trn AFTER TRUNCATE ON logs.repl_shop_8b5e1c13a7c7_kpt FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun('log');

ALTER TABLE logs.repl_shop_8b5e1c13a7c7_kpt ENABLE ALWAYS TRIGGER repl_shop_8b5e1c13a7c7_trn;

CREATE TRIGGER repl_shop_8b5e1c13a7c7_trn AFTER TRUNCATE ON logs.repl_shop_8b5e1c13a7c7_lg2 FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun('log');

ALTER TABLE logs.repl_shop_8b5e1c13a7c7_lg2 ENABLE ALWAYS TRIGGER repl_shop_8b5e1c13a7c7_trn;

CREATE TRIGGER repl_shop_8b5e1c13a7c7_trn AFTER TRUNCATE ON logs.repl_shop_8b5e1c13a7c7_log FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun('log');

ALTER TABLE logs.repl_shop_8b5e1c13a7c7_log ENABLE ALWAYS TRIGGER repl_shop_8b5e1c13a7c7_trn;

CREATE TRIGGER repl_shop_8e90277c0bcb_trn AFTER TRUNCATE ON logs.repl_shop_8e90277c0bcb_gap FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun('log');

ALTER TABLE logs.repl_shop_8e90277c0bcb_gap ENABLE ALWAYS TRIGGER repl_shop_8e90277c0bcb_trn;

CREATE TRIGGER repl_shop_8e90277c0bcb_trn AFTER TRUNCATE ON logs.repl_shop_8e90277c0bcb_kpt FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun('log');

ALTER TABLE logs.repl_shop_8e90277c0bcb_kpt ENABLE ALWAYS TRIGGER repl_shop_8e90277c0bcb_trn;

CREATE TRIGGER repl_shop_8e90277c0bcb_trn AFTER TRUNCATE ON logs.repl_shop_8e90277c0bcb_lg2 FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun('log');

ALTER TABLE logs.repl_shop_8e90277c0bcb_lg2 ENABLE ALWAYS TRIGGER repl_shop_8e90277c0bcb_trn;

CREATE TRIGGER repl_shop_8e90277c0bcb_trn AFTER TRUNCATE ON logs.repl_shop_8e90277c0bcb_log FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun('log');

ALTER TABLE logs.repl_shop_8e90277c0bcb_log ENABLE ALWAYS TRIGGER repl_shop_8e90277c0bcb_trn;

CREATE TRIGGER repl_shop_03d067700092_del AFTER DELETE ON public.customers REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_03d067700092_fun();

CREATE TRIGGER repl_shop_03d067700092_ins AFTER INSERT ON public.customers REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_03d067700092_fun();

CREATE TRIGGER repl_shop_03d067700092_row AFTER INSERT OR DELETE OR UPDATE ON public.customers FOR EACH ROW EXECUTE FUNCTION logs.repl_shop_03d067700092_fun();

ALTER TABLE public.customers ENABLE REPLICA TRIGGER repl_shop_03d067700092_row;

CREATE TRIGGER repl_shop_03d067700092_trn AFTER TRUNCATE ON public.customers FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_03d067700092_fun();

ALTER TABLE public.customers ENABLE ALWAYS TRIGGER repl_shop_03d067700092_trn;

CREATE TRIGGER repl_shop_03d067700092_upd AFTER UPDATE ON public.customers REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_03d067700092_fun();

CREATE TRIGGER repl_shop_29cc693c6aa9_row AFTER INSERT OR DELETE OR UPDATE ON public.prices FOR EACH ROW EXECUTE FUNCTION logs.repl_shop_29cc693c6aa9_fun();

ALTER TABLE public.prices ENABLE ALWAYS TRIGGER repl_shop_29cc693c6aa9_row;

CREATE TRIGGER repl_shop_29cc693c6aa9_trn AFTER TRUNCATE ON public.prices FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_29cc693c6aa9_fun();

ALTER TABLE public.prices ENABLE ALWAYS TRIGGER repl_shop_29cc693c6aa9_trn;

CREATE TRIGGER repl_shop_8a86194b9573_row AFTER INSERT OR DELETE OR UPDATE ON public.order_lines FOR EACH ROW EXECUTE FUNCTION logs.repl_shop_8a86194b9573_fun();

ALTER TABLE public.order_lines ENABLE ALWAYS TRIGGER repl_shop_8a86194b9573_row;

CREATE TRIGGER repl_shop_8a86194b9573_trn AFTER TRUNCATE ON public.all_lines FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8a86194b9573_fun();

ALTER TABLE public.all_lines ENABLE ALWAYS TRIGGER repl_shop_8a86194b9573_trn;

CREATE TRIGGER repl_shop_8a86194b9573_trn AFTER TRUNCATE ON public.order_lines FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8a86194b9573_fun();

ALTER TABLE public.order_lines ENABLE ALWAYS TRIGGER repl_shop_8a86194b9573_trn;

CREATE TRIGGER repl_shop_8b5e1c13a7c7_del AFTER DELETE ON public.visits REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun();

CREATE TRIGGER repl_shop_8b5e1c13a7c7_ins AFTER INSERT ON public.visits REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun();

CREATE TRIGGER repl_shop_8b5e1c13a7c7_row AFTER INSERT OR DELETE OR UPDATE ON public.visits FOR EACH ROW EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun();

ALTER TABLE public.visits ENABLE REPLICA TRIGGER repl_shop_8b5e1c13a7c7_row;

CREATE TRIGGER repl_shop_8b5e1c13a7c7_trn AFTER TRUNCATE ON public.visits FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun();

ALTER TABLE public.visits ENABLE ALWAYS TRIGGER repl_shop_8b5e1c13a7c7_trn;

CREATE TRIGGER repl_shop_8b5e1c13a7c7_upd AFTER UPDATE ON public.visits REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8b5e1c13a7c7_fun();

CREATE TRIGGER repl_shop_8e90277c0bcb_del AFTER DELETE ON public.orders REFERENCING OLD TABLE AS old_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun();

CREATE TRIGGER repl_shop_8e90277c0bcb_ins AFTER INSERT ON public.orders REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun();

CREATE TRIGGER repl_shop_8e90277c0bcb_row AFTER INSERT OR DELETE OR UPDATE ON public.orders FOR EACH ROW EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun();

ALTER TABLE public.orders ENABLE REPLICA TRIGGER repl_shop_8e90277c0bcb_row;

CREATE TRIGGER repl_shop_8e90277c0bcb_trn AFTER TRUNCATE ON public.orders FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun();

ALTER TABLE public.orders ENABLE ALWAYS TRIGGER repl_shop_8e90277c0bcb_trn;

CREATE TRIGGER repl_shop_8e90277c0bcb_upd AFTER UPDATE ON public.orders REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION logs.repl_shop_8e90277c0bcb_fun();

REVOKE ALL ON FUNCTION logs.repl_shop_03d067700092_fun() FROM PUBLIC;

REVOKE ALL ON FUNCTION logs.repl_shop_29cc693c6aa9_fun() FROM PUBLIC;

REVOKE ALL ON FUNCTION logs.repl_shop_8a86194b9573_fun() FROM PUBLIC;

REVOKE ALL ON FUNCTION logs.repl_shop_8b5e1c13a7c7_fun() FROM PUBLIC;

REVOKE ALL ON FUNCTION logs.repl_shop_8e90277c0bcb_fun() FROM PUBLIC;

REVOKE ALL ON SEQUENCE logs.repl_shop_03d067700092_flg FROM postgres;
GRANT SELECT,UPDATE ON SEQUENCE logs.repl_shop_03d067700092_flg TO postgres;
GRANT USAGE ON SEQUENCE logs.repl_shop_03d067700092_flg TO postgres WITH GRANT OPTION;

REVOKE ALL ON SEQUENCE logs.repl_shop_29cc693c6aa9_flg FROM postgres;
GRANT SELECT,UPDATE ON SEQUENCE logs.repl_shop_29cc693c6aa9_flg TO postgres;
GRANT USAGE ON SEQUENCE logs.repl_shop_29cc693c6aa9_flg TO postgres WITH GRANT OPTION;

REVOKE ALL ON SEQUENCE logs.repl_shop_8a86194b9573_flg FROM postgres;
GRANT SELECT,UPDATE ON SEQUENCE logs.repl_shop_8a86194b9573_flg TO postgres;
GRANT USAGE ON SEQUENCE logs.repl_shop_8a86194b9573_flg TO postgres WITH GRANT OPTION;

REVOKE ALL ON SEQUENCE logs.repl_shop_8b5e1c13a7c7_flg FROM postgres;
GRANT SELECT,UPDATE ON SEQUENCE logs.repl_shop_8b5e1c13a7c7_flg TO postgres;
GRANT USAGE ON SEQUENCE logs.repl_shop_8b5e1c13a7c7_flg TO postgres WITH GRANT OPTION;

REVOKE ALL ON SEQUENCE logs.repl_shop_8e90277c0bcb_flg FROM postgres;
GRANT SELECT,UPDATE ON SEQUENCE logs.repl_shop_8e90277c0bcb_flg TO postgres;
GRANT USAGE ON SEQUENCE logs.repl_shop_8e90277c0bcb_flg TO postgres WITH GRANT OPTION;
