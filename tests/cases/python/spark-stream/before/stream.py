from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructType

spark = SparkSession.builder.getOrCreate()
schema = StructType().add("user_id", StringType())
raw = spark.readStream.format("kafka").option("subscribe", "orders").load()
orders = raw.select(F.from_json(F.col("value").cast("string"), schema).alias("order")).select("order.*")
orders.writeStream.toTable("lake.orders")
