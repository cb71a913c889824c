select user_id from spend order by spent desc;
