"""The less common ways to read a field."""

import json

import pytest

NOTEBOOK = json.dumps({"cells": [{"cell_type": "code", "source": ["%%sql\n", "select a from t"]}]}, indent=1)
READERS = {
    "kinesis": "import boto3, json\nk = boto3.client('kinesis')\ni = k.get_shard_iterator(StreamName='t')\n"
    "for r in k.get_records(ShardIterator=i['ShardIterator'])['Records']:\n    json.loads(r['Data'])['a']",
    "pubsub": "import json\nfrom google.cloud import pubsub_v1\ns = pubsub_v1.SubscriberClient()\n"
    "s.subscribe(s.subscription_path('p', 't'), callback=lambda m: json.loads(m.data)['a'])",
    "registry": "import confluent_kafka as k\nfrom confluent_kafka.schema_registry.avro import AvroDeserializer\n"
    "c = k.Consumer({})\nc.subscribe(['t'])\nAvroDeserializer(r)(c.poll().value(), None)['a']",
    "msgspec": "import kafka, msgspec\nclass E(msgspec.Struct):\n    a: int\n"
    "for m in kafka.KafkaConsumer('t'):\n    msgspec.json.decode(m.value, type=E)",
    "ini": "import configparser, kafka, json\nc = configparser.ConfigParser()\nc.read('app.ini')\n"
    "for m in kafka.KafkaConsumer(c['kafka']['topic']):\n    json.loads(m.value)['a']",
    "bigquery": "from google.cloud import bigquery\n"
    "for r in bigquery.Client().query('select * from `p.d.t`').result():\n    print(r.a)",
    "batches": "def f(rows, _):\n    rows.selectExpr('a + 1 as b')\n"
    "spark.readStream.table('t').writeStream.foreachBatch(f).start()",
    "polars": "import polars as pl\npl.read_database('select * from t', c).filter(pl.col('a') > 1)",
    "query": "import pandas as pd\npd.read_sql_table('t', c).query('a > 1')",
    "unmanaged": "from django.db import models\nclass T(models.Model):\n    a = models.TextField(primary_key=True)\n"
    "    class Meta:\n        managed = False\n        db_table = 't'",
    "notebook": NOTEBOOK,
}


@pytest.mark.parametrize("name", READERS)
def test_the_field_is_read(repo, name):
    path = "app.ipynb" if name == "notebook" else "app.py"
    repo.write({path: READERS[name], "app.ini": "[kafka]\ntopic = t"})
    assert {"t.a > app", "t.a > py", "t.a > ipynb"} & repo.edges("indirect")
