import psycopg

TABLE = "orders"


def fetch(sql, *params):
    with psycopg.connect() as connection, connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.fetchall()


def spent(user):
    return fetch(
        f"""
        select sum(total)
        from {TABLE} where user_id = %s
        """,
        user,
    )
