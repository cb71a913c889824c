BEGIN TRANSACTION;
CREATE TABLE "outbox" (
  seq integer primary key autoincrement,
  id text not null,
  aggregatetype text not null,
  aggregateid text,
  type text not null,
  version text not null,
  payload text not null check (json_valid(payload)),
  headers text,
  created_at text not null default (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
  format integer not null default 1,
  attempts integer not null default 0,
  error text,
  retry_at text
);
INSERT INTO "outbox" VALUES(1,'58deab43-ba11-4764-9195-51529f92129f','ticks','a','ticks','1.0.0','{"n":0}',NULL,'2024-03-01T10:00:00.000Z',1,1,'https://events.example.com answered 422 Unprocessable Entity.',NULL);
INSERT INTO "outbox" VALUES(2,'2efd7475-bff2-46c9-83da-7d85b068f290','ticks','a','ticks','1.0.0','{"n":1}',NULL,'2024-03-01T10:00:00.000Z',1,0,NULL,NULL);
INSERT INTO "outbox" VALUES(3,'20d2b4ba-8048-4d6b-8672-8ada27fe5746','ticks','b','ticks','1.0.0','{"n":2}',NULL,'2024-03-01T10:00:00.000Z',1,7,'https://events.example.com answered 500 Internal Server Error.','2024-03-01T10:00:01.000Z');
INSERT INTO "outbox" VALUES(4,'93f2a30a-63f5-47a0-90a5-2026a44e4b3e','ticks','b','ticks','1.0.0','{"n":3}',NULL,'2024-03-01T10:00:00.000Z',1,0,NULL,NULL);
INSERT INTO "outbox" VALUES(5,'0c9357a9-abe9-43ce-a127-6b3688a1b140','ticks',NULL,'ticks','1.0.0','{"n":4}','{"trace":"1"}','2024-03-01T10:00:00.000Z',1,0,NULL,NULL);
CREATE INDEX "outbox_held" on "outbox" (seq) where error is not null;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('outbox',5);
COMMIT;
