import pandas as pd

orders = pd.read_sql_table("orders", "postgresql://")
spend = orders.groupby("user_id").agg(paid=("total", "sum")).reset_index()
spend.to_sql("spend", "postgresql://")
