-- The parts of both Db2s' catalogs that the product reads, as views of H2's.
-- A table's comment holds its encoding scheme. h2.controls stands in for its access control.
CREATE SCHEMA h2;
CREATE VIEW h2.columns AS
SELECT c.*, COALESCE(t.remarks, 'U') AS scheme,
    CASE data_type WHEN 'CHARACTER VARYING' THEN 'VARCHAR' WHEN 'BINARY VARYING' THEN 'VARBINARY'
        WHEN 'CHARACTER LARGE OBJECT' THEN 'CLOB' WHEN 'BINARY LARGE OBJECT' THEN 'BLOB'
        WHEN 'NUMERIC' THEN 'DECIMAL' WHEN 'DOUBLE PRECISION' THEN 'DOUBLE' ELSE data_type
        END AS type_name,
    CASE data_type WHEN 'NUMERIC' THEN numeric_precision WHEN 'REAL' THEN 4
        WHEN 'DECFLOAT' THEN CASE numeric_precision WHEN 16 THEN 8 ELSE 16 END
        WHEN 'TIMESTAMP' THEN 7 + (datetime_precision + 1) / 2
        ELSE LEAST(COALESCE(character_maximum_length, 8), 2147483647) END AS size,
    COALESCE(numeric_scale, datetime_precision, 0) AS places
FROM information_schema.columns c JOIN information_schema.tables t USING (table_schema, table_name);

CREATE VIEW h2.indexes AS
SELECT *, CASE index_type_name WHEN 'PRIMARY KEY' THEN 'P' WHEN 'UNIQUE INDEX' THEN 'U' ELSE 'D'
    END AS uniquerule
FROM information_schema.indexes;

CREATE VIEW h2.foreign_keys AS
SELECT r.constraint_name AS name, c.table_schema AS child_schema, c.table_name AS child,
    p.table_schema AS parent_schema, p.table_name AS parent, p.constraint_name AS parent_key,
    p.constraint_type = 'PRIMARY KEY' AS to_primary, p.index_name,
    CASE delete_rule WHEN 'CASCADE' THEN 'C' WHEN 'SET NULL' THEN 'N' ELSE 'A' END AS deleterule
FROM information_schema.referential_constraints r
JOIN information_schema.table_constraints c USING (constraint_schema, constraint_name)
JOIN information_schema.table_constraints p ON p.constraint_schema = r.unique_constraint_schema
    AND p.constraint_name = r.unique_constraint_name;

CREATE VIEW h2.checks AS
SELECT c.table_schema, c.table_name, c.constraint_name, k.check_clause
FROM information_schema.check_constraints k
JOIN information_schema.table_constraints c USING (constraint_schema, constraint_name);

CREATE TABLE h2.controls (name varchar, control char);
CREATE TABLE h2.reorg_pending (tabschema varchar, tabname varchar, reorg_pending char);
CREATE TABLE h2.tabauth (
    tabschema varchar, tabname varchar, grantee varchar, granteetype char, controlauth char);
-- The groups and roles of the account REPL.
CREATE TABLE h2.memberships (kind varchar, name varchar);

-- LUW
CREATE SCHEMA syscat;
CREATE VIEW syscat.schemata AS
SELECT RPAD(schema_name, GREATEST(LENGTH(schema_name), 8)) AS schemaname
FROM information_schema.schemata;

CREATE VIEW syscat.tables AS
SELECT table_schema AS tabschema, table_name AS tabname,
    CASE table_type WHEN 'VIEW' THEN 'V' ELSE 'T' END AS type, COALESCE(control, ' ') AS control,
    NULLIF(remarks, 'U') AS remarks
FROM information_schema.tables LEFT JOIN h2.controls ON name = table_name;

CREATE VIEW syscat.checks AS
SELECT table_schema AS tabschema, table_name AS tabname, constraint_name AS constname,
    'C' AS type, CAST(check_clause AS CLOB) AS text
FROM h2.checks;

CREATE VIEW syscat.triggers AS
SELECT trigger_schema AS trigschema, trigger_name AS trigname, event_object_schema AS tabschema,
    event_object_table AS tabname, LEFT(event_manipulation, 1) AS trigevent
FROM information_schema.triggers;

CREATE VIEW syscat.columns AS
SELECT table_schema AS tabschema, table_name AS tabname, column_name AS colname,
    ordinal_position - 1 AS colno, 'SYSIBM  ' AS typeschema, type_name AS typename,
    size AS length, places AS scale, column_default AS "DEFAULT", LEFT(is_nullable, 1) AS nulls,
    CASE WHEN data_type LIKE 'CHAR%' THEN 'OCTETS' END AS typestringunits,
    CASE WHEN data_type LIKE 'CHAR%' THEN size END AS stringunitslength,
    CASE WHEN data_type LIKE 'CHAR%' THEN 1208 ELSE 0 END AS codepage,
    CASE WHEN data_type LIKE 'CHAR%' THEN 'IDENTITY' END AS collationname,
    LEFT(is_identity, 1) AS identity, remarks,
    CASE WHEN 'ALWAYS' IN (is_generated, identity_generation) THEN 'A'
        WHEN is_identity = 'YES' THEN 'D' ELSE ' ' END AS generated
FROM h2.columns;

CREATE VIEW syscat.indexes AS
SELECT index_schema AS indschema, index_name AS indname, index_name AS iid, uniquerule,
    table_schema AS tabschema, table_name AS tabname, 'REG' AS indextype,
    CASE WHEN is_generated THEN 0 ELSE 1 END AS user_defined
FROM h2.indexes;

CREATE VIEW syscat.indexcoluse AS
SELECT index_schema AS indschema, index_name AS indname, column_name AS colname,
    ordinal_position AS colseq, LEFT(ordering_specification, 1) AS colorder
FROM information_schema.index_columns;

CREATE VIEW syscat.references AS
SELECT name AS constname, child_schema AS tabschema, child AS tabname, deleterule,
    parent_schema AS reftabschema, parent AS reftabname, parent_key AS refkeyname
FROM h2.foreign_keys;

CREATE VIEW syscat.tabconst AS
SELECT constraint_name AS constname, table_schema AS tabschema, table_name AS tabname,
    'Y' AS enforced, TRANSLATE(LEFT(constraint_type, 1), 'C', 'K') AS type
FROM information_schema.table_constraints;

CREATE VIEW syscat.sequences AS
SELECT sequence_schema AS seqschema, sequence_name AS seqname, 'S' AS seqtype, increment,
    minimum_value AS minvalue, maximum_value AS maxvalue, LEFT(cycle_option, 1) AS cycle,
    start_value AS start
FROM information_schema.sequences;

CREATE VIEW syscat.colidentattributes AS
SELECT table_schema AS tabschema, table_name AS tabname, column_name AS colname,
    identity_increment AS increment, identity_minimum AS minvalue, identity_maximum AS maxvalue,
    LEFT(identity_cycle, 1) AS cycle, identity_start AS start
FROM information_schema.columns WHERE is_identity = 'YES';

CREATE VIEW syscat.keycoluse AS
SELECT constraint_name AS constname, table_schema AS tabschema, table_name AS tabname,
    column_name AS colname, ordinal_position AS colseq
FROM information_schema.key_column_usage;

CREATE VIEW syscat.tabauth AS SELECT * FROM h2.tabauth;
CREATE TABLE syscat.dbauth (grantee varchar, granteetype char, dbadmauth char, sqladmauth char);
INSERT INTO syscat.dbauth VALUES ('REPL', 'U', 'Y', 'N');

CREATE SCHEMA sysibmadm;
CREATE TABLE sysibmadm.dbcfg (name varchar, "VALUE" varchar);
INSERT INTO sysibmadm.dbcfg
VALUES ('logfilsiz', '1024'), ('logprimary', '13'), ('logsecond', '-1');

-- z/OS
CREATE SCHEMA sysibm;
CREATE VIEW sysibm.systables AS
SELECT table_schema AS creator, table_name AS name, COALESCE(remarks, 'U') AS encoding_scheme,
    CASE table_type WHEN 'VIEW' THEN 'V' ELSE 'T' END AS type, COALESCE(control, ' ') AS control
FROM information_schema.tables LEFT JOIN h2.controls c ON c.name = table_name;

CREATE VIEW sysibm.syschecks AS
SELECT table_schema AS tbowner, table_name AS tbname, constraint_name AS checkname,
    check_clause AS checkcondition
FROM h2.checks;

CREATE VIEW sysibm.systriggers AS
SELECT trigger_schema AS "SCHEMA", trigger_name AS name, event_object_schema AS tbowner,
    event_object_table AS tbname, LEFT(event_manipulation, 1) AS trigevent
FROM information_schema.triggers;

CREATE VIEW sysibm.syscolumns AS
SELECT table_schema AS tbcreator, table_name AS tbname, column_name AS name,
    ordinal_position AS colno, 'SYSIBM' AS typeschema, type_name AS typename,
    CASE type_name WHEN 'CHARACTER' THEN 'CHAR' WHEN 'TIMESTAMP' THEN 'TIMESTMP'
        WHEN 'VARBINARY' THEN 'VARBIN' WHEN 'DOUBLE' THEN 'FLOAT' WHEN 'REAL' THEN 'FLOAT'
        ELSE type_name END AS coltype,
    CASE WHEN type_name LIKE '_LOB' THEN 4 ELSE size END AS length,
    CASE WHEN type_name LIKE '_LOB' THEN size ELSE 0 END AS length2,
    places AS scale, LEFT(is_nullable, 1) AS nulls, ' ' AS foreignkey,
    CASE WHEN data_type NOT LIKE 'CHAR%' THEN 0 WHEN scheme = 'E' THEN 37 ELSE 1208 END AS ccsid,
    CASE WHEN identity_generation = 'ALWAYS' THEN 'I' WHEN is_identity = 'YES' THEN 'J'
        WHEN is_generated = 'ALWAYS' THEN 'E' WHEN column_default IS NOT NULL THEN '1'
        WHEN is_nullable = 'YES' THEN 'Y' ELSE 'N' END AS "DEFAULT"
FROM h2.columns;

CREATE VIEW sysibm.sysindexes AS
SELECT index_schema AS creator, index_name AS name, index_name AS indexspace, uniquerule,
    table_schema AS tbcreator, table_name AS tbname
FROM h2.indexes;

CREATE VIEW sysibm.syskeys AS
SELECT index_schema AS ixcreator, index_name AS ixname, column_name AS colname,
    ordinal_position AS colseq, 'A' AS ordering
FROM information_schema.index_columns;

CREATE VIEW sysibm.sysrels AS
SELECT name AS relname, child_schema AS creator, child AS tbname, deleterule, 'Y' AS enforced,
    parent_schema AS reftbcreator, parent AS reftbname,
    CASE WHEN to_primary THEN ' ' ELSE parent_schema END AS ixowner,
    CASE WHEN to_primary THEN ' ' ELSE index_name END AS ixname
FROM h2.foreign_keys;

CREATE VIEW sysibm.sysforeignkeys AS
SELECT constraint_name AS relname, table_schema AS creator, table_name AS tbname,
    column_name AS colname, ordinal_position AS colseq
FROM information_schema.key_column_usage WHERE position_in_unique_constraint IS NOT NULL;
