SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.orders (
    id integer NOT NULL,
    due timestamp(0) without time zone NOT NULL,
    item character varying(9)
);

CREATE TABLE public.prices (
    item character varying(9),
    price numeric,
    repl_change character varying(64) NOT NULL,
    repl_order bigint,
    repl_operation character varying(16),
    repl_changed_at timestamp with time zone,
    repl_transaction character varying(64),
    repl_user character varying(128)
);

CREATE TABLE public.repl_chunks (
    table_id character varying(32) NOT NULL,
    resync character varying(32) NOT NULL,
    chunk integer NOT NULL,
    bounds text,
    row_count bigint,
    touched_at timestamp without time zone
);

CREATE TABLE public.repl_quarantine (
    table_id character varying(32) NOT NULL,
    key_digest character varying(32) NOT NULL,
    resync character varying(32),
    row_key text,
    column_name character varying(1000),
    reason character varying(3600),
    rejected_at timestamp without time zone
);

CREATE TABLE public.repl_runs (
    table_id character varying(32) NOT NULL,
    started_at timestamp without time zone NOT NULL,
    run_id character varying(32) NOT NULL,
    pipeline character varying(1000),
    table_label character varying(1000),
    action character varying(32),
    seconds double precision,
    worker character varying(1000),
    source_instance character varying(1000),
    written bigint,
    removed bigint,
    differences bigint,
    lag_seconds double precision,
    error character varying(3600)
);

CREATE TABLE public.repl_tables (
    table_id character varying(32) NOT NULL,
    pipeline character varying(1000),
    format_version integer,
    token character varying(32),
    state text
);

INSERT INTO public.orders VALUES (1, '2024-02-03 00:00:00', 'tea');
INSERT INTO public.orders VALUES (2, '2024-02-03 00:00:00', 'pot');

INSERT INTO public.prices VALUES ('tea', 1.5, 'f2788022:0:1', 1798693263224070, 'snapshot', '2026-12-31 05:01:07.570909+00', NULL, NULL);

INSERT INTO public.repl_runs VALUES ('50ea0b29733c', '2026-12-31 05:01:06.056145', '4713d6115933d0c7', 'shop', 'orders', 'resync', 1.736235, 'worker', 'FREE34261', 2, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('a97562f17885', '2026-12-31 05:01:07.20679', 'a4158c9a3cefdcee', 'shop', 'prices', 'resync', 0.870625, 'worker', 'FREE34261', 1, 0, 0, NULL, NULL);

INSERT INTO public.repl_tables VALUES ('50ea0b29733c', 'shop', 2, 'f13d8f23b95c963c', '{"id":"50ea0b29733c","pipeline":"shop","label":"orders","source":{"schema":"STORED","name":"ORDERS"},"target":{"schema":"public","name":"orders"},"phase":"ready","created":true,"share":null,"tokens":["e0cfadea5393315a"],"fingerprint":{"generation":"f9bd4bc0f6cc6c4a","facts":{"source_replaced":"FREE","source_restored":"1","table_recreated":"18461","table_moved":"18461","log_truncated":"18481","trigger_recompiled":"18492 2026-12-31 05:01:03","column_replaced":"[\"ID\", \"DUE\", \"ITEM\"]"},"key":["DUE","ID"],"columns":{"ID":{"type":{"dialect":"oracle","sql":"NUMBER(9,0)","kind":"decimal","shape":"NUMBER(9,0)","precision":9,"scale":0,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"","target":"id","chosen":null,"hashed_under":null,"hashed_kind":null},"DUE":{"type":{"dialect":"oracle","sql":"DATE","kind":"timestamp","shape":"DATE","precision":null,"scale":0,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":true,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"","target":"due","chosen":null,"hashed_under":null,"hashed_kind":null},"ITEM":{"type":{"dialect":"oracle","sql":"VARCHAR2(9 BYTE)","kind":"text","shape":"VARCHAR2(9 BYTE)","precision":null,"scale":null,"length":9,"in_bytes":true,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":true,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"","target":"item","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":[],"options":{},"history":false,"origin":{},"versions_view":null},"layout":"3bcb12d5c4991227","resync":null,"had_rows":true,"account":"postgres","installed_at":"2026-12-31T05:01:05.495656Z","log_complete_since":"2026-12-31T05:01:06.056145Z","edits":[],"stale_columns":[],"cleanup":{"stages":[],"indexes":false},"archive":false,"journal":null,"baseline":null,"cutover":null,"last_pass":null,"versions_view":null}');
INSERT INTO public.repl_tables VALUES ('a97562f17885', 'shop', 2, 'c552eff158ecc041', '{"id":"a97562f17885","pipeline":"shop","label":"prices","source":{"schema":"STORED","name":"PRICES"},"target":{"schema":"public","name":"prices"},"phase":"ready","created":true,"share":null,"tokens":["e0739e5edbc810df"],"fingerprint":{"generation":"8942dbba76927a33","facts":{"source_replaced":"FREE","source_restored":"1","table_recreated":"18466","table_moved":"18466","log_truncated":"18494","trigger_recompiled":"18505 2026-12-31 05:01:04","column_replaced":"[\"ITEM\", \"PRICE\"]"},"key":[],"columns":{"ITEM":{"type":{"dialect":"oracle","sql":"VARCHAR2(9 BYTE)","kind":"text","shape":"VARCHAR2(9 BYTE)","precision":null,"scale":null,"length":9,"in_bytes":true,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":true,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"","target":"item","chosen":null,"hashed_under":null,"hashed_kind":null},"PRICE":{"type":{"dialect":"oracle","sql":"NUMBER","kind":"decimal","shape":"NUMBER","precision":38,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"","target":"price","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":[],"options":{"mode":"bb36ccaec71d1161"},"history":true,"origin":{},"versions_view":null},"layout":"1b2e0c34d8975175","resync":null,"had_rows":true,"account":"postgres","installed_at":"2026-12-31T05:01:06.610058Z","log_complete_since":"2026-12-31T05:01:07.206790Z","edits":[],"stale_columns":[],"cleanup":{"stages":[],"indexes":false},"archive":false,"journal":null,"baseline":null,"cutover":null,"last_pass":null,"versions_view":null}');

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id, due);

ALTER TABLE ONLY public.prices
    ADD CONSTRAINT prices_pkey PRIMARY KEY (repl_change);

ALTER TABLE ONLY public.repl_chunks
    ADD CONSTRAINT repl_chunks_pkey PRIMARY KEY (table_id, resync, chunk);

ALTER TABLE ONLY public.repl_quarantine
    ADD CONSTRAINT repl_quarantine_pkey PRIMARY KEY (table_id, key_digest);

ALTER TABLE ONLY public.repl_runs
    ADD CONSTRAINT repl_runs_pkey PRIMARY KEY (table_id, started_at, run_id);

ALTER TABLE ONLY public.repl_tables
    ADD CONSTRAINT repl_tables_pkey PRIMARY KEY (table_id);
