CREATE TABLE orders (id NUMBER(9), due DATE, item VARCHAR2(9), PRIMARY KEY (id, due))
/
CREATE TABLE prices (item VARCHAR2(9) PRIMARY KEY, price NUMBER)
/
INSERT INTO orders VALUES (1, DATE '2024-02-03', 'tea')
/
INSERT INTO orders VALUES (2, DATE '2024-02-03', 'pot')
/
INSERT INTO prices VALUES ('tea', 1.5)
/
ALTER SESSION SET ddl_lock_timeout = 2
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM all_tables
        WHERE owner = 'STORED' AND table_name = 'REPL_CAPTURES');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE TABLE "STORED".repl_captures (
    id VARCHAR2(12 CHAR) NOT NULL, 
    pipeline VARCHAR2(250 CHAR) NOT NULL, 
    table_schema VARCHAR2(128 CHAR) NOT NULL, 
    table_name VARCHAR2(128 CHAR) NOT NULL, 
    format_version INTEGER NOT NULL, 
    installation VARCHAR2(16 CHAR) NOT NULL, 
    generation VARCHAR2(16 CHAR) NOT NULL, 
    layout VARCHAR2(16 CHAR) NOT NULL, 
    definition VARCHAR2(16 CHAR) NOT NULL, 
    token VARCHAR2(16 CHAR), 
    paused VARCHAR2(250 CHAR), 
    PRIMARY KEY (id)
)]';
    END IF;
END;
/
INSERT INTO "STORED"."REPL_CAPTURES" (id, pipeline, table_schema, table_name, format_version, installation, generation, layout, definition)
SELECT '50ea0b29733c', 'shop', 'STORED', 'ORDERS', '1', '7a18c92ad12329e6', 'unfinished', 'e7b38367bf467bbc', 'unfinished'
FROM dual WHERE NOT EXISTS (SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = '50ea0b29733c')
/
BEGIN COMMIT; END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM all_sequences
        WHERE sequence_owner = 'STORED' AND sequence_name = 'REPL_SHOP_50EA0B29733C_SEQ');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE SEQUENCE "STORED"."REPL_SHOP_50EA0B29733C_SEQ" START WITH 1798693262936361 CACHE 1000]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM all_tables
        WHERE owner = 'STORED' AND table_name = 'REPL_SHOP_50EA0B29733C_LOG');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE TABLE "STORED"."REPL_SHOP_50EA0B29733C_LOG" (
    state VARCHAR2(32) DEFAULT 'waiting' NOT NULL,
    id NUMBER NOT NULL,
    logged_at TIMESTAMP(6) DEFAULT SYS_EXTRACT_UTC(SYSTIMESTAMP) NOT NULL,
    kept_since TIMESTAMP(6),
    "C_ID_0729F3" NUMBER,
    "C_DUE_516B2E" TIMESTAMP(9),
    CONSTRAINT "REPL_SHOP_50EA0B29733C_KEY" PRIMARY KEY (state, id) USING INDEX INITRANS 8
) SEGMENT CREATION IMMEDIATE INITRANS 8]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM all_indexes
        WHERE owner = 'STORED' AND index_name = 'REPL_SHOP_50EA0B29733C_KPT');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE INDEX "STORED"."REPL_SHOP_50EA0B29733C_KPT" ON "STORED"."REPL_SHOP_50EA0B29733C_LOG" (kept_since)]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_indexes
        WHERE owner = 'STORED' AND index_name = 'REPL_SHOP_50EA0B29733C_KEY' AND status = 'UNUSABLE');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
ALTER INDEX "STORED"."REPL_SHOP_50EA0B29733C_KEY" REBUILD]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_indexes
        WHERE owner = 'STORED' AND index_name = 'REPL_SHOP_50EA0B29733C_KPT' AND status = 'UNUSABLE');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
ALTER INDEX "STORED"."REPL_SHOP_50EA0B29733C_KPT" REBUILD]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_50EA0B29733C_ROW' AND table_name <> 'ORDERS');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
DROP TRIGGER "STORED"."REPL_SHOP_50EA0B29733C_ROW"]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_objects
        WHERE owner = 'STORED' AND object_name = 'REPL_SHOP_50EA0B29733C_ROW' AND object_type = 'TRIGGER' AND editionable = 'Y') AND (NOT EXISTS (
        SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = '50ea0b29733c' AND r.generation = 'f9bd4bc0f6cc6c4a'
    ) OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_50EA0B29733C_ROW' AND status = 'ENABLED'));
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
DROP TRIGGER "STORED"."REPL_SHOP_50EA0B29733C_ROW"]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = '50ea0b29733c' AND r.generation = 'f9bd4bc0f6cc6c4a'
    ) OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_50EA0B29733C_ROW' AND status = 'ENABLED');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE OR REPLACE NONEDITIONABLE TRIGGER "STORED"."REPL_SHOP_50EA0B29733C_ROW"
AFTER INSERT OR UPDATE OR DELETE ON "STORED"."ORDERS"
FOR EACH ROW DISABLE
BEGIN
    IF SYS_CONTEXT('USERENV', 'CLIENT_IDENTIFIER') = 'repl.skip_capture'
    THEN
        RETURN;
    END IF;
    IF NOT INSERTING THEN
        INSERT INTO "STORED"."REPL_SHOP_50EA0B29733C_LOG" (
            "C_ID_0729F3",
            "C_DUE_516B2E",
            id
        ) VALUES (
            :OLD."ID",
            :OLD."DUE",
            "STORED"."REPL_SHOP_50EA0B29733C_SEQ".NEXTVAL
        );
    END IF;
    IF INSERTING OR UPDATING AND (
        :OLD."ID" <> :NEW."ID" OR (:OLD."ID" IS NULL) <> (:NEW."ID" IS NULL)
        OR :OLD."DUE" <> :NEW."DUE" OR (:OLD."DUE" IS NULL) <> (:NEW."DUE" IS NULL)
    ) THEN
        INSERT INTO "STORED"."REPL_SHOP_50EA0B29733C_LOG" (
            "C_ID_0729F3",
            "C_DUE_516B2E",
            id
        ) VALUES (
            :NEW."ID",
            :NEW."DUE",
            "STORED"."REPL_SHOP_50EA0B29733C_SEQ".NEXTVAL
        );
    END IF;
END;]';
    END IF;
EXCEPTION WHEN OTHERS THEN
    IF SQLCODE <> -24344 THEN RAISE; END IF;
END;
/
DECLARE
    broken NUMBER;
    faults VARCHAR2(4000);
BEGIN
    SELECT COUNT(*) INTO broken FROM dual WHERE (NOT EXISTS (
        SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = '50ea0b29733c' AND r.generation = 'f9bd4bc0f6cc6c4a'
    ) OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_50EA0B29733C_ROW' AND status = 'ENABLED'))
        AND NOT EXISTS (
        SELECT 1 FROM all_objects
        WHERE owner = 'STORED' AND object_name = 'REPL_SHOP_50EA0B29733C_ROW' AND object_type = 'TRIGGER' AND status = 'VALID');
    SELECT MIN(text) INTO faults FROM all_errors
    WHERE owner = 'STORED' AND name = 'REPL_SHOP_50EA0B29733C_ROW'
        AND type = 'TRIGGER' AND attribute = 'ERROR';
    IF broken = 1 OR faults IS NOT NULL THEN
        RAISE_APPLICATION_ERROR(-20001, 'the trigger does not compile, and stays off: ' || faults);
    END IF;
END;
/
UPDATE "STORED"."REPL_CAPTURES" SET definition = 'unfinished', paused = NULL
WHERE id = '50ea0b29733c' AND (paused IS NOT NULL OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_50EA0B29733C_ROW' AND status = 'ENABLED'))
/
BEGIN COMMIT; END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = '50ea0b29733c' AND r.generation = 'f9bd4bc0f6cc6c4a'
    ) OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_50EA0B29733C_ROW' AND status = 'ENABLED');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
ALTER TRIGGER "STORED"."REPL_SHOP_50EA0B29733C_ROW" ENABLE]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_50EA0B29733C_TRY');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
DROP TRIGGER "STORED"."REPL_SHOP_50EA0B29733C_TRY"]';
    END IF;
END;
/
-- A transaction that wrote before the trigger was enabled must end before the table is copied.
DECLARE
    scn NUMBER;
BEGIN
    IF NOT DBMS_UTILITY.WAIT_ON_PENDING_DML('"STORED"."ORDERS"', 60, scn) THEN
        RAISE_APPLICATION_ERROR(-20054, 'an older transaction is still writing the table');
    END IF;
END;
/
UPDATE "STORED"."REPL_CAPTURES" SET generation = 'f9bd4bc0f6cc6c4a',
    layout = 'e7b38367bf467bbc', definition = '18d8311e652c37a4'
WHERE id = '50ea0b29733c'
/
BEGIN COMMIT; END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM all_tables
        WHERE owner = 'STORED' AND table_name = 'REPL_CAPTURES');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE TABLE "STORED".repl_captures (
    id VARCHAR2(12 CHAR) NOT NULL, 
    pipeline VARCHAR2(250 CHAR) NOT NULL, 
    table_schema VARCHAR2(128 CHAR) NOT NULL, 
    table_name VARCHAR2(128 CHAR) NOT NULL, 
    format_version INTEGER NOT NULL, 
    installation VARCHAR2(16 CHAR) NOT NULL, 
    generation VARCHAR2(16 CHAR) NOT NULL, 
    layout VARCHAR2(16 CHAR) NOT NULL, 
    definition VARCHAR2(16 CHAR) NOT NULL, 
    token VARCHAR2(16 CHAR), 
    paused VARCHAR2(250 CHAR), 
    PRIMARY KEY (id)
)]';
    END IF;
END;
/
INSERT INTO "STORED"."REPL_CAPTURES" (id, pipeline, table_schema, table_name, format_version, installation, generation, layout, definition)
SELECT 'a97562f17885', 'shop', 'STORED', 'PRICES', '1', 'ac4882b67e6e3078', 'unfinished', 'bb36ccaec71d1161', 'unfinished'
FROM dual WHERE NOT EXISTS (SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = 'a97562f17885')
/
BEGIN COMMIT; END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM all_sequences
        WHERE sequence_owner = 'STORED' AND sequence_name = 'REPL_SHOP_A97562F17885_SEQ');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE SEQUENCE "STORED"."REPL_SHOP_A97562F17885_SEQ" START WITH 1798693263224070 CACHE 1000]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_sequences
        WHERE sequence_owner = 'STORED' AND sequence_name = 'REPL_SHOP_A97562F17885_SEQ' AND order_flag = 'N');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
ALTER SEQUENCE "STORED"."REPL_SHOP_A97562F17885_SEQ" ORDER]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM all_tables
        WHERE owner = 'STORED' AND table_name = 'REPL_SHOP_A97562F17885_LOG');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE TABLE "STORED"."REPL_SHOP_A97562F17885_LOG" (
    state VARCHAR2(32) DEFAULT 'waiting' NOT NULL,
    id NUMBER NOT NULL,
    logged_at TIMESTAMP(6) DEFAULT SYS_EXTRACT_UTC(SYSTIMESTAMP) NOT NULL,
    kept_since TIMESTAMP(6),
    "OPERATION" VARCHAR2(6),
    "XID" VARCHAR2(64),
    "USERNAME" VARCHAR2(128),
    "C_ITEM_3FBB15" VARCHAR2(4000 BYTE),
    "C_PRICE_0FF8AB" NUMBER,
    CONSTRAINT "REPL_SHOP_A97562F17885_KEY" PRIMARY KEY (state, id) USING INDEX INITRANS 8
) SEGMENT CREATION IMMEDIATE INITRANS 8]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM all_indexes
        WHERE owner = 'STORED' AND index_name = 'REPL_SHOP_A97562F17885_KPT');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE INDEX "STORED"."REPL_SHOP_A97562F17885_KPT" ON "STORED"."REPL_SHOP_A97562F17885_LOG" (kept_since)]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_indexes
        WHERE owner = 'STORED' AND index_name = 'REPL_SHOP_A97562F17885_KEY' AND status = 'UNUSABLE');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
ALTER INDEX "STORED"."REPL_SHOP_A97562F17885_KEY" REBUILD]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_indexes
        WHERE owner = 'STORED' AND index_name = 'REPL_SHOP_A97562F17885_KPT' AND status = 'UNUSABLE');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
ALTER INDEX "STORED"."REPL_SHOP_A97562F17885_KPT" REBUILD]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_A97562F17885_ROW' AND table_name <> 'PRICES');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
DROP TRIGGER "STORED"."REPL_SHOP_A97562F17885_ROW"]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_objects
        WHERE owner = 'STORED' AND object_name = 'REPL_SHOP_A97562F17885_ROW' AND object_type = 'TRIGGER' AND editionable = 'Y') AND (NOT EXISTS (
        SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = 'a97562f17885' AND r.generation = '8942dbba76927a33'
    ) OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_A97562F17885_ROW' AND status = 'ENABLED'));
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
DROP TRIGGER "STORED"."REPL_SHOP_A97562F17885_ROW"]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = 'a97562f17885' AND r.generation = '8942dbba76927a33'
    ) OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_A97562F17885_ROW' AND status = 'ENABLED');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
CREATE OR REPLACE NONEDITIONABLE TRIGGER "STORED"."REPL_SHOP_A97562F17885_ROW"
AFTER INSERT OR UPDATE OR DELETE ON "STORED"."PRICES"
FOR EACH ROW DISABLE
DECLARE
    operation_name VARCHAR2(6);
    transaction_id VARCHAR2(64) := DBMS_TRANSACTION.LOCAL_TRANSACTION_ID;
BEGIN
    IF SYS_CONTEXT('USERENV', 'CLIENT_IDENTIFIER') = 'repl.skip_capture'
    THEN
        RETURN;
    END IF;
    IF NOT INSERTING THEN
        operation_name := CASE WHEN DELETING THEN 'delete' ELSE 'before' END;
        INSERT INTO "STORED"."REPL_SHOP_A97562F17885_LOG" (
            "C_ITEM_3FBB15",
            "C_PRICE_0FF8AB",
            operation, xid, username, id
        ) VALUES (
            :OLD."ITEM",
            :OLD."PRICE",
            operation_name, transaction_id, SYS_CONTEXT('USERENV', 'SESSION_USER'),
            "STORED"."REPL_SHOP_A97562F17885_SEQ".NEXTVAL
        );
    END IF;
    IF NOT DELETING THEN
        operation_name := CASE WHEN INSERTING THEN 'insert' ELSE 'after' END;
        INSERT INTO "STORED"."REPL_SHOP_A97562F17885_LOG" (
            "C_ITEM_3FBB15",
            "C_PRICE_0FF8AB",
            operation, xid, username, id
        ) VALUES (
            :NEW."ITEM",
            :NEW."PRICE",
            operation_name, transaction_id, SYS_CONTEXT('USERENV', 'SESSION_USER'),
            "STORED"."REPL_SHOP_A97562F17885_SEQ".NEXTVAL
        );
    END IF;
END;]';
    END IF;
EXCEPTION WHEN OTHERS THEN
    IF SQLCODE <> -24344 THEN RAISE; END IF;
END;
/
DECLARE
    broken NUMBER;
    faults VARCHAR2(4000);
BEGIN
    SELECT COUNT(*) INTO broken FROM dual WHERE (NOT EXISTS (
        SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = 'a97562f17885' AND r.generation = '8942dbba76927a33'
    ) OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_A97562F17885_ROW' AND status = 'ENABLED'))
        AND NOT EXISTS (
        SELECT 1 FROM all_objects
        WHERE owner = 'STORED' AND object_name = 'REPL_SHOP_A97562F17885_ROW' AND object_type = 'TRIGGER' AND status = 'VALID');
    SELECT MIN(text) INTO faults FROM all_errors
    WHERE owner = 'STORED' AND name = 'REPL_SHOP_A97562F17885_ROW'
        AND type = 'TRIGGER' AND attribute = 'ERROR';
    IF broken = 1 OR faults IS NOT NULL THEN
        RAISE_APPLICATION_ERROR(-20001, 'the trigger does not compile, and stays off: ' || faults);
    END IF;
END;
/
UPDATE "STORED"."REPL_CAPTURES" SET definition = 'unfinished', paused = NULL
WHERE id = 'a97562f17885' AND (paused IS NOT NULL OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_A97562F17885_ROW' AND status = 'ENABLED'))
/
BEGIN COMMIT; END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE NOT EXISTS (
        SELECT 1 FROM "STORED"."REPL_CAPTURES" r WHERE r.id = 'a97562f17885' AND r.generation = '8942dbba76927a33'
    ) OR NOT EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_A97562F17885_ROW' AND status = 'ENABLED');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
ALTER TRIGGER "STORED"."REPL_SHOP_A97562F17885_ROW" ENABLE]';
    END IF;
END;
/
DECLARE
    needed NUMBER;
BEGIN
    SELECT COUNT(*) INTO needed FROM dual WHERE EXISTS (
        SELECT 1 FROM all_triggers
        WHERE owner = 'STORED' AND trigger_name = 'REPL_SHOP_A97562F17885_TRY');
    IF needed = 1 THEN
        EXECUTE IMMEDIATE q'[
DROP TRIGGER "STORED"."REPL_SHOP_A97562F17885_TRY"]';
    END IF;
END;
/
-- A transaction that wrote before the trigger was enabled must end before the table is copied.
DECLARE
    scn NUMBER;
BEGIN
    IF NOT DBMS_UTILITY.WAIT_ON_PENDING_DML('"STORED"."PRICES"', 60, scn) THEN
        RAISE_APPLICATION_ERROR(-20054, 'an older transaction is still writing the table');
    END IF;
END;
/
UPDATE "STORED"."REPL_CAPTURES" SET generation = '8942dbba76927a33',
    layout = 'bb36ccaec71d1161', definition = 'f43fbc2426850896'
WHERE id = 'a97562f17885'
/
BEGIN COMMIT; END;
/
UPDATE repl_captures SET token = 'e0cfadea5393315a' WHERE id = '50ea0b29733c'
/
UPDATE repl_captures SET token = 'e0739e5edbc810df' WHERE id = 'a97562f17885'
/
UPDATE orders SET due = DATE '2024-03-04' WHERE id = 1
/
DELETE FROM orders WHERE id = 2
/
UPDATE prices SET price = 1.75
/
