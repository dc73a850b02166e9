"""ALL_OBJECTS and ALL_ERRORS, of relations, triggers and functions, with their ids and times."""

from .extension import Extension


class Objects(Extension):
    objects = """
        CREATE SEQUENCE emulator.object_ids START 5000000000;
        -- What DDL has changed about an object since it was made.
        CREATE TABLE emulator.objects (
            id oid PRIMARY KEY,
            data_object_id bigint,
            last_ddl_time ora_date DEFAULT ora_sysdate(),
            fault text,
            tablespace text,
            row_movement boolean,
            ordered boolean,
            kind text CHECK (kind IN ('TEMPORARY', 'EXTERNAL', 'INDEX')),
            editionable text,
            edition_name text
        );
        CREATE TABLE emulator.partitions (
            table_id oid,
            name text,
            condition text,
            object_id bigint DEFAULT nextval('emulator.object_ids'),
            data_object_id bigint DEFAULT currval('emulator.object_ids'),
            PRIMARY KEY (table_id, name)
        );
        CREATE VIEW public.all_objects AS
            SELECT upper(nspname) AS owner, sys.ora_name(relname) AS object_name,
                NULL::text AS subobject_name, c.oid::bigint AS object_id,
                -- An index-organized table has no segment, and its index has the rows.
                CASE WHEN relkind = 'i' THEN (
                    SELECT coalesce(t.data_object_id, c.oid::bigint)
                    FROM pg_index JOIN emulator.objects t ON t.id = indrelid
                    WHERE indexrelid = c.oid
                        AND NOT EXISTS (SELECT FROM emulator.partitions WHERE table_id = t.id)
                ) WHEN relkind = 'r' AND kind IS NULL AND NOT EXISTS (
                    SELECT FROM emulator.partitions WHERE table_id = c.oid
                ) THEN coalesce(data_object_id, c.oid::bigint) END AS data_object_id,
                CASE relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' WHEN 'i' THEN 'INDEX'
                    WHEN 'S' THEN 'SEQUENCE' END AS object_type,
                last_ddl_time, 'VALID'::text AS status, editionable, edition_name
            FROM pg_class c
            JOIN pg_namespace n ON n.oid = relnamespace
            LEFT JOIN emulator.objects ON id = c.oid
            UNION ALL
            SELECT upper(nspname), sys.ora_name(tgname), NULL, t.oid::bigint, NULL, 'TRIGGER',
                last_ddl_time, CASE WHEN fault IS NULL THEN 'VALID' ELSE 'INVALID' END,
                editionable, edition_name
            FROM emulator.objects
            JOIN pg_trigger t ON t.oid = id
            JOIN pg_class c ON c.oid = tgrelid
            JOIN pg_namespace n ON n.oid = relnamespace
            WHERE emulator.sees_trigger(upper(nspname), t.oid)
            UNION ALL
            SELECT upper(nspname), sys.ora_name(relname), name, object_id,
                CASE WHEN kind IS NULL THEN p.data_object_id END,
                'TABLE PARTITION', NULL, 'VALID', NULL, NULL
            FROM emulator.partitions p
            JOIN emulator.objects ON id = table_id
            JOIN pg_class c ON c.oid = table_id
            JOIN pg_namespace n ON n.oid = relnamespace
            WHERE emulator.sees_table(upper(nspname), sys.ora_name(relname))
            UNION ALL
            -- No grant on the table shows these.
            SELECT upper(nspname), sys.ora_name(relname), name, -object_id,
                CASE p.data_object_id WHEN object_id THEN -object_id ELSE p.data_object_id END,
                'INDEX PARTITION', NULL, 'VALID', NULL, NULL
            FROM emulator.partitions p
            JOIN emulator.objects ON id = table_id AND kind = 'INDEX'
            JOIN pg_index ON indrelid = table_id AND indisprimary
            JOIN pg_class c ON c.oid = indexrelid
            JOIN pg_namespace n ON n.oid = relnamespace
            WHERE emulator.sees_table(upper(nspname), NULL)
            UNION ALL
            SELECT owner, object_name, NULL, object_id::bigint, NULL, object_type, NULL, status,
                NULL, NULL
            FROM emulator.routines WHERE object_type IN ('FUNCTION', 'PACKAGE');
        CREATE VIEW public.all_errors AS
            SELECT upper(relnamespace::regnamespace::text) AS owner, sys.ora_name(tgname) AS name,
                'TRIGGER'::text AS type, fault AS text, 'ERROR'::text AS attribute
            FROM emulator.objects JOIN pg_trigger t ON t.oid = id JOIN pg_class c ON c.oid = tgrelid
            WHERE fault IS NOT NULL;
    """

    def table_id(self, name):
        return self.postgres("SELECT %s::regclass::oid", (name,))[0][0]

    def record_ddl(self, object_id, **changes):
        """Move an object's LAST_DDL_TIME, and set other columns of emulator.objects."""
        names = ["id", *changes]
        updates = ", ".join(f"{name} = excluded.{name}" for name in ["last_ddl_time", *changes])
        self.postgres(
            f"INSERT INTO emulator.objects ({', '.join(names)})"
            f" VALUES ({', '.join(['%s'] * len(names))}) ON CONFLICT (id) DO UPDATE SET {updates}",
            (object_id, *changes.values()),
        )

    def new_segment(self):
        return self.postgres("SELECT nextval('emulator.object_ids')")[0][0]
