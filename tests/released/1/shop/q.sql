select id, user_id from orders
