"""What the dictionary is asked about a schema. Much of its text is LONG, which no UNION takes."""

COLUMNS = """
    SELECT table_name, column_name, nullable, data_default, default_on_null, virtual_column,
        data_type
    FROM all_tab_cols WHERE owner = :owner AND user_generated = 'YES'
    ORDER BY table_name, internal_column_id"""

IDENTITIES = """
    SELECT table_name, column_name, generation_type, sequence_name, identity_options
    FROM all_tab_identity_cols WHERE owner = :owner"""

CONSTRAINTS = """
    SELECT k.table_name, k.constraint_name, k.constraint_type, k.search_condition, k.r_owner,
        k.r_constraint_name, k.delete_rule, k.status, k.validated, k.index_name,
        k.deferrable AS deferral, k.deferred AS timing, k.generated AS naming
    FROM all_constraints k WHERE k.owner = :owner AND k.constraint_type IN ('P', 'U', 'C', 'R')
    ORDER BY k.table_name, k.constraint_name"""

CONSTRAINED = """
    SELECT constraint_name, table_name, column_name FROM all_cons_columns WHERE owner = :owner
    ORDER BY constraint_name, position"""

INDEXES = """
    SELECT table_name, owner, index_name, index_type, uniqueness, status FROM all_indexes
    WHERE table_owner = :owner AND index_type NOT IN ('LOB', 'IOT - TOP')
    ORDER BY table_name, index_name"""

INDEXED = """
    SELECT index_owner, index_name, column_position, column_name, descend FROM all_ind_columns
    WHERE table_owner = :owner ORDER BY column_position"""

INDEX_EXPRESSIONS = """
    SELECT index_owner, index_name, column_position, column_expression FROM all_ind_expressions
    WHERE table_owner = :owner"""

COMMENTS = """
    SELECT table_name, 'table' AS subject, table_name AS name, comments FROM all_tab_comments
    WHERE owner = :owner AND comments IS NOT NULL
    UNION ALL
    SELECT table_name, 'column', column_name, comments FROM all_col_comments
    WHERE owner = :owner AND comments IS NOT NULL
    ORDER BY 1, 2, 3"""

TRIGGERS = """
    SELECT table_name, trigger_name, description, when_clause, trigger_body FROM all_triggers
    WHERE table_owner = :owner ORDER BY trigger_name"""

POLICIES = "SELECT object_name, policy_name FROM all_policies WHERE object_owner = :owner"

GRANTS = """
    SELECT table_name, privilege, grantee FROM all_tab_privs
    WHERE table_schema = :owner AND grantee <> :account ORDER BY 1, 3, 2"""

SEQUENCES = """
    SELECT sequence_name, increment_by, min_value, max_value, cycle_flag, last_number
    FROM all_sequences WHERE sequence_owner = :owner ORDER BY sequence_name"""

DEFINITIONS = {
    "view": "SELECT view_name, text FROM all_views WHERE owner = :owner",
    "materialized view": "SELECT mview_name, query FROM all_mviews WHERE owner = :owner",
    "synonym": """
        SELECT synonym_name, 'FOR ' || table_owner || '.' || table_name FROM all_synonyms
        WHERE owner = :owner""",
}

CODE = "SELECT type, name, text FROM all_source WHERE owner = :owner ORDER BY type, name, line"

OBJECTS = """
    SELECT object_type, object_name FROM all_objects
    WHERE owner = :owner AND subobject_name IS NULL
        AND object_type NOT IN ('TABLE', 'INDEX', 'LOB', 'SEQUENCE')"""
