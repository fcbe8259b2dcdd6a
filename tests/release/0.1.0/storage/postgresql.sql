SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = 'events are append-only'; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.alerts (
    id bigint NOT NULL,
    key text NOT NULL,
    session text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    historic boolean NOT NULL,
    created text NOT NULL COLLATE pg_catalog."C",
    delivery text,
    attempts bigint NOT NULL,
    due text NOT NULL COLLATE pg_catalog."C",
    finding bytea NOT NULL
);
CREATE SEQUENCE public.alerts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;
CREATE TABLE public.bookmarks (
    key text NOT NULL,
    bookmark bytea NOT NULL,
    reader bytea NOT NULL
);
CREATE TABLE public.cursors (
    id text NOT NULL COLLATE pg_catalog."C",
    task text NOT NULL,
    seq bigint NOT NULL
);
CREATE TABLE public.events (
    session text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL,
    "time" text,
    producer text,
    n bigint,
    received text NOT NULL,
    hash bytea NOT NULL,
    digest bytea NOT NULL,
    salt bytea,
    data bytea
);
CREATE TABLE public.followups (
    session text NOT NULL COLLATE pg_catalog."C",
    compaction bigint NOT NULL,
    kind text NOT NULL,
    state text NOT NULL,
    created text NOT NULL COLLATE pg_catalog."C",
    seen bigint NOT NULL,
    due text NOT NULL COLLATE pg_catalog."C",
    at bigint,
    account text,
    job text,
    outcome text
);
CREATE TABLE public.jobs (
    id text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    state text NOT NULL,
    session text COLLATE pg_catalog."C",
    account text COLLATE pg_catalog."C",
    created text NOT NULL COLLATE pg_catalog."C",
    updated text NOT NULL COLLATE pg_catalog."C",
    attempts bigint NOT NULL,
    lease text COLLATE pg_catalog."C",
    request bytea,
    progress bytea,
    result bytea,
    error bytea
);
CREATE TABLE public.logins (
    hash bytea NOT NULL,
    token text NOT NULL,
    expires text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.probes (
    id text NOT NULL COLLATE pg_catalog."C",
    session text NOT NULL COLLATE pg_catalog."C",
    review text NOT NULL,
    probe bytea NOT NULL
);
CREATE TABLE public.rejects (
    id bigint NOT NULL,
    key text NOT NULL,
    session text,
    received text NOT NULL,
    subject text NOT NULL,
    "position" bigint,
    reason bytea NOT NULL,
    body bytea NOT NULL
);
CREATE SEQUENCE public.rejects_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.rejects_id_seq OWNED BY public.rejects.id;
CREATE TABLE public.samples (
    session text NOT NULL COLLATE pg_catalog."C",
    request text NOT NULL COLLATE pg_catalog."C",
    draw bigint NOT NULL,
    model text NOT NULL,
    created text NOT NULL COLLATE pg_catalog."C",
    reply bytea NOT NULL
);
CREATE TABLE public.search_blocks (
    session text NOT NULL COLLATE pg_catalog."C",
    first bigint NOT NULL,
    last bigint NOT NULL,
    signature bytea NOT NULL
);
CREATE TABLE public.sessions (
    id text NOT NULL COLLATE pg_catalog."C",
    events bigint NOT NULL,
    hash bytea NOT NULL,
    created text NOT NULL COLLATE pg_catalog."C",
    updated text NOT NULL COLLATE pg_catalog."C",
    importer text,
    counts bytea NOT NULL,
    producers bytea NOT NULL,
    about bytea NOT NULL
);
CREATE TABLE public.snapshots (
    session text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    tokens_before bigint NOT NULL,
    tokens_after bigint NOT NULL,
    hash bytea NOT NULL,
    after bytea NOT NULL,
    before bytea NOT NULL
);
CREATE TABLE public.spend (
    account text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    calls bigint NOT NULL,
    cost double precision NOT NULL
);
CREATE TABLE public.tokens (
    id text NOT NULL,
    hash bytea NOT NULL,
    name text NOT NULL,
    scopes text NOT NULL,
    created text NOT NULL COLLATE pg_catalog."C",
    expires text COLLATE pg_catalog."C",
    revoked text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);
ALTER TABLE ONLY public.rejects ALTER COLUMN id SET DEFAULT nextval('public.rejects_id_seq'::regclass);
INSERT INTO public.alembic_version VALUES
	('0008');
INSERT INTO public.events VALUES
	('s', 1, 'e0', 'message', NULL, 'p0', 1, '2026-12-26T11:55:36.890617Z', '\x6c60eb3c94e6e6c239475ffdc31d1e02eb3a25d89e6a5f4dca2296e57915022f', '\x00c72b61d343cc407321637658dd9bb02421fa3ab0b6c8c2e0957b4cabc7c0ec', '\xf2a0c4b366b1819694cd05c5d17e7564', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 2, 'e1', 'message', NULL, 'p1', 1, '2026-12-26T11:55:36.890617Z', '\x527f24c78851224d061c05e0e7fcb9b189424d77c33a30e06529c26c73318959', '\xdf0153cdc776c562b61090e57381e06d729573c401581339825cbbc67d2bdb99', '\xfe0ea99c6b68c055f101f76515a88bc1', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 3, 'e2', 'message', NULL, 'p2', 1, '2026-12-26T11:55:36.890617Z', '\x8503ea1f43a7f8639f0af5387816cef5803d6d6297dffbfa9660e186544552b7', '\x261353d85854de3cbd9512bbdb005981463c739d972fed6af34470d16f4e17da', '\xd2ad687d5a3078b1ac6e7458af56bd8e', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 4, 'e3', 'message', NULL, 'p3', 1, '2026-12-26T11:55:36.890617Z', '\xb2e3e83fbd8eff6dc4ff44d97cf287aa941d95dbfb2aae16226ed1ba1d9cce4c', '\x7ce74b001adfcae8cff5f25ffdf188b05a433e4d0fffabda63d7dc8b5028fc1f', '\xce6b8a0902436360727ed96bd409f1a6', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 5, 'e4', 'message', NULL, 'p4', 1, '2026-12-26T11:55:36.890617Z', '\xf45ff83ee83f258748a4c329584540a589bb8d7bf3c2b0d03d9be8ed8b8cce3b', '\x8aee7b4fb692259f5f2983fd968302af36780b7c6485fee70dd73400063210d2', '\x86954ba758bbceb3faf0c19279b1d8bf', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 6, 'e5', 'message', NULL, 'p5', 1, '2026-12-26T11:55:36.890617Z', '\x1ba93398fc9be254c332185e90e0817a60295d11fa65113d9db0117fda789a53', '\xceda43602f18190488aa453a0d494d2ad20b59c4f76d78c8be4383f63d3d0802', '\x89aec18c50b4c75ad90f499dca0d6dfc', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 7, 'e6', 'message', NULL, 'p6', 1, '2026-12-26T11:55:36.890617Z', '\x95633bf29bdbc7eab477521411fb70151b78805aeebf15a8b991951bc090eebb', '\x19837a61b4c5d57300d04e0c834a907a4ef9bd3f745c5f0e93ecb1b2e0586ed6', '\x57f6e5b3ebb4d295dc18e76c7095a128', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 8, 'e7', 'message', NULL, 'p7', 1, '2026-12-26T11:55:36.890617Z', '\x1b3fb2d3ce37f0dc308701d9dd7ae98d3a91443759d74206b61fb72b1e64ed7a', '\x4c4427df1a6bd98cbebd87962f407da2e13ec623560fee399721f5e9ac107eb6', '\x8e410b8e5a5ab1009cff54a43553eb8f', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 9, 'e8', 'message', NULL, 'p8', 1, '2026-12-26T11:55:36.890617Z', '\xcc480bd032dd461e3c155d9e2609bcea89621fb59d4d39be44b0a80bd1b0fbc7', '\x272613933027108467b1d01b6ce1ca7dba863ffb29046a57e06f466acfd9324d', '\x86054a48a9fa2dbf68896ec0036bf920', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 10, 'e9', 'message', NULL, 'p9', 1, '2026-12-26T11:55:36.890617Z', '\x7411e10496ded13d544e635bba7757b27b1ae6e518f7e812c39f1d3a91a5e6d2', '\xfed18cdc7b38ae06b07cbc2a163ca1cda530ec2d9fb95fb131f80bd5eda51141', '\x62fe3248ca795688290ae493f75321ce', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 11, 'e10', 'message', NULL, 'p10', 1, '2026-12-26T11:55:36.890617Z', '\xf16c1801f8fb29a283fdb37fd9dd155aa1f8e08251bbd27e05a692f584ca21e9', '\x215529c7373a75752e9f4eb93523a0aa0dd3b767c3e0a22c4fbe67c0f643cc3b', '\xf3b481df9d4f4c727f0c14eb46fdc451', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 12, 'e11', 'message', NULL, 'p11', 1, '2026-12-26T11:55:36.890617Z', '\x607bfeec3ea70f7ffedbd5dfe639cb8761bb8db72b9fc2011bc88762d2ae4ddf', '\xe35548fd8314bd1941faf0127e278c3fe7239a72520a8d98f3788a71c90b4faa', '\x43ec24834947aa27be057426d76ee695', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 13, 'e12', 'message', NULL, 'p12', 1, '2026-12-26T11:55:36.890617Z', '\xc45b0648e360068f19156483eff7a1fb0aa33a98a493308358cab852fad45b5b', '\x4b644b0714cbb6634d72b42a4b67f470101e6b8cbebfe2fcdd412b36e2abb663', '\x85658cdadbf72769a9f20a0bc6f2b564', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 14, 'e13', 'message', NULL, 'p13', 1, '2026-12-26T11:55:36.890617Z', '\xc195c9839eff0f56f948f10533097b3625bd32ee0f3958e18b1e0bcdba19282d', '\x67d94efe7f703cc4a9f3b1b3d9cb2ea648b0862e3d3a9298bc0df8de86828b03', '\x5d84fdf673bf0def500e1245f3be8431', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 15, 'e14', 'message', NULL, 'p14', 1, '2026-12-26T11:55:36.890617Z', '\xa07ce44bf25f4b753e1eeda216b09fd929dffaca9a7aebf8b40e9d2c3ba5e424', '\x9c4dd19d7a29bb61189193bbb209aeefa3c1082b1bacb36af807050759c95063', '\xb8397ff5847c04f149d0d946e25e3b26', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 16, 'e15', 'message', NULL, 'p15', 1, '2026-12-26T11:55:36.890617Z', '\x022a28d83e67dd6a332c727ab8c8fd9785f4cdf6c9ef9c8b0efd8b4e5798de93', '\x24cc0d7a72efd7208f9ae60c72427b6026a18ced61046c003c7ef3d6ad3ad67c', '\xbaf6ee641a64448c3798e4cf8ca43402', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 17, 'e16', 'message', NULL, 'p16', 1, '2026-12-26T11:55:36.890617Z', '\x2725d37e41841154e062c0e3911a0ee93e87f89c6ed1069281ae17539ceb3157', '\x7ccd0eb6a3eee272e8e9fdc2d1651b15183455065ad9c8121401cedfcfa0b16e', '\x100f4c3757f16e06feaa1ff44266cd12', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 18, 'e17', 'message', NULL, 'p17', 1, '2026-12-26T11:55:36.890617Z', '\xe09633d908b20744dc9511228a9480f8425df19864f42d12eb6256472e5661f5', '\x3675fff61f93d0b874ceed74a4e48e0407d67c0b49ae65d9715f20fb5e370ad0', '\x303ad8474e5b787b607e15469d7b15d7', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 19, 'e18', 'message', NULL, 'p18', 1, '2026-12-26T11:55:36.890617Z', '\x07f4adbf705ff0fcfcae849b6e1e36798f5a9ed431d9cea34fd8a5888c93056b', '\x3200dbca336a5a9e5e0cad89b3a79232e7df046fd237e7a843f92c0c3ae36cf7', '\x0c4ba3a44dc3ede85c7d62ca2324b501', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 20, 'e19', 'message', NULL, 'p19', 1, '2026-12-26T11:55:36.890617Z', '\xa0f156d9022d73f46d5e963c84038b7861f7db204e7aff106eab79ad95fbbf37', '\xfeb71c210b5d423dc4c2b39694093b0d24a49f81acf56def05796c55f533b401', '\xfc1f30d3804c3007e3a80024996dc361', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 21, 'e20', 'message', NULL, 'p20', 1, '2026-12-26T11:55:36.890617Z', '\x08736e46209894b676a77ebdc30b7606f012bcbb3208ef4806b929127828846f', '\xa768e6abfcae77f111804adffd053cc85f92c3d0c38be67948a701ad5ed75ab7', '\xc32a53b8027a1d5d419dc6ae5d550cc8', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 22, 'e21', 'message', NULL, 'p21', 1, '2026-12-26T11:55:36.890617Z', '\xfff02c2add753613c4c54086d82a796c5207389c77198fcd5bcd4fafd2ad6e4a', '\xcaf7ada177e5a23ef6a024ca640f81d95bf01925a2ed577049189e570186a066', '\x799dc27e50dfbc7bf84b958b1d4bb113', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 23, 'e22', 'message', NULL, 'p22', 1, '2026-12-26T11:55:36.890617Z', '\x2446c2ae519969b92b9268dfa885d5c76c8ea885e142e8c170421d33b6769853', '\x4ab4e78b09f06ef7487b6069cc6889d3bc3e39dc9d44ec5628e303b3359add1f', '\xab27df66c957722fe77e0d13efeee288', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 24, 'e23', 'message', NULL, 'p23', 1, '2026-12-26T11:55:36.890617Z', '\x4c5b00c29170ea6e9b07e9d6477a4ef07fc87ee1d85ded928a9279f0707fecc7', '\x7c93ccce9ca3c1dc0566fc4ee8a64970a7041b2184587256e7dc637c5edace06', '\xc6266d5f89b36a82db250230bf16cb92', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 25, 'e24', 'message', NULL, 'p24', 1, '2026-12-26T11:55:36.890617Z', '\x3378caefbaa22c389ffd69bcfbecd69c1b06b47d1db948274730dc4186ed8754', '\x30bddc66a00c0f31d1fd77d52f702b9188e430fb0f8910b2be054c6e41d752f0', '\x981c9df5c32266a4fc33183f0af63551', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 26, 'e25', 'message', NULL, 'p25', 1, '2026-12-26T11:55:36.890617Z', '\x6894c4c719fbe9d5f7a53142f6ef769ede2aae1b9f9855dc89c9e635518c19bc', '\x9be5b79ce3ff321d0eadf653ddb9f4c8c1e49f8b6480cb64573f6bc2c479f5f5', '\x656a29356d9f48e73484b205b2e24343', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 27, 'e26', 'message', NULL, 'p26', 1, '2026-12-26T11:55:36.890617Z', '\xf34fe7e1b233e43d21ed82921c9d32740bb10e7eea0bf6d81c05d98d216ccb43', '\x31afd8ce4e00aaec980ce46ee08e3cbf8a60eab579c84e91adfeaf554b2344cf', '\xcbc6088b9fc272f825f5890012fd3394', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 28, 'e27', 'message', NULL, 'p27', 1, '2026-12-26T11:55:36.890617Z', '\x432c7af0514f532979a47baa77da6f1bffca024f019761b8f8e1b924ac3a22a9', '\xba9396d16a4b1e53f5b758fe357ebaae8bc823f940b06deb936c892c6cd38314', '\x3cbb40ee04568a18ce7e08d76b672798', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 29, 'e28', 'message', NULL, 'p28', 1, '2026-12-26T11:55:36.890617Z', '\x56c8dfbad981ec4e96ad1bf348f8697df39558d530ac3bbdd6505e50a9642836', '\x78f3b90c89cbfd2195024b041615941b8ac72d8124c9220ac884ce94d8df4287', '\xb80cef23a6c9b49e56506de8618b1d58', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 30, 'e29', 'message', NULL, 'p29', 1, '2026-12-26T11:55:36.890617Z', '\x153a75b255f6df7fe09669fba6823908360d4720ed715cafabb90b527b5aadcc', '\xb8121618241b70d47ccb655a5a8c9e0f3a26617a49c5f3b47a5439285061e24c', '\xd197f129625e9de181ce92e1c8b76faf', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 31, 'e30', 'message', NULL, 'p30', 1, '2026-12-26T11:55:36.890617Z', '\x6f1d9da6531b68f56a3cb2de6e56dd192e9a2946577527896ba3e9624b009ded', '\xbe42adb46038468ea23f7eeccfcc77f9f142f88778747027e397989720233f56', '\xba1b4dac56ead0f8696c16d2168ad53b', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 32, 'e31', 'message', NULL, 'p31', 1, '2026-12-26T11:55:36.890617Z', '\x4fcca2d49925d18a7c0eafeead1094ba37263a315e8343f1e725c54712ab1827', '\x2604684b5c6b50af8bd4b219a915a5ba29e983b8fc52f8898798eba58d05f83d', '\x3ba578c071d5cdf3c881b02ac24b8704', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 33, 'e32', 'message', NULL, 'p32', 1, '2026-12-26T11:55:36.890617Z', '\xc07b3f1d1f818d231bb2e43bc4fb1b1f44b3e6d00e1416984ab9650fbe43a041', '\x304989b76450a5c103e4525d82e481e50ad35fe8368245f30588d08952452f64', '\x1fbeb8a14dfbb4328095b2a9a9ec08b0', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 34, 'e33', 'message', NULL, 'p33', 1, '2026-12-26T11:55:36.890617Z', '\xe8652c63aae2b30b37ff5d04f72e5d7caaff52242ab210f67c274ed1080deab8', '\x0fb10c971749bc8714336c4a5c04c147d79ca9de7cee9490495f83dbed6c8495', '\x2c7585a576a8ef5bfeba02b705525b91', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 35, 'e34', 'message', NULL, 'p34', 1, '2026-12-26T11:55:36.890617Z', '\x1cb7bdf4744fb6954d6e41454bddee23d59e96679c3354180086547567d0fb57', '\xe76a0ea7304c350234e91ae0dfb04ad3ff4790ad8c9494fba68fd8f8ce7b508e', '\x88f58d9ebb826f9e4daa636ea80da4b3', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 36, 'e35', 'message', NULL, 'p35', 1, '2026-12-26T11:55:36.890617Z', '\x871beba45dd8f52435a8340df008d9c113b0ee68fc5dca12f51d20060f7baa2a', '\x24cf02e34ca68a20b8429ab113a83aef40f2c4c3db57d49461c3f29ac712af68', '\x15cac9bdc6377eac9ab883bf1a79ca11', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 37, 'e36', 'message', NULL, 'p36', 1, '2026-12-26T11:55:36.890617Z', '\x0e77202999fb73ed548688ed20ab08562ba507822faebb1fcac41c64a3047b29', '\xea763d6a974dc946c14a3627e6feb541f40693a2f7657cd68857ce09fd7ecc12', '\xdf763a730dc0e6e2e1044526b68ae8a7', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 38, 'e37', 'message', NULL, 'p37', 1, '2026-12-26T11:55:36.890617Z', '\xfcc3cbee45916b6d086e959c9e2794ba6fb85628398e3f94f523db6e1a821393', '\x56219eb2e00f7fe3e534fd137689f2eb0e1ba5d83ebee6e4127e8655ee72afbb', '\x6e650ccbb6328e269230a94690d9c278', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 39, 'e38', 'message', NULL, 'p38', 1, '2026-12-26T11:55:36.890617Z', '\x49e2711eeb0fd1caaf445cf46f3a155991b554522475b487be53ff72184e6424', '\xa6f493e046c5d1b43c54f3e78330ec07de3483aa245c52e404f3718dcfe0b43b', '\x1edd392e0273c51aaaffa4c0d8dbfd74', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 40, 'e39', 'message', NULL, 'p39', 1, '2026-12-26T11:55:36.890617Z', '\x6d4c62fb60857f9548792dcc3a21bb84e12ccb17e959347fdf747e34c1e50012', '\x8461aa6a46f3e298a6ff5114d005f51c6ce01ba724337dd3ecab47325176835b', '\x438a9039fd9bc34d79ca8da29a3ee037', '\x7b22726f6c65223a2275736572222c22636f6e74656e74223a2273746f726564227d'),
	('s', 41, 'c', 'compaction', NULL, 'p0', 3, '2026-12-26T11:55:36.890617Z', '\x612835a52ab05975f30125eaaba317a087028b9fc250a089a188702acbd0fa08', '\xfbe3231d6628899535a532e49fde6be3dd30ac1d08588c8e7631c2f9304e0a31', '\xf022c089bab00356aac060d13974ebcc', '\x7b2273756d6d617279223a22ec84b8ec8598227d');
INSERT INTO public.sessions VALUES
	('s', 41, '\x612835a52ab05975f30125eaaba317a087028b9fc250a089a188702acbd0fa08', '2026-12-26T11:55:36.894179Z', '2026-12-26T11:55:36.890617Z', NULL, '\x7b226d657373616765223a34302c22636f6d70616374696f6e223a317d', '\x7b227030223a5b332c5b322c322c34305d5d2c227031223a5b315d2c227032223a5b315d2c227033223a5b315d2c227034223a5b315d2c227035223a5b315d2c227036223a5b315d2c227037223a5b315d2c227038223a5b315d2c227039223a5b315d2c22703130223a5b315d2c22703131223a5b315d2c22703132223a5b315d2c22703133223a5b315d2c22703134223a5b315d2c22703135223a5b315d2c22703136223a5b315d2c22703137223a5b315d2c22703138223a5b315d2c22703139223a5b315d2c22703230223a5b315d2c22703231223a5b315d2c22703232223a5b315d2c22703233223a5b315d2c22703234223a5b315d2c22703235223a5b315d2c22703236223a5b315d2c22703237223a5b315d2c22703238223a5b315d2c22703239223a5b315d2c22703330223a5b315d2c22703331223a5b315d2c22703332223a5b315d2c22703333223a5b315d2c22703334223a5b315d2c22703335223a5b315d2c22703336223a5b315d2c22703337223a5b315d2c22703338223a5b315d2c22703339223a5b315d7d', '\x7b7d');
INSERT INTO public.snapshots VALUES
	('s', 41, 240, 6, '\x612835a52ab05975f30125eaaba317a087028b9fc250a089a188702acbd0fa08', '\x7b226974656d73223a5b5b34312c302c6e756c6c2c6e756c6c5d5d2c22636f6e666967223a7b7d2c2272756c6573223a5b5d2c22636f6d70616374696f6e223a34312c226d697373696e67223a5b5d7d', '\x7b226974656d73223a5b5b312c6e756c6c2c6e756c6c2c6e756c6c5d2c5b322c6e756c6c2c6e756c6c2c6e756c6c5d2c5b332c6e756c6c2c6e756c6c2c6e756c6c5d2c5b342c6e756c6c2c6e756c6c2c6e756c6c5d2c5b352c6e756c6c2c6e756c6c2c6e756c6c5d2c5b362c6e756c6c2c6e756c6c2c6e756c6c5d2c5b372c6e756c6c2c6e756c6c2c6e756c6c5d2c5b382c6e756c6c2c6e756c6c2c6e756c6c5d2c5b392c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31302c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31312c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31322c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31332c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31342c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31352c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31362c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31372c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31382c6e756c6c2c6e756c6c2c6e756c6c5d2c5b31392c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32302c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32312c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32322c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32332c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32342c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32352c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32362c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32372c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32382c6e756c6c2c6e756c6c2c6e756c6c5d2c5b32392c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33302c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33312c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33322c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33332c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33342c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33352c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33362c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33372c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33382c6e756c6c2c6e756c6c2c6e756c6c5d2c5b33392c6e756c6c2c6e756c6c2c6e756c6c5d2c5b34302c6e756c6c2c6e756c6c2c6e756c6c5d5d2c22636f6e666967223a7b7d2c2272756c6573223a5b5d2c22636f6d70616374696f6e223a6e756c6c2c226d697373696e67223a5b5d7d');
SELECT pg_catalog.setval('public.alerts_id_seq', 1, false);
SELECT pg_catalog.setval('public.rejects_id_seq', 1, false);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_key_key UNIQUE (key);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.bookmarks
    ADD CONSTRAINT bookmarks_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (id, task);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_id UNIQUE (session, id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (session, seq);
ALTER TABLE ONLY public.followups
    ADD CONSTRAINT followups_pkey PRIMARY KEY (session, compaction, kind);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.probes
    ADD CONSTRAINT probes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.rejects
    ADD CONSTRAINT rejects_key_key UNIQUE (key);
ALTER TABLE ONLY public.rejects
    ADD CONSTRAINT rejects_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.samples
    ADD CONSTRAINT samples_pkey PRIMARY KEY (session, request, draw);
ALTER TABLE ONLY public.search_blocks
    ADD CONSTRAINT search_blocks_pkey PRIMARY KEY (session, first);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.snapshots
    ADD CONSTRAINT snapshots_pkey PRIMARY KEY (session, seq);
ALTER TABLE ONLY public.spend
    ADD CONSTRAINT spend_pkey PRIMARY KEY (account, model);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
CREATE INDEX alerts_kind ON public.alerts USING btree (kind, historic);
CREATE INDEX ix_alerts_delivery ON public.alerts USING btree (delivery);
CREATE INDEX ix_alerts_session ON public.alerts USING btree (session);
CREATE INDEX ix_followups_state ON public.followups USING btree (state);
CREATE INDEX ix_probes_session ON public.probes USING btree (session);
CREATE INDEX ix_rejects_session ON public.rejects USING btree (session);
CREATE INDEX jobs_state ON public.jobs USING btree (state, id);
CREATE INDEX sessions_updated ON public.sessions USING btree (updated, id);
CREATE TRIGGER events_no_delete BEFORE DELETE OR TRUNCATE ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER events_no_update BEFORE UPDATE ON public.events FOR EACH ROW WHEN ((NOT ((new.data IS NULL) AND (new.salt IS NULL) AND (NOT (new.session IS DISTINCT FROM old.session)) AND (NOT (new.seq IS DISTINCT FROM old.seq)) AND (NOT (new.id IS DISTINCT FROM old.id)) AND (NOT (new.type IS DISTINCT FROM old.type)) AND (NOT (new."time" IS DISTINCT FROM old."time")) AND (NOT (new.producer IS DISTINCT FROM old.producer)) AND (NOT (new.n IS DISTINCT FROM old.n)) AND (NOT (new.received IS DISTINCT FROM old.received)) AND (NOT (new.hash IS DISTINCT FROM old.hash)) AND (NOT (new.digest IS DISTINCT FROM old.digest))))) EXECUTE FUNCTION public.refuse_change();
