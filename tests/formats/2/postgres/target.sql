SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE TYPE public.status AS ENUM (
    'open',
    'paid'
);

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.audit_trail (
    id integer NOT NULL,
    what text
);

CREATE TABLE public.clients (
    customer_no integer NOT NULL,
    full_name character varying(5),
    region character(2),
    site character varying(64) NOT NULL,
    repl_deleted_at timestamp with time zone
);

CREATE TABLE public.order_lines (
    order_id integer NOT NULL,
    due date NOT NULL,
    item text
);

CREATE TABLE public.orders (
    id integer NOT NULL,
    status public.status,
    total numeric(8,2)
);

CREATE TABLE public.prices (
    item text,
    price numeric,
    repl_change character varying(64) NOT NULL,
    repl_order bigint,
    repl_operation character varying(16),
    repl_changed_at timestamp with time zone,
    repl_transaction character varying(64),
    repl_user character varying(128)
);

CREATE TABLE public.repl_629a4c550659_batch (
    id integer,
    what text,
    repl_gone smallint
);

ALTER TABLE ONLY public.repl_629a4c550659_batch REPLICA IDENTITY FULL;

CREATE TABLE public.repl_8e90277c0bcb_8c3eb195 (
    id integer,
    status public.status,
    total numeric(8,2),
    repl_gone smallint
);

ALTER TABLE ONLY public.repl_8e90277c0bcb_8c3eb195 REPLICA IDENTITY FULL;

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

CREATE TABLE public.visits (
    page text,
    at timestamp with time zone
);

ALTER TABLE ONLY public.visits REPLICA IDENTITY FULL;

INSERT INTO public.audit_trail VALUES (2, 'older');
INSERT INTO public.audit_trail VALUES (1, 'old');

INSERT INTO public.clients VALUES (1, 'Ann', 'EU', 'east', NULL);

INSERT INTO public.order_lines VALUES (1, '2024-02-03', 'tea');
INSERT INTO public.order_lines VALUES (2, '2024-02-03', 'pot');

INSERT INTO public.orders VALUES (3, 'open', 30.00);
INSERT INTO public.orders VALUES (2, 'open', 20.00);
INSERT INTO public.orders VALUES (1, 'paid', 10.00);

INSERT INTO public.prices VALUES ('tea', 1.5, '7dc2af7c:0:1', 1, 'snapshot', '2026-12-31 05:00:51.301422+00', NULL, NULL);

INSERT INTO public.repl_629a4c550659_batch VALUES (2, 'older', NULL);
INSERT INTO public.repl_629a4c550659_batch VALUES (1, 'old', NULL);

INSERT INTO public.repl_chunks VALUES ('8e90277c0bcb', '8c3eb195', 1, '[["2"], null, {"size": 1, "task": "compare"}]', NULL, '2026-12-31 05:00:53.938931');
INSERT INTO public.repl_chunks VALUES ('8e90277c0bcb', '8c3eb195', 0, '[null, ["2"], {"size": 2, "task": "compare", "lines": 0}]', 2, '2026-12-31 05:00:54.055348');

INSERT INTO public.repl_quarantine VALUES ('03d067700092', '68a90152c04505f5f2f397b31c134470', 'd19072bd', '{"customer_no": "2"}', 'name', 'the value is too long for the target''s type (character varying(5))', '2026-12-31 05:00:50.978874');

INSERT INTO public.repl_runs VALUES ('8e90277c0bcb', '2026-12-31 05:00:47.467313', '5ec6d2b929e7a64b', 'shop', 'orders', 'resync', 4.601966, 'worker', '127.0.0.1:35417', 3, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('8a86194b9573', '2026-12-31 05:00:47.806769', '395f0d17f24a4f11', 'shop', 'order_lines', 'resync', 4.319383, 'worker', '127.0.0.1:35417', 2, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('03d067700092', '2026-12-31 05:00:48.301888', '1f6cf67f388032bd', 'shop', 'customers', 'resync', 4.204108, 'worker', '127.0.0.1:35417', 1, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('8b5e1c13a7c7', '2026-12-31 05:00:48.825598', '81261dcdb308ee25', 'shop', 'visits', 'resync', 4.107994, 'worker', '127.0.0.1:35417', 2, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('29cc693c6aa9', '2026-12-31 05:00:49.472771', 'b474e2669a7cb2f1', 'shop', 'prices', 'resync', 3.78842, 'worker', '127.0.0.1:35417', 1, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('03d067700092', '2026-12-31 05:00:54.123122', 'fdbb861188a01fef', 'shop', 'customers', 'drain', 0.104779, 'worker', '127.0.0.1:35417', 0, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('8b5e1c13a7c7', '2026-12-31 05:00:54.123159', 'fcff0dcc5e890bb0', 'shop', 'visits', 'drain', 0.110835, 'worker', '127.0.0.1:35417', 0, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('29cc693c6aa9', '2026-12-31 05:00:54.123167', '4ce732f0aeeef53c', 'shop', 'prices', 'drain', 0.113843, 'worker', '127.0.0.1:35417', 0, 0, 0, NULL, NULL);
INSERT INTO public.repl_runs VALUES ('8e90277c0bcb', '2026-12-31 05:00:54.343262', 'e8ae893019f2b2b2', 'shop', 'orders', 'drain', 0.160166, 'worker', '127.0.0.1:35417', 1, 0, 0, 0.32917, NULL);
INSERT INTO public.repl_runs VALUES ('8a86194b9573', '2026-12-31 05:00:54.343295', '1bc19e35f1ab3373', 'shop', 'order_lines', 'drain', 0.162598, 'worker', '127.0.0.1:35417', 0, 0, 0, NULL, NULL);

INSERT INTO public.repl_tables VALUES ('8a86194b9573', 'shop', 2, '2dbe312f1cdee940', '{"id":"8a86194b9573","pipeline":"shop","label":"order_lines","source":{"schema":"public","name":"order_lines"},"target":{"schema":"public","name":"order_lines"},"phase":"ready","created":true,"share":{"origin":{},"owns":{"column":"order_id","between":["1","999"],"in":null}},"tokens":["9732612923cc6b75"],"fingerprint":{"generation":"8fede307107ed1d2","facts":{"source_replaced":"7725328653517478664 00000001","table_recreated":"16398","table_truncated":"0","triggers_changed":"16549@741 16550@741 741","log_truncated":"16548@741 16547@741 16546@741","table_rewritten":"2730af5a6e433f4254cf6e17039ae95b 16398:0 16403:16403","log_truncated:second":"16563@741 741","partition_changed:16403":"16551@741 16552@741"},"key":["due","order_id"],"columns":{"order_id":{"type":{"dialect":"postgres","sql":"integer","kind":"integer","shape":"integer","precision":32,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"1","target":"order_id","chosen":null,"hashed_under":null,"hashed_kind":null},"due":{"type":{"dialect":"postgres","sql":"date","kind":"date","shape":"date","precision":null,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":true,"ancient":true,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"2","target":"due","chosen":null,"hashed_under":null,"hashed_kind":null},"item":{"type":{"dialect":"postgres","sql":"text","kind":"text","shape":"text","precision":null,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"3","target":"item","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":[],"options":{"owns":"3a66c6bd69314cce"},"history":false,"origin":{},"versions_view":null},"layout":"36708368fa33897b","resync":null,"had_rows":true,"account":"postgres","installed_at":"2026-12-31T05:00:47.653650Z","log_complete_since":"2026-12-31T05:00:47.806769Z","edits":[],"stale_columns":[],"cleanup":{"stages":[],"indexes":false},"archive":false,"journal":null,"baseline":null,"cutover":null,"last_pass":null,"versions_view":null}');
INSERT INTO public.repl_tables VALUES ('03d067700092', 'shop', 2, '545068b12adf6e3a', '{"id":"03d067700092","pipeline":"shop","label":"customers","source":{"schema":"public","name":"customers"},"target":{"schema":"public","name":"clients"},"phase":"ready","created":true,"share":{"origin":{"site":"east"},"owns":null},"tokens":["10a85b87bc0669ad"],"fingerprint":{"generation":"e8ee820c3795e958","facts":{"source_replaced":"7725328653517478664 00000001","table_recreated":"16410","table_truncated":"0","triggers_changed":"16599@750 16600@750 16601@750 16602@750 16603@750 750","log_truncated":"16598@750 16597@750 16596@750","table_rewritten":"895e57782d5fe69ec90f62fbd2774d3e 16410:16410","log_truncated:second":"16613@750 750","columns_redefined":"1@726 2@726 3@726 4@726"},"key":["customer_no"],"columns":{"customer_no":{"type":{"dialect":"postgres","sql":"integer","kind":"integer","shape":"integer","precision":32,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"1","target":"customer_no","chosen":null,"hashed_under":null,"hashed_kind":null},"name":{"type":{"dialect":"postgres","sql":"text","kind":"text","shape":"text","precision":null,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"2","target":"full_name","chosen":"varchar(5)","hashed_under":null,"hashed_kind":null},"region":{"type":{"dialect":"postgres","sql":"character(2)","kind":"text","shape":"character(2)","precision":null,"scale":null,"length":2,"in_bytes":false,"labels":[],"unsigned":false,"padded":true,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"3","target":"region","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":["tax_id"],"options":{"where":"34b7e6c47a971882","deletes":"262330f986ad87fc","copy_indexes":"b5bea41b6c623f7c"},"history":false,"origin":{"site":"east"},"versions_view":null},"layout":"9ea41f7dfa9ec9f1","resync":null,"had_rows":true,"account":"postgres","installed_at":"2026-12-31T05:00:47.981228Z","log_complete_since":"2026-12-31T05:00:48.301888Z","edits":[],"stale_columns":[],"cleanup":{"stages":[],"indexes":false},"archive":false,"journal":null,"baseline":null,"cutover":null,"last_pass":null,"versions_view":null}');
INSERT INTO public.repl_tables VALUES ('8e90277c0bcb', 'shop', 2, '9046daf9d66e7594', '{"id":"8e90277c0bcb","pipeline":"shop","label":"orders","source":{"schema":"public","name":"orders"},"target":{"schema":"public","name":"orders"},"phase":"ready","created":true,"share":null,"tokens":["2dbe312f1cdee940"],"fingerprint":{"generation":"3c31364d2fd2d320","facts":{"source_replaced":"7725328653517478664 00000001","table_recreated":"16392","table_truncated":"0","triggers_changed":"16502@734 16503@734 16504@734 16505@734 16506@734 734","log_truncated":"16501@734 16500@734 16499@734","table_rewritten":"0792f82e5814d2d56a747c29a212bfb5 16392:16392","log_truncated:second":"16516@734 734","columns_redefined":"1@726 2@726 3@726","enum_relabelled":"{\"16388\": \"open\", \"16390\": \"paid\"}"},"key":["id"],"columns":{"id":{"type":{"dialect":"postgres","sql":"integer","kind":"integer","shape":"integer","precision":32,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"1","target":"id","chosen":null,"hashed_under":null,"hashed_kind":null},"status":{"type":{"dialect":"postgres","sql":"status","kind":"text","shape":"enum status","precision":null,"scale":null,"length":63,"in_bytes":false,"labels":["open","paid"],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"2","target":"status","chosen":null,"hashed_under":null,"hashed_kind":null},"total":{"type":{"dialect":"postgres","sql":"numeric(8,2)","kind":"decimal","shape":"numeric(8,2)","precision":8,"scale":2,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":true,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"3","target":"total","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":[],"options":{},"history":false,"origin":{},"versions_view":null},"layout":"5cd1e68b94fbadf2","resync":{"id":"8c3eb195","fingerprint":{"generation":"3c31364d2fd2d320","facts":{"source_replaced":"7725328653517478664 00000001","table_recreated":"16392","table_truncated":"0","triggers_changed":"16502@734 16503@734 16504@734 16505@734 16506@734 734","log_truncated":"16501@734 16500@734 16499@734","table_rewritten":"0792f82e5814d2d56a747c29a212bfb5 16392:16392","log_truncated:second":"16516@734 734","columns_redefined":"1@726 2@726 3@726","enum_relabelled":"{\"16388\": \"open\", \"16390\": \"paid\"}"},"key":["id"],"columns":{"id":{"type":{"dialect":"postgres","sql":"integer","kind":"integer","shape":"integer","precision":32,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"1","target":"id","chosen":null,"hashed_under":null,"hashed_kind":null},"status":{"type":{"dialect":"postgres","sql":"status","kind":"text","shape":"enum status","precision":null,"scale":null,"length":63,"in_bytes":false,"labels":["open","paid"],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"2","target":"status","chosen":null,"hashed_under":null,"hashed_kind":null},"total":{"type":{"dialect":"postgres","sql":"numeric(8,2)","kind":"decimal","shape":"numeric(8,2)","precision":8,"scale":2,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":true,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"3","target":"total","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":[],"options":{},"history":false,"origin":{},"versions_view":null},"layout":"5cd1e68b94fbadf2","direct":false,"started_at":"2026-12-31T05:00:53.867322Z","order":null,"resumed_at":"2026-12-31T05:00:53.867424Z","within":[],"touched":[],"partial":true,"buckets":null,"storage":null},"had_rows":true,"account":"postgres","installed_at":"2026-12-31T05:00:46.857551Z","log_complete_since":"2026-12-31T05:00:47.467313Z","edits":[],"stale_columns":[],"cleanup":{"stages":[],"indexes":false},"archive":false,"journal":null,"baseline":null,"cutover":null,"last_pass":null,"versions_view":null}');
INSERT INTO public.repl_tables VALUES ('8b5e1c13a7c7', 'shop', 2, '545068b12adf6e3a', '{"id":"8b5e1c13a7c7","pipeline":"shop","label":"visits","source":{"schema":"public","name":"visits"},"target":{"schema":"public","name":"visits"},"phase":"ready","created":true,"share":null,"tokens":["bc23ca58d9331311"],"fingerprint":{"generation":"245939e06d8fa8ef","facts":{"source_replaced":"7725328653517478664 00000001","table_recreated":"16415","table_truncated":"0","triggers_changed":"16647@758 16648@758 16649@758 16650@758 16651@758 758","log_truncated":"16646@758 16645@758 16644@758","table_rewritten":"e7b6222a1a7339cbbc8040b107bb3cd7 16415:16415","log_truncated:second":"16661@758 758","columns_redefined":"1@726 2@726"},"key":[],"columns":{"page":{"type":{"dialect":"postgres","sql":"text","kind":"text","shape":"text","precision":null,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"1","target":"page","chosen":null,"hashed_under":null,"hashed_kind":null},"at":{"type":{"dialect":"postgres","sql":"timestamp with time zone","kind":"instant","shape":"timestamp with time zone","precision":null,"scale":6,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":true,"ancient":true,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"2","target":"at","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":[],"options":{},"history":false,"origin":{},"versions_view":null},"layout":"e73ef8d5db72aeef","resync":null,"had_rows":true,"account":"postgres","installed_at":"2026-12-31T05:00:48.483941Z","log_complete_since":"2026-12-31T05:00:48.825598Z","edits":[],"stale_columns":[],"cleanup":{"stages":[],"indexes":false},"archive":false,"journal":null,"baseline":null,"cutover":null,"last_pass":null,"versions_view":null}');
INSERT INTO public.repl_tables VALUES ('29cc693c6aa9', 'shop', 2, '545068b12adf6e3a', '{"id":"29cc693c6aa9","pipeline":"shop","label":"prices","source":{"schema":"public","name":"prices"},"target":{"schema":"public","name":"prices"},"phase":"ready","created":true,"share":null,"tokens":["63f2d2f9574ddd55"],"fingerprint":{"generation":"818be4a7717d9081","facts":{"source_replaced":"7725328653517478664 00000001","table_recreated":"16420","table_truncated":"0","triggers_changed":"16695@765 16696@765 765","log_truncated":"16694@765 16693@765 16692@765","table_rewritten":"e7b6222a1a7339cbbc8040b107bb3cd7 16420:16420","log_truncated:second":"16708@765 765"},"key":[],"columns":{"item":{"type":{"dialect":"postgres","sql":"text","kind":"text","shape":"text","precision":null,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"1","target":"item","chosen":null,"hashed_under":null,"hashed_kind":null},"price":{"type":{"dialect":"postgres","sql":"numeric","kind":"decimal","shape":"numeric","precision":null,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":true,"ancient":false,"empty_is_null":false,"loose":true,"ignores_padding":false,"money_scale":null},"identity":"2","target":"price","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":[],"options":{"mode":"bb36ccaec71d1161"},"history":true,"origin":{},"versions_view":null},"layout":"e54a42e45d33cb3b","resync":null,"had_rows":true,"account":"postgres","installed_at":"2026-12-31T05:00:49.120573Z","log_complete_since":"2026-12-31T05:00:49.472771Z","edits":[],"stale_columns":[],"cleanup":{"stages":[],"indexes":false},"archive":false,"journal":null,"baseline":null,"cutover":null,"last_pass":null,"versions_view":null}');
INSERT INTO public.repl_tables VALUES ('629a4c550659', 'shop', 2, 'bd3cee17e156d001', '{"id":"629a4c550659","pipeline":"shop","label":"audit_trail","source":{"schema":"public","name":"audit_trail"},"target":{"schema":"public","name":"audit_trail"},"phase":"ready","created":false,"share":null,"tokens":[],"fingerprint":{"generation":"","facts":{},"key":["id"],"columns":{"id":{"type":{"dialect":"postgres","sql":"integer","kind":"integer","shape":"integer","precision":32,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"1","target":"id","chosen":null,"hashed_under":null,"hashed_kind":null},"what":{"type":{"dialect":"postgres","sql":"text","kind":"text","shape":"text","precision":null,"scale":null,"length":null,"in_bytes":false,"labels":[],"unsigned":false,"padded":false,"large":false,"infinite":false,"ancient":false,"empty_is_null":false,"loose":false,"ignores_padding":false,"money_scale":null},"identity":"2","target":"what","chosen":null,"hashed_under":null,"hashed_kind":null}},"excluded":[],"options":{},"history":false,"origin":{},"versions_view":null},"layout":"60eb2743f951c7a5","resync":null,"had_rows":false,"account":"postgres","installed_at":"2026-12-31T05:00:54.859150Z","log_complete_since":"2026-12-31T05:00:54.859161Z","edits":[],"stale_columns":[],"cleanup":{"stages":[],"indexes":false},"archive":true,"journal":{"token":"9b1df349900b0023","key":["id"],"unique":true},"baseline":null,"cutover":null,"last_pass":null,"versions_view":null}');

INSERT INTO public.visits VALUES ('home', '2024-02-03 04:05:00+00');
INSERT INTO public.visits VALUES ('home', '2024-02-03 04:05:00+00');

ALTER TABLE ONLY public.audit_trail
    ADD CONSTRAINT audit_trail_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.clients
    ADD CONSTRAINT clients_pkey PRIMARY KEY (site, customer_no);

ALTER TABLE ONLY public.order_lines
    ADD CONSTRAINT order_lines_pkey PRIMARY KEY (order_id, due);

ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);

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
