{% from "locking.sql" import keep_out_ddl, lock with context %}
{{ keep_out_ddl("captured") }}
-- Writers queue behind this one, so it gives up before the server could abort one for a deadlock.
SET LOCAL lock_timeout = {{ brief_wait | literal }};
{{ lock("captured", "SHARE ROW EXCLUSIVE") }}
